#include "run/metrics/recorder.h"

#include <math.h>

#include "base/cancel.h"
#include "base/fs.h"
#include "base/report.h"
#include "base/str.h"
#include "run/metrics/csv.h"
#include "run/metrics/perf.h"
#include "run/metrics/record.h"
#include "run/metrics/recording.h"
#include "run/metrics/stage_fifo.h"
#include "run/metrics/summary_files.h"
#include "run/supervisor/secrets.h"

#define MOST_STAGES 10000
#define MOST_NOTES 100

/* Rows thin out as a recording ages, so that a night's files stay small. */
#define SHORTEST_ROW_GAP_S 0.25
#define LONGEST_ROW_GAP_S 5.0
#define ROW_GAP_PER_AGE 0.02

struct recorder {
	struct run_observer observer;
	const struct run_request *request;
	const struct metrics_request *metrics;
	struct stage_fifo *fifo; /* NULL without stages */
	GArray *perf;
	gint64 started, row_at;
	struct subject subject;

	struct recording *recording; /* NULL between stages, and without a folder */
	double recording_start_s;
	json_t *stage; /* the open one, a member of `stages` */
	json_t *stages;
	GHashTable *folders;

	json_t *monitor_names;
	GPtrArray *notes;
	size_t notes_dropped;
};

G_GNUC_PRINTF(2, 3) static void note(struct recorder *recorder, const char *format, ...)
{
	if (recorder->notes->len < MOST_NOTES)
		g_ptr_array_add(recorder->notes, STR_FORMAT_ARGS(format));
	else
		recorder->notes_dropped++;
}

static void schedule_row(struct recorder *recorder)
{
	double age_s = seconds_since(recorder->started) - recorder->recording_start_s;
	double gap_s = recorder->metrics->interval_s;

	if (gap_s <= 0)
		gap_s = CLAMP(age_s * ROW_GAP_PER_AGE, SHORTEST_ROW_GAP_S, LONGEST_ROW_GAP_S);
	recorder->row_at =
		g_get_monotonic_time() + (gint64)(CLAMP(gap_s, 0.01, 1e6) * G_USEC_PER_SEC);
	recorder->subject.peak_bytes = recorder->subject.resident_bytes;
}

static void list_monitors(struct recorder *recorder)
{
	for (size_t i = 0; i < MONITOR_COUNT; i++) {
		if (recording_has(recorder->recording, i))
			json_array_append_new(recorder->monitor_names,
					      json_string(monitors[i].name));
		else if (recorder->perf || !str_equal(monitors[i].name, "perf"))
			note(recorder, "the %s monitor is unavailable here, and is left out",
			     monitors[i].name);
	}
}

static bool begin_recording(struct recorder *recorder, const char *subfolder, GError **error)
{
	recorder->recording_start_s = seconds_since(recorder->started);
	if (!recorder->metrics->folder)
		return true;
	g_autofree char *folder = path_join(recorder->metrics->folder, subfolder);

	schedule_row(recorder);
	recorder->recording =
		recording_begin(folder, &recorder->subject, recorder->recording_start_s, error);
	if (recorder->recording && !json_array_size(recorder->monitor_names))
		list_monitors(recorder);
	return recorder->recording != NULL;
}

/* Ends the open stage, or a flat run. */
static bool end_recording(struct recorder *recorder, GError **error)
{
	struct recording *recording = g_steal_pointer(&recorder->recording);
	double time_s = seconds_since(recorder->started);
	bool ok = !recording || (recording_add_row(recording, &recorder->subject, time_s, error) &&
				 recording_commit(recording, error));

	if (recorder->stage)
		json_object_set_new(recorder->stage, "wall_s",
				    json_real(rounded(time_s - recorder->recording_start_s)));
	recorder->stage = NULL;
	recording_free(recording);
	return ok;
}

/* A name is passed over if a file or a link of somebody else's has it. */
static const char *claim_folder(struct recorder *recorder, const char *name)
{
	for (;;) {
		const char *folder = stage_folder_claim(recorder->folders, name);
		g_autofree char *path = path_join(recorder->metrics->folder, folder);
		struct stat info;

		if (lstat(path, &info) < 0 || S_ISDIR(info.st_mode))
			return folder;
	}
}

