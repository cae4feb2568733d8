#include "recipe/output/output_secrets.h"

#include "base/str.h"
#include "conda/source_spec.h"

/* $NAME or ${NAME}, with any quotes that the shell would drop. */
#define SHELL_VARIABLE "\"?\\$(?|(\\w+)|\\{(\\w+)\\})\"?"

static gboolean append_variable(const GMatchInfo *match, GString *text, void *variables)
{
	g_autofree char *written = g_match_info_fetch(match, 0);
	g_autofree char *name = g_match_info_fetch(match, 1);

	g_string_append(text, text_map_get(variables, name) ?: written);
	return false;
}

/* A script's text with the values of the variables that the recipe gives it. */
static char *with_variables(const char *text, const struct script *script,
			    const struct output *output)
{
	g_autoptr(GRegex) variable = g_regex_new(SHELL_VARIABLE, G_REGEX_RAW, 0, NULL);
	g_autoptr(TextMap) variables = json_to_text_map(output->used);

	text_map_update(variables, script->env);
	return g_regex_replace_eval(variable, text, -1, 0, 0, append_variable, variables, NULL);
}

/* A script that cannot be loaded fails its own step, which says why. */
static void add_script(const struct output *output, const struct script_spec *spec,
		       struct secret_set *set)
{
	if (!spec->written)
		return;
	for (const char *const *name = strings_vector(spec->written->secrets); *name; name++) {
		secret_set_add_value(set, g_getenv(*name));
		secret_set_add_value(set, text_map_get(output->env, *name));
	}
	for (const char *const *name = strings_vector(spec->written->passed); *name; name++)
		secret_set_add_urls(set, *name, g_getenv(*name));
	g_autofree char *text = script_expanded_text(output, spec);

	if (!text || !strstr(text, "://"))
		return;
	g_autofree char *as_run = with_variables(text, spec->written, output);

	secret_set_add_text(set, as_run);
}

static void add_fields(const json_t *value, struct secret_set *set)
{
	const char *key;
	json_t *member;

	if (json_is_string(value))
		secret_set_add_text(set, json_string_value(value));
	for (size_t i = 0; i < json_array_size(value); i++)
		add_fields(json_array_get(value, i), set);
	json_object_foreach((json_t *)value, key, member)
		add_fields(member, set);
}

static void add_source(const struct source_spec *source, struct secret_set *set)
{
	secret_set_add_setting(set, "url", source->address);
	for (const char *const *mirror = strings_vector(source->mirrors); *mirror; mirror++)
		secret_set_add_setting(set, "url", *mirror);
}

static void add_output(const struct output *output, struct secret_set *set)
{
	const struct recipe *recipe = output->recipe;
	const char *key;
	json_t *value;

	for (const char *const *word =
		     STRV(output->name, output->version, output->build_string, output->subdir);
	     *word; word++)
		secret_set_spare(set, *word);
	json_object_foreach(output->used, key, value)
		secret_set_add_setting(set, key, json_string_value(value));
	for (guint i = 0; i < recipe->sources->len; i++)
		add_source(recipe->sources->pdata[i], set);
	add_script(output, &recipe->script, set);
	for (guint i = 0; i < recipe->tests->len; i++)
		add_script(output, &((const struct recipe_test *)recipe->tests->pdata[i])->script,
			   set);
	add_fields(output->rendered, set);
}

void outputs_share_secrets(const GPtrArray *outputs, guint first)
{
	g_autoptr(SecretSet) set = secret_set_new();

	for (guint i = first; i < outputs->len; i++) {
		struct output *output = outputs->pdata[i];

		add_output(output, set);
		secret_set_unref(output->secrets);
		output->secrets = secret_set_ref(set);
	}
	secret_set_add_all(secrets_met(), set);
}
