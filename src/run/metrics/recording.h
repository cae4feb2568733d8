/* All monitors at work for one stage, or for a whole run, each filling its file in one folder. */
#pragma once

#include "base/fs.h"
#include "run/metrics/monitors.h"

typedef struct recording Recording;

/* Takes the first readings. Times count from the start of the run. */
struct recording *recording_begin(const char *folder, const struct subject *subject, double time_s,
				  GError **error);

/* False if the monitor with this index is unavailable. */
bool recording_has(const struct recording *recording, size_t monitor);

/* Adds to each file a row for the time since the last. */
bool recording_add_row(struct recording *recording, const struct subject *subject, double time_s,
		       GError **error);

/* Gives the files their final names. */
bool recording_commit(struct recording *recording, GError **error);
void recording_free(struct recording *recording);
