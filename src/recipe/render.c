#include "recipe/render.h"

#include "base/fs.h"
#include "base/str.h"
#include "conda/platform.h"
#include "recipe/expr/expr.h"
#include "recipe/meta/render.h"
#include "recipe/output/graph.h"
#include "recipe/output/output_secrets.h"
#include "recipe/v1/draft.h"
#include "recipe/v1/siblings.h"

static const char *choose_platform(const char *given, const char *machine, const char *option,
				   GError **error)
{
	if (!given)
		return machine;
	if (str_equal(given, "noarch")) {
		fail(error, ERR_INVALID, "%s cannot be noarch", option);
		return or_null(fail_hint(error, "set build.noarch in the recipe"));
	}
	if (platform_is_known(given))
		return given;
	const char *nearest = str_nearest(given, platform_names);

	fail(error, ERR_INVALID, "%s: unknown platform '%s'", option, given);
	return or_null(fail_hint(error, "did you mean '%s'?", nearest ? nearest : machine));
}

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

GPtrArray *recipe_render(const struct render_options *options, GError **error)
{
	g_autoptr(GHashTable) warned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func((GDestroyNotify)output_free);
	g_autoptr(GHashTable) loaded =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, json_release);
	g_autoptr(json_t) environment = rendering_environment(options);
	struct rendering rendering = { options, .environment = environment,
				       .budget = EXPR_BUDGET_BYTES,
				       .warned = options->warned ?: warned, .loaded = loaded };

	rendering.target_platform = choose_platform(options->target_platform, options->machine,
						    "--target-platform", error);
	if (!rendering.target_platform)
		return NULL;
	rendering.build_platform = choose_platform(options->build_platform, options->machine,
						   "--build-platform", error);
	if (!rendering.build_platform || !render_files(&rendering, outputs, error) ||
	    !graph_link(outputs, &rendering.budget, error))
		return NULL;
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
