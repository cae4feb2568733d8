#include "cli/commands/build_options.h"

#include <signal.h>

#include "base/str.h"
#include "channel/gates.h"
#include "cli/frame/print.h"
#include "conda/platform.h"
#include "conda/provenance.h"
#include "env/launch.h"
#include "pack/write.h"
#include "recipe/output/variant.h"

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
	const char *format = options->package_format;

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
	if (options->render.build_platform &&
	    !platform_check(options->render.build_platform, error))
		return fail_context(error, "--build-platform");
	if (options->jobs < 1)
		return fail(error, ERR_INVALID, "-j takes 1 or more");
	if (args_has(args, "partition-count") &&
	    (options->partition_count < 1 || options->partition_count > 10000))
		return fail(error, ERR_INVALID, "--partition-count takes 1 to 10000");
	return emulator_check_text(options->emulator, error) &&
	       launch_check_extra_env(options->env, error);
}

static bool check_launcher(const struct run_settings *settings, GError **error)
{
	g_autoptr(GPtrArray) words = launcher_words(settings, error);

	return words != NULL;
}

static void read_option(const struct args *args, const struct option_spec *option,
			struct build_options *options)
{
	void *member = G_STRUCT_MEMBER_P(options, option->member);

	if (option->same_as || (option->kind != OPTION_LIST && !args_has(args, option->name)))
		return;
	switch (option->kind) {
	case OPTION_FLAG:
		*(bool *)member = true;
		break;
	case OPTION_TEXT:
		*(const char **)member = args_text(args, option->name);
		break;
	case OPTION_LIST:
		*(const char *const **)member = args_list(args, option->name);
		break;
	case OPTION_INT:
		*(int *)member = args_int(args, option->name, 0);
		break;
	case OPTION_SIZE:
		*(uint64_t *)member = args_size(args, option->name, 0);
		break;
	case OPTION_DURATION:
		*(double *)member = args_seconds(args, option->name, 0);
		break;
	}
}

static void read_group(const struct args *args, const struct option_spec *group,
		       struct build_options *options)
{
	for (; group->name; group++)
		read_option(args, group, options);
}

bool build_options_read(const struct args *args, struct build_options *options, GError **error)
{
	*options = default_build_options;
	for (const struct option_spec *const *group = build_option_groups; *group; group++)
		read_group(args, *group, options);
	options->skip_tests = str_equal(options->test, "skip") || options->defers_tests;
	options->any_channel = str_equal(options->channel_priority, "disabled");
	options->machine = platform_native();
	return check_values(args, options, error) && check_launcher(&options->run, error);
}

static char *describe_commits(const GPtrArray *sources)
{
	g_autoptr(GPtrArray) commits = strings_new();

	for (guint i = 0; sources && i < sources->len; i++) {
		const struct provenance_source *source = sources->pdata[i];

		strings_addf(commits, "%s %.10s%s", source->name, source->commit,
			     source->dirty ? " (dirty)" : "");
	}
	return strings_join(commits, ", ");
}

static char *describe_variant(const GPtrArray *outputs, const struct set_package *package)
{
	for (guint i = 0; i < outputs->len; i++) {
		const struct output *output = outputs->pdata[i];

		if (!output->is_staging && str_equal(output->name, package->record->name) &&
		    str_equal(output->version, package->record->version) &&
		    str_equal(output->build_string, package->record->build))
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
		g_autofree char *size = str_size(package->record->size);
		g_autofree char *commits = describe_commits(package->sources);
		g_autofree char *subdir = set_package_subdir(package);
		g_autofree char *values = describe_variant(outputs, package);
		g_autofree char *variant =
			g_strjoin(" ", set->platforms->len > 1 ? subdir : "", values, NULL);
		g_autofree char *build = package->is_tie ? g_strndup(package->record->build, 11)
							 : g_strdup(package->record->build);
		g_autofree char *name = g_strconcat(package->record->name,
						    package->is_wheel ? " (wheel)" : "", NULL);

		table_add(table, STRV(name, package->record->version, build, size,
				      package->is_tie ? "(a tie)" : commits, g_strstrip(variant)));
	}
	table_print(table);
}

void build_options_for_night(const struct args *args, struct build_options *options)
{
	options->empty_is_error = options->must_install = options->refresh = true;
	options->keeps_failures = args_has(args, GATE_FAILED_TESTS_OPTION);
}

void print_set(const struct set *set, const struct project *project)
{
	const char *output_dir = project->options->output_dir;
	g_autofree char *missing = set_missing_text(set);
	g_autofree char *awaited = strings_join(set->awaited, ", ");

	if (set->packages->len)
		print_packages(set, project->outputs);
	if (!set->complete && !set->packages->len)
		print_line("the set in %s is empty and incomplete: it lacks %s", output_dir,
			   missing);
	else if (set->complete)
		print_line("set %s is in %s", set->id, output_dir);
	else
		print_line("set %s in %s is incomplete: it lacks %s", set->id, output_dir, missing);
	if (*awaited)
		print_line("publish it together with the packages for %s", awaited);
}

int run_pass_on(const struct run_result *result, const char *program, GError **error)
{
	bool own_choice = result->outcome == RUN_EXITED && result->status != 128 + SIGKILL;

	if ((!own_choice && result->signal != SIGPIPE) || result->oom != OOM_NO)
		run_check(result, program, error);
	return result->status;
}

bool run_options_read(const struct args *args, struct run_settings *settings, GError **error)
{
	struct build_options options = default_build_options;

	read_group(args, run_options, &options);
	read_group(args, stage_options, &options);
	*settings = options.run;
	return check_launcher(settings, error);
}
