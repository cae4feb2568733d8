/* The one supervisor of scripts, tests and users' commands. Several may run at once. */
#pragma once

#include <sys/types.h>

#include "run/supervisor/run_result.h"

/* What the user chose for a whole run. All zeroes is a valid choice. */
struct run_settings {
	const char *launcher; /* split like shell words; NULL reads $PKGTOOL_LAUNCHER, "" is none */
	uint64_t memory_limit; /* bytes for the whole process tree; 0 for none */
	double timeout_s;      /* 0 for none */
	bool stages;           /* offer $PKGTOOL_STAGE_FIFO, and monitor only within stages */
	bool guard_held;       /* we hold the guard's lock, so tell the child */
};

/* Called while the child runs; `root` is the ancestor of its processes. False ends the run. */
typedef bool (*run_watcher)(pid_t root, void *data);

struct run_request {
	const char *const *argv; /* argv[0] is looked up on the PATH in `env` */
	const char *const *env;  /* the whole environment; NULL passes ours on */
	const char *folder;      /* NULL stays here */
	struct run_settings settings;

	/*
	 * Replaced with the child's stdout and stderr; its stdin is then empty. With NULL the child
	 * runs in the foreground on our own streams, where it can use the terminal.
	 */
	const char *log_path;
	const char *const *secrets; /* values to mask in the log and the result; may be NULL */
	bool stdout_to_stderr;      /* in the foreground, keep our stdout for a result */

	const char *metrics_folder; /* where monitors write; NULL runs none */
	double metrics_interval_s;  /* 0 for the default */
	bool perf_counters;         /* slow to set up, so off unless asked for or with `stages` */

	/* A folder that the launcher's child can write to, for our own files. NULL is $TMPDIR. */
	const char *scratch_parent;

	run_watcher watcher; /* may be NULL */
	void *watcher_data;
	double watcher_interval_s;
};

/*
 * Runs the program under the launcher until it and all that it started are gone. That holds even
 * if we are killed. A child that failed or could not start still gives a result: see run_check.
 * NULL means ERR_CANCELLED, a malformed launcher, or a log or metric that could not be written.
 */
struct run_result *supervise(const struct run_request *request, GError **error);

/* The launcher's words, perhaps none, as a string list. ERR_INVALID for broken quoting. */
GPtrArray *launcher_words(const struct run_settings *settings, GError **error);
