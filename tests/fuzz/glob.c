/* Any pattern, on the first line, can be matched against any path, on the second. */
#include <stdint.h>

#include "base/glob.h"

#define LONGEST_INPUT 256

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup((const char *)data, MIN(size, LONGEST_INPUT));
	g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", 2);

	if (lines[0] && lines[1])
		glob_matches(lines[0], lines[1]);
	return 0;
}
