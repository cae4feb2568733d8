/* Running a command on a quiet machine, and again if it was disturbed. */
#pragma once

#include "run/supervisor/supervise.h"

struct guard_request {
	struct run_request command;
	double idle_s;
	int max_attempts;
	double max_wait_s;        /* for quiet, over all attempts; negative for no limit */
	int busy_percent;         /* of one core: others' use above this is busy */
	const char *busy_command; /* for /bin/sh: status 0 is busy. May be NULL. */
	const char *log_path;     /* the evidence is appended here as JSON lines. May be NULL. */
};

/* The result of the first undisturbed attempt, or ERR_BUSY. The caller holds the host's lock. */
struct run_result *guard_run(const struct guard_request *request, GError **error);
