#include "recipe/output/output.h"

#include "base/str.h"

void output_free(struct output *output)
{
	if (!output)
		return;
	char *texts[] = {
		output->name,        output->version,       output->build_string,
		output->hash,        output->hash_prefix,   output->hash_input,
		output->subdir,      output->host_platform, output->build_platform,
		output->recipe_name, output->recipe_path,   output->recipe_dir,
	};

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		g_free(texts[i]);
	json_decref(output->variant);
	json_decref(output->used);
	recipe_unref((struct recipe *)output->recipe);
	text_map_free(output->env);
	secret_set_unref(output->secrets);
	json_decref(output->rendered);
	g_ptr_array_unref(output->platforms);
	g_ptr_array_unref(output->subpackages);
	g_array_unref(output->edges);
	g_free(output);
}

static json_t *staging_to_json(const struct output *staging)
{
	json_t *cache = json_pack("{ss}", "name", staging->name);
	json_t *script = json_object_get(json_object_get(staging->rendered, "build"), "script");
	json_t *requirements = json_object_get(staging->rendered, "requirements");

	if (script)
		json_object_set_new(cache, "build",
				    json_pack("{sn sO}", "string", "script", script));
	if (json_object_size(requirements))
		json_object_set(cache, "requirements", requirements);
	json_object_set(cache, "source", json_object_get(staging->rendered, "source"));
	return cache;
}

static json_t *recipe_to_json(const struct output *output)
{
	json_t *recipe = json_copy(output->rendered);

	if (!output->staging)
		return recipe;
	json_t *chain = json_array();

	for (const struct output *staging = output->staging; staging; staging = staging->staging)
		json_array_insert_new(chain, 0, staging_to_json(staging));
	json_object_set_new(recipe, "staging_caches", chain);
	json_object_set_new(recipe, "inherits_from",
			    json_pack("{ss sb}", "cache_name", output->staging->name,
				      "inherit_run_exports", output->inherits_run_exports));
	return recipe;
}

json_t *output_to_json(const struct output *output)
{
	json_t *configuration = json_pack(
		"{ss s{ss} s{ss} sO s{ss ss*} so}", "target_platform", output->subdir,
		"host_platform", "platform", output->host_platform, "build_platform", "platform",
		output->build_platform, "variant", output->variant, "hash", "hash", output->hash,
		"prefix", *output->hash_prefix ? output->hash_prefix : NULL, "subpackages",
		output_subpackages_json(output));

	return json_pack("{so so sn sn}", "recipe", recipe_to_json(output), "build_configuration",
			 configuration, "finalized_dependencies", "finalized_sources");
}

static void free_subpackage(gpointer data)
{
	struct subpackage *subpackage = data;

	g_free((char *)subpackage->name);
	g_free((char *)subpackage->version);
	g_free((char *)subpackage->build_string);
	g_free(subpackage);
}

struct output *output_new(const struct recipe *recipe, const char *host_platform,
			  const char *recipe_path)
{
	struct output *output = g_new0(struct output, 1);

	output->recipe = recipe_ref(recipe);
	output->env = text_map_new();
	output->secrets = secret_set_new();
	output->noarch = recipe->packing.noarch;
	output->host_platform = g_strdup(host_platform);
	output->platforms = strings_new();
	strings_add(output->platforms, host_platform);
	output->subdir = g_strdup(output->noarch == NOARCH_NONE ? host_platform : "noarch");
	output->recipe_path = g_strdup(recipe_path);
	output->recipe_dir = g_path_get_dirname(recipe_path);
	output->subpackages = g_ptr_array_new_with_free_func(free_subpackage);
	output->edges = g_array_new(false, false, sizeof(struct output_edge));
	return output;
}

const struct subpackage *output_subpackage(const struct output *output, const char *name)
{
	for (guint i = 0; i < output->subpackages->len; i++) {
		const struct subpackage *sibling = output->subpackages->pdata[i];

		if (str_equal(sibling->name, name))
			return sibling;
	}
	return NULL;
}

void output_set_subpackage(struct output *output, const struct subpackage *sibling)
{
	struct subpackage *copy = g_new(struct subpackage, 1);

	*copy = (struct subpackage){ g_strdup(sibling->name), g_strdup(sibling->version),
				     g_strdup(sibling->build_string) };
	g_ptr_array_remove(output->subpackages, (gpointer)output_subpackage(output, sibling->name));
	g_ptr_array_add(output->subpackages, copy);
}

json_t *output_subpackages_json(const struct output *output)
{
	json_t *all = json_object();

	for (guint i = 0; i < output->subpackages->len; i++) {
		const struct subpackage *sibling = output->subpackages->pdata[i];

		json_object_set_new(all, sibling->name,
				    json_pack("{ss ss ss}", "name", sibling->name, "version",
					      sibling->version, "build_string",
					      sibling->build_string));
	}
	return all;
}

void outputs_hand_over(const GPtrArray *made, GPtrArray *outputs)
{
	g_autoptr(GHashTable) inherited = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < made->len; i++) {
		const struct output *output = made->pdata[i];

		for (const struct output *staging = output->staging; staging && !output->is_staging;
		     staging = staging->staging)
			g_hash_table_add(inherited, (gpointer)staging);
	}
	for (guint i = 0; i < made->len; i++) {
		struct output *output = made->pdata[i];

		if (!output->is_staging || g_hash_table_contains(inherited, output))
			g_ptr_array_add(outputs, output);
		else
			output_free(output);
	}
}
