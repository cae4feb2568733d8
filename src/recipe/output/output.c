#include "recipe/output/output.h"

#include "base/str.h"
#include "recipe/v1/origin.h"
#include "recipe/v1/scope.h"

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
	json_decref(output->recipe);
	json_decref(output->subpackages);
	g_clear_pointer(&output->edges, g_array_unref);
	origin_unref(output->origin);
	g_free(output);
}

json_t *recipe_get(const json_t *recipe, const char *path)
{
	size_t length = strcspn(path, ".");
	json_t *member = json_object_getn(recipe, path, length);

	return path[length] ? recipe_get(member, path + length + 1) : member;
}

json_t *output_get(const struct output *output, const char *path)
{
	return recipe_get(output->recipe, path);
}

struct location output_locate(const struct output *output, const json_t *value)
{
	return origin_find(output->origin, value);
}

static char *expand(const struct output *output, const char *text, struct location start,
		    struct scope scope, GError **error)
{
	size_t budget = EXPR_BUDGET_BYTES;

	scope.target_platform = output->host_platform;
	scope.build_platform = output->build_platform;
	scope.budget = &budget;
	scope.is_script = true;
	scope.context = output_get(output, "context");
	scope.used = output->used;
	return scope_expand(&scope, &(struct yaml_node){ .where = start, .text = (char *)text },
			    error);
}

char *output_expand_script(const struct output *output, const char *text, const json_t *late,
			   GError **error)
{
	return expand(output, text, output_locate(output, NULL), (struct scope){ .late = late },
		      error);
}

char *output_expand_value(const struct output *output, const json_t *value, const json_t *late,
			  GError **error)
{
	return expand(output, json_string_value(value), output_locate(output, value),
		      (struct scope){ .late = late, .assume_late = !late }, error);
}

static json_t *stage_to_json(const struct output *stage)
{
	json_t *cache = json_pack("{ss}", "name", stage->name);
	json_t *script = output_get(stage, "build.script");

	if (script)
		json_object_set_new(cache, "build",
				    json_pack("{sn sO}", "string", "script", script));
	if (json_object_size(output_get(stage, "requirements")))
		json_object_set(cache, "requirements", output_get(stage, "requirements"));
	json_object_set(cache, "source", output_get(stage, "source"));
	return cache;
}

static json_t *recipe_to_json(const struct output *output)
{
	json_t *recipe = json_copy(output->recipe);

	if (!output->stage)
		return recipe;
	json_t *stages = json_array();

	for (const struct output *stage = output->stage; stage; stage = stage->stage)
		json_array_insert_new(stages, 0, stage_to_json(stage));
	json_object_set_new(recipe, "staging_caches", stages);
	json_object_set_new(recipe, "inherits_from",
			    json_pack("{ss sb}", "cache_name", output->stage->name,
				      "inherit_run_exports", output->inherits_run_exports));
	return recipe;
}

json_t *output_to_json(const struct output *output)
{
	json_t *configuration = json_pack(
		"{ss s{ss} s{ss} sO s{ss ss*} sO}", "target_platform", output->subdir,
		"host_platform", "platform", output->host_platform, "build_platform", "platform",
		output->build_platform, "variant", output->variant, "hash", "hash", output->hash,
		"prefix", *output->hash_prefix ? output->hash_prefix : NULL, "subpackages",
		output->subpackages);

	return json_pack("{so so sn sn}", "recipe", recipe_to_json(output), "build_configuration",
			 configuration, "finalized_dependencies", "finalized_sources");
}
