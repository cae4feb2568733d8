#include "query/diff.h"
#include "base/report.h"
#include "base/str.h"
#include "cli/commands/all.h"
#include "cli/commands/channel_options.h"
#include "cli/commands/query_options.h"
#include "cli/frame/print.h"
#include "query/known_sources.h"

/* Returns false if some upstream's commits are missing from the result. */
static bool report_gaps(const json_t *diff)
{
	const json_t *upstream;
	bool whole = true;
	size_t i;

	if (json_get_text(diff, "not_compared"))
		report_info("dependencies and files are not compared: %s",
			    json_get_text(diff, "not_compared"));
	json_array_foreach(json_object_get(diff, "upstreams"), i, upstream) {
		if (!json_get_text(upstream, "error"))
			continue;
		report_error("cannot list the commits of %s: %s", json_get_text(upstream, "name"),
			     json_get_text(upstream, "error"));
		whole = false;
	}
	return whole;
}

/* Returns false if only what the build vendors could be compared. */
static bool report_unknown(const struct search_hit *hit)
{
	if (hit_is_answered(hit))
		return true;
	g_autofree char *title = hit_title(hit);
	g_autoptr(GPtrArray) reasons = hit_reasons(hit);
	g_autofree char *why = strings_join(reasons, "; ");

	report_error("%s: its own commit is unknown%s%s", title, *why ? ": " : "", why);
	return false;
}

static int run(const struct args *args, GError **error)
{
	struct query_options options = query_options_from_args(args);
	const char *format = args_has(args, "json") ? "json" : args_text(args, "format");

	options.needs_urls = true;
	g_autoptr(Query) query = query_new(&options, error);
	g_autoptr(SearchHit) from =
		query ? query_find_one(query, args_operand(args, 0), error) : NULL;
	g_autoptr(SearchHit) to = from ? query_find_one(query, args_operand(args, 1), error) : NULL;
	g_autoptr(json_t) diff = to ? diff_builds(query, from, to, error) : NULL;

	if (!diff)
		return COMMAND_ERROR;
	if (str_equal(format, "json")) {
		print_json(diff);
	} else {
		g_autofree char *text = diff_render(
			diff, str_equal(format, "markdown") ? DIFF_MARKDOWN : DIFF_TEXT);

		print_line("%s", text);
	}
	bool is_whole = report_gaps(diff);

	is_whole &= report_unknown(from);
	is_whole &= report_unknown(to);
	return is_whole ? EXIT_DONE : EXIT_NO_ANSWER;
}

static const struct option_spec options[] = {
	{ "format", 0, OPTION_TEXT, "text|markdown|json", "Markdown makes release notes" },
	OPTION_JSON,
	{ 0 },
};

const struct command cmd_diff = {
	.name = "diff",
	.operands = "WHAT WHAT",
	.summary = "Show what changed from one build to another",
	.description =
		"Lists the upstream commits between two builds, with a compare link for GitHub and "
		"GitLab, and the patches, dependencies, files and size that changed. Each WHAT is "
		"as "
		"for which-commit, and names one build. If the commits cannot be listed, the rest "
		"is "
		"still shown and the exit status is 4.",
	.examples = "pkgtool diff legate-24.06.00 legate-24.06.01\n"
		    "pkgtool diff demo-1.0 demo-1.1 -c ./channel --format markdown",
	.options = { options, evidence_options, query_option_specs, ledger_options },
	.min_operands = 2,
	.max_operands = 2,
	.run = run,
};
