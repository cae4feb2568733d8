#include "steps/options.h"

#include "base/redact.h"
#include "base/str.h"

#define AT(member) offsetof(struct build_options, member)

/* As conda-build has them. */
#define VARIANT_KEY(name, key)                                                                     \
	{                                                                                          \
		name, 0, OPTION_LIST, "VERSION", "The same as --variant " key "=VERSION",          \
			.same_as = "variant", .sets_key = (key)                                    \
	}

const struct build_options default_build_options = { .build_number = NO_BUILD_NUMBER,
						     .wheel_number = NO_BUILD_NUMBER,
						     .output_dir = "output",
						     .jobs = 1 };

const struct option_spec recipe_options[] = {
	{ "recipe", 'r', OPTION_LIST, "PATH",
	  "A recipe.yaml or meta.yaml, or its folder (default: those in VERSIONS, or below "
	  "recipes/)",
	  AT(render.recipes), REACHES_STEP },
	{ "recipe-dir", 0, OPTION_LIST, "DIR", "Every recipe below this folder", AT(recipe_dirs),
	  REACHES_STEP },
	{ "versions", 0, OPTION_TEXT, "FILE", "The VERSIONS file (default: the nearest one)",
	  AT(versions), REACHES_STEP },
	{ "variant-config", 'm', OPTION_LIST, "FILE", "A variant file; later ones win",
	  AT(render.variant_files), REACHES_STEP },
	{ "variant-config-files", 0, OPTION_LIST, "FILE", "The same as --variant-config",
	  .same_as = "variant-config" },
	{ "variants", 0, OPTION_TEXT, "YAML",
	  "Variant keys that win over the files', such as \"{python: [3.11, 3.12]}\"",
	  AT(render.variant_text), REACHES_STEP },
	{ "variant", 0, OPTION_LIST, "KEY=VALUE",
	  "Set a variant key; commas separate several values", AT(render.variant_overrides),
	  REACHES_STEP },
	VARIANT_KEY("python", "python"),
	VARIANT_KEY("numpy", "numpy"),
	VARIANT_KEY("perl", "perl"),
	VARIANT_KEY("lua", "lua"),
	VARIANT_KEY("R", "r_base"),
	{ "ignore-recipe-variants", 0, OPTION_FLAG, NULL,
	  "Ignore the variant files beside a recipe", AT(render.ignore_recipe_variants),
	  REACHES_STEP },
	{ "target-platform", 0, OPTION_LIST, "PLATFORM",
	  "A platform of the set (default: [nightly] platforms, else this machine's)",
	  AT(render.target_platforms), REACHES_STEP },
	{ "build-num", 0, OPTION_INT, "N", "Give every output this build number", AT(build_number),
	  REACHES_STEP },
	{ 0 },
};

const struct option_spec match_options[] = {
	{ "match", 0, OPTION_TEXT, "WHAT",
	  "Use the commits and version of that build, to install beside it", AT(match),
	  REACHES_STEP },
	{ "prefix", 'p', OPTION_TEXT, "PREFIX",
	  "With --match, the environment that WHAT is installed in", AT(match_prefix),
	  REACHES_STEP },
	{ "history", 0, OPTION_TEXT, "URL",
	  "With --match, the repository to infer the commits from", AT(match_history),
	  REACHES_STEP },
	{ 0 },
};

const struct option_spec step_options[] = {
	{ "channel", 'c', OPTION_LIST, "CHANNEL",
	  "Take dependencies from here (default: your condarc's)", AT(channels),
	  REACHES_STEP | REACHES_TEST },
	OPTION_CHANNEL_PRIORITY,
	{ "env", 0, OPTION_LIST, "NAME=VALUE", "Set a variable for recipes and scripts", AT(env),
	  REACHES_ENV | REACHES_TEST },
	{ "build-root", 0, OPTION_TEXT, "DIR",
	  "Where steps run (default: $PKGTOOL_BUILD_ROOT, else /var/tmp/pkgtool-UID)",
	  AT(build_root), REACHES_STEP },
	{ "compiler-cache", 0, OPTION_TEXT, "sccache|ccache",
	  "Compile through this cache; only sccache handles Rust", AT(compiler_cache),
	  REACHES_STEP },
	{ "sandbox", 0, OPTION_FLAG, NULL,
	  "Confine scripts and tests: no network, no home, and a read-only system", AT(run.sandbox),
	  REACHES_STEP | REACHES_TEST },
	{ 0 },
};

