#include "recipe/variant_files.h"

#include "base/str.h"
#include "recipe/expr/expr.h"
#include "recipe/v1/variant_config.h"

static void add_key(void *name, void *key G_GNUC_UNUSED, void *names)
{
	strings_add(names, name);
}

GPtrArray *variant_files_keys(const struct render_options *options, const char *recipe_dir,
			      GError **error)
{
	g_autoptr(GHashTable) warned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct render_options files_only = *options;
	struct rendering rendering = { &files_only, options->target_platform ?: options->machine,
				       options->build_platform ?: options->machine,
				       EXPR_BUDGET_BYTES, warned };

	files_only.variant_values = NULL;
	files_only.variant_overrides = NULL;
	g_autoptr(VariantConfig) config = variant_config_load(&rendering, recipe_dir, error);

	if (!config)
		return NULL;
	GPtrArray *names = strings_new();

	g_hash_table_foreach(config->keys, add_key, names);
	return names;
}
