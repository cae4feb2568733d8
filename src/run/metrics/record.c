#include "run/metrics/record.h"

#include <math.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/report.h"
#include "base/str.h"
#include "base/text_file.h"
#include "run/metrics/monitors.h"
#include "run/metrics/stage_fifo.h"

static bool holds(const char *folder, const char *name)
{
	g_autofree char *path = path_join(folder, name);

	return fs_exists(path);
}

static bool holds_monitor_file(const char *folder)
{
	for (size_t i = 0; i < MONITOR_COUNT; i++) {
		g_autofree char *name = g_strconcat(monitors[i].name, ".csv", NULL);

		if (holds(folder, name))
			return true;
	}
	return false;
}

static json_t *discover(const char *folder, GError **error)
{
	g_autoptr(GPtrArray) names = fs_list(folder, error);
	g_autoptr(json_t) stages = json_array();

	if (!names)
		return or_null(fail_as(error, ERR_INVALID));
	if (holds_monitor_file(folder))
		return json_pack("{si}", "format", RECORD_FORMAT);
	for (guint i = 0; i < names->len; i++) {
		g_autofree char *path = path_join(folder, names->pdata[i]);

		if (holds(path, RECORD_FILE)) {
			fail(error, ERR_INVALID, "%s holds runs, and is not itself one", folder);
			return or_null(fail_hint(error, "name one of them, such as %s", path));
		}
		if (stage_folder_is_safe(names->pdata[i]) && holds_monitor_file(path))
			json_array_append_new(
				stages, json_pack("{so so}", "stage", json_text(names->pdata[i]),
						  "folder", json_text(names->pdata[i])));
	}
	if (json_array_size(stages))
		return json_pack("{si sO}", "format", RECORD_FORMAT, "stages", stages);
	fail(error, ERR_INVALID, "%s holds no metrics", folder);
	return or_null(fail_hint(error, "`pkgtool measure --out DIR -- COMMAND` records them"));
}

static bool check_stages(const json_t *record, const char *path, GError **error)
{
	size_t i;
	json_t *stage;

	json_array_foreach(json_object_get(record, "stages"), i, stage)
		if (!json_get_text(stage, "stage") ||
		    !stage_folder_is_safe(json_get_text(stage, "folder")))
			return fail(error, ERR_INVALID,
				    "%s is damaged: stage %zu lacks a name or a folder of its own",
				    path, i + 1);
	return true;
}

json_t *record_load(const char *folder, GError **error)
{
	g_autofree char *path = path_join(folder, RECORD_FILE);

	if (!fs_exists(path))
		return discover(folder, error);
	g_autoptr(json_t) record = json_read(path, error);

	if (!record || !json_check_format(record, RECORD_FORMAT, path, error) ||
	    !check_stages(record, path, error))
		return or_null(fail_as(error, ERR_INVALID));
	return g_steal_pointer(&record);
}

bool record_save(const char *folder, const json_t *record, GError **error)
{
	g_autofree char *path = path_join(folder, RECORD_FILE);

	return json_write(path, record, 0, error);
}

/* A number, a number in a string, or an object with either as its "score". Else NAN. */
static double score_in(const json_t *value)
{
	if (json_is_object(value))
		value = json_object_get(value, "score");
	const char *text = json_string_value(value);
	char *end;

	if (str_empty(text))
		return json_is_number(value) ? json_number_value(value) : NAN;
	double score = g_ascii_strtod(text, &end);

	return *end ? NAN : score;
}

static void set_score(json_t *target, double score)
{
	json_object_set_new(target, "score", json_real(score));
}

/* Returns how many stages have `name` under `key`. */
static size_t score_stages(json_t *stages, const char *key, const char *name, double score)
{
	size_t i, matches = 0;
	json_t *stage;

	json_array_foreach(stages, i, stage) {
		if (str_equal(json_get_text(stage, key), name)) {
			set_score(stage, score);
			matches++;
		}
	}
	return matches;
}

static bool add_named_scores(json_t *stages, json_t *scores, const char *path, GError **error)
{
	const char *name;
	json_t *value;

	json_object_foreach(scores, name, value) {
		double score = score_in(value);

		if (!isfinite(score))
			return fail(error, ERR_INVALID, "%s: the score of '%s' is not a number",
				    path, name);
		if (!score_stages(stages, "folder", name, score) &&
		    !score_stages(stages, "stage", name, score))
			report_warning("%s: there is no stage '%s'", path, name);
	}
	return true;
}

bool record_add_scores(json_t *record, const char *path, GError **error)
{
	g_autoptr(TextFile) file = text_file_load(path, error);
	json_t *stages = json_object_get(record, "stages");
	json_error_t fault;

	if (!file)
		return false;
	g_autoptr(json_t) scores = json_loads(file->text, JSON_DECODE_ANY, &fault);

	if (!scores)
		return fail_at(error,
			       (struct location){ file, MAX(fault.line, 1), MAX(fault.column, 1) },
			       "invalid JSON: %s", fault.text);
	if (stages && json_is_object(scores))
		return add_named_scores(stages, scores, path, error);
	if (stages || !isfinite(score_in(scores)))
		return fail(error, ERR_INVALID, "%s: expected %s", path,
			    stages ? "an object such as {\"stage name\": 1.5}"
				   : "{\"score\": 1.5}, as this run has no stages");
	set_score(record, score_in(scores));
	return true;
}

static void remove_named(const char *folder, const char *name, const char *suffix)
{
	g_autofree char *path = g_strconcat(folder, "/", name, suffix, NULL);

	unlink(path);
}

static void remove_measurements(const char *folder)
{
	for (size_t i = 0; i < MONITOR_COUNT; i++)
		remove_named(folder, monitors[i].name, ".csv");
	remove_named(folder, OVERALL_FILE, "");
}

bool record_clear_folder(const char *folder, GError **error)
{
	if (!holds(folder, RECORD_FILE))
		return fs_make_dirs(folder, error);
	g_autoptr(json_t) earlier = record_load(folder, error);
	size_t i;
	json_t *stage;

	if (!earlier)
		return fail_hint(error, "remove that file, or keep the metrics in another folder");
	json_array_foreach(json_object_get(earlier, "stages"), i, stage) {
		g_autofree char *path = path_join(folder, json_get_text(stage, "folder"));

		if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK))
			remove_measurements(path);
		rmdir(path);
	}
	remove_measurements(folder);
	for (const char *const *name =
		     STRV(STAGES_CSV_FILE, STAGES_JSON_FILE, REPORT_FILE, RECORD_FILE);
	     *name; name++)
		remove_named(folder, *name, "");
	return true;
}
