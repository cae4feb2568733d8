/* The commits that a script checks out in the repositories that it has cloned. */
#pragma once

#include "upstream/pin_formats/variables.h"

/*
 * `lines` are the file's, without comments. The pins are secondary at best. Those of CI and images,
 * which clone what they test with, count only if the file is named.
 */
void pin_add_clones(const struct pin_text *file, char *const *lines,
		    struct pin_variables *variables);
