#include "base/report.h"
#include "base/str.h"
#include "cli/commands/all.h"
#include "cli/commands/build_options.h"
#include "cli/frame/print.h"
#include "run/metrics/record.h"
#include "run/metrics/recorder.h"
#include "run/metrics/summary.h"

static const struct option_spec options[] = {
	{ "out", 'o', OPTION_TEXT, "DIR", "Write the metrics here, in place of an earlier run's" },
	{ "interval", 0, OPTION_DURATION, "TIME",
	  "Time between rows (default: 0.25s at first, growing to 5s)" },
	OPTION_JSON,
	{ 0 },
};

static void report_totals(const struct run_result *result, const json_t *record, const char *folder)
{
	g_autoptr(GPtrArray) notes = json_to_strings(json_object_get(record, "notes"));
	g_autofree char *wall = str_duration(result->wall_s);
	g_autofree char *cpu = str_duration(result->cpu_s);
	g_autofree char *peak = str_size(result->peak_memory_bytes);

	for (guint i = 0; i < notes->len; i++)
		report_info("note: %s", (const char *)notes->pdata[i]);
	report_info("wall %s, CPU %s, peak memory %s (measured by %s); metrics are in %s", wall,
		    cpu, peak, result->memory_source, folder);
}

static bool show_run(const struct args *args, const struct run_result *result, GError **error)
{
	const char *folder = args_text(args, "out");
	g_autoptr(json_t) record = record_load(folder, error);
	bool started = result->outcome != RUN_NOT_STARTED;

	if (!record)
		return false;
	if (started)
		report_totals(result, record, folder);
	if (!args_has(args, "json"))
		return true;
	g_autoptr(Summary) summary = started ? summary_new(folder, record, NULL) : NULL;
	g_autoptr(json_t) json = summary ? summary_json(summary) : json_incref(record);

	print_json(json);
	return true;
}

static int run(const struct args *args, GError **error)
{
	struct run_request request = {
		.argv = strings_vector(args->program),
		.stdout_to_stderr = args_has(args, "json"),
	};
	const struct metrics_request metrics = { args_text(args, "out"),
						 args_seconds(args, "interval", 0),
						 .perf_counters = true };

	if (str_empty(metrics.folder))
		return usage_error(args, error, "--out DIR is required");
	if (!args->program->len)
		return usage_error(args, error, "there is no command to run; put it after --");
	if (!run_options_read(args, &request.settings, error))
		return COMMAND_ERROR;
	g_autoptr(RunResult) result = supervise_measured(&request, &metrics, error);

	if (!result || !show_run(args, result, error))
		return COMMAND_ERROR;
	return run_pass_on(result, request.argv[0], error);
}

const struct command cmd_measure = {
	.name = "measure",
	.operands = "--out DIR -- COMMAND [ARG...]",
	.summary = "Record a command's resource use, as a whole or per stage",
	.description = "Runs COMMAND and writes one CSV file per monitor (CPU per core, memory, "
		       "I/O, network, "
		       "paging, frequency, perf counters), overall-metrics.csv and report.html. "
		       "With --stages, "
		       "monitors run only within stages, and each stage gets a folder: the command "
		       "writes the "
		       "lines `START name`, `SCORE number` and `STOP` to the FIFO "
		       "$PKGTOOL_STAGE_FIFO. The exit "
		       "status is the command's; 124 means that it timed out, and 126 or 127 that "
		       "it could "
		       "not start.",
	.examples = "pkgtool measure --out before -- make -j8\n"
		    "pkgtool measure --out run --stages --memory-limit 8G -- ./benchmark.sh",
	.options = { options, stage_options, run_options },
	.takes_program = true,
	.run = run,
};
