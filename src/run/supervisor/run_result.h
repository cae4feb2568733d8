/* How a supervised run ended, what it used, and the words that explain it. */
#pragma once

#include <stdint.h>

#include "base/json.h"

enum run_outcome {
	RUN_EXITED,
	RUN_SIGNALLED,
	RUN_TIMED_OUT,
	RUN_NOT_STARTED, /* a launch failure: it has no figures, and says nothing of what was run */
	RUN_STOPPED,     /* by the watcher, or because we were asked to stop */
};

enum oom_verdict {
	OOM_NO,
	OOM_LIKELY,
	OOM_CONFIRMED,
};

typedef struct run_result {
	enum run_outcome outcome;
	/* 0 only for success. As in a shell: 128 + signal, 124 timed out, 126 or 127 not started.
	 */
	int status;
	int signal;           /* that ended it, or 0 */
	char *launch_failure; /* the cause, for RUN_NOT_STARTED */

	double wall_s, cpu_s;
	uint64_t peak_memory_bytes;   /* of the whole tree; a cgroup counts file cache too */
	uint64_t peak_resident_bytes; /* without file cache: what a scheduler should reserve */
	const char *memory_source;    /* "cgroup-v2", "cgroup-v1" or "sampling" */
	uint64_t memory_limit_bytes;  /* the one asked for, or 0 */
	uint64_t
		memory_ceiling_bytes; /* the machine's or container's; only known after a failure */
	double timeout_s;

	enum oom_verdict oom;
	const char *oom_evidence; /* the reason for the verdict, or NULL if nothing was killed */
	char *largest_process;    /* its command line, or NULL if none was seen */
	uint64_t largest_process_bytes;
	char *stage;    /* open at the end, or NULL */
	double stage_s; /* how long it had been open */

	char *full_folder; /* where it ran, if it failed and that disk is full */

	char *log_path; /* NULL in the foreground */
	char *log_tail; /* its last lines, or NULL */
} RunResult;

void run_result_free(struct run_result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunResult, run_result_free)

/*
 * True for status 0. Otherwise ERR_LAUNCH or ERR_FAILED with the whole explanation, which starts
 * with `subject` ("step demo"): status, memory verdict, stage, log, last lines and what to try.
 */
bool run_check(const struct run_result *result, const char *subject, GError **error);

/*
 * An object to merge into a step's record: outcome, exit_status, wall_s, cpu_s, peak_memory_bytes,
 * peak_resident_bytes, memory_source and, where they apply, signal, out_of_memory,
 * memory_limit_bytes, largest_process and stage. A launch failure has launch_failure and no figure.
 */
json_t *run_result_json(const struct run_result *result);
