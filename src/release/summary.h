/* A night in Markdown, as CI services show it beside a run. */
#pragma once

#include "release/ending.h"

/* Appends to the file, which others may have written to. A fault is only a warning. */
void summary_append(const char *path, const struct ending *ending);
