/* Reading a wheel either succeeds or says why not. */
#include "conda/wheel_as_package.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(ByteSource) source = byte_source_from_memory("a-1-py3-none-any.whl", data, size);
	g_autoptr(GError) error = NULL;
	g_autoptr(PackageInfo) info = wheel_as_package(source, NULL, &error);

	if (!info == !error)
		abort();
	return 0;
}