static bool end_unstopped_stage(struct recorder *recorder, GError **error)
{
	if (recorder->stage)
		note(recorder, "stage '%s' had no STOP", json_get_text(recorder->stage, "stage"));
	return end_recording(recorder, error);
}

static bool start_stage(struct recorder *recorder, const char *name, GError **error)
{
	if (!end_unstopped_stage(recorder, error))
		return false;
	const char *folder = claim_folder(recorder, name);

	if (!begin_recording(recorder, folder, error))
		return false;
	recorder->stage = json_pack("{ss ss sf sb}", "stage", name, "folder", folder, "start_s",
				    rounded(recorder->recording_start_s), "stopped", false);
	json_array_append_new(recorder->stages, recorder->stage);
	return true;
}

static bool obey(struct recorder *recorder, const struct stage_line *line, GError **error)
{
	/* Past the limit, the last stage takes in all that follows. */
	bool full = json_array_size(recorder->stages) == MOST_STAGES;

	if (line->verb == STAGE_BLANK)
		return true;
	if (line->verb == STAGE_JUNK)
		note(recorder,
		     "ignored a line that is not START name, STOP or SCORE number: %.200s",
		     line->text);
	else if (full)
		note(recorder, "ignored a line after the limit of %d stages: %.200s", MOST_STAGES,
		     line->text);
	else if (line->verb == STAGE_START)
		return start_stage(recorder, line->text, error);
	else if (!recorder->stage)
		note(recorder, "ignored a line outside any stage: %.200s", line->text);
	else if (line->verb == STAGE_SCORE)
		json_object_set_new(recorder->stage, "score", json_real(line->score));
	else
		return json_object_set(recorder->stage, "stopped", json_true()) == 0 &&
		       end_recording(recorder, error);
	return true;
}

static bool take_lines(struct recorder *recorder, bool last, GError **error)
{
	g_autoptr(GPtrArray) lines = recorder->fifo ? stage_fifo_take(recorder->fifo, last) : NULL;
	bool ok = true;

	for (guint i = 0; ok && lines && i < lines->len; i++) {
		g_autofree char *masked = secrets_mask(recorder->request->secrets, lines->pdata[i]);
		struct stage_line line = stage_line_parse(masked);

		ok = obey(recorder, &line, error);
		g_free(line.text);
	}
	return ok;
}

static void recorder_free(struct recorder *recorder)
{
	if (!recorder)
		return;
	stage_fifo_free(recorder->fifo);
	g_clear_pointer(&recorder->perf, g_array_unref);
	recording_free(recorder->recording);
	json_decref(recorder->stages);
	g_hash_table_unref(recorder->folders);
	json_decref(recorder->monitor_names);
	g_ptr_array_unref(recorder->notes);
	g_free(recorder);
}

static gint64 recorder_due(const struct run_observer *observer)
{
	const struct recorder *recorder = (const struct recorder *)observer;

	return recorder->recording ? recorder->row_at : G_MAXINT64;
}

static void observe(struct subject *subject, const GArray *tree, uint64_t resident_bytes)
{
	subject->tree = tree;
	subject->resident_bytes = resident_bytes ? (double)resident_bytes : NAN;
	subject->peak_bytes = fmax(subject->peak_bytes, subject->resident_bytes);
}

static bool recorder_update(struct run_observer *observer, const GArray *tree,
			    uint64_t resident_bytes, GError **error)
{
	struct recorder *recorder = (struct recorder *)observer;

	observe(&recorder->subject, tree, resident_bytes);
	if (!take_lines(recorder, false, error))
		return false;
	if (recorder_due(observer) > g_get_monotonic_time())
		return true;
	bool ok = recording_add_row(recorder->recording, &recorder->subject,
				    seconds_since(recorder->started), error);

	schedule_row(recorder);
	return ok;
}

