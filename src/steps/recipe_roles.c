#include "steps/recipe_roles.h"

#include "base/fs.h"
#include "base/str.h"
#include "conda/source_spec.h"
#include "recipe/output/output.h"
#include "recipe/output/script.h"
#include "steps/tests/stored_tests.h"

static void add(GHashTable *roles, const char *path, const char *folder)
{
	g_autofree char *absolute = path ? g_canonicalize_filename(path, folder) : NULL;

	if (absolute)
		g_hash_table_add(roles, path_resolve(absolute));
}

static void add_all(GHashTable *roles, const char *const *paths, const char *folder)
{
	for (; paths && *paths; paths++)
		add(roles, *paths, folder);
}

/* A fault in one of them is reported when its step is prepared. */
static void add_output(GHashTable *roles, const struct output *output)
{
	g_autoptr(Script) script = script_of_output(output, NULL);
	g_autoptr(GPtrArray) tests = stored_tests_script_files(output, NULL);
	const GPtrArray *added = output->recipe->packing.added_scripts;

	add_all(roles, STRV(output->recipe_path, "variants.yaml", "conda_build_config.yaml"),
		output->recipe_dir);
	add(roles, script ? script->file : NULL, output->recipe_dir);
	add_all(roles, strings_vector(tests), output->recipe_dir);
	for (guint i = 0; added && i < added->len; i++)
		add(roles, ((const struct added_script *)added->pdata[i])->source,
		    output->recipe_dir);
	for (guint i = 0; i < output->recipe->sources->len; i++) {
		const struct source_spec *source = output->recipe->sources->pdata[i];

		add_all(roles, strings_vector(source->patches), output->recipe_dir);
	}
}

GHashTable *recipe_roles(const GPtrArray *outputs, const struct build_options *options)
{
	GHashTable *roles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	add_all(roles, options->render.variant_files, NULL);
	for (guint i = 0; i < outputs->len; i++)
		add_output(roles, outputs->pdata[i]);
	return roles;
}
