#include "steps/variant_names.h"

#include "base/fs.h"
#include "base/redact.h"
#include "base/str.h"
#include "recipe/expr/value.h"
#include "recipe/output/variant.h"
#include "recipe/render.h"
#include "recipe/variant_files.h"

/* What --variant does to one recipe. The lists are string lists. */
typedef struct overrides {
	GPtrArray *supplied; /* each KEY=VALUES whose key none of its variant files has */
	GPtrArray *supplied_keys;
	/* The keys among those that have one value, which may well be a date or a job's number. */
	GPtrArray *passing_keys;
	bool replaces_values;
} Overrides;

static void overrides_clear(struct overrides *overrides)
{
	g_clear_pointer(&overrides->supplied, g_ptr_array_unref);
	g_clear_pointer(&overrides->supplied_keys, g_ptr_array_unref);
	g_clear_pointer(&overrides->passing_keys, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Overrides, overrides_clear)

static bool sort_overrides(const struct project *project, const struct render_options *render,
			   const char *folder, struct overrides *overrides, GError **error)
{
	g_autoptr(GPtrArray) in_files =
		project->overrides->len ? variant_files_keys(render, folder, error) : strings_new();

	*overrides = (struct overrides){ strings_new(), strings_new(), strings_new() };
	for (const char *const *text = render->variant_overrides; in_files && *text; text++) {
		g_autofree char *typed = g_strndup(*text, strcspn(*text, "="));
		g_autofree char *key = variant_key_normalise(typed);

		if (strings_contain(in_files, key) && !text_map_get(project->pinned, key)) {
			overrides->replaces_values = true;
			continue;
		}
		strings_add(overrides->supplied, *text);
		strings_add(overrides->supplied_keys, key);
		if (!strchr(*text, ','))
			strings_add(overrides->passing_keys, key);
	}
	return in_files != NULL;
}

/* An output also varies with what it inherits or pins exactly. */
static void add_values(json_t *values, const struct output *output, GHashTable *seen)
{
	if (!g_hash_table_add(seen, (void *)output))
		return;
	json_object_update_missing_new(values, variant_of_script(output));
	for (guint i = 0; i < output->edges->len; i++) {
		const struct output_edge edge = g_array_index(output->edges, struct output_edge, i);

		if (edge.kinds & (EDGE_EXACT | EDGE_STAGING))
			add_values(values, edge.target, seen);
	}
}

/* The output's values, but for those of pins and platforms, as text that can be published. */
static struct text_map *values_of(const struct output *output, const struct project *project)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(json_t) values = json_object();
	struct text_map *texts = text_map_new();
	const char *key;
	json_t *value;

	add_values(values, output, seen);
	if (output->noarch == NOARCH_PYTHON)
		json_object_del(values, "python");
	json_object_foreach(values, key, value) {
		g_autofree char *text = value_text(value);
		g_autofree char *public = redact_message(text);

		if (!text_map_get(project->pinned, key) &&
		    !g_strv_contains(STRV("target_platform", "build_platform"), key))
			text_map_set(texts, key, public);
	}
	return texts;
}

/* Also adds to `given`, unless that is NULL. */
static char *name_variant(const struct output *output, const struct project *project,
			  const struct overrides *overrides, GPtrArray *given)
{
	g_autoptr(TextMap) values = values_of(output, project);
	g_autoptr(GPtrArray) words = strings_new();

	for (guint i = 0; i < values->pairs->len; i++) {
		const struct text_pair *pair = values->pairs->pdata[i];
		g_autofree char *assignment = g_strconcat(pair->key, "=", pair->value, NULL);

		if (given && strings_contain(overrides->supplied_keys, pair->key))
			sorted_strings_add_unique(given, assignment);
		if (!strings_contain(overrides->passing_keys, pair->key))
			strings_addf(words, " %s", assignment);
	}
	strings_sort(words);
	g_autofree char *assignments = strings_join(words, "");

	return g_strconcat(output->name, assignments, NULL);
}

/* Adds the variants that the recipe has with its files' own values. False if it cannot tell. */
static bool add_whole_recipe(GPtrArray *whole, const struct project *project,
			     struct render_options render, const struct overrides *overrides)
{
	render.variant_overrides = strings_vector(overrides->supplied);
	g_autoptr(GPtrArray) outputs = recipe_render(&render, NULL);

	for (guint i = 0; outputs && i < outputs->len; i++)
		if (!((const struct output *)outputs->pdata[i])->is_staging)
			g_ptr_array_add(whole,
					name_variant(outputs->pdata[i], project, overrides, NULL));
	return outputs != NULL;
}

struct survey {
	const struct project *project;
	GPtrArray *of_outputs, *given, *whole;
	bool is_whole_unknown;
};

/* Each recipe has variant files of its own, so one --variant may narrow one and supply another. */
static bool survey_recipe(struct survey *survey, const char *recipe, GError **error)
{
	const struct project *project = survey->project;
	struct render_options render = project_render_options(project, project->build_number);
	g_autofree char *folder = project_recipe_dir(recipe);
	g_autofree char *recipe_dir = path_resolve(folder);
	g_auto(Overrides) overrides = { 0 };

	render.recipes = STRV(recipe);
	if (!sort_overrides(project, &render, folder, &overrides, error))
		return false;
	for (guint i = 0; i < project->outputs->len; i++) {
		const struct output *output = project->outputs->pdata[i];

		if (str_equal(output->recipe_dir, recipe_dir))
			str_replace((char **)&survey->of_outputs->pdata[i],
				    name_variant(output, project, &overrides, survey->given));
	}
	if (overrides.replaces_values &&
	    !add_whole_recipe(survey->whole, project, render, &overrides))
		survey->is_whole_unknown = true;
	return true;
}

bool variant_names_find(const struct project *project, struct variant_names *names, GError **error)
{
	g_autoptr(GPtrArray) whole = strings_new();

	*names = (struct variant_names){ .of_outputs = strings_new(),
					 .left_out = strings_new(),
					 .given = strings_new() };
	struct survey survey = { project, names->of_outputs, names->given, whole };

	for (guint i = 0; project->recipes->len && i < project->outputs->len; i++)
		strings_add(names->of_outputs,
			    ((const struct output *)project->outputs->pdata[i])->name);
	for (guint i = 0; i < project->recipes->len; i++)
		if (!survey_recipe(&survey, project->recipes->pdata[i], error))
			return false;
	for (guint i = 0; !survey.is_whole_unknown && i < whole->len; i++)
		if (!strings_contain(names->of_outputs, whole->pdata[i]))
			sorted_strings_add_unique(names->left_out, whole->pdata[i]);
	/* A project that renders only with --variant has more than that, such as too many. */
	names->is_narrowed = survey.is_whole_unknown || names->left_out->len;
	return true;
}

void variant_names_clear(struct variant_names *names)
{
	g_clear_pointer(&names->of_outputs, g_ptr_array_unref);
	g_clear_pointer(&names->left_out, g_ptr_array_unref);
	g_clear_pointer(&names->given, g_ptr_array_unref);
}
