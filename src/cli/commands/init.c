#include "base/redact.h"
#include "base/report.h"
#include "base/str.h"
#include "cli/commands/all.h"
#include "cli/frame/print.h"
#include "steps/adoption.h"
#include "upstream/pins/starter.h"

static void print_written(const struct args *args, const GPtrArray *files,
			  const struct recipe_survey *survey)
{
	if (args_has(args, "json")) {
		print_json_new(json_pack("{so so}", "files", json_from_strings(files), "recipes",
					 json_from_strings(survey->recipes)));
		return;
	}
	for (guint i = 0; i < survey->recipes->len; i++)
		print_line("found the recipe in %s", (char *)survey->recipes->pdata[i]);
	for (guint i = 0; i < survey->left_out->len; i++)
		print_line("left out the one in %s", (char *)survey->left_out->pdata[i]);
	for (guint i = 0; i < files->len; i++)
		print_line("%s %s", args_has(args, "dry-run") ? "would write" : "wrote",
			   (char *)files->pdata[i]);
}

static void advise(const struct recipe_survey *survey, const GPtrArray *unset)
{
	g_autofree char *names = strings_join(unset, ", ");

	if (!survey->recipes->len)
		report_info(
			"Next: `pkgtool nightly` builds and publishes to ./channel. Then put your "
			"own commands in the two build scripts.");
	else
		report_info("Next: %s%s%s`pkgtool build` builds the recipes, and `pkgtool nightly` "
			    "also publishes them to ./channel.",
			    *names ? "set " : "", names,
			    *names ? " under [env] in VERSIONS. Then " : "");
}

static GPtrArray *write_files(const char *url, const struct recipe_survey *survey, bool dry_run,
			      GPtrArray *unset, GError **error)
{
	if (!survey->recipes->len)
		return starter_write(".", url, dry_run, error);
	if (!adoption_write(".", url, survey, dry_run, unset, error))
		return NULL;
	GPtrArray *files = strings_new();

	strings_add(files, VERSIONS_FILE_NAME);
	return files;
}

static int run(const struct args *args, GError **error)
{
	const char *url = args_operand(args, 0);
	g_autofree char *printable = url ? str_printable(url) : NULL;
	g_autofree char *public = redact_url(url);

	if (url && (!*url || !str_equal(printable, url)))
		return usage_error(args, error, "the URL is empty or is not plain text");
	g_autoptr(RecipeSurvey) survey = recipe_survey_new(".");
	g_autoptr(GPtrArray) unset = strings_new();
	g_autoptr(GPtrArray) files =
		write_files(url, survey, args_has(args, "dry-run"), unset, error);

	if (!files)
		return COMMAND_ERROR;
	if (!str_equal(public, url))
		report_warning("the URL's credentials are in VERSIONS: move them to a git "
			       "credential helper before you commit it");
	print_written(args, files, survey);
	if (!args_has(args, "dry-run") && !args_has(args, "json"))
		advise(survey, unset);
	return EXIT_DONE;
}

static const struct option_spec options[] = { OPTION_DRY_RUN, OPTION_JSON, { 0 } };

const struct command cmd_init = {
	.name = "init",
	.operands = "[URL]",
	.summary = "Write a VERSIONS for the recipes here, or start a project",
	.description =
		"If there are recipe.yaml or meta.yaml files below the working directory, it "
		"writes only a VERSIONS. That lists them, pins this checkout or URL and each "
		"dependency that its tree pins, and passes the pins to recipes that read them from "
		"the environment.\n\n"
		"Otherwise it starts a project: a VERSIONS that pins the default branch of the git "
		"repository at URL, and a recipe with a runtime and an optional profiler. It "
		"builds as it stands; the two build scripts are yours to fill in. Without a URL, a "
		"small repository to practise on is created in ./upstream.\n\n"
		"No file is ever overwritten.",
	.examples = "pkgtool init\n"
		    "pkgtool init https://example.org/team/runtime.git",
	.options = { options },
	.max_operands = 1,
	.run = run,
};
