/* What the dynamic loader reads in an ELF file, of any class and byte order. */
#pragma once

#include "base/byte_source.h"

/* A DT_RPATH or DT_RUNPATH entry. */
struct elf_search_path {
	char *text;            /* NULL if the file has none */
	uint64_t entry_offset; /* in the file, of the dynamic entry */
	uint64_t text_offset;  /* in the file */
	uint64_t text_index;   /* in the string table */
	size_t room;           /* bytes of the text that may be overwritten, its NUL included */
};

typedef struct elf_info {
	bool is_64_bit, is_big_endian;
	GPtrArray *needed; /* string list */
	struct elf_search_path rpath, runpath;
	char *glibc;            /* the newest version that it needs, such as "2.34", or NULL */
	uint64_t end;           /* in the file, of all that its headers describe */
	bool has_appended_data; /* after that */
} ElfInfo;

/* NULL unless the bytes are a well-formed, dynamically linked program or a shared library. */
struct elf_info *elf_info_read(struct byte_source *source);

/* The same for a file, which also gives NULL if it cannot be read. */
struct elf_info *elf_info_read_file(const char *path);
void elf_info_free(struct elf_info *elf);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfInfo, elf_info_free)

/* True for a file that is meant to be started, whether it is linked dynamically or statically. */
bool elf_file_is_program(const char *path);

/* True for the file name of one of glibc's parts, which every system has. */
bool elf_is_system_library(const char *name);

/* True if `rpath` can be written over the old text, so that nothing in the file moves. */
bool elf_has_room(const struct elf_info *elf, const char *rpath);

/*
 * Both make `rpath` the DT_RPATH, leaving no DT_RUNPATH; `elf` describes the file as it was. The
 * first needs room. The second runs patchelf, `to` is absolute, and appended data moves to its end.
 */
bool elf_overwrite_rpath(const char *path, const struct elf_info *elf, const char *rpath,
			 char padding, GError **error);
bool elf_copy_with_rpath(const char *from, const char *to, const struct elf_info *elf,
			 const char *rpath, GError **error);

/*
 * True if code seems to know the length of a string that holds `text`, or a place behind the text's
 * start. Only code for x86-64 is understood.
 */
bool elf_relies_on_length(const char *path, const char *text);
