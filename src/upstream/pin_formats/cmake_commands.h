/* Splits a CMake file into commands. Comments are passed over, and nothing is an error. */
#pragma once

#include <glib.h>

typedef struct cmake_command {
	char *name;       /* in lower case */
	GPtrArray *words; /* string list: the arguments as written, without their quotes */
} CmakeCommand;

/* The next command in `*at`, which is moved past it; or NULL. */
struct cmake_command *cmake_next_command(const char **at);
void cmake_command_free(struct cmake_command *command);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CmakeCommand, cmake_command_free)
