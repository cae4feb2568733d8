/* The repository's own VERSIONS, built into the program. The Makefile knows the dependency. */
#include <string.h>

#include "upstream/pins/versions_file.h"

__asm__(".pushsection .rodata\n"
	".globl shipped_versions\n"
	".hidden shipped_versions\n"
	"shipped_versions:\n"
	".incbin \"" VERSIONS_FILE_NAME "\"\n"
	".byte 0\n"
	".popsection\n");
extern const char shipped_versions[] __attribute__((visibility("hidden")));

struct versions_file *versions_file_shipped(GError **error)
{
	g_autoptr(TextFile) text = text_file_from_bytes(
		"built-in " VERSIONS_FILE_NAME, shipped_versions, strlen(shipped_versions), error);

	return text ? versions_file_parse(text, error) : NULL;
}
