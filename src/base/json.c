#include "base/json.h"

#include <errno.h>

#include "base/about.h"
#include "base/fs.h"
#include "base/hash.h"
#include "base/str.h"

/* At least the number of values: each but the first follows a comma or opens its container. */
static size_t count_values(const char *text, size_t size)
{
	bool in_string = false;
	size_t count = 1;

	for (size_t i = 0; i < size; i++) {
		if (text[i] == '"')
			in_string = !in_string;
		else if (in_string)
			i += text[i] == '\\';
		else
			count += text[i] == ',' || text[i] == '[' || text[i] == '{';
	}
	return count;
}

bool json_check_size(const char *text, size_t size, const char *name, GError **error)
{
	size_t most = MAX(JSON_MAX_VALUES, size / JSON_MIN_BYTES_PER_VALUE);

	return size <= most || count_values(text, size) <= most ||
	       fail(error, ERR_INVALID, "%s is over the limit of %zu JSON values", name, most);
}

json_t *json_parse(const char *text, size_t size, const char *name, GError **error)
{
	json_error_t fault;

	if (!json_check_size(text, size, name, error))
		return NULL;
	errno = 0;
	json_t *value = json_loadb(text ? text : "", size, 0, &fault);

	if (!value && errno == ENOMEM)
		fail_errno(error, "cannot read %s", name);
	else if (!value)
		fail(error, ERR_FAILED, "%s:%d:%d: damaged JSON: %s", name, fault.line,
		     fault.column, fault.text);
	return value;
}

json_t *json_read(const char *path, GError **error)
{
	size_t size;
	g_autofree char *text = fs_read(path, JSON_MAX_BYTES, &size, error);

	return text ? json_parse(text, size, path, error) : NULL;
}

static int append_chunk(const char *chunk, size_t size, void *text)
{
	g_string_append_len(text, chunk, (gssize)size);
	return 0;
}

static char *dump(const json_t *value, size_t layout, const char *end)
{
	GString *text = g_string_new(NULL);

	json_dump_callback(value, append_chunk, text,
			   layout | JSON_SORT_KEYS | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
	return g_string_free(g_string_append(text, end), false);
}

char *json_pretty(const json_t *value)
{
	return dump(value, JSON_INDENT(2), "\n");
}

char *json_compact(const json_t *value)
{
	return dump(value, JSON_COMPACT, "");
}

char *json_sha256(const json_t *value)
{
	g_autofree char *text = json_compact(value);

	return hash_text(HASH_SHA256, text);
}

bool json_write(const char *path, const json_t *value, enum atomic_flags flags, GError **error)
{
	g_autofree char *text = json_pretty(value);

	return atomic_write(path, text, strlen(text), flags, error);
}

bool json_check_format(const json_t *record, int newest, const char *name, GError **error)
{
	json_int_t format = json_get_int(record, "format");

	if (format < 1)
		return fail(error, ERR_FAILED, "%s is damaged: it has no format number", name);
	if (format <= newest)
		return true;
	fail(error, ERR_INVALID, "%s has format %lld, and pkgtool %s reads up to format %d", name,
	     (long long)format, PKGTOOL_VERSION, newest);
	return fail_hint(error, "upgrade pkgtool; the record was left as it is");
}

json_t *json_text(const char *text)
{
	if (!text)
		return json_null();
	g_autofree char *valid = g_utf8_make_valid(text, -1);

	return json_string_nocheck(valid);
}

const char *json_get_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

json_int_t json_get_int(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

bool json_get_bool(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

void json_set_text(json_t *object, const char *key, const char *text)
{
	if (text)
		json_object_set_new(object, key, json_text(text));
}

json_t *json_object_member(json_t *object, const char *key)
{
	if (!json_is_object(json_object_get(object, key)))
		json_object_set_new(object, key, json_object());
	return json_object_get(object, key);
}

json_t *json_from_strings(const GPtrArray *list)
{
	json_t *array = json_array();

	for (guint i = 0; list && i < list->len; i++)
		json_array_append_new(array, json_text(list->pdata[i]));
	return array;
}

GPtrArray *json_to_strings(const json_t *array)
{
	GPtrArray *list = strings_new();

	for (size_t i = 0; i < json_array_size(array); i++)
		if (json_is_string(json_array_get(array, i)))
			strings_add(list, json_string_value(json_array_get(array, i)));
	return list;
}

bool json_has_text(const json_t *array, const char *text)
{
	for (size_t i = 0; i < json_array_size(array); i++)
		if (str_equal(json_string_value(json_array_get(array, i)), text))
			return true;
	return false;
}

const json_t *json_find_text(const json_t *value, const char *part)
{
	const json_t *found =
		json_is_string(value) && strstr(json_string_value(value), part) ? value : NULL;
	const char *key;
	json_t *member;

	for (size_t i = 0; i < json_array_size(value); i++)
		found = found ?: json_find_text(json_array_get(value, i), part);
	json_object_foreach((json_t *)value, key, member)
		found = found ?: json_find_text(member, part);
	return found;
}

GPtrArray *json_sorted_keys(const json_t *object)
{
	GPtrArray *keys = strings_new();
	const char *key;
	json_t *value;

	json_object_foreach((json_t *)object, key, value)
		strings_add(keys, key);
	strings_sort(keys);
	return keys;
}

json_t *json_from_text_map(const struct text_map *map)
{
	json_t *object = json_object();

	for (guint i = 0; i < map->pairs->len; i++) {
		const struct text_pair *pair = map->pairs->pdata[i];

		json_set_text(object, pair->key, pair->value);
	}
	return object;
}

struct text_map *json_to_text_map(const json_t *object)
{
	struct text_map *map = text_map_new();
	const char *key;
	json_t *value;

	json_object_foreach((json_t *)object, key, value)
		text_map_take(map, key, json_as_text(value));
	return map;
}

char *json_as_text(const json_t *value)
{
	return json_is_string(value) ? g_strdup(json_string_value(value)) : json_compact(value);
}

struct globs json_to_globs(const json_t *value)
{
	if (json_is_array(value))
		return (struct globs){ json_to_strings(value) };
	if (!json_is_object(value))
		return (struct globs){ 0 };
	const char *style = json_get_text(value, "style");

	return (struct globs){ json_to_strings(json_object_get(value, "include")),
			       json_to_strings(json_object_get(value, "exclude")),
			       str_equal(style, "shell")   ? GLOB_SHELL
			       : str_equal(style, "copy")  ? GLOB_COPY
			       : str_equal(style, "whole") ? GLOB_WHOLE
							   : GLOB_RECIPE };
}

int64_t json_get_time(const json_t *object, const char *key)
{
	g_autoptr(GDateTime) time =
		g_date_time_new_from_iso8601(json_get_text(object, key) ?: "", NULL);

	return time ? g_date_time_to_unix(time) : 0;
}

int64_t json_set_time_to_now(json_t *object, const char *key)
{
	int64_t now = g_get_real_time() / G_USEC_PER_SEC;
	g_autofree char *text = str_utc_time(now);

	json_set_text(object, key, text);
	return now;
}
