/* jansson with our errors and one canonical layout. The getters take NULL and any type. */
#pragma once

#include <jansson.h>

#include "base/atomic_file.h"
#include "base/glob.h"
#include "base/text_map.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* json_decref as a GDestroyNotify. */
static inline void json_release(void *value)
{
	json_decref(value);
}

/* The limit for one metadata file of a package, set or cache entry. */
#define JSON_MAX_BYTES (64 << 20)

/* A parsed value takes up to 250 bytes. Only a text that is large itself may hold more of them. */
#define JSON_MAX_VALUES 2000000
#define JSON_MIN_BYTES_PER_VALUE 16

/* Refuses text that would swell in memory, as json_parse does first. `name` is for the error. */
bool json_check_size(const char *text, size_t size, const char *name, GError **error);
json_t *json_parse(const char *text, size_t size, const char *name, GError **error);
json_t *json_read(const char *path, GError **error);

/* Sorted keys, two-space indent, final newline. */
char *json_pretty(const json_t *value);

/* Sorted keys on one line, for digests and indexes. */
char *json_compact(const json_t *value);
char *json_sha256(const json_t *value);
bool json_write(const char *path, const json_t *value, enum atomic_flags flags, GError **error);

/* Fails unless `record` is an object whose "format" is from 1 to `newest`. */
bool json_check_format(const json_t *record, int newest, const char *name, GError **error);

/* A string with invalid UTF-8 replaced, or null for NULL. */
json_t *json_text(const char *text);

/* NULL, 0 or false if the member is absent or of another type. */
const char *json_get_text(const json_t *object, const char *key);
json_int_t json_get_int(const json_t *object, const char *key);
bool json_get_bool(const json_t *object, const char *key);

/* Leaves the member out if `text` is NULL. */
void json_set_text(json_t *object, const char *key, const char *text);

/* A time as str_utc_time writes it, in Unix seconds; 0 for anything else. */
int64_t json_get_time(const json_t *object, const char *key);
int64_t json_set_time_to_now(json_t *object, const char *key);

/* A member that is an object, borrowed. Any other is first replaced by an empty one. */
json_t *json_object_member(json_t *object, const char *key);

/* Between arrays and string lists. Members that are not strings are left out. */
json_t *json_from_strings(const GPtrArray *list);
GPtrArray *json_to_strings(const json_t *array);
bool json_has_text(const json_t *array, const char *text);

/* The first string at any depth of the value that holds `part`, or NULL. Keys do not count. */
const json_t *json_find_text(const json_t *value, const char *part);

/* An object's keys as a sorted string list. */
GPtrArray *json_sorted_keys(const json_t *object);

/* Between objects and text maps. A value that is not a string becomes its JSON text. */
json_t *json_from_text_map(const struct text_map *map);

struct text_map *json_to_text_map(const json_t *object);

/* A string's own text, and the JSON text of any other value. */
char *json_as_text(const json_t *value);

/*
 * From a list of patterns, or {include, exclude} with perhaps a `style` of "shell", "copy" or
 * "whole". Of anything else both lists are NULL.
 */
struct globs json_to_globs(const json_t *value);
