/* Runs one of our own tools (git, patchelf, a solver) and collects what it prints. */
#pragma once

#include "base/fs.h"

struct tool_call {
	const char *const *argv;
	const char *const *env_changes; /* "NAME=value" sets, a bare "NAME" unsets; may be NULL */
	const char *folder;             /* may be NULL */
};

/* A copy of our environment, with changes such as those above. */
GStrv environment_with(const char *const *changes);

typedef struct tool_result {
	int status; /* the exit status, or 128 plus the signal */
	GString *out, *err;
} ToolResult;

/* NULL only if the tool could not start (ERR_LAUNCH) or we were asked to stop. */
struct tool_result *tool_run(const struct tool_call *call, GError **error);
void tool_result_free(struct tool_result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ToolResult, tool_result_free)

/* Its stdout without trailing white space. A non-zero status is an error that quotes stderr. */
char *tool_output(const struct tool_call *call, GError **error);
