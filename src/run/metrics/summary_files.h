/* The files that are derived from a summary, and can be written again at any time. */
#pragma once

#include "run/metrics/summary.h"

/* Each overall-metrics.csv, report.html and, for a run with stages, stages.csv and stages.json. */
bool summary_write(const struct summary *summary, const char *folder, GError **error);
