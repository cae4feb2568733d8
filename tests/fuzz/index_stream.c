/* The streaming reader of repodata accepts every object that jansson does, and survives the rest.
 */
#include <sys/mman.h>

#include "base/fs.h"
#include "base/json.h"
#include "base/str.h"
#include "conda/remote_index.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("repodata", MFD_CLOEXEC);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	struct index_query some = { "https://example.invalid/c", "noarch", STRV("demo") };
	struct index_query none = { some.channel, some.subdir };

	if (!fs_write_fd(fd, data, size, path, NULL))
		abort();
	G_GNUC_UNUSED g_autoptr(GPtrArray) records = index_file_find(path, &some, NULL);
	g_autoptr(json_t) whole = json_loadb((const char *)data, size, 0, NULL);
	g_autoptr(GPtrArray) found = index_file_find(path, &none, NULL);

	if (json_is_object(whole) && !found && !memchr(data, '\0', size))
		abort();
	return 0;
}
