/* Any text can be searched for pins in every format, and for the key on its first line. */
#include "base/str.h"
#include "upstream/pin_formats/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void parse_as(const char *path, const char *text, const char *asked)
{
	g_autoptr(GPtrArray) pins = tree_pins_new();

	pin_format_parse(&(struct pin_text){ path, text, pins });
	for (guint i = 0; i < pins->len; i++) {
		const struct tree_pin *pin = pins->pdata[i];

		g_assert(*pin->name && pin_known(pin->name));
		g_assert(!pin->commit || g_ascii_strcasecmp(pin->commit, pin->ref) == 0);
		pin_name_fits_by_words(pin->name, pin->url, "demo", asked);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
	g_autofree char *key = g_strndup(text, strcspn(text, "\n"));
	g_autoptr(GPtrArray) pins = tree_pins_new();
	const struct pin_text plain = { "deps/engine.json", text, pins };

	for (const char *const *path =
		     STRV("CMakeLists.txt", "Cargo.lock", "uv.lock", "go.mod", "WORKSPACE",
			  "Cargo.toml", "deps.yaml", "deps/engine.version", key);
	     *path; path++)
		parse_as(*path, text, key);
	pin_format_parse_key(&plain, key);
	pin_format_parse_any_hash(&plain);
	return 0;
}
