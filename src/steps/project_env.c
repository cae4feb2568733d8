#include "steps/project_env.h"

#include "base/fs.h"
#include "base/str.h"
#include "recipe/output/script.h"
#include "recipe/output/variant.h"
#include "upstream/pins/env_section.h"
#include "upstream/pins/pins.h"

void project_env_clear(struct project_env *env)
{
	g_clear_pointer(&env->of_recipes, text_map_free);
	g_clear_pointer(&env->of_scripts, text_map_free);
	g_clear_pointer(&env->portable, text_map_free);
	g_clear_pointer(&env->late, g_ptr_array_unref);
}

/* NULL if --variant gives the key several values. */
static const char *value_in_run(const struct text_pair *pinned, const struct text_map *overrides)
{
	const char *value = pinned->value;

	for (guint i = 0; i < overrides->pairs->len; i++) {
		const struct text_pair *given = overrides->pairs->pdata[i];
		g_autofree char *key = variant_key_normalise(given->key);

		if (str_equal(key, pinned->key))
			value = strchr(given->value, ',') ? NULL : given->value;
	}
	return value;
}

static struct text_map *keys_in_run(const struct versions_file *versions,
				    const struct text_map *pinned, const GPtrArray *overrides,
				    bool with_urls)
{
	g_autoptr(TextMap) given = text_map_of_assignments(strings_vector(overrides));
	struct text_map *keys = text_map_new();

	for (guint i = 0; i < pinned->pairs->len; i++) {
		const struct text_pair *pair = pinned->pairs->pdata[i];
		bool as_name = !with_urls && g_str_has_suffix(pair->key, "_url");

		text_map_set(keys, pair->key, as_name ? pair->key : value_in_run(pair, given));
	}
	env_section_add_keys(versions, keys);
	return keys;
}

static struct text_map *values_except(const struct versions_file *versions,
				      const struct text_map *keys, const struct text_map *given,
				      GError **error)
{
	g_autoptr(TextMap) all = env_section_values(versions, keys, error);
	struct text_map *rest = all ? text_map_new() : NULL;

	for (guint i = 0; all && i < all->pairs->len; i++) {
		const struct text_pair *pair = all->pairs->pdata[i];

		if (!text_map_get(given, pair->key))
			text_map_set(rest, pair->key, pair->value);
	}
	return rest;
}

bool project_env_fill(struct project_env *env, const struct versions_file *versions,
		      const struct text_map *pinned, const GPtrArray *overrides,
		      const struct build_options *options, GError **error)
{
	g_autoptr(TextMap) given = text_map_of_assignments(options->env);
	g_autoptr(TextMap) keys = keys_in_run(versions, pinned, overrides, true);
	g_autoptr(TextMap) portable_keys = keys_in_run(versions, pinned, overrides, false);

	project_env_clear(env);
	if (!(env->of_scripts = values_except(versions, keys, given, error)) ||
	    !(env->portable = values_except(versions, portable_keys, given, error)))
		return false;
	env->of_recipes = text_map_new();
	text_map_update(env->of_recipes, env->of_scripts);
	text_map_update(env->of_recipes, given);
	text_map_update(env->of_recipes, options->render.env);
	return true;
}

static bool is_named_for_a_pin(const char *name, const struct versions_file *versions)
{
	for (guint i = 0; i < versions->pins->len; i++) {
		g_autofree char *start = pin_variant_key(versions->pins->pdata[i], "_");

		if (g_ascii_strncasecmp(name, start, strlen(start)) == 0)
			return true;
	}
	return false;
}

/* Of the recipes and their build scripts. */
static char *written_text(const GPtrArray *outputs)
{
	g_autoptr(GPtrArray) recipes = strings_new();
	g_autoptr(GPtrArray) texts = strings_new();

	for (guint i = 0; i < outputs->len; i++) {
		const struct output *output = outputs->pdata[i];
		g_autoptr(Script) script = script_of_output(output, NULL);

		strings_add_unique(recipes, output->recipe_path);
		if (script && script->text)
			strings_add_unique(texts, script->text);
	}
	for (guint i = 0; i < recipes->len; i++) {
		char *text = fs_read(recipes->pdata[i], TEXT_FILE_MAX_BYTES, NULL, NULL);

		g_ptr_array_add(texts, text ?: g_strdup(""));
	}
	return strings_join(texts, "\n");
}

/*
 * A variable that is plainly the project's own is read by its name. Any other must be meant for
 * some tool, as SETUPTOOLS_SCM_PRETEND_VERSION is, and no search would show which steps run that.
 */
void project_env_find_late(struct project_env *env, const struct versions_file *versions,
			   const GPtrArray *outputs)
{
	g_autofree char *written = env->of_scripts->pairs->len ? written_text(outputs) : NULL;

	env->late = strings_new();
	for (guint i = 0; written && i < env->of_scripts->pairs->len; i++) {
		const char *name =
			((const struct text_pair *)env->of_scripts->pairs->pdata[i])->key;

		if (env_section_follows_pin(versions, name) &&
		    (is_named_for_a_pin(name, versions) || strstr(written, name)))
			sorted_strings_add_unique(env->late, name);
	}
}
