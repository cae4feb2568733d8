/* Python entry points: "command = module:function". */
#pragma once

#include "conda/prefix.h"

typedef struct entry_point {
	char *command, *module, *function;
} EntryPoint;

/* Fails with ERR_INVALID, also for a command that is not a plain file name. */
struct entry_point *entry_point_parse(const char *text, GError **error);
void entry_point_free(struct entry_point *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EntryPoint, entry_point_free)

/* The text of bin/COMMAND, to the byte as conda clients write it, or if `plain` as conda-build
 * does. */
char *entry_point_script(const struct entry_point *entry, const struct prefix_python *python,
			 bool plain);

/* The longest `#!` line that every Linux kernel reads whole. */
#define SHEBANG_MAX_LENGTH 127
