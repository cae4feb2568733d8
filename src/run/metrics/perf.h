/* The kernel's performance counters, for the programs that this thread starts from now on. */
#pragma once

#include <glib.h>

struct perf_counter {
	const char *name;
	int fd;
};

/* An array of those that the kernel offers. Why others are missing goes to the list `notes`. */
GArray *perf_open(GPtrArray *notes);

/* The count so far, scaled up if the hardware was shared among counters. NAN if unreadable. */
double perf_count(const struct perf_counter *counter);
