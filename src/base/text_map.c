#include "base/text_map.h"

#include "base/str.h"

static void pair_free(void *data)
{
	struct text_pair *pair = data;

	g_free(pair->key);
	g_free(pair->value);
	g_free(pair);
}

struct text_map *text_map_new(void)
{
	struct text_map *map = g_new(struct text_map, 1);

	map->pairs = g_ptr_array_new_with_free_func(pair_free);
	map->by_key = g_hash_table_new(g_str_hash, g_str_equal);
	return map;
}

void text_map_free(struct text_map *map)
{
	if (!map)
		return;
	g_hash_table_unref(map->by_key);
	g_ptr_array_unref(map->pairs);
	g_free(map);
}

const char *text_map_get(const struct text_map *map, const char *key)
{
	const struct text_pair *pair = map && key ? g_hash_table_lookup(map->by_key, key) : NULL;

	return pair ? pair->value : NULL;
}

void text_map_take(struct text_map *map, const char *key, char *value)
{
	struct text_pair *pair = g_hash_table_lookup(map->by_key, key);

	if (!value)
		return;
	if (!pair) {
		pair = g_new0(struct text_pair, 1);
		pair->key = g_strdup(key);
		g_ptr_array_add(map->pairs, pair);
		g_hash_table_insert(map->by_key, pair->key, pair);
	}
	str_replace(&pair->value, value);
}

bool text_map_has_value(const struct text_map *map, const char *value)
{
	for (guint i = 0; map && value && i < map->pairs->len; i++)
		if (g_str_equal(((const struct text_pair *)map->pairs->pdata[i])->value, value))
			return true;
	return false;
}

void text_map_set(struct text_map *map, const char *key, const char *value)
{
	text_map_take(map, key, g_strdup(value));
}

void text_map_update(struct text_map *map, const struct text_map *other)
{
	for (guint i = 0; other && i < other->pairs->len; i++) {
		const struct text_pair *pair = other->pairs->pdata[i];

		text_map_set(map, pair->key, pair->value);
	}
}

struct text_map *text_map_of_assignments(const char *const *assignments)
{
	struct text_map *map = text_map_new();

	for (; assignments && *assignments; assignments++) {
		g_auto(GStrv) parts = g_strsplit(*assignments, "=", 2);

		if (parts[0])
			text_map_set(map, parts[0], parts[1]);
	}
	return map;
}
