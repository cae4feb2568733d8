/* A map from text to text that keeps its keys in the order in which they were first set. */
#pragma once

#include "base/error.h"

struct text_pair {
	char *key, *value;
};

typedef struct text_map {
	GPtrArray *pairs; /* of struct text_pair; change them only through the functions below */
	GHashTable *by_key;
} TextMap;

struct text_map *text_map_new(void);
void text_map_free(struct text_map *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TextMap, text_map_free)

/* NULL if the key is absent, or if the map or key is NULL. */
const char *text_map_get(const struct text_map *map, const char *key);

/* False if the map or the value is NULL. */
bool text_map_has_value(const struct text_map *map, const char *value);

/* Copies both. A NULL value changes nothing. */
void text_map_set(struct text_map *map, const char *key, const char *value);

/* The same, but frees `value`. */
void text_map_take(struct text_map *map, const char *key, char *value);

/* Sets each pair of `other`, which may be NULL. */
void text_map_update(struct text_map *map, const struct text_map *other);

/* From texts of the form KEY=VALUE, of which a later one wins. The vector may be NULL. */
struct text_map *text_map_of_assignments(const char *const *assignments);
