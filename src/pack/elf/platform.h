/* Which platform an ELF file is for, and whether this machine starts such files. */
#pragma once

#include "base/byte_source.h"

/*
 * The platform of a program, library or object file, or of the first object in a static library.
 * NULL for any other file, and for a processor that conda has no platform for.
 */
const char *elf_file_platform(const char *path);
const char *elf_source_platform(struct byte_source *source);

/* Whether both take the same kind of file, as linux-armv6l and linux-armv7l do. */
bool elf_platforms_agree(const char *a, const char *b);

/* The path at which the platform's programs expect glibc's loader, or NULL if it is not known. */
const char *elf_loader_of(const char *platform);

/*
 * Whether the kernel starts the platform's programs, by itself or through a binfmt handler. It is
 * asked by starting one, since a container can use the handlers without seeing them.
 */
bool elf_kernel_starts(const char *platform);
