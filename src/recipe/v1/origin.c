#include "recipe/v1/origin.h"

struct output_origin {
	struct location start; /* holds a reference to its file */
	GHashTable *places;    /* holds its keys, so that no other value can take their addresses */
};

static void release_value(gpointer value)
{
	json_decref(value);
}

struct output_origin *origin_new(struct location start)
{
	struct output_origin *origin = g_atomic_rc_box_new(struct output_origin);

	origin->start = start;
	origin->start.file = text_file_ref(start.file);
	origin->places = g_hash_table_new_full(NULL, NULL, release_value, g_free);
	return origin;
}

struct output_origin *origin_ref(struct output_origin *origin)
{
	return g_atomic_rc_box_acquire(origin);
}

static void clear_origin(gpointer data)
{
	struct output_origin *origin = data;

	text_file_unref((struct text_file *)origin->start.file);
	g_hash_table_unref(origin->places);
}

void origin_unref(struct output_origin *origin)
{
	if (origin)
		g_atomic_rc_box_release_full(origin, clear_origin);
}

/* jansson has only one true, one false and one null. */
void origin_note(struct output_origin *origin, json_t *value, struct location where)
{
	if (!json_is_boolean(value) && !json_is_null(value))
		g_hash_table_insert(origin->places, json_incref(value),
				    g_memdup2(&where, sizeof(where)));
}

struct location origin_find(const struct output_origin *origin, const json_t *value)
{
	if (!origin)
		return (struct location){ 0 };
	const struct location *where = g_hash_table_lookup(origin->places, value);

	return where ? *where : origin->start;
}
