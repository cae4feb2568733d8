/* What the user asked of a build. The strings are borrowed, and vectors end with NULL. */
#pragma once

#include "pack/checks.h"
#include "recipe/render.h"
#include "run/supervisor/supervise.h"

/* Held while a build writes to an output directory, and left as its mark. */
#define OUTPUT_DIR_LOCK ".build.lock"

struct build_options {
	struct render_options render; /* with no recipes and no recipe_dirs: the default ones */
	const char *const *recipe_dirs;
	const char *versions;                     /* NULL searches for the file */
	const char *match;                        /* the build whose commits the pins take */
	const char *match_prefix, *match_history; /* where else to look it up */
	const char *series;
	const char *const *channels;
	const char *const *env;        /* NAME=value */
	const char *const *extra_meta; /* key=value */

	const char *const *only, *const *without;
	int share_count, share_index; /* a count of 0 means that the build is not split */

	const char *output_dir;
	const char *destination; /* the channel that a nightly goes to */
	const char *build_root;  /* NULL for the default */
	const char *remote_cache;
	const char *compiler_cache;
	struct run_settings run;
	struct size_budget budget;
	int jobs;
	int level; /* of compression; 0 for the default */

	bool skip_tests, guard_tests;
	bool keep_build, no_cache, explain, strict;
	bool refresh_solves;
	bool empty_is_error; /* a script must install something */
};

/* Adds the options that decide what a step does, but for --env, as words to a string list. */
void build_options_spell(const struct build_options *options, GPtrArray *words);

/* Adds each --env as `option`. */
void build_options_spell_env(const struct build_options *options, const char *option,
			     GPtrArray *words);

/* Adds those that decide whether a built package passes. */
void build_options_spell_checks(const struct build_options *options, GPtrArray *words);

/* Adds those two kinds and all else that `build` takes, but for the output directory and the share.
 */
void build_options_spell_run(const struct build_options *options, GPtrArray *words);
