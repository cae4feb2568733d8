#include "base/report.h"
#include "base/str.h"
#include "cli/commands/all.h"
#include "cli/commands/channel_options.h"
#include "cli/commands/query_options.h"
#include "cli/frame/print.h"

static bool is_answered(const struct search_hit *hit)
{
	for (guint i = 0; i < hit->answers->len; i++)
		if (!((struct answer *)hit->answers->pdata[i])->secondary)
			return true;
	return false;
}

/* Says what is missing from the answers, and returns how many of the matches have gaps. */
static unsigned warn_of_gaps(const GPtrArray *hits, bool is_narrowed)
{
	unsigned count = 0;

	for (guint i = 0; i < hits->len; i++) {
		const struct search_hit *hit = hits->pdata[i];
		g_autofree char *title = hit_title(hit);
		g_autoptr(GPtrArray) reasons = hit_reasons(hit);
		g_autofree char *why = strings_join(reasons, "; ");

		if (!is_answered(hit)) {
			report_warning("no commit is known for %s%s%s", title, *why ? ": " : "",
				       why);
			count++;
		} else if (hit->is_uncertain || hit->lacks_a_pin) {
			report_warning("%s: %s", title, why);
			count += !is_narrowed;
		}
	}
	return count;
}

static bool is_same_version(const struct answer *a, const struct answer *b)
{
	return str_equal(a->package, b->package) && str_equal(a->version, b->version);
}

/* Builds of one version share a row, unless a commit tells them apart. */
static bool builds_differ(const GPtrArray *answers, guint first)
{
	const struct answer *leader = answers->pdata[first];

	for (guint i = first; i < answers->len && is_same_version(leader, answers->pdata[i]); i++) {
		const struct answer *answer = answers->pdata[i];
		const struct answer *earliest = answer;

		for (guint j = i; j-- > first;)
			if (str_equal(((struct answer *)answers->pdata[j])->upstream,
				      answer->upstream))
				earliest = answers->pdata[j];
		if (!str_equal(earliest->commit, answer->commit) &&
		    !str_equal(earliest->build, answer->build))
			return true;
	}
	return false;
}

static char *remarks(const struct answer *answer)
{
	g_autoptr(GPtrArray) parts = strings_new();
	g_autofree char *patches = strings_join(answer->patches, ", ");
	g_autofree char *unapplied = strings_join(answer->unapplied, ", ");
	g_autofree char *relation = answer_relation(answer);

	if (*relation)
		strings_add(parts, relation);
	if (answer->evidence == EVIDENCE_INFERRED)
		strings_add(parts, answer->source);
	if (answer->dirty)
		strings_add(parts, "dirty");
	if (*patches)
		strings_addf(parts, "patches: %s", patches);
	if (*unapplied)
		strings_addf(parts, "listed but not applied: %s", unapplied);
	return strings_join(parts, "; ");
}

/* A reader also wants to know where a version came from. A script must not take that commit. */
static GPtrArray *answers_for_table(const GPtrArray *hits, bool is_narrowed)
{
	GPtrArray *answers = g_ptr_array_new();

	for (guint i = 0; i < hits->len; i++) {
		const struct search_hit *hit = hits->pdata[i];

		hit_add_listed_answers(hit, answers);
		for (guint j = 0; !is_narrowed && is_answered(hit) && j < hit->indirect->len; j++) {
			struct answer *answer = hit->indirect->pdata[j];

			if (answer->gives_version)
				g_ptr_array_add(answers, answer);
		}
	}
	return answers;
}

static void print_table(const GPtrArray *hits, bool is_narrowed)
{
	g_autoptr(GPtrArray) answers = answers_for_table(hits, is_narrowed);
	g_autoptr(Table) table = table_new();
	g_autoptr(GHashTable) shown = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	bool with_builds = false;

	for (guint i = 0; i < answers->len; i++) {
		const struct answer *answer = answers->pdata[i];

		if (i == 0 || !is_same_version(answer, answers->pdata[i - 1]))
			with_builds = builds_differ(answers, i);
		g_autofree char *title = g_strjoin(" ", answer->package, answer->version,
						   with_builds ? answer->build : NULL, NULL);
		g_autofree char *notes = remarks(answer);
		const char *const *row = STRV(title, answer->upstream, answer->commit,
					      evidence_name(answer->evidence), notes);

		if (g_hash_table_add(shown, g_strjoinv("\n", (char **)row)))
			table_add(table, row);
	}
	table_print(table);
}

