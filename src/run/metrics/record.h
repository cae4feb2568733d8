/*
 * A metrics folder's run.json, which holds what the monitors' files cannot: {format, command,
 * result, monitors, notes, score, stages: [{stage, folder, start_s, wall_s, stopped, score}]}.
 * A run without --stages has no `stages`.
 */
#pragma once

#include "base/json.h"

#define RECORD_FORMAT 1
#define RECORD_FILE "run.json"
#define OVERALL_FILE "overall-metrics.csv"
#define STAGES_CSV_FILE "stages.csv"
#define STAGES_JSON_FILE "stages.json"
#define REPORT_FILE "report.html"

/* If the file is missing, a record is made up from the CSV files that are there. */
json_t *record_load(const char *folder, GError **error);
bool record_save(const char *folder, const json_t *record, GError **error);

/* Takes scores from a JSON file: by stage name or folder, or a single one for a flat run. */
bool record_add_scores(json_t *record, const char *path, GError **error);

/* Makes the folder, and removes an earlier run's files from it but nothing else. */
bool record_clear_folder(const char *folder, GError **error);
