#include "upstream/pin_formats/tree_pin.h"

#include "base/repo_url.h"
#include "base/str.h"
#include "conda/tag_version.h"

struct tree_pin *tree_pin_copy(const struct tree_pin *pin)
{
	struct tree_pin *copy = g_memdup2(pin, sizeof(*pin));

	copy->name = g_strdup(pin->name);
	copy->url = g_strdup(pin->url);
	copy->ref = g_strdup(pin->ref);
	copy->commit = g_strdup(pin->commit);
	copy->path = g_strdup(pin->path);
	copy->key = g_strdup(pin->key);
	copy->patches = strings_copy(pin->patches);
	copy->patch_texts = text_map_new();
	text_map_update(copy->patch_texts, pin->patch_texts);
	copy->alias = g_strdup(pin->alias);
	copy->resolves = g_strdup(pin->resolves);
	copy->unread = strings_copy(pin->unread);
	return copy;
}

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
	g_free(pin->alias);
	g_free(pin->resolves);
	g_free(pin);
}

GPtrArray *tree_pins_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)tree_pin_free);
}

bool tree_pin_is_named(const struct tree_pin *pin, const char *name)
{
	return pin_names_equal(pin->name, name) ||
	       (pin->alias && pin_names_equal(pin->alias, name)) ||
	       (strchr(name, '/') && str_equal(pin->key, name));
}

bool tree_pin_is_whole_file(const struct tree_pin *pin)
{
	return !pin->key && !pin->url;
}

bool tree_pin_is_meant_as_pin(const struct tree_pin *pin)
{
	return tree_pin_is_whole_file(pin) && !pin->of_vendored_copy;
}

void tree_pin_demote(struct tree_pin *pin, enum pin_standing standing)
{
	pin->standing = MAX(pin->standing, standing);
}

const char *pin_known(const char *text)
{
	return text && strstr(text, PIN_UNKNOWN) ? NULL : text;
}

struct tree_pin *pin_text_add(const struct pin_text *file, const char *name, const char *url,
			      const char *ref, const char *key)
{
	struct tree_pin *pin = g_new0(struct tree_pin, 1);

	pin->url = g_strdup(pin_known(url));
	pin->alias = pin->url ? repo_url_base_name(url) : NULL;
	pin->name = g_strdup(pin_known(name) ?: pin->alias ?: "");
	pin->ref = g_strdup(pin_known(ref));
	pin->commit = str_is_hex(ref, COMMIT_DIGITS) ? g_ascii_strdown(ref, -1) : NULL;
	pin->path = g_strdup(file->path);
	pin->key = g_strdup(pin_known(key));
	pin->patches = strings_new();
	pin->patch_texts = text_map_new();
	pin->unread = strings_new();
	g_ptr_array_add(file->pins, pin);
	return pin;
}

bool pin_text_is_full(const struct pin_text *file)
{
	return file->pins->len > MAX_TREE_PINS;
}
