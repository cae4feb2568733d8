/* Stage lines: any input gives printable text, a finite score, and a safe folder of its own. */
#include <math.h>
#include <stdint.h>

#include "base/fs.h"
#include "run/metrics/stage_fifo.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup((const char *)data, size);
	g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
	g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	for (char **line = lines; *line; line++) {
		struct stage_line parsed = stage_line_parse(*line);

		g_assert_true(g_utf8_validate(parsed.text, -1, NULL) &&
			      !strpbrk(parsed.text, "\r\033"));
		g_assert_true(parsed.verb != STAGE_SCORE || isfinite(parsed.score));
		if (parsed.verb == STAGE_START) {
			const char *folder = stage_folder_claim(taken, parsed.text);

			g_assert_true(stage_folder_is_safe(folder) && path_is_contained(folder));
			g_assert_true(strlen(folder) < 255 &&
				      g_hash_table_add(seen, (gpointer)folder));
		}
		g_free(parsed.text);
	}
	return 0;
}
