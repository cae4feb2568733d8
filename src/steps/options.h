/* What the user asked of a build, and the table of options that says it on a command line. */
#pragma once

#include "base/option_spec.h"
#include "pack/checks.h"
#include "recipe/output/render_options.h"
#include "run/supervisor/supervise.h"
#include "steps/tests/machine.h"

#define NO_BUILD_NUMBER (-1)

/*
 * It does not change once it is parsed. The strings are borrowed, and vectors end with NULL. A
 * member's type follows from its option's kind: bool, text, vector, int, uint64_t or double.
 */
struct build_options {
	struct render_options render; /* with no recipes and no recipe_dirs: the default ones */
	const char *const *recipe_dirs;
	const char *versions; /* NULL searches for the file */
	int build_number;     /* or NO_BUILD_NUMBER for each recipe's own */
	int wheel_number;     /* or NO_BUILD_NUMBER for each output's build number */
	const char *match;    /* the build whose commits the pins take */
	const char *match_prefix, *match_history; /* where else to look it up */
	const char *series;
	const char *const *channels;
	const char *channel_priority;
	const char *const *env;        /* NAME=value */
	const char *const *extra_meta; /* key=value */
	const char *const *only, *const *without;
	const char *only_platform;            /* NULL builds for all that this machine can */
	int partition_count, partition_index; /* a count of 0 means that the build is not split */
	const char *output_dir;
	const char *build_root; /* NULL for the default */
	const char *remote_cache;
	const char *compiler_cache;
	struct run_settings run;
	struct size_budget budget;
	int jobs;
	const char *package_format, *test, *emulator;
	bool keep_going; /* a failed step stops only what needs it */
	bool guard_tests, defers_tests, keeps_failures;
	bool keep_build, no_cache, explain, strict;
	bool no_recipe;      /* packages get no copy of it */
	bool refresh;        /* reuse no solve of an earlier run */
	bool empty_is_error; /* a script must install something */
	bool must_install;   /* and each package must be installable */

	/* What follows from the above. */
	int level; /* of compression; 0 for the default */
	bool skip_tests;
	bool any_channel;    /* see struct solver_options */
	const char *machine; /* the platform of the machine that builds */
};

/* What holds where no option is given. */
extern const struct build_options default_build_options;

/* Which of the commands that we print must repeat an option. A CI job repeats all of these. */
enum option_reach {
	REACHES_STEP = 1 << 0,   /* it decides what a step does */
	REACHES_ENV = 1 << 1,    /* so does --env, which `debug` may take under another name */
	REACHES_CHECKS = 1 << 2, /* it decides whether a built package passes */
	REACHES_JOB = 1 << 3,    /* it matters only to a whole build */
	REACHES_TEST = 1 << 4,   /* `test` takes it too */
};

/* `test` takes it too. */
#define OPTION_CHANNEL_PRIORITY                                                                    \
	{                                                                                          \
		"channel-priority", 0, OPTION_TEXT, "strict|disabled",                             \
			"Whether a name in one channel hides it in later ones (default: strict)",  \
			offsetof(struct build_options, channel_priority),                          \
			REACHES_STEP | REACHES_TEST                                                \
	}

/* And this. */
#define OPTION_EMULATOR                                                                            \
	{                                                                                          \
		"emulator", 0, OPTION_TEXT, "WORDS",                                               \
			"Run the tests of another platform through this, such as qemu-aarch64",    \
			offsetof(struct build_options, emulator), REACHES_CHECKS | REACHES_TEST    \
	}

struct test_machine build_options_test_machine(const struct build_options *options);

/* What to render: recipes, VERSIONS, variants, platform and build number. */
extern const struct option_spec recipe_options[];

/* --match, and where to look it up. */
extern const struct option_spec match_options[];

/* What surrounds a script: channels, variables, build root, compiler cache and sandbox. */
extern const struct option_spec step_options[];

/* For any command that supervises a child: --launcher, --memory-limit and --timeout. */
extern const struct option_spec run_options[];

/* --stages, for commands that keep metrics. */
extern const struct option_spec stage_options[];

/* A whole build: which outputs, tests, caches, checks and where to. */
extern const struct option_spec whole_build_options[];

/* What only `build` takes, since a nightly decides it for itself. */
extern const struct option_spec job_options[];

/* All of those groups, ending with NULL. */
extern const struct option_spec *const build_option_groups[];

/*
 * Adds to a string list the words that give another command each option of this `reach` that is not
 * at its default. Passwords and tokens in URLs are left out.
 */
void build_options_spell(const struct build_options *options, unsigned reach, GPtrArray *words);

/* Adds `option` and a value for each of `values`, likewise. */
void build_options_spell_list(const char *option, const char *const *values, GPtrArray *words);
