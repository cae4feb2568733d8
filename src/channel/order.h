/* The order in which a set goes up: dependencies first. It comes down in the reverse. */
#pragma once

#include "channel/set.h"

/* The set's subdirs, as a string list. If two need each other, noarch, with the ties, leads. */
GPtrArray *order_subdirs(const struct set *set);

/* Arrays of borrowed packages. Those in one wave need only packages of earlier waves. */
GPtrArray *order_waves(const struct set *set);
