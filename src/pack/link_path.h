/* Arithmetic on paths, links and ELF search paths within a prefix. No file is touched. */
#pragma once

#include <glib.h>

#include "pack/elf/elf.h"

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

/* The entries of a DT_RPATH or DT_RUNPATH. */
GStrv search_path_entries(const struct elf_search_path *path);

/*
 * The folder that an entry of the file at `file` names, relative to the prefix as `file` is, or
 * NULL if it is outside. `prefix` may be NULL.
 */
char *search_path_folder(const char *entry, const char *file, const char *prefix);