const struct option_spec run_options[] = {
	{ "launcher", 0, OPTION_TEXT, "WORDS",
	  "Start every script and command through this (default: $PKGTOOL_LAUNCHER)",
	  AT(run.launcher), REACHES_STEP | REACHES_TEST },
	{ "memory-limit", 0, OPTION_SIZE, "SIZE",
	  "End a script or command whose processes together need more memory", AT(run.memory_limit),
	  REACHES_STEP | REACHES_TEST },
	{ "timeout", 0, OPTION_DURATION, "TIME", "End a script or command that runs longer",
	  AT(run.timeout_s), REACHES_STEP | REACHES_TEST },
	{ 0 },
};

const struct option_spec stage_options[] = {
	{ "stages", 0, OPTION_FLAG, NULL,
	  "Measure only between the START and STOP lines written to $PKGTOOL_STAGE_FIFO",
	  AT(run.stages), REACHES_CHECKS | REACHES_TEST },
	{ 0 },
};

const struct option_spec whole_build_options[] = {
	{ "output-dir", 0, OPTION_TEXT, "DIR",
	  "Where packages, logs and metrics go (default: output)", AT(output_dir) },
	{ "only", 0, OPTION_LIST, "NAME", "Build only this output, and what it needs", AT(only),
	  REACHES_JOB },
	{ "up-to", 0, OPTION_LIST, "NAME", "The same as --only", .same_as = "only" },
	{ "without", 0, OPTION_LIST, "NAME", "Leave out this output, and what needs it",
	  AT(without), REACHES_JOB },
	{ "jobs", 'j', OPTION_INT, "N", "Run up to N steps at once (default: 1)", AT(jobs),
	  REACHES_JOB },
	{ "keep-going", 'k', OPTION_FLAG, NULL,
	  "Let a failed step stop only the steps that need it", AT(keep_going), REACHES_JOB },
	{ "continue-on-failure", 0, OPTION_FLAG, NULL, "The same as --keep-going",
	  .same_as = "keep-going" },
	{ "test", 0, OPTION_TEXT, "skip|native|native-and-emulated",
	  "Which tests to run: none, this platform's, or all that can run (the default)", AT(test),
	  REACHES_JOB },
	OPTION_EMULATOR,
	{ "guard-tests", 0, OPTION_FLAG, NULL,
	  "Build first, then run all tests under one hold of the guard", AT(guard_tests),
	  REACHES_JOB },
	{ "no-cache", 0, OPTION_FLAG, NULL, "Neither read nor write the step cache", AT(no_cache),
	  REACHES_JOB },
	{ "remote-cache", 0, OPTION_TEXT, "URL",
	  "Share finished steps through this bucket or folder", AT(remote_cache), REACHES_JOB },
	{ "explain", 0, OPTION_FLAG, NULL, "Say why each step runs", AT(explain), REACHES_JOB },
	{ "keep-build", 0, OPTION_FLAG, NULL, "Keep the folder of each step that runs",
	  AT(keep_build), REACHES_JOB },
	{ "strict", 0, OPTION_FLAG, NULL, "Make every warning about a package an error", AT(strict),
	  REACHES_CHECKS },
	{ "max-file-size", 0, OPTION_SIZE, "SIZE", "Fail a package that holds a larger file",
	  AT(budget.file), REACHES_CHECKS },
	{ "max-package-size", 0, OPTION_SIZE, "SIZE", "Fail a package that is larger",
	  AT(budget.package), REACHES_CHECKS },
	{ "extra-meta", 0, OPTION_LIST, "KEY=VALUE", "Add this to about.json's extra",
	  AT(extra_meta), REACHES_JOB },
	{ "package-format", 0, OPTION_TEXT, "conda:LEVEL",
	  "The zstd level: -7 to 22, min, max or default", AT(package_format), REACHES_JOB },
	{ "no-include-recipe", 0, OPTION_FLAG, NULL,
	  "Store no recipe in packages, which then cannot be rebuilt", AT(no_recipe), REACHES_JOB },
	{ 0 },
};

