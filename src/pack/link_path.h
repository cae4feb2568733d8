/* Arithmetic on paths within a prefix, and on the links among them. No file is touched. */
#pragma once

#include <glib.h>

/* The folder that holds `path`; "" for the prefix itself. */
char *link_path_folder(const char *path);

/*
 * Where a relative path ends up. `links` maps the paths of links to their text, and may be NULL.
 * The result is tidy and relative; or absolute, if a link was; or NULL, if `..` leaves the prefix
 * or the links form a loop.
 */
char *link_path_resolve(const char *path, GHashTable *links);

/* What an absolute path is relative to the prefix, tidied, or NULL if it is not inside. */
char *link_path_in_prefix(const char *absolute, const char *prefix);
