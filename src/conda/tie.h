/* Ties: empty packages, one per commit of a pin, that keep a solver from mixing commits. */
#pragma once

#include "base/error.h"

/* The pin of a name that tie_matches accepts. */
char *tie_pin(const char *name);

/* True for the name, version and build string of a tie. */
bool tie_matches(const char *name, const char *version, const char *build);

/* "_PIN_commit" */
char *tie_name(const char *pin);
