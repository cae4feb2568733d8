/* One supervised run, as shared by its set-up (supervise.c) and its event loop (run.c). */
#pragma once

#include "run/supervisor/launcher.h"
#include "run/supervisor/log_capture.h"
#include "run/supervisor/memory_watch.h"
#include "run/supervisor/supervise.h"

typedef struct run {
	const struct run_request *request;
	struct child_start launch;
	char *scratch;                 /* NULL if nothing needs it */
	struct log_capture *log;       /* NULL in the foreground */
	struct run_observer *observer; /* may be NULL */
	struct memory_watch memory;
	struct keeper keeper;
	GArray *tree; /* as last sampled */

	/* Monotonic microseconds. */
	gint64 started;
	gint64 sample_at, watch_at, timeout_at, term_at, kill_at;

	bool ended;    /* the whole tree is gone */
	bool stopping; /* we are the reason for that */
	enum run_outcome stop_reason;
	struct keeper_report ending; /* of the child */
	struct keeper_report usage;  /* of the tree */
	GError *failure;             /* our own, such as a full disk */
} Run;

/* Serves the log, the monitors and the limits from the keeper's start until the tree is gone. */
void run_attend(struct run *run);
