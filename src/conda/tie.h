/* Ties: empty packages, one per commit of a pin, that keep a solver from mixing commits. */
#pragma once

#include "base/error.h"

/* The pin of a name that tie_matches accepts. */
char *tie_pin(const char *name);

/* True for the name, version and build string of a tie. */
bool tie_matches(const char *name, const char *version, const char *build);

/* "_PIN_commit" */
char *tie_name(const char *pin);

/* ERR_INVALID, with the way forward, unless CEP 26 allows a package to have the name of its tie. */
bool tie_check_name(const char *pin, GError **error);
