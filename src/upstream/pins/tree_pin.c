#include "upstream/pins/tree_pin.h"

#include "base/str.h"
#include "conda/tag_version.h"

void tree_pin_free(struct tree_pin *pin)
{
	g_free(pin->name);
	g_free(pin->url);
	g_free(pin->ref);
	g_free(pin->commit);
	g_free(pin->path);
	g_free(pin->key);
	g_ptr_array_unref(pin->patches);
	g_ptr_array_unref(pin->unread);
	text_map_free(pin->patch_texts);
	g_free(pin);
}

GPtrArray *tree_pins_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)tree_pin_free);
}

struct tree_pin *pin_text_add(const struct pin_text *file, const char *name, const char *url,
			      const char *ref, const char *key)
{
	struct tree_pin *pin = g_new0(struct tree_pin, 1);

	pin->name = g_strdup(name);
	pin->url = g_strdup(url);
	pin->ref = g_strdup(ref);
	pin->commit = str_is_hex(ref, COMMIT_DIGITS) ? g_ascii_strdown(ref, -1) : NULL;
	pin->path = g_strdup(file->path);
	pin->key = g_strdup(key);
	pin->patches = strings_new();
	pin->unread = strings_new();
	pin->patch_texts = text_map_new();
	g_ptr_array_add(file->pins, pin);
	return pin;
}

char *pin_label_subject(const char *label)
{
	const char *const *filler =
		STRV("", "git", "commit", "hash", "sha", "sha1", "rev", "revision", "ref", "tag",
		     "pin", "pins", "pinned", "version", "id", "txt", "lock", "json", "required");
	g_autofree char *lower = g_ascii_strdown(label, -1);
	g_auto(GStrv) words = g_strsplit_set(lower, "-_. ", -1);
	g_autoptr(GPtrArray) kept = strings_new();

	for (char **word = words; *word; word++)
		if (!g_strv_contains(filler, *word))
			strings_add(kept, *word);
	return strings_join(kept, "-");
}

char *pin_path_subject(const char *path)
{
	g_auto(GStrv) parts = g_strsplit(path, "/", -1);

	for (guint i = g_strv_length(parts); i-- > 0;) {
		g_autofree char *subject = pin_label_subject(parts[i]);

		if (*subject)
			return g_steal_pointer(&subject);
	}
	return g_strdup(path);
}

bool pin_names_equal(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, "-_");
		b += strspn(b, "-_");
		if (!*a || g_ascii_tolower(*a) != g_ascii_tolower(*b))
			return !*a && !*b;
	}
}

bool pin_names_contain(const GPtrArray *names, const char *name)
{
	for (guint i = 0; name && i < names->len; i++)
		if (pin_names_equal(names->pdata[i], name))
			return true;
	return false;
}
