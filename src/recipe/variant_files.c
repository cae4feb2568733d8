#include "recipe/variant_files.h"

#include "base/str.h"
#include "recipe/expr/expr.h"
#include "recipe/meta/variant_specs.h"
#include "recipe/recipe_files.h"
#include "recipe/v1/variant_config.h"

static void add_key(void *name, void *key G_GNUC_UNUSED, void *names)
{
	strings_add(names, name);
}

static GPtrArray *keys_for_v1(struct rendering *rendering, const char *recipe_dir, GError **error)
{
	g_autoptr(VariantConfig) config = variant_config_load(rendering, recipe_dir, error);
	GPtrArray *names = config ? strings_new() : NULL;

	if (config)
		g_hash_table_foreach(config->keys, add_key, names);
	return names;
}

static GPtrArray *keys_for_meta(struct rendering *rendering, const char *recipe_dir, GError **error)
{
	g_autoptr(GPtrArray) specs = variant_specs_load(rendering, recipe_dir, error);
	g_autoptr(json_t) all = json_object();

	for (guint i = 0; specs && i < specs->len; i++) {
		const struct variant_spec *spec = specs->pdata[i];

		if (spec->places)
			json_object_update(all, spec->values);
	}
	return specs ? json_sorted_keys(all) : NULL;
}

static GPtrArray *keys_for(const struct render_options *options, const char *platform,
			   const char *recipe_dir, GError **error)
{
	g_autoptr(GHashTable) warned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autofree char *file = recipe_file_find(recipe_dir, NULL);
	g_autoptr(json_t) environment = rendering_environment(options);
	struct render_options files_only = *options;
	struct rendering rendering = {
		&files_only, platform,          options->build_platform ?: options->machine,
		environment, EXPR_BUDGET_BYTES, warned
	};

	files_only.variant_values = NULL;
	files_only.variant_text = NULL;
	files_only.variant_overrides = NULL;
	return (file && recipe_file_is_meta(file) ? keys_for_meta : keys_for_v1)(&rendering,
										 recipe_dir, error);
}

GPtrArray *variant_files_keys(const struct render_options *options, const char *recipe_dir,
			      GError **error)
{
	const char *const *given = options->target_platforms;
	const char *const *platforms = given && *given ? given : STRV(options->machine);
	g_autoptr(GPtrArray) all = strings_new();

	for (const char *const *platform = platforms; *platform; platform++) {
		g_autoptr(GPtrArray) keys = keys_for(options, *platform, recipe_dir, error);

		if (!keys)
			return NULL;
		strings_add_all(all, strings_vector(keys));
	}
	return g_steal_pointer(&all);
}
