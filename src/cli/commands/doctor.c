#include "query/doctor.h"
#include "base/str.h"
#include "cli/commands/all.h"
#include "cli/commands/channel_options.h"
#include "cli/commands/query_options.h"
#include "cli/frame/print.h"
#include "query/known_sources.h"

static int exit_code_of(const struct diagnosis *diagnosis)
{
	int code = EXIT_DONE;

	for (guint i = 0; i < diagnosis->complaints->len; i++) {
		const struct complaint *complaint = diagnosis->complaints->pdata[i];

		if (complaint->ailment == AILMENT_MISMATCH)
			return EXIT_FAILED;
		if (complaint->ailment == AILMENT_UNKNOWN)
			code = EXIT_NO_ANSWER;
	}
	return code;
}

static void print_reasons(const struct search_hit *hit)
{
	g_autoptr(GPtrArray) reasons = hit_reasons(hit);

	for (guint i = 0; i < reasons->len; i++)
		print_line("  %s: %s", hit->name, (char *)reasons->pdata[i]);
}

static void print_complaint(const struct complaint *complaint)
{
	const struct search_hit *runtime = complaint->runtime;

	if (complaint->ailment == AILMENT_MISMATCH) {
		print_line("\nmismatch: %s %s and %s %s disagree about %s", runtime->name,
			   runtime->version, complaint->package, complaint->installed->version,
			   complaint->wanted->upstream);
	} else if (complaint->ailment == AILMENT_UNKNOWN) {
		print_line("\ncan't tell whether %s matches %s: no upstream is known for both",
			   complaint->package, runtime->name);
		print_reasons(runtime);
		print_reasons(complaint->installed);
	} else {
		print_line("\n%s is not installed", complaint->package);
	}
	if (complaint->install)
		print_line("install the one that matches %s:\n  %s", runtime->name,
			   complaint->install);
	if (!complaint->install && complaint->has && complaint->has->via)
		print_line("%s was built against the %s that has %s %s, and none that matches was "
			   "found "
			   "in a channel;\ninstall that %s, or build %s again",
			   complaint->package, complaint->has->via, complaint->has->upstream,
			   complaint->has->commit, complaint->has->via, complaint->package);
	if (complaint->build) {
		print_line("none that matches %s was found in a channel; build one from its "
			   "recipe:\n  %s",
			   runtime->name, complaint->build);
		print_line("then run this again with `-c output` for the command that installs it");
	}
}

static void print_diagnosis(const struct diagnosis *diagnosis, const GPtrArray *answers)
{
	g_autoptr(Table) table = table_new();

	for (guint i = 0; i < answers->len; i++) {
		const struct answer *answer = answers->pdata[i];
		g_autofree char *title = g_strjoin(" ", answer->package, answer->version, NULL);
		g_autofree char *relation = answer_relation(answer);
		g_autofree char *notes = g_strjoin(*relation && answer->dirty ? "; " : "", relation,
						   answer->dirty ? "dirty" : "", NULL);

		table_add(table, STRV(title, answer->upstream, answer->commit,
				      evidence_name(answer->evidence), notes));
	}
	table_print(table);
	if (!answers->len)
		print_line(
			"no installed package has a known commit, so there is nothing to compare");
	else if (exit_code_of(diagnosis) == EXIT_DONE)
		print_line("\nok: the installed packages agree about every upstream that they must "
			   "share");
	for (guint i = 0; i < diagnosis->complaints->len; i++)
		print_complaint(diagnosis->complaints->pdata[i]);
}

static json_t *complaint_json(const struct complaint *complaint)
{
	json_t *json = json_object();

	json_set_text(json, "kind", STRV("mismatch", "unknown", "absent")[complaint->ailment]);
	json_set_text(json, "runtime", complaint->runtime->name);
	json_set_text(json, "package", complaint->package);
	json_set_text(json, "install", complaint->install);
	json_set_text(json, "build", complaint->build);
	if (complaint->has) {
		json_set_text(json, "upstream", complaint->wanted->upstream);
		json_set_text(json, "wanted", complaint->wanted->commit);
		json_set_text(json, "found", complaint->has->commit);
		json_set_text(json, "via", complaint->has->via);
	}
	return json;
}

static void print_as_json(const struct diagnosis *diagnosis, const GPtrArray *answers)
{
	json_t *problems = json_array();
	g_autoptr(json_t) json = json_pack("{sb so so}", "ok", exit_code_of(diagnosis) == EXIT_DONE,
					   "packages", answers_json(answers), "problems", problems);

	for (guint i = 0; i < diagnosis->complaints->len; i++)
		json_array_append_new(problems, complaint_json(diagnosis->complaints->pdata[i]));
	print_json(json);
}

static void add_inherited(GPtrArray *answers, const GPtrArray *candidates)
{
	for (guint i = 0; i < candidates->len; i++)
		if (((struct answer *)candidates->pdata[i])->via)
			g_ptr_array_add(answers, candidates->pdata[i]);
}

/* Borrowed: the packages' own commits, and then those that they were built against. */
static GPtrArray *compared_answers(const struct diagnosis *diagnosis)
{
	GPtrArray *answers = hits_listed_answers(diagnosis->installed);

	for (guint i = 0; i < diagnosis->installed->len; i++) {
		const struct search_hit *package = diagnosis->installed->pdata[i];

		add_inherited(answers, package->answers);
		add_inherited(answers, package->indirect);
	}
	return answers;
}

static int run(const struct args *args, GError **error)
{
	struct query_options options = query_options_from_args(args);

	if (!options.prefix)
		options.prefix = query_active_prefix();
	if (str_empty(options.prefix))
		return usage_error(args, error, "name an environment with -p, or activate one");
	g_autoptr(Query) query = query_new(&options, error);
	g_autoptr(Diagnosis) diagnosis =
		query ? doctor_examine(query, args_text(args, "profiler"), error) : NULL;

	if (!diagnosis)
		return COMMAND_ERROR;
	g_autoptr(GPtrArray) answers = compared_answers(diagnosis);

	answers_report_disagreements(answers);
	if (args_has(args, "json"))
		print_as_json(diagnosis, answers);
	else
		print_diagnosis(diagnosis, answers);
	return exit_code_of(diagnosis);
}

static const struct option_spec options[] = {
	{ "prefix", 'p', OPTION_TEXT, "PREFIX",
	  "A conda or virtual environment; by default the active one" },
	{ "profiler", 0, OPTION_TEXT, "NAME",
	  "Say how to get this package, if it is not installed" },
	OPTION_JSON,
	{ 0 },
};

const struct command cmd_doctor = {
	.name = "doctor",
	.operands = "[-p PREFIX]",
	.summary = "Check that an environment's runtime and profiler match",
	.description = "Exits 1 if installed packages disagree about the commit of an upstream, "
		       "and prints the "
		       "command that installs the matching profiler. It is looked for in the "
		       "channels of -c, "
		       "or else in those that the packages came from. If none was published, the "
		       "command that "
		       "builds one is printed.\n\n"
		       "The exit status is 4 if a runtime and its profiler cannot be compared.",
	.examples = "pkgtool doctor -p ./env\n"
		    "pkgtool doctor -p ./env -c ./channel --profiler demo-profiler",
	.options = { options, query_option_specs, ledger_options },
	.run = run,
};
