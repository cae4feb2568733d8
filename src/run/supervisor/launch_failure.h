/* Why a child could not start. Each function returns the cause, or NULL if it finds none. */
#pragma once

#include "run/supervisor/launcher.h"
#include "run/supervisor/supervise.h"

/* After the kernel refused to run `name` with the errno `refusal`. Never NULL. */
char *launch_failure_of_refusal(const char *name, const char *search, const char *folder,
				int refusal);

typedef struct run_result *(*supervisor)(const struct run_request *request, GError **error);

/* `probe` runs a command that may explain it. After something did run, and ended as `result` says:
 * a launcher, a shell or the loader. */
char *launch_failure_after_exit(const struct run_request *request, const struct child_start *launch,
				const struct run_result *result, supervisor probe);

/* True for a text file without a #! line, which by custom is a script for /bin/sh. */
bool is_bare_script(const char *path);
