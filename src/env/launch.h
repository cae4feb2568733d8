/* A script made ready for the supervisor: wrapper files, command line and exact environment. */
#pragma once

#include "env/compiler_cache.h"
#include "env/dependencies.h"
#include "env/variables.h"
#include "recipe/output/script.h"
#include "run/sandbox/view.h"

/* Every member is the launch's own; lists are string lists. */
typedef struct launch {
	GPtrArray *argv;
	GPtrArray *env;     /* NAME=value; nothing else may reach the child */
	GPtrArray *secrets; /* values to mask */
	char *folder;
	char *fault_path;  /* for struct run_request; NULL for an interactive shell */
	struct view *view; /* for a sandbox: the build folder, and what the environment names */
} Launch;

void launch_free(struct launch *launch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Launch, launch_free)

enum launch_mode {
	LAUNCH_RUN,
	LAUNCH_TRACE, /* print each command before it runs */
	LAUNCH_SHELL, /* an interactive shell in place of the script, which $BUILD_SCRIPT runs */
};

struct launch_options {
	struct script_place place;
	enum launch_mode mode;
	const struct text_map *git_variables; /* of a build's sources; may be NULL */
	const struct text_map *project_env;   /* from [env], below the script's own; may be NULL */
	const char *const *extra_env; /* --env NAME=value, which win over all; may be NULL */
	struct compiler_cache *compiler_cache; /* may be NULL */
	bool is_test;
	bool offline; /* it will run in a sandbox without the network */
};

/* Call it once both prefixes are installed. With merged environments, build_prefix is not used. */
struct launch *launch_build_script(const struct output *output, const struct script *script,
				   const struct dependencies *dependencies,
				   const struct launch_options *options, GError **error);

/* Any script, with `variables` in place of a build's. build_prefix may be NULL. */
struct launch *launch_script(const struct script *script, const struct text_map *variables,
			     const struct launch_options *options, GError **error);

/* ERR_INVALID unless each of `assignments` is NAME=value with a name that a shell accepts. */
bool launch_check_extra_env(const char *const *assignments, GError **error);
