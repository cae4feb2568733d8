#include "recipe/output/output_secrets.h"

#include "base/str.h"
#include "conda/source_spec.h"

static void add_script(const struct script *script, struct secret_set *set)
{
	for (guint i = 0; script && i < script->secrets->len; i++)
		secret_set_add_value(set, g_getenv(script->secrets->pdata[i]));
}

static void add_source(const struct source_spec *source, struct secret_set *set)
{
	secret_set_add_setting(set, "url", source->address);
	for (const char *const *mirror = strings_vector(source->mirrors); *mirror; mirror++)
		secret_set_add_setting(set, "url", *mirror);
}

void output_add_secrets(const struct output *output, struct secret_set *set)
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
	add_script(recipe->script.written, set);
	for (guint i = 0; i < recipe->tests->len; i++)
		add_script(((const struct recipe_test *)recipe->tests->pdata[i])->script.written,
			   set);
}
