#include "base/str.h"
#include "cli/commands/all.h"
#include "cli/commands/answer_table.h"
#include "cli/commands/channel_options.h"
#include "cli/commands/query_options.h"
#include "cli/frame/print.h"
#include "query/builds_of.h"
#include "query/export.h"

static int run_export(const struct args *args, const struct query_options *options,
		      const char *what, GError **error)
{
	for (const char *const *other =
		     STRV("short", "json", "sources", "channel", "prefix", "evidence", "commit");
	     *other; other++)
		if (args_has(args, *other))
			return usage_error(args, error, "--export and --%s exclude each other",
					   *other);
	g_autoptr(Query) query = query_new(options, error);
	g_autofree char *sections = query ? query_export(query, what, error) : NULL;

	if (!sections)
		return COMMAND_ERROR;
	g_auto(GStrv) lines = g_strsplit(g_strchomp(sections), "\n", -1);

	/* The file that this is added to may lack its last newline. */
	print_line("%s", "");
	for (char **line = lines; *line; line++)
		print_line("%s", *line);
	return EXIT_DONE;
}

/* A listing of an environment asks about no package, so any row will do. */
static int exit_code_of(const GPtrArray *hits, const GPtrArray *rows, bool is_listing)
{
	for (guint i = 0; i < hits->len; i++)
		if (hit_is_answered(hits->pdata[i]))
			return EXIT_DONE;
	return is_listing && rows->len ? EXIT_DONE : EXIT_NO_ANSWER;
}

static int run(const struct args *args, GError **error)
{
	struct query_options options = query_options_from_args(args);
	g_autofree char *what = what_from_operands(args, 0);
	const char *commit = args_text(args, "commit");

	if (args_has(args, "export"))
		return run_export(args, &options, what, error);
	if (commit && args_has(args, "short"))
		return usage_error(args, error,
				   "--short prints a commit, and --commit lists builds: a script "
				   "can read them with --json");
	if (!what && !commit && !options.prefix)
		options.prefix = query_active_prefix();
	if (!what && !commit && str_empty(options.prefix))
		return usage_error(args, error, "name a package, or an environment with -p");
	if (args_has(args, "short") && args_has(args, "json"))
		return usage_error(args, error, "--short and --json exclude each other");
	options.wants_sources = args_has(args, "sources");
	if (args_has(args, "short") && options.wants_sources)
		return usage_error(args, error, "--short and --sources exclude each other");
	g_autoptr(Query) query = query_new(&options, error);
	g_autoptr(GPtrArray) hits = !query   ? NULL
				    : commit ? query_builds_of(query, commit, what, error)
					     : query_find(query, what, error);

	if (!hits)
		return COMMAND_ERROR;
	g_autoptr(GPtrArray) answers = hits_listed_answers(hits);

	if (options.wants_sources) {
		hits_print_sources(hits, args_has(args, "json"));
		return exit_code_of(hits, answers, !what || commit);
	}
	unsigned unanswered = what && !commit ? hits_warn_of_gaps(hits, options.upstream) : 0;

	if (!what && !commit)
		hits_report_passed_over(hits);
	answers_report_disagreements(answers);
	if (args_has(args, "short"))
		return answers_print_short(answers, unanswered, error) ? EXIT_DONE : COMMAND_ERROR;
	if (args_has(args, "json"))
		print_json_new(answers_json(answers));
	else
		hits_print_table(hits, options.upstream);
	return exit_code_of(hits, answers, !what);
}

static const struct option_spec options[] = {
	{ "short", 0, OPTION_FLAG, NULL,
	  "Print one bare hash; exit 4 unless there is exactly one" },
	{ "commit", 0, OPTION_TEXT, "HASH", "List the builds that were made from this commit" },
	{ "export", 0, OPTION_FLAG, NULL,
	  "Print what the history gives for each final release, as sections of VERSIONS" },
	{ "sources", 0, OPTION_FLAG, NULL,
	  "List the recipe's sources and feedstock, even if no commit is known" },
	OPTION_JSON,
	{ 0 },
};

const struct command cmd_which_commit = {
	.name = "which-commit",
	.operands = "[WHAT]",
	.summary = "Print the upstream commit that a package was built from",
	.description =
		"WHAT is a name with all or part of a version, a match spec, a line of "
		"`conda list`, a conda package or wheel (its file, name or URL), or the path of an "
		"installed file. Without it, the environment's packages are listed, as far as "
		"their commits are known.\n\n"
		"The evidence is recorded (by the package or a channel's ledger), declared (by "
		"`publish --declare`, or in a [release] section of VERSIONS) or inferred (from a "
		"pin file in the project's git history, or from the tag of a source archive). The "
		"strongest wins, and a disagreement is shown. With no answer, the exit status "
		"is 4.",
	.examples = "pkgtool which-commit legate-24.06\n"
		    "pkgtool which-commit --short legate=24.06.01\n"
		    "pkgtool which-commit demo -c ./channel\n"
		    "pkgtool which-commit --commit 75074815f2\n"
		    "pkgtool which-commit demo -p ./env --upstream engine\n"
		    "pkgtool which-commit ./env/bin/demo\n"
		    "pkgtool which-commit demo-1.2 --history ../demo --upstream engine\n"
		    "pkgtool which-commit --export demo --history ../demo >>VERSIONS",
	.options = { options, evidence_options, query_option_specs, ledger_options },
	.max_operands = ANY_NUMBER,
	.run = run,
};
