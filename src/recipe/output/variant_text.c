#include "recipe/output/variant_text.h"

#include "base/report.h"
#include "base/str.h"
#include "steps/project.h"

/* An output reads a key itself, or through an output that it pins exactly or inherits. */
static json_t *values_of(const struct output *output)
{
	json_t *values = output_script_variant(output);

	for (guint i = 0; i < output->edges->len; i++) {
		const struct output_edge *edge =
			&g_array_index(output->edges, struct output_edge, i);

		if (edge->kinds & (EDGE_EXACT | EDGE_STAGING))
			json_object_update_missing_new(values, output_script_variant(edge->target));
	}
	return values;
}

static void add_assignment(GPtrArray *list, const char *key, const json_t *value)
{
	g_autofree char *dumped = json_is_string(value) ? NULL : json_dumps(value, JSON_ENCODE_ANY);
	g_autofree char *assignment =
		g_strconcat(key, "=", dumped ?: json_string_value(value), NULL);
	g_autofree char *public = str_redact(assignment);

	strings_add_unique(list, public);
}

char *variant_describe(const GPtrArray *outputs, const struct output *output)
{
	g_autoptr(json_t) values = values_of(output);
	g_autoptr(GPtrArray) differing = strings_new();
	const char *key;
	json_t *value;

	for (guint i = 0; i < outputs->len; i++) {
		const struct output *other = outputs->pdata[i];

		if (other == output || !str_equal(other->name, output->name))
			continue;
		g_autoptr(json_t) others = values_of(other);

		json_object_foreach(values, key, value)
			if (!json_equal(value, json_object_get(others, key)))
				add_assignment(differing, key, value);
	}
	strings_sort(differing);
	return strings_join(differing, " ");
}

void variant_warn_mistyped(const GPtrArray *outputs, const char *const *overrides)
{
	g_autoptr(GPtrArray) keys = strings_new();
	const char *key;
	json_t *value;

	for (guint i = 0; overrides && *overrides && i < outputs->len; i++)
		json_object_foreach(((struct output *)outputs->pdata[i])->used, key, value)
			strings_add_unique(keys, key);
	for (; overrides && *overrides; overrides++) {
		g_autofree char *typed = g_strndup(*overrides, strcspn(*overrides, "="));
		g_autofree char *normalised = g_strdelimit(g_strdup(typed), "-.", '_');

		if (strings_contain(keys, typed) || strings_contain(keys, normalised))
			continue;
		const char *near = str_nearest(normalised, strings_vector(keys));

		if (near)
			report_warning("no output reads the variant key '%s'; did you mean '%s'?",
				       typed, near);
	}
}
