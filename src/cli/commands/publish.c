#include "base/str.h"
#include "channel/declaration.h"
#include "channel/set_files.h"
#include "cli/commands/all.h"
#include "cli/commands/channel_options.h"
#include "cli/commands/ending_options.h"
#include "cli/commands/publish_sets.h"
#include "conda/platform.h"
#include "conda/provenance.h"
#include "upstream/pins/pins.h"

static const struct option_spec options[] = {
	{ "to", 0, OPTION_TEXT, "CHANNEL", "The channel to publish to" },
	{ "label", 0, OPTION_TEXT, "LABEL", "The label to publish under (default: main)" },
	{ "declare", 0, OPTION_FLAG, NULL,
	  "For packages that record no commit, enter the pins of VERSIONS in the ledger" },
	{ "versions", 0, OPTION_TEXT, "FILE", "With --declare, use this VERSIONS file" },
	{ "record-failure", 0, OPTION_FLAG, NULL,
	  "This ends a night: only optional steps may fail, and a failure leaves its trace" },
	OPTION_SUMMARY,
	OPTION_DRY_RUN,
	OPTION_JSON,
	{ 0 },
};

static struct versions_file *load_pins(const char *given, GError **error)
{
	g_autofree char *path = versions_file_find(given, NULL);
	g_autoptr(VersionsFile) file = path ? versions_file_load(path, error) : NULL;

	if (path && !file)
		return NULL;
	if (file && file->pins->len)
		return pins_complete(file, PINS_TO_RENDER, error) ? g_steal_pointer(&file) : NULL;
	if (file)
		fail(error, ERR_INVALID, "%s has no pins", path);
	else
		fail(error, ERR_INVALID, "there is no " VERSIONS_FILE_NAME " here or above");
	return or_null(
		fail_hint(error, "give --versions the file that the packages were built with"));
}

static bool declare_pins(const struct args *args, const struct channel *channel,
			 const GPtrArray *sets, GError **error)
{
	g_autoptr(VersionsFile) file = channel_need_ledger(channel, error)
					       ? load_pins(args_text(args, "versions"), error)
					       : NULL;
	g_autoptr(GPtrArray) sources = provenance_sources_new();

	if (!file)
		return fail_context(error, "--declare");
	for (guint i = 0; i < file->pins->len; i++) {
		const struct pin *pin = file->pins->pdata[i];
		g_autofree char *url = pin_portable_url(file, pin) ?: pin_public_url(file, pin);
		struct provenance_source *source =
			provenance_sources_add(sources, pin->name, url, pin->commit);

		source->describe = g_strdup(pin->describe);
		source->via = g_strdup(pin->from);
		source->is_declared = true;
	}
	for (guint i = 0; i < sets->len; i++)
		if (!set_declare(sets->pdata[i], sources, error))
			return false;
	return true;
}

static void tell_of_set(const struct args *args, const struct channel *channel,
			const struct publish_options *settings, const struct set *set,
			const GError *error)
{
	g_auto(Ending) ending = {
		error ? NIGHT_FAILED : NIGHT_PUBLISHED,
		channel,
		{ settings->series ?: set->series, settings->label,
		  strings_vector(set->platforms) },
		set,
		error,
		faults_new(),
	};

	faults_find(ending.faults, strings_vector(set->folders), NULL);
	ending_tell(args, &ending, args_has(args, "record-failure"));
}

/* The directories make no set, but those that are there may still name the series and the faults.
 */
static void tell_of_no_set(const struct args *args, const struct channel *channel,
			   const struct publish_options *settings, const GError *error)
{
	g_autoptr(Set) outline = set_new();
	g_auto(Ending) ending = { NIGHT_FAILED, channel, .error = error, .faults = faults_new() };

	faults_find(ending.faults, strings_vector(args->operands), outline);
	ending.series = (struct series){ settings->series ?: outline->series, settings->label,
					 strings_vector(outline->platforms) };
	ending_tell(args, &ending, args_has(args, "record-failure"));
}

static int run(const struct args *args, GError **error)
{
	struct publish_options settings = publish_options_from_args(args);

	settings.requires_tests = checkout_requires_tests();
	settings.ends_night = args_has(args, "record-failure");
	if (!args_has(args, "to"))
		return usage_error(args, error, "--to CHANNEL is required");
	if (args_has(args, "versions") && !args_has(args, "declare"))
		return usage_error(args, error, "--versions goes with --declare");
	g_autoptr(Channel) channel = channel_from_args(args, args_text(args, "to"), error);

	if (!channel ||
	    !label_from_args(args, "label", channel, LABEL_MAIN, &settings.label, error) ||
	    !publish_check_options(channel, &settings, error) ||
	    (args_has(args, "record-failure") && !channel_need_ledger(channel, error)))
		return COMMAND_ERROR;
	g_autoptr(GPtrArray) sets = sets_gather(strings_vector(args->operands), platform_native(),
						settings.series != NULL, error);
	bool is_told = settings.ends_night || summary_path_from_args(args);
	guint published = 0;

	if (!sets) {
		if (is_told)
			tell_of_no_set(args, channel, &settings, *error);
		return COMMAND_ERROR;
	}
	if (!args_has(args, "declare") || declare_pins(args, channel, sets, error))
		published = publish_and_print(args, channel, sets, &settings, error);
	for (guint i = 0; is_told && i < sets->len; i++)
		tell_of_set(args, channel, &settings, sets->pdata[i],
			    i < published ? NULL : *error);
	return published == sets->len ? EXIT_DONE : COMMAND_ERROR;
}

const struct command cmd_publish = {
	.name = "publish",
	.operands = "DIR|PACKAGE... --to CHANNEL",
	.summary = "Upload one set of packages, whole or not at all",
	.description =
		"Publishes the set that a build left in its output directory. Directories of one "
		"series are joined into one set, as are loose packages and wheels, and each other "
		"series "
		"gets a set of its own. The gates are checked before the first byte goes up, and "
		"the index is read back at the end. Publishing the same bytes again does nothing; "
		"other bytes under a taken name are refused. After an interruption, the same "
		"command finishes the job.",
	.examples = "pkgtool publish output --to ./channel --label nightly\n"
		    "pkgtool publish conda-bld --to ./channel --declare\n"
		    "pkgtool publish part-0 part-1 --to s3://releases/conda --sign-key key.pem\n"
		    "pkgtool publish output --to anaconda://acme --ledger s3://releases/ledger",
	.options = { options, publish_option_specs, ledger_options },
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.run = run,
};
