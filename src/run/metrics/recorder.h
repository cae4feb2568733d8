/* Runs a program under the supervisor, and records its metrics, whole or stage by stage. */
#pragma once

#include "run/supervisor/supervise.h"

struct metrics_request {
	const char *folder; /* where monitors write; NULL runs none */
	double interval_s;  /* 0 for the default */
	bool perf_counters; /* slow to set up, so off unless asked for or with stages */
};

/* supervise, which also fails for a metric that could not be written. */
struct run_result *supervise_measured(const struct run_request *request,
				      const struct metrics_request *metrics, GError **error);
