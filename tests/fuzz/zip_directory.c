/* The zip reader only finds members that lie in the file, and every refusal has a message. */
#include "base/archive/zip.h"
#include "conda/package.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(ByteSource) source = byte_source_from_memory("input.conda", data, size);
	g_autoptr(GError) error = NULL;
	struct zip_span span;

	if (zip_find(source, "info-", ".tar.zst", &span, NULL) &&
	    (span.offset > size || span.size > size - span.offset))
		abort();
	g_autoptr(PackageInfo) info = package_info_read_source(source, NULL, &error);

	if (!info == !error)
		abort();
	return 0;
}
