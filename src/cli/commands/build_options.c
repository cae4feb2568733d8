#include "cli/commands/build_options.h"

#include "base/str.h"
#include "cli/commands/run_options.h"
#include "cli/frame/print.h"
#include "env/launch.h"
#include "pack/write.h"
#include "recipe/output/variant_text.h"

const struct option_spec recipe_options[] = {
	{ "recipe", 'r', OPTION_LIST, "PATH",
	  "A recipe, or its folder (default: all below recipes/)" },
	{ "recipe-dir", 0, OPTION_LIST, "DIR", "Every recipe below this folder" },
	{ "versions", 0, OPTION_TEXT, "FILE", "The VERSIONS file (default: the nearest one)" },
	{ "variant-config", 'm', OPTION_LIST, "FILE", "A variant file; later ones win" },
	{ "variant", 0, OPTION_LIST, "KEY=VALUE",
	  "Set a variant key; commas separate several values" },
	{ "ignore-recipe-variants", 0, OPTION_FLAG, NULL,
	  "Ignore the variant files beside a recipe" },
	{ "target-platform", 0, OPTION_TEXT, "PLATFORM", "The platform to render for" },
	{ "build-num", 0, OPTION_INT, "N", "Give every output this build number" },
	{ 0 },
};

const struct option_spec step_options[] = {
	{ "channel", 'c', OPTION_LIST, "CHANNEL",
	  "Take dependencies from here (default: your condarc's)" },
	{ "env", 0, OPTION_LIST, "NAME=VALUE", "Set a variable for scripts" },
	{ "build-root", 0, OPTION_TEXT, "DIR",
	  "Where steps run (default: $PKGTOOL_BUILD_ROOT, else /var/tmp/pkgtool-UID)" },
	{ "compiler-cache", 0, OPTION_TEXT, "sccache|ccache",
	  "Compile through this cache; only sccache handles Rust" },
	{ 0 },
};

const struct option_spec whole_build_options[] = {
	{ "output-dir", 0, OPTION_TEXT, "DIR",
	  "Where packages, logs and metrics go (default: output)" },
	{ "only", 0, OPTION_LIST, "NAME", "Build only this output, and what it needs" },
	{ "without", 0, OPTION_LIST, "NAME", "Leave out this output, and what needs it" },
	{ "jobs", 'j', OPTION_INT, "N", "Run up to N steps at once (default: 1)" },
	{ "test", 0, OPTION_TEXT, "skip|native|native-and-emulated", "Whether to run the tests" },
	{ "guard-tests", 0, OPTION_FLAG, NULL,
	  "Build first, then run all tests under one hold of the guard" },
	{ "no-cache", 0, OPTION_FLAG, NULL, "Neither read nor write the step cache" },
	{ "remote-cache", 0, OPTION_TEXT, "URL",
	  "Share finished steps through this bucket or folder" },
	{ "explain", 0, OPTION_FLAG, NULL, "Say why each step runs" },
	{ "keep-build", 0, OPTION_FLAG, NULL, "Keep the folder of each step that runs" },
	{ "strict", 0, OPTION_FLAG, NULL, "Make every warning about a package an error" },
	{ "max-file-size", 0, OPTION_SIZE, "SIZE", "Fail a package that holds a larger file" },
	{ "max-package-size", 0, OPTION_SIZE, "SIZE", "Fail a package that is larger" },
	{ "extra-meta", 0, OPTION_LIST, "KEY=VALUE", "Add this to about.json's extra" },
	{ "package-format", 0, OPTION_TEXT, "conda:LEVEL",
	  "The zstd level: -7 to 22, min, max or default" },
	{ 0 },
};

const struct option_spec match_options[] = {
	{ "match", 0, OPTION_TEXT, "WHAT",
	  "Use the commits and version of that build, to install beside it" },
	{ "prefix", 'p', OPTION_TEXT, "PREFIX",
	  "With --match, the environment that WHAT is installed in" },
	{ "history", 0, OPTION_TEXT, "URL",
	  "With --match, the repository to infer the commits from" },
	{ 0 },
};

static bool parse_level(const char *format, int *level)
{
	gint64 number;

	if (str_equal(format, "conda") || str_equal(format, "conda:default"))
		return true;
	if (str_equal(format, "conda:min") || str_equal(format, "conda:lowest"))
		number = PACKAGE_LEVEL_MIN;
	else if (str_equal(format, "conda:max") || str_equal(format, "conda:highest"))
		number = PACKAGE_LEVEL_MAX;
	else if (!g_str_has_prefix(format, "conda:") ||
		 !g_ascii_string_to_signed(format + 6, 10, PACKAGE_LEVEL_MIN, PACKAGE_LEVEL_MAX,
					   &number, NULL))
		return false;
	*level = (int)number;
	return true;
}

