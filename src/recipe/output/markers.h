/* Stand-ins, in literal text, for values that only a run knows, such as PREFIX. */
#pragma once

#include "base/text_map.h"

/* `name` has only letters and underscores, and so has its marker. */
char *marker_of(const char *name);

/* The text with the value of each marker. PYTHON and its like are in PREFIX unless they are set. */
char *markers_fill(const char *text, const struct text_map *variables);

/* The text with `$NAME` for each marker, or `${NAME}` where a word goes on. */
char *markers_readable(const char *text);
