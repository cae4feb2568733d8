#include "eventlog.h"

#include <time.h>

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

long engine_run(FILE *log, const char *task, long (*work)(long), long input)
{
	struct event event = { .mark = EVENT_MARK };
	uint64_t start = now();
	long result = work(input);

	event.nanoseconds = now() - start;
	snprintf(event.task, sizeof(event.task), "%s", task);
	fwrite(&event, sizeof(event), 1, log);
	return result;
}
