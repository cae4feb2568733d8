/* Prints the events of a log. It knows only the record layout of its own commit. */
#include "eventlog.h"

int main(int argc, char **argv)
{
	FILE *log = argc == 2 ? fopen(argv[1], "rb") : NULL;
	struct event event;
	int count = 0;

	if (!log) {
		fputs("usage: demo-profiler LOG\n", stderr);
		return 2;
	}
	for (size_t size; (size = fread(&event, 1, sizeof(event), log)); count++) {
		if (size != sizeof(event) || event.mark != EVENT_MARK) {
			fprintf(stderr, "demo-profiler: record %d is corrupt\n", count + 1);
			return 1;
		}
		printf("%-12.12s %8.3f ms\n", event.task, (double)event.nanoseconds / 1e6);
	}
	printf("%d events\n", count);
	return 0;
}
