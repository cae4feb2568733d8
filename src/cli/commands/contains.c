#include "query/contains.h"
#include "base/report.h"
#include "base/str.h"
#include "cli/commands/all.h"
#include "cli/commands/channel_options.h"
#include "cli/commands/query_options.h"
#include "cli/frame/print.h"
#include "conda/tag_version.h"

static const int exit_codes[] = {
	[CONTAINS_YES] = EXIT_DONE,
	[CONTAINS_NO] = EXIT_FAILED,
	[CONTAINS_UNKNOWN] = EXIT_NO_ANSWER,
};

static void print_remarks(const struct ruling *ruling)
{
	g_autofree char *patches = strings_join(ruling->built->patches, ", ");

	if (ruling->equivalent)
		print_line("  but it has %s, a cherry-picked equivalent", ruling->equivalent);
	if (ruling->uncompared)
		print_line("  a cherry-picked equivalent may have been missed: %s",
			   ruling->uncompared);
	if (ruling->reverted_by)
		print_line("  but it also has %s, which reverts it", ruling->reverted_by);
	if (ruling->result == CONTAINS_NO && *patches)
		print_line("  its patches were not examined: %s", patches);
	for (guint i = 0; i < ruling->built->caveats->len; i++)
		print_line("  %s", (char *)ruling->built->caveats->pdata[i]);
	if (ruling->built->dirty)
		print_line("  it was built with changes that were not committed");
}

static const char *relation_to(const struct answer *built)
{
	if (built->gives_version)
		return "it has only its version from";
	return built->via ? "it was built against" : "it was built from";
}

/* `subject` starts the sentence. */
static void print_ruling(const struct ruling *ruling, const char *subject)
{
	const struct answer *built = ruling->built;

	if (ruling->result == CONTAINS_UNKNOWN) {
		print_line("can't tell for %s: %s", subject, ruling->why);
		return;
	}
	if (ruling->result == CONTAINS_YES)
		print_line("yes: %s has " SHORT_COMMIT "; %s %s " SHORT_COMMIT, subject,
			   ruling->commit, relation_to(built), built->upstream, built->commit);
	else
		print_line("no: %s lacks " SHORT_COMMIT "; %s %s " SHORT_COMMIT
			   ", %d commit%s behind",
			   subject, ruling->commit, relation_to(built), built->upstream,
			   built->commit, ruling->behind, ruling->behind == 1 ? "" : "s");
	print_remarks(ruling);
}

static json_t *build_json(const struct ruling *ruling, const struct search_hit *hit)
{
	json_t *json = ruling_json(ruling);

	json_set_text(json, "package", hit->name);
	json_set_text(json, "version", hit->version);
	json_set_text(json, "build", hit->build);
	return json;
}

/* In a whole environment, the libraries that a package vendors are its private affair. */
static bool is_worth_asking(const struct search_hit *hit)
{
	for (guint i = 0; i < hit->answers->len; i++)
		if (!((struct answer *)hit->answers->pdata[i])->vendored)
			return true;
	return false;
}

/* Variants of one version get one ruling. Builds that differ make the whole unknown. */
static int judge_builds(const struct args *args, struct query *query, const char *what,
			GError **error)
{
	g_autoptr(GPtrArray) hits = query_find(query, what, error);
	g_autoptr(json_t) list = json_array();
	int code = COMMAND_ERROR;

	for (guint i = 0; hits && i < hits->len; i++) {
		const struct search_hit *hit = hits->pdata[i];

		if ((!what && !is_worth_asking(hit)) ||
		    (i > 0 && hits_are_alike(hit, hits->pdata[i - 1])))
			continue;
		g_autoptr(Ruling) ruling =
			contains_commit(query, hit->answers, args_operand(args, 0), error);
		g_autofree char *title = hit_title(hit);

		if (!ruling)
			return COMMAND_ERROR;
		json_array_append_new(list, build_json(ruling, hit));
		if (!args_has(args, "json"))
			print_ruling(ruling, title);
		code = code == COMMAND_ERROR || code == exit_codes[ruling->result]
			       ? exit_codes[ruling->result]
			       : EXIT_NO_ANSWER;
	}
	if (hits && code == COMMAND_ERROR) {
		fail(error, ERR_NO_ANSWER, "only the commits of vendored sources are known");
		fail_hint(error, "name a package, or one of those sources with --upstream");
		return COMMAND_ERROR;
	}
	if (hits && args_has(args, "json"))
		print_json(list);
	return code;
}

