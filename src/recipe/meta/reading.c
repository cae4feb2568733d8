#include "recipe/meta/reading.h"

#include "base/str.h"
#include "recipe/expr/value.h"

json_t *meta_get(const json_t *map, const char *path)
{
	size_t length = strcspn(path, "/");
	json_t *member = json_object_getn(map, path, length);

	if (path[length])
		return meta_get(member, path + length + 1);
	return json_is_null(member) ? NULL : member;
}

json_t *meta_items(const json_t *value)
{
	json_t *items = json_array();

	if (value && !json_is_array(value) && !json_is_null(value))
		json_array_append(items, (json_t *)value);
	for (size_t i = 0; i < json_array_size(value); i++)
		if (!json_is_null(json_array_get(value, i)))
			json_array_append(items, json_array_get(value, i));
	return items;
}

json_t *meta_placed(struct json_places *places, json_t *made, const json_t *source)
{
	json_places_note(places, made, json_places_find(places, source));
	return made;
}

json_t *meta_text(struct json_places *places, const json_t *value, GError **error)
{
	if (!value || json_is_null(value))
		return json_null();
	if (json_is_string(value))
		return json_incref((json_t *)value);
	if (json_is_boolean(value))
		return json_string(json_is_true(value) ? "True" : "False");
	fail_at(error, json_places_find(places, value), "expected a single value, not %s",
		value_type(value));
	return or_null(fail_hint(error, "check the indentation, and quote a text that has ': '"));
}

json_t *meta_texts(struct json_places *places, const json_t *value, GError **error)
{
	g_autoptr(json_t) items = meta_items(value);

	for (size_t i = 0; i < json_array_size(items); i++)
		if (json_array_set_new(items, i,
				       meta_text(places, json_array_get(items, i), error)) < 0)
			return NULL;
	return meta_placed(places, g_steal_pointer(&items), value);
}

json_t *meta_change_texts(struct json_places *places, json_t *value, const char *part,
			  char *(*change)(const char *text, const void *data), const void *data)
{
	if (!json_find_text(value, part))
		return json_incref(value);
	if (json_is_string(value))
		return meta_placed(places, value_take(change(json_string_value(value), data)),
				   value);
	json_t *copy = meta_placed(places, json_copy(value), value), *member;
	const char *key;
	size_t i;

	json_array_foreach(value, i, member)
		json_array_set_new(copy, i, meta_change_texts(places, member, part, change, data));
	json_object_foreach(value, key, member)
		json_object_set_new(copy, key,
				    meta_change_texts(places, member, part, change, data));
	return copy;
}

bool meta_is_set(const json_t *value)
{
	g_autofree char *word = g_ascii_strdown(json_string_value(value) ?: "", -1);

	return value_is_true(value) && !g_strv_contains(STRV("n", "no", "false", "off"), word);
}

const json_t *meta_find_output(const json_t *top, const char *name)
{
	const json_t *entries = meta_get(top, "outputs");

	for (size_t i = 0; i < json_array_size(entries); i++)
		if (str_equal(json_get_text(json_array_get(entries, i), "name"), name))
			return json_array_get(entries, i);
	return NULL;
}