static void recorder_stage(const struct run_observer *observer, double *age_s)
{
	const struct recorder *recorder = (const struct recorder *)observer;

	if (recorder->stage)
		*age_s = seconds_since(recorder->started) - recorder->recording_start_s;
}

static bool recorder_stop(struct run_observer *observer, const GArray *tree, GError **error)
{
	struct recorder *recorder = (struct recorder *)observer;

	observe(&recorder->subject, tree, 0);
	if (!take_lines(recorder, true, error) || !end_unstopped_stage(recorder, error))
		return false;
	if (recorder->fifo && !json_array_size(recorder->stages))
		strings_add(recorder->notes,
			    "no stage was measured: nothing wrote START to $" STAGE_FIFO_VARIABLE);
	if (recorder->notes_dropped)
		strings_addf(recorder->notes, "and %zu more notes", recorder->notes_dropped);
	return true;
}

static json_t *describe_run(const struct recorder *recorder, const struct run_result *result)
{
	g_autofree char *command = str_shell_command(recorder->request->argv);
	g_autofree char *masked = secrets_mask(recorder->request->secrets, command);
	json_t *record = json_pack("{si so so}", "format", RECORD_FORMAT, "command",
				   json_text(masked), "result", run_result_json(result));

	json_object_set(record, "monitors", recorder->monitor_names);
	json_object_set_new(record, "notes", json_from_strings(recorder->notes));
	if (recorder->fifo)
		json_object_set(record, "stages", recorder->stages);
	return record;
}

static bool recorder_save(struct recorder *recorder, struct run_result *result, GError **error)
{
	const char *folder = recorder->metrics->folder;
	const json_t *last =
		json_array_get(recorder->stages, json_array_size(recorder->stages) - 1);

	if (last && !json_get_bool(last, "stopped")) {
		result->stage = g_strdup(json_get_text(last, "stage"));
		result->stage_s = json_number_value(json_object_get(last, "wall_s"));
	}
	if (!folder)
		return true;
	g_autoptr(json_t) record = describe_run(recorder, result);

	if (!record_save(folder, record, error))
		return false;
	/* What never started has no figures: only the record of its failure stays. */
	if (result->outcome == RUN_NOT_STARTED)
		return record_clear_folder(folder, error) && record_save(folder, record, error);
	g_autoptr(Summary) summary = summary_new(folder, record, error);

	return summary && summary_write(summary, folder, error);
}

static bool begin(struct run_observer *observer, const char *scratch, GError **error)
{
	struct recorder *recorder = (struct recorder *)observer;
	const struct metrics_request *metrics = recorder->metrics;
	bool staged = recorder->request->settings.stages;

	if (metrics->folder && !record_clear_folder(metrics->folder, error))
		return false;
	if (metrics->folder && (metrics->perf_counters || staged))
		recorder->subject.perf = recorder->perf = perf_open(recorder->notes);
	recorder->started = g_get_monotonic_time();
	if (!staged)
		return begin_recording(recorder, NULL, error);
	recorder->fifo = stage_fifo_new(scratch, error);
	if (!recorder->fifo)
		return false;
	observer->stage_fifo = recorder->fifo->path;
	observer->fd = recorder->fifo->fd;
	return true;
}

struct run_result *supervise_measured(const struct run_request *request,
				      const struct metrics_request *metrics, GError **error)
{
	if (!metrics->folder && !request->settings.stages)
		return supervise(request, error);
	struct recorder *recorder = g_new(struct recorder, 1);
	struct run_request observed = *request;

	*recorder = (struct recorder){
		.observer = { begin, NULL, -1, recorder_due, recorder_update, recorder_stage,
			      recorder_stop },
		.request = request,
		.metrics = metrics,
		.subject = { .resident_bytes = NAN, .peak_bytes = NAN },
		.stages = json_array(),
		.folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.monitor_names = json_array(),
		.notes = strings_new(),
	};
	observed.observer = &recorder->observer;
	g_autoptr(RunResult) result = supervise_to_the_end(&observed, error);
	bool saved = result && recorder_save(recorder, result, error);

	recorder_free(recorder);
	return saved && cancel_check(error) ? g_steal_pointer(&result) : NULL;
}
