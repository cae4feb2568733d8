#include "recipe/render.h"

#include "base/fs.h"
#include "base/str.h"
#include "recipe/expr/expr.h"
#include "recipe/meta/render.h"
#include "recipe/output/graph.h"
#include "recipe/output/output_secrets.h"
#include "recipe/output/platform_join.h"
#include "recipe/v1/draft.h"
#include "recipe/v1/siblings.h"

static bool render_v1(struct rendering *rendering, const char *file, GPtrArray *outputs,
		      GError **error)
{
	g_autofree char *folder = g_path_get_dirname(file);
	g_autoptr(Document) document = document_load(rendering, file, error);
	g_autoptr(VariantConfig) config =
		document ? variant_config_load(rendering, folder, error) : NULL;
	g_autoptr(GPtrArray) drafts =
		config ? drafts_render(rendering, document, config, error) : NULL;

	return drafts && siblings_resolve(rendering, drafts, outputs, error);
}

static bool render_file(struct rendering *rendering, const char *file, GPtrArray *outputs,
			GError **error)
{
	guint first = outputs->len;

	if (!(recipe_file_is_meta(file) ? meta_render : render_v1)(rendering, file, outputs, error))
		return false;
	outputs_share_secrets(outputs, first);
	return true;
}

static bool render_files(struct rendering *rendering, GPtrArray *outputs, GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (const char *const *path = rendering->options->recipes; *path; path++) {
		g_autofree char *file = recipe_file_find(*path, error);

		if (!file)
			return false;
		g_autofree char *folder = g_path_get_dirname(file);
		g_autofree char *real_folder = path_resolve(folder);
		g_autofree char *name = g_path_get_basename(file);

		rendering->recipe_dir = real_folder;
		rendering->lacks_source = false;
		if (g_hash_table_add(seen, path_join(real_folder, name)) &&
		    !render_file(rendering, file, outputs, error))
			return false;
	}
	return true;
}

static GPtrArray *outputs_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)output_free);
}

static GPtrArray *render_for(struct rendering rendering, const char *platform, GError **error)
{
	const struct render_options *options = rendering.options;
	g_autoptr(GPtrArray) outputs = outputs_new();

	rendering.target_platform = platform;
	rendering.build_platform =
		options->is_native ? platform : options->build_platform ?: options->machine;
	if (!render_files(&rendering, outputs, error) ||
	    !graph_link(outputs, &rendering.budget, error))
		return NULL;
	return g_steal_pointer(&outputs);
}

/* The machine's own comes first, so that a shared noarch package is built without crossing. */
static GPtrArray *platforms_in_order(const struct render_options *options)
{
	const char *const *given = options->target_platforms;
	GPtrArray *platforms = strings_new();

	if (!given || !*given || (!options->is_native && g_strv_contains(given, options->machine)))
		strings_add(platforms, options->machine);
	for (; given && *given; given++)
		strings_add_unique(platforms, *given);
	return platforms;
}

GPtrArray *recipe_render(const struct render_options *options, GError **error)
{
	g_autoptr(GHashTable) warned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) outputs = outputs_new();
	g_autoptr(GPtrArray) platforms = platforms_in_order(options);
	g_autoptr(GHashTable) loaded =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, json_release);
	g_autoptr(json_t) environment = rendering_environment(options);
	struct rendering rendering = { options, .environment = environment,
				       .budget = EXPR_BUDGET_BYTES,
				       .warned = options->warned ?: warned, .loaded = loaded };

	for (const char *const *platform = strings_vector(platforms); *platform; platform++) {
		GPtrArray *more = render_for(rendering, *platform, error);

		if (!more)
			return or_null(platform != strings_vector(platforms) &&
				       fail_context(error, "for %s", *platform));
		outputs_join_platform(outputs, more, rendering.warned);
	}
	return g_steal_pointer(&outputs);
}

json_t *recipe_render_json(const GPtrArray *outputs)
{
	json_t *list = json_array();

	for (guint i = 0; i < outputs->len; i++) {
		const struct output *output = outputs->pdata[i];

		if (!output->is_staging)
			json_array_append_new(list, output_to_json(output));
	}
	return list;
}