static void print_first(const struct ruling *ruling, const struct first_nightly *first)
{
	const struct ledger_entry *entry = first->nightly->entry;
	g_autofree char *time = str_utc_time(entry->published_at);
	g_autofree char *subject = g_strdup_printf(
		"the %s, %s of %.10s,",
		ruling->result == CONTAINS_YES ? "first nightly with it" : "newest nightly",
		first->nightly->title, time);

	print_ruling(ruling, ruling->result == CONTAINS_UNKNOWN ? "the nightlies" : subject);
	if (ruling->result != CONTAINS_YES || first->published == first->nightly)
		return;
	print_line("  that set is %s; the first that can be installed is %s",
		   entry_state_name(entry->state),
		   first->published ? first->published->title : "yet to come");
}

static void print_first_json(const struct ruling *ruling, const struct first_nightly *first)
{
	g_autoptr(json_t) json = ruling_json(ruling);

	json_object_set_new(json, ruling->result == CONTAINS_YES ? "first" : "newest",
			    nightly_json(first->nightly));
	if (first->published)
		json_object_set_new(json, "first_published", nightly_json(first->published));
	print_json(json);
}

static int judge_channel(const struct args *args, struct query *query, const char *channel,
			 GError **error)
{
	g_autoptr(GPtrArray) nightlies =
		nightlies_in_ledger(query, channel, args_text(args, "series"), error);
	struct first_nightly first;

	if (!nightlies)
		return COMMAND_ERROR;
	if (!nightlies->len) {
		fail_no_nightlies(query, channel, error);
		fail_hint(error, "name a package to ask about each of its builds");
		return COMMAND_ERROR;
	}
	g_autoptr(Ruling) ruling =
		contains_first(query, nightlies, args_operand(args, 0), &first, error);

	if (!ruling)
		return COMMAND_ERROR;
	if (ruling->result == CONTAINS_YES && first.undecided)
		report_warning(
			"can't tell for %u earlier nightlies, whose commits upstream has lost",
			first.undecided);
	if (args_has(args, "json"))
		print_first_json(ruling, &first);
	else
		print_first(ruling, &first);
	return exit_codes[ruling->result];
}

static int run(const struct args *args, GError **error)
{
	struct query_options options = query_options_from_args(args);
	g_autofree char *what = what_from_operands(args, 1);

	options.needs_urls = true;
	g_autoptr(Query) query = query_new(&options, error);

	if (!query)
		return COMMAND_ERROR;
	if (what || (options.prefix && !options.channels[0]))
		return judge_builds(args, query, what, error);
	const char *channel = options.channels[0] ?: query_own_channel(query);

	if (!channel || (options.channels[0] && options.channels[1]))
		return usage_error(
			args, error,
			"name a package, an environment with -p, or one channel with -c");
	return judge_channel(args, query, channel, error);
}

static const struct option_spec options[] = {
	{ "series", 0, OPTION_TEXT, "NAME", "Without WHAT, consider only the sets of this series" },
	OPTION_JSON,
	{ 0 },
};

const struct command cmd_contains = {
	.name = "contains",
	.operands = "COMMIT [WHAT]",
	.summary = "Say whether a fix is in a build, or which nightly has it first",
	.description =
		"COMMIT is a hash, a commit's URL, a tag or a branch of any upstream of the build, "
		"and "
		"WHAT is as for which-commit. The answer follows ancestry, and mentions a "
		"cherry-picked "
		"equivalent or a revert.\n\n"
		"Without WHAT, -p asks about each installed package whose commit is known. "
		"Otherwise it searches "
		"-c, or the [nightly] channel of VERSIONS, and names the first nightly that has "
		"the commit, or says how far "
		"behind "
		"the newest is. The exit status is 0 for yes, 1 for no and 4 if it can't tell.",
	.examples = "pkgtool contains e1e018f71e01 legate-24.06.01\n"
		    "pkgtool contains e1e018f71e01 demo -p ./env\n"
		    "pkgtool contains e1e018f71e01 -c ./channel",
	.options = { options, evidence_options, query_option_specs, ledger_options },
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.run = run,
};
