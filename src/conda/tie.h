/* Ties: empty packages, one per commit of a pin, that keep a solver from mixing commits. */
#pragma once

#include "base/error.h"

/* The reverse, for a name that tie_matches accepts. */
char *tie_pin(const char *name);

/* True for the name, version and build string of a tie. */
bool tie_matches(const char *name, const char *version, const char *build);

/*
 * Writes the noarch package into `folder`; its bytes follow from the pin and commit alone. The
 */
struct written_package *tie_write(const char *pin, const char *commit, const char *folder,
				  GError **error);
