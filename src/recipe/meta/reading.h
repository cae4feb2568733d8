/* Values of a meta.yaml, read as loosely as conda-build reads them. Errors point to the value. */
#pragma once

#include "base/json_places.h"

/* A member by a path such as "build/number", or NULL, also if it is null. */
json_t *meta_get(const json_t *map, const char *path);

/* A new array of a list's items or of one value, without nulls. NULL gives an empty one. */
json_t *meta_items(const json_t *value);

/* The same, but each must be a single value, and is a string that keeps its place. */
json_t *meta_texts(struct json_places *places, const json_t *value, GError **error);

/* A single value as a new string that keeps its place. NULL gives JSON's null. */
json_t *meta_text(struct json_places *places, const json_t *value, GError **error);

/* False for NULL, null, what is empty, and false in any of YAML's spellings, quoted or not. */
bool meta_is_set(const json_t *value);

/* A new reference to the value, in which each string that holds `part` is what `change` makes of
 * it. What changes is copied, with its place. */
json_t *meta_change_texts(struct json_places *places, json_t *value, const char *part,
			  char *(*change)(const char *text, const void *data), const void *data);

/* Returns `made`, noted at the place of `source`. */
json_t *meta_placed(struct json_places *places, json_t *made, const json_t *source);

/* The first item of the recipe's `outputs` that has this name, or NULL. */
const json_t *meta_find_output(const json_t *top, const char *name);
