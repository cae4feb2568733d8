/* An index that we accept is written back with the same meaning. */
#include <stdint.h>

#include "conda/repodata.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) text = g_bytes_new_static(data, size);
	g_autoptr(Repodata) repodata = repodata_parse(text, "noarch", "input", NULL);

	if (!repodata)
		return 0;
	g_autoptr(GBytes) written = repodata_to_bytes(repodata);
	g_autoptr(Repodata) again = repodata_parse(written, "noarch", "output", NULL);
	g_autoptr(GBytes) rewritten = again ? repodata_to_bytes(again) : NULL;

	if (!rewritten || !g_bytes_equal(written, rewritten))
		abort();
	return 0;
}
