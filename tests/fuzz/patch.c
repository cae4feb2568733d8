/* The input is a patch and, after its first NUL, the file that the hunks are fitted to. */
#include "upstream/source/patch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *text = (const char *)data;
	size_t start = strnlen(text, size);
	g_autoptr(GError) error = NULL;
	g_autoptr(Patch) patch = patch_parse("fuzz.patch", text, size, &error);

	g_assert_true(!patch != !error);
	start += start < size;
	g_autoptr(GArray) content = patch_split_lines(text + start, size - start);

	for (unsigned i = 0; patch && i < 2 * patch->files->len; i++) {
		const struct file_patch *file = patch->files->pdata[i / 2];
		struct hunk_options options = { .fuzz = 2, .reversed = i % 2 };
		const struct hunk *failed = NULL;
		g_autoptr(GString) result = hunks_apply(file->hunks, content, options, &failed);

		g_assert_true(result || failed);
	}
	return 0;
}
