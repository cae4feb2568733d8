/* Pins in Cargo.toml and Cargo.lock. */
#include "base/repo_url.h"
#include "base/str.h"
#include "upstream/pin_formats/readers.h"
#include "upstream/pin_formats/urls.h"

#define MAX_PATCHED_SOURCES 64

static bool is_patched(json_t *patches, const struct tree_pin *pin)
{
	const char *source;
	json_t *crates;
	int seen = 0;

	if (!pin->url || !pin->key || g_str_has_prefix(pin->key, "patch."))
		return false;
	json_object_foreach(patches, source, crates) {
		if (++seen > MAX_PATCHED_SOURCES)
			break;
		if (json_object_get(crates, pin->name) && repo_url_alike(source, pin->url))
			return true;
	}
	return false;
}

/* A crate that [patch."URL"] lists comes from there, whatever its dependency says. */
void pin_read_cargo_toml(const struct pin_text *file)
{
	g_autoptr(json_t) root = pin_parse_toml(file->path, file->text);

	pin_add_values(file, root, false);
	for (guint i = file->pins->len; i-- > 0;)
		if (is_patched(json_object_get(root, "patch"), file->pins->pdata[i]))
			g_ptr_array_remove_index(file->pins, i);
}

/* The text between the quotes of a line `KEY = "text"`, or NULL. */
static char *toml_string(const char *line, const char *key)
{
	if (!g_str_has_prefix(line, key))
		return NULL;
	const char *quote = line + strlen(key) + strspn(line + strlen(key), " =");

	return *quote == '"' ? g_strndup(quote + 1, strcspn(quote + 1, "\"")) : NULL;
}

/* A crate from git has the line `source = "git+URL?branch=NAME#COMMIT"` below its name. */
void pin_read_cargo_lock(const struct pin_text *file)
{
	g_auto(GStrv) lines = g_strsplit_set(file->text, "\n", -1);
	g_autofree char *crate = NULL;

	for (char **line = lines; *line && !pin_text_is_full(file); line++) {
		g_autofree char *source = toml_string(*line, "source");

		if (g_str_has_prefix(*line, "name"))
			str_replace(&crate, toml_string(*line, "name"));
		if (crate && source && g_str_has_prefix(source, "git+") && strchr(source, '#'))
			pin_add_git_url(file, source, crate, crate)->classic = true;
	}
}
