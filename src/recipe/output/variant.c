#include "recipe/output/variant.h"

#include "base/report.h"
#include "base/str.h"
#include "recipe/expr/value.h"

/* An output reads a key itself, or through an output that it pins exactly or inherits. */
static json_t *values_of(const struct output *output)
{
	json_t *values = variant_of_script(output);

	for (guint i = 0; i < output->edges->len; i++) {
		const struct output_edge *edge =
			&g_array_index(output->edges, struct output_edge, i);

		if (edge->kinds & (EDGE_EXACT | EDGE_STAGING))
			json_object_update_missing_new(values, variant_of_script(edge->target));
	}
	return values;
}

static void add_assignment(GPtrArray *list, const char *key, const json_t *value)
{
	g_autofree char *dumped = json_is_string(value) ? NULL : json_dumps(value, JSON_ENCODE_ANY);
	g_autofree char *assignment =
		g_strconcat(key, "=", dumped ?: json_string_value(value), NULL);

	strings_add_unique(list, assignment);
}

GPtrArray *variant_assignments(const struct output *output)
{
	g_autoptr(json_t) values = values_of(output);
	GPtrArray *all = strings_new();
	const char *key;
	json_t *value;

	json_object_foreach(values, key, value)
		add_assignment(all, key, value);
	return all;
}

GPtrArray *variant_differences(const GPtrArray *outputs, const struct output *output)
{
	g_autoptr(json_t) values = values_of(output);
	GPtrArray *differing = strings_new();
	const char *key;
	json_t *value;

	for (guint i = 0; i < outputs->len; i++) {
		const struct output *other = outputs->pdata[i];

		if (other == output || !str_equal(other->name, output->name) ||
		    !str_equal(other->subdir, output->subdir))
			continue;
		g_autoptr(json_t) others = values_of(other);

		json_object_foreach(values, key, value)
			if (!json_equal(value, json_object_get(others, key)))
				add_assignment(differing, key, value);
	}
	strings_sort(differing);
	return differing;
}

char *variant_describe(const GPtrArray *outputs, const struct output *output)
{
	g_autoptr(GPtrArray) differing = variant_differences(outputs, output);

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
		g_autofree char *normalised = variant_key_normalise(typed);

		if (strings_contain(keys, typed) || strings_contain(keys, normalised))
			continue;
		const char *near = str_nearest(normalised, strings_vector(keys));

		if (near)
			report_warning("no output reads the variant key '%s'; did you mean '%s'?",
				       typed, near);
	}
}

json_t *variant_overrides_read(const char *const *overrides, GError **error)
{
	g_autoptr(json_t) all = json_object();

	for (const char *const *text = overrides; text && *text; text++) {
		g_auto(GStrv) parts = g_strsplit(*text, "=", 2);

		if (str_empty(parts[0]) || str_empty(parts[1]) || !g_utf8_validate(*text, -1, NULL))
			return or_null(fail(error, ERR_INVALID,
					    "--variant takes KEY=VALUE[,VALUE...], not '%s'",
					    *text));
		g_autofree char *key = variant_key_normalise(parts[0]);
		g_auto(GStrv) texts = g_strsplit(parts[1], ",", -1);
		json_t *values = json_array();

		for (char **value = texts; *value; value++)
			json_array_append_new(values, json_string(*value));
		json_object_set_new(all, key, values);
	}
	return g_steal_pointer(&all);
}

char *variant_key_normalise(const char *name)
{
	return g_strdelimit(g_strdup(name), "-.", '_');
}

char *variant_value(const struct output *output, const char *key)
{
	g_autofree char *normalised = variant_key_normalise(key);
	const json_t *value = json_object_get(output->variant, normalised);

	return value ? value_text(value) : NULL;
}

const char *variant_channel_sources(const struct output *output)
{
	return json_get_text(output->used, "channel_sources");
}

bool variants_agree(const struct output *a, const struct output *b)
{
	const char *key;
	json_t *value;

	json_object_foreach(a->variant, key, value) {
		const json_t *other = json_object_get(b->variant, key);

		if (other && !json_equal(value, other) && !str_equal(key, "target_platform") &&
		    !g_str_has_prefix(key, "__"))
			return false;
	}
	return true;
}

json_t *variant_of_script(const struct output *output)
{
	json_t *variant = json_copy(output->used);
	const char *key;
	json_t *value;

	json_object_foreach(output->used, key, value)
		if (g_str_has_prefix(key, "__"))
			json_object_del(variant, key);
	for (guint i = 0; i < output->subpackages->len; i++) {
		const struct subpackage *sibling = output->subpackages->pdata[i];
		g_autofree char *normalised = variant_key_normalise(sibling->name);
		g_autofree char *exact =
			g_strjoin(" ", sibling->version, sibling->build_string, NULL);

		if (str_equal(json_get_text(variant, sibling->name), exact))
			json_object_del(variant, sibling->name);
		if (str_equal(json_get_text(variant, normalised), exact))
			json_object_del(variant, normalised);
	}
	return variant;
}

json_t *variant_without_pins(const struct output *output, const struct text_map *pinned)
{
	json_t *variant = variant_of_script(output);

	for (guint i = 0; pinned && i < pinned->pairs->len; i++) {
		const struct text_pair *pin = pinned->pairs->pdata[i];

		if (str_equal(json_get_text(variant, pin->key), pin->value))
			json_object_del(variant, pin->key);
	}
	return variant;
}

char *variant_folder_name(const struct output *output, const struct text_map *pinned)
{
	if (output->staging)
		return variant_folder_name(output->staging, pinned);
	g_autoptr(json_t) variant = variant_without_pins(output, pinned);

	for (guint i = 0; i < output->edges->len; i++) {
		const struct output_edge *edge =
			&g_array_index(output->edges, struct output_edge, i);
		g_autofree char *name =
			edge->kinds & EDGE_EXACT ? variant_folder_name(edge->target, pinned) : NULL;

		json_set_text(variant, edge->target->name, name);
	}
	g_autofree char *digest = json_sha256(variant);
	char *name = g_strdup_printf("%.64s-%.7s", output->name, digest);

	return g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.", '_');
}