static bool check_values(const struct args *args, struct build_options *options, GError **error)
{
	const char *format = args_text(args, "package-format");

	if (format && !parse_level(format, &options->level)) {
		fail(error, ERR_INVALID, "pkgtool cannot write the package format '%s'", format);
		return fail_hint(error,
				 "use conda:LEVEL, from %d to %d; `cph transmute` makes a .tar.bz2 "
				 "of a .conda",
				 PACKAGE_LEVEL_MIN, PACKAGE_LEVEL_MAX);
	}
	for (const char *const *pair = options->extra_meta; *pair; pair++)
		if (**pair == '=' || !strchr(*pair, '='))
			return fail(error, ERR_INVALID, "--extra-meta takes KEY=VALUE, not '%s'",
				    *pair);
	if (options->jobs < 1)
		return fail(error, ERR_INVALID, "-j takes 1 or more");
	if (args_has(args, "partition-count") &&
	    (options->share_count < 1 || options->share_count > 10000))
		return fail(error, ERR_INVALID, "--partition-count takes 1 to 10000");
	return launch_check_extra_env(options->env, error);
}

static struct render_options read_render_options(const struct args *args)
{
	return (struct render_options){
		.recipes = args_list(args, "recipe"),
		.variant_files = args_list(args, "variant-config"),
		.variant_overrides = args_list(args, "variant"),
		.ignore_recipe_variants = args_has(args, "ignore-recipe-variants"),
		.target_platform = args_text(args, "target-platform"),
		.build_platform = args_text(args, "build-platform"),
		.override_build_number = args_has(args, "build-num"),
		.build_number = args_int(args, "build-num", 0),
	};
}

bool build_options_read(const struct args *args, struct build_options *options, GError **error)
{
	*options = (struct build_options){
		.render = read_render_options(args),
		.recipe_dirs = args_list(args, "recipe-dir"),
		.versions = args_text(args, "versions"),
		.match = args_text(args, "match"),
		.match_prefix = args_text(args, "prefix"),
		.match_history = args_text(args, "history"),
		.series = args_text(args, "series"),
		.channels = args_list(args, "channel"),
		.env = args_list(args, "env"),
		.extra_meta = args_list(args, "extra-meta"),
		.only = args_list(args, "only"),
		.without = args_list(args, "without"),
		.share_count = args_int(args, "partition-count", 0),
		.share_index = args_int(args, "partition-index", 0),
		.output_dir =
			args_has(args, "output-dir") ? args_text(args, "output-dir") : "output",
		.build_root = args_text(args, "build-root"),
		.remote_cache = args_text(args, "remote-cache"),
		.compiler_cache = args_text(args, "compiler-cache"),
		.budget = { args_size(args, "max-file-size", 0),
			    args_size(args, "max-package-size", 0) },
		.jobs = args_int(args, "jobs", 1),
		.skip_tests = str_equal(args_text(args, "test"), "skip"),
		.guard_tests = args_has(args, "guard-tests"),
		.keep_build = args_has(args, "keep-build"),
		.no_cache = args_has(args, "no-cache"),
		.explain = args_has(args, "explain"),
		.strict = args_has(args, "strict"),
		.empty_is_error = args_has(args, "fail-empty"),
	};
	return check_values(args, options, error) && run_options_read(args, &options->run, error);
}

static char *describe_commits(const json_t *sources)
{
	g_autoptr(GPtrArray) commits = strings_new();

	for (size_t i = 0; i < json_array_size(sources); i++) {
		const json_t *source = json_array_get(sources, i);

		strings_addf(commits, "%s %.10s%s", json_get_text(source, "name"),
			     json_get_text(source, "commit"),
			     json_get_bool(source, "dirty") ? " (dirty)" : "");
	}
	return strings_join(commits, ", ");
}

static char *describe_variant(const GPtrArray *outputs, const struct set_package *package)
{
	for (guint i = 0; i < outputs->len; i++) {
		const struct output *output = outputs->pdata[i];

		if (!output->is_staging && str_equal(output->name, package->name) &&
		    str_equal(output->version, package->version) &&
		    str_equal(output->build_string, package->build))
			return variant_describe(outputs, output);
	}
	return g_strdup("");
}

static void print_packages(const struct set *set, const GPtrArray *outputs)
{
	g_autoptr(Table) table = table_new();

	table_add(table, STRV("package", "version", "build", "size", "commits", ""));
	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];
		g_autofree char *size = str_size(package->size);
		g_autofree char *commits = describe_commits(package->sources);
		g_autofree char *variant = describe_variant(outputs, package);
		g_autofree char *build =
			package->is_tie ? g_strndup(package->build, 11) : g_strdup(package->build);

		table_add(table, STRV(package->name, package->version, build, size,
				      package->is_tie ? "(a tie)" : commits, variant));
	}
	table_print(table);
}

void print_set(const struct set *set, const struct project *project)
{
	const char *output_dir = project->options.output_dir;
	g_autofree char *missing = strings_join(set->missing, ", ");

	if (set->packages->len)
		print_packages(set, project->outputs);
	if (!set->complete && !set->packages->len)
		print_line("the set in %s is empty and incomplete: it lacks %s", output_dir,
			   missing);
	else if (set->complete)
		print_line("set %s is in %s", set->id, output_dir);
	else
		print_line("set %s in %s is incomplete: it lacks %s", set->id, output_dir, missing);
}
