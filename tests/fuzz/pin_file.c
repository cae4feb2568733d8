/* Any text can be searched for pins in every format, and for the key on its first line. */
#include "upstream/pin_formats/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
	g_autofree char *key = g_strndup(text, strcspn(text, "\n"));
	g_autoptr(GPtrArray) pins = tree_pins_new();
	const struct pin_text plain = { "deps/engine.json", text, pins };

	pin_format_parse(&plain);
	pin_format_parse_key(&plain, key);
	pin_format_parse_any_hash(&plain);
	pin_format_parse_cmake(&(struct pin_text){ "CMakeLists.txt", text, pins });
	return 0;
}
