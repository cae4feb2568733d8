/* The entries of an ELF file's search path, as places in a prefix. */
#pragma once

#include "pack/elf/elf.h"

/* The entries of a DT_RPATH or DT_RUNPATH. */
GStrv search_path_entries(const struct elf_search_path *path);

/*
 * The folder that an entry of the file at `file` names, relative to the prefix as `file` is, or
 * NULL if it is outside. `prefix` may be NULL.
 */
char *search_path_folder(const char *entry, const char *file, const char *prefix);