const struct option_spec job_options[] = {
	{ "build-platform", 0, OPTION_TEXT, "PLATFORM",
	  "With --render-only, the platform that builds", AT(render.build_platform) },
	{ "only-platform", 0, OPTION_TEXT, "PLATFORM", "Build only this platform's part of the set",
	  AT(only_platform) },
	{ "partition-count", 0, OPTION_INT, "N", "Split the steps into N partitions",
	  AT(partition_count) },
	{ "partition-index", 0, OPTION_INT, "I", "Build partition I, counting from 0",
	  AT(partition_index) },
	{ "series", 0, OPTION_TEXT, "NAME", "The series of the set (default: from VERSIONS)",
	  AT(series) },
	{ "defer-tests", 0, OPTION_FLAG, NULL,
	  "Leave the tests to `pkgtool test`, without which the set is not published",
	  AT(defers_tests), REACHES_JOB },
	{ "keep-failed-tests", 0, OPTION_FLAG, NULL,
	  "Keep a package that fails its tests in the set, marked as failed", AT(keeps_failures),
	  REACHES_JOB },
	{ "wheel-build-num", 0, OPTION_INT, "N",
	  "Give every wheel this build tag (default: its output's build number)", AT(wheel_number),
	  REACHES_JOB },
	{ "fail-empty", 0, OPTION_FLAG, NULL,
	  "Fail a script that installs nothing, as a nightly does", AT(empty_is_error),
	  REACHES_JOB },
	{ "fail-uninstallable", 0, OPTION_FLAG, NULL,
	  "Fail a package that cannot be installed, as a nightly does", AT(must_install),
	  REACHES_JOB },
	{ "refresh", 0, OPTION_FLAG, NULL,
	  "Solve again to pick up new dependencies, as a nightly does", AT(refresh),
	  REACHES_JOB | REACHES_TEST },
	{ 0 },
};

const struct option_spec *const build_option_groups[] = { recipe_options, match_options,
							  step_options,   run_options,
							  stage_options,  whole_build_options,
							  job_options,    NULL };

struct test_machine build_options_test_machine(const struct build_options *options)
{
	return (struct test_machine){ options->machine, options->emulator,
				      str_equal(options->test, "native") };
}

void build_options_spell_list(const char *option, const char *const *values, GPtrArray *words)
{
	for (; values && *values; values++) {
		strings_add(words, option);
		g_ptr_array_add(words, redact_urls_in(*values));
	}
}

/* The value of an option that takes one, as it is typed; or NULL. */
static char *value_of(const struct build_options *options, const struct option_spec *option)
{
	switch (option->kind) {
	case OPTION_INT:
		return g_strdup_printf("%d", G_STRUCT_MEMBER(int, options, option->member));
	case OPTION_SIZE:
		return g_strdup_printf("%" G_GUINT64_FORMAT,
				       G_STRUCT_MEMBER(uint64_t, options, option->member));
	case OPTION_DURATION:
		return g_strdup_printf("%.15g", G_STRUCT_MEMBER(double, options, option->member));
	case OPTION_TEXT:
		return g_strdup(G_STRUCT_MEMBER(const char *, options, option->member));
	default:
		return NULL;
	}
}

static void spell(const struct build_options *options, const struct option_spec *option,
		  GPtrArray *words)
{
	g_autofree char *name = option->letter ? g_strdup_printf("-%c", option->letter)
					       : g_strconcat("--", option->name, NULL);
	g_autofree char *value = value_of(options, option);
	g_autofree char *usual = value_of(&default_build_options, option);

	if (option->kind == OPTION_FLAG && G_STRUCT_MEMBER(bool, options, option->member))
		strings_add(words, name);
	else if (option->kind == OPTION_LIST)
		build_options_spell_list(
			name, G_STRUCT_MEMBER(const char *const *, options, option->member), words);
	else if (!str_equal(value, usual))
		build_options_spell_list(name, STRV(value), words);
}

void build_options_spell(const struct build_options *options, unsigned reach, GPtrArray *words)
{
	for (const struct option_spec *const *group = build_option_groups; *group; group++)
		for (const struct option_spec *option = *group; option->name; option++)
			if (option->reach & reach)
				spell(options, option, words);
}
