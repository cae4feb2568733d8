/* SIGINT and SIGTERM as a request to stop, which long loops and waits poll. */
#pragma once

#include "base/fs.h"

/* Starts catching the signals. A third one ends the process at once. */
void cancel_install(void);

/* The signal that asked us to stop, or 0. */
int cancel_signal(void);

/* A descriptor for poll() that stays readable once we are asked to stop; -1 if not installed. */
int cancel_fd(void);

/* False, with ERR_CANCELLED, once we are asked to stop. */
bool cancel_check(GError **error);

/* Sleeps, but wakes and fails when we are asked to stop. */
bool cancel_sleep(double seconds, GError **error);

int error_exit_code(const GError *error);
