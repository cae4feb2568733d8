#include "base/json_places.h"

struct json_places {
	struct location start; /* holds a reference to its file */
	GHashTable *by_value;  /* holds its keys, so that no other value can take their addresses */
};

static void free_place(gpointer data)
{
	text_file_unref((struct text_file *)((struct location *)data)->file);
	g_free(data);
}

struct json_places *json_places_new(struct location start)
{
	struct json_places *places = g_atomic_rc_box_new(struct json_places);

	places->start = start;
	places->start.file = text_file_ref(start.file);
	places->by_value = g_hash_table_new_full(NULL, NULL, json_release, free_place);
	return places;
}

struct json_places *json_places_ref(struct json_places *places)
{
	return g_atomic_rc_box_acquire(places);
}

static void clear_places(gpointer data)
{
	struct json_places *places = data;

	text_file_unref((struct text_file *)places->start.file);
	g_hash_table_unref(places->by_value);
}

void json_places_unref(struct json_places *places)
{
	if (places)
		g_atomic_rc_box_release_full(places, clear_places);
}

/* jansson has only one true, one false and one null. */
void json_places_note(struct json_places *places, json_t *value, struct location where)
{
	if (json_is_boolean(value) || json_is_null(value))
		return;
	where.file = where.file ? text_file_ref(where.file) : NULL;
	g_hash_table_insert(places->by_value, json_incref(value), g_memdup2(&where, sizeof(where)));
}

struct location json_places_find(const struct json_places *places, const json_t *value)
{
	if (!places)
		return (struct location){ 0 };
	const struct location *where = g_hash_table_lookup(places->by_value, value);

	return where ? *where : places->start;
}