static bool print_short(const GPtrArray *answers, unsigned unanswered, GError **error)
{
	g_autoptr(GPtrArray) commits = strings_new();
	g_autoptr(GString) list = g_string_new(NULL);

	for (guint i = 0; i < answers->len; i++) {
		const struct answer *answer = answers->pdata[i];

		if (answer->dirty)
			report_warning("%s %s was built with changes that were not committed",
				       answer->package, answer->version);
		if (strings_contain(commits, answer->commit))
			continue;
		strings_add(commits, answer->commit);
		g_string_append_printf(list, "\n  %s %s  %s  %s", answer->package, answer->version,
				       answer->upstream, answer->commit);
	}
	if (commits->len == 1 && !unanswered) {
		print_line("%s", (char *)commits->pdata[0]);
		return true;
	}
	fail(error, ERR_NO_ANSWER, "ambiguous: --short needs exactly one commit, but %s:%s",
	     commits->len > 1 ? "there are several" : "other matches or sources have none",
	     list->str);
	return fail_hint(error,
			 "give the whole version or a build string, or choose with --upstream");
}

static int run(const struct args *args, GError **error)
{
	struct query_options options = query_options_from_args(args);
	g_autofree char *what = what_from_operands(args, 0);

	if (!what && !options.prefix)
		options.prefix = query_active_prefix();
	if (!what && str_empty(options.prefix))
		return usage_error(args, error, "name a package, or an environment with -p");
	if (args_has(args, "short") && args_has(args, "json"))
		return usage_error(args, error, "--short and --json exclude each other");
	g_autoptr(Query) query = query_new(&options, error);
	g_autoptr(GPtrArray) hits = query ? query_find(query, what, error) : NULL;

	if (!hits)
		return COMMAND_ERROR;
	g_autoptr(GPtrArray) answers = hits_listed_answers(hits);
	unsigned unanswered = what ? warn_of_gaps(hits, options.upstream) : 0;

	answers_report_disagreements(answers);
	if (args_has(args, "short"))
		return print_short(answers, unanswered, error) ? EXIT_DONE : COMMAND_ERROR;
	if (args_has(args, "json"))
		print_json_new(answers_json(answers));
	else
		print_table(hits, options.upstream);
	return EXIT_DONE;
}

static const struct option_spec options[] = {
	{ "short", 0, OPTION_FLAG, NULL,
	  "Print one bare hash; exit 4 unless there is exactly one" },
	OPTION_JSON,
	{ 0 },
};

const struct command cmd_which_commit = {
	.name = "which-commit",
	.operands = "[WHAT]",
	.summary = "Print the upstream commit that a package was built from",
	.description =
		"WHAT is a name with all or part of a version, a match spec, a line of `conda "
		"list`, "
		"a file name, a package file, a wheel or its URL. Without it, the whole "
		"environment is "
		"listed.\n\n"
		"The evidence is recorded (by the package or a channel's ledger), declared (by "
		"`publish --declare`, or in a [release] section of VERSIONS) or inferred (from the "
		"pin file in the project's git "
		"history). The strongest wins, and a disagreement is shown. With no answer, the "
		"exit "
		"status is 4.",
	.examples = "pkgtool which-commit legate-24.06\n"
		    "pkgtool which-commit --short legate=24.06.01\n"
		    "pkgtool which-commit demo -c ./channel\n"
		    "pkgtool which-commit demo -p ./env --upstream engine\n"
		    "pkgtool which-commit demo-1.2 --history ../demo --upstream engine",
	.options = { options, evidence_options, query_option_specs, ledger_options },
	.max_operands = ANY_NUMBER,
	.run = run,
};
