/* The monitors: each reads a few figures from the kernel, and has a CSV file of its name. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* What the monitors are told of the measured command. */
struct subject {
	const GArray *tree;    /* its processes, below the keeper; NULL before it starts */
	double resident_bytes; /* NAN if no process is there */
	double peak_bytes;     /* since the last row */
	const GArray *perf;    /* struct perf_counter; may be NULL */
};

enum reading_kind {
	READING_LEVEL,   /* recorded as it is */
	READING_COUNT,   /* recorded as its growth */
	READING_PERCENT, /* recorded as its growth against that of `whole` */
};

struct monitor_reading {
	char column[32];
	enum reading_kind kind;
	double value, whole;
};

struct monitor {
	const char *name;
	/* Appends to an array of struct monitor_reading; nothing if the monitor is unavailable. */
	void (*read)(const struct subject *subject, GArray *readings);
};

#define MONITOR_COUNT 7
extern const struct monitor monitors[MONITOR_COUNT];
