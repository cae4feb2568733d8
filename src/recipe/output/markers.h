/* Stand-ins, in literal text, for values that only a run knows, such as PREFIX. */
#pragma once

#include "base/text_map.h"

#define MARKER_OPENING "__late_"

/* `name` has only letters and underscores, and so has its marker. */
char *marker_of(const char *name);

/* The rest of a path that starts with the marker of the folder `name`, "." for none; or NULL. */
char *marker_within(const char *path, const char *name);

/* The text with the value of each marker. PYTHON and its like are in PREFIX unless they are set. */
char *markers_fill(const char *text, const struct text_map *variables);

/* The text with `$NAME` for each marker, or `${NAME}` where a word goes on. */
char *markers_readable(const char *text);
