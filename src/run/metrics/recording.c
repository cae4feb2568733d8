#include "run/metrics/recording.h"

#include <math.h>

#include "base/atomic_file.h"
#include "base/str.h"
#include "run/metrics/csv.h"

struct track {
	struct atomic_file *file; /* NULL if the monitor is unavailable */
	GArray *last;             /* one reading per column */
};

struct recording {
	struct track tracks[MONITOR_COUNT];
	double time_s;
};

#define reading_at(readings, index) (&g_array_index(readings, struct monitor_reading, index))

static GArray *take_readings(const struct monitor *monitor, const struct subject *subject)
{
	GArray *readings = g_array_new(false, false, sizeof(struct monitor_reading));

	monitor->read(subject, readings);
	return readings;
}

static bool write_row(struct track *track, GString *row, GError **error)
{
	csv_end_row(row);
	return atomic_file_write(track->file, row->str, row->len, error);
}

static bool begin_track(struct track *track, const char *folder, const char *name, GError **error)
{
	g_autofree char *path = g_strdup_printf("%s/%s.csv", folder, name);
	g_autoptr(GString) header = g_string_new("time_s,interval_s,");

	for (guint i = 0; i < track->last->len; i++)
		csv_add_text(header, reading_at(track->last, i)->column);
	track->file = atomic_file_open(path, error);
	return track->file && write_row(track, header, error);
}

struct recording *recording_begin(const char *folder, const struct subject *subject, double time_s,
				  GError **error)
{
	struct recording *recording = g_new0(struct recording, 1);
	bool ok = true;

	recording->time_s = time_s;
	for (size_t i = 0; i < MONITOR_COUNT; i++)
		recording->tracks[i].last = take_readings(&monitors[i], subject);
	for (size_t i = 0; ok && i < MONITOR_COUNT; i++)
		ok = !recording->tracks[i].last->len ||
		     begin_track(&recording->tracks[i], folder, monitors[i].name, error);
	if (!ok)
		g_clear_pointer(&recording, recording_free);
	return recording;
}

bool recording_has(const struct recording *recording, size_t monitor)
{
	return recording->tracks[monitor].file != NULL;
}

/* Usually at the same index, unless a core has come or gone. */
static const struct monitor_reading *find_reading(const GArray *readings, const char *column,
						  guint hint)
{
	for (guint i = 0; i < readings->len; i++) {
		const struct monitor_reading *reading =
			reading_at(readings, (hint + i) % readings->len);

		if (str_equal(reading->column, column))
			return reading;
	}
	return NULL;
}

/* The cell for the time between two readings. `last` moves on to `now`. */
static double advance(struct monitor_reading *last, const struct monitor_reading *now)
{
	if (!now || now->kind == READING_LEVEL || isnan(now->value))
		return now ? now->value : NAN;
	/* A count dips while a process that has ended is on neither its own books nor its parent's.
	 */
	double growth = MAX(now->value - last->value, 0);
	double whole = now->whole - last->whole;

	last->value += growth;
	last->whole = now->whole;
	if (now->kind == READING_COUNT)
		return growth;
	return whole > 0 ? round(MIN(growth / whole, 1) * 1000) / 10 : NAN;
}

bool recording_add_row(struct recording *recording, const struct subject *subject, double time_s,
		       GError **error)
{
	for (size_t i = 0; i < MONITOR_COUNT; i++) {
		struct track *track = &recording->tracks[i];

		if (!track->file)
			continue;
		g_autoptr(GArray) readings = take_readings(&monitors[i], subject);
		g_autoptr(GString) row = g_string_new(NULL);

		csv_add_number(row, rounded(time_s));
		csv_add_number(row, rounded(time_s - recording->time_s));
		for (guint c = 0; c < track->last->len; c++) {
			struct monitor_reading *last = reading_at(track->last, c);

			csv_add_number(row, rounded(advance(last, find_reading(readings,
									       last->column, c))));
		}
		if (!write_row(track, row, error))
			return false;
	}
	recording->time_s = time_s;
	return true;
}

bool recording_commit(struct recording *recording, GError **error)
{
	for (size_t i = 0; i < MONITOR_COUNT; i++)
		if (recording->tracks[i].file &&
		    !atomic_file_commit(recording->tracks[i].file, 0, error))
			return false;
	return true;
}

void recording_free(struct recording *recording)
{
	if (!recording)
		return;
	for (size_t i = 0; i < MONITOR_COUNT; i++) {
		atomic_file_free(recording->tracks[i].file);
		g_array_unref(recording->tracks[i].last);
	}
	g_free(recording);
}
