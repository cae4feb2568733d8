/* The engine's event log: a plain sequence of these records, in the machine's byte order. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#define EVENT_MARK 0x45564e54U

struct event {
	uint32_t mark;
	char task[12];
	uint64_t nanoseconds;
};

/* Runs `work`, and logs how long it took. Returns what it returned. */
long engine_run(FILE *log, const char *task, long (*work)(long), long input);
