#include "base/fs.h"
#include "base/str.h"
#include "recipe/meta/reading.h"
#include "recipe/meta/requirements.h"
#include "recipe/meta/script_variables.h"
#include "recipe/meta/selectors.h"

#define BUILD_FILE "build.sh"

static bool has_build_file(const char *recipe_dir)
{
	g_autofree char *file = path_join(recipe_dir, BUILD_FILE);

	return fs_is_file(file);
}

bool meta_has_script(const char *recipe_dir, const json_t *top)
{
	return meta_is_set(meta_get(top, "build/script")) || has_build_file(recipe_dir);
}

/* With content, even empty, no build.sh is looked for. */
static bool set_content(const struct meta_output *output, const json_t *written, json_t *script,
			GError **error)
{
	json_t *lines = meta_texts(output->places, meta_is_set(written) ? written : NULL, error);

	meta_placed(output->places, script, written);
	return json_object_set_new(script, "content", lines) == 0;
}

/* A script that has both text and a file is refused when it is to run, as in conda-build. */
static bool set_top_script(const struct meta_output *output, json_t *script, GError **error)
{
	if (has_build_file(output->rendering->recipe_dir))
		json_set_text(script, "file", BUILD_FILE);
	json_set_text(script, "runs_as", "conda_build.sh");
	return set_content(output, meta_get(output->top, "build/script"), script, error);
}

static bool set_output_file(const struct meta_output *output, const json_t *written, json_t *script,
			    GError **error)
{
	const json_t *words = meta_get(output->entry, "script_interpreter");
	g_autoptr(json_t) file = meta_text(output->places, written, error);
	g_autoptr(json_t) command = file ? meta_text(output->places, words, error) : NULL;

	if (!command)
		return false;
	g_autofree char *name = g_path_get_basename(json_string_value(file));

	meta_placed(output->places, script, written);
	json_object_set(script, "file", file);
	json_set_text(script, "runs_as", name);
	if (json_string_length(command)) {
		json_object_set(script, "command", command);
		json_set_text(script, "interpreter", "bash");
	}
	return true;
}

static bool set_output_script(const struct meta_output *output, json_t *script, GError **error)
{
	const json_t *file = meta_get(output->entry, "script");

	if (meta_is_set(file))
		return set_output_file(output, file, script, error);
	json_set_text(script, "runs_as", "output_script.sh");
	return set_content(output, meta_get(output->entry, "build/script"), script, error);
}

static bool line_has(struct location where, const char *word)
{
	if (!where.file)
		return false;
	const guint32 *start = &g_array_index(where.file->lines, guint32, where.line - 1);

	return g_strstr_len(where.file->text + start[0], start[1] - start[0], word);
}

/* conda-build goes by the text as written, so a compiler's package by its own name is none. */
static bool requires_compiler(const struct meta_output *output)
{
	g_autoptr(json_t) specs = meta_items(meta_get(output->merged, "requirements/build"));

	for (size_t i = 0; i < json_array_size(specs); i++)
		if (line_has(json_places_find(output->places, json_array_get(specs, i)),
			     "compiler("))
			return true;
	return false;
}

/* Even an empty `host` keeps them apart, and so does cross-compiling. */
static bool has_one_prefix(const struct meta_output *output)
{
	const json_t *asked = meta_get(output->merged, "build/merge_build_host");
	const struct rendering *rendering = output->rendering;

	if (!str_equal(meta_target(rendering, output->variant),
		       meta_builder(rendering, output->variant)))
		return false;
	if (asked)
		return meta_is_set(asked);
	return !json_object_get(json_object_get(output->merged, "requirements"), "host") &&
	       !requires_compiler(output);
}

/*
 * An output with neither a script nor `files` gets them only if it has the top level's name. In
 * conda-build they are gone once another output is built, so they never go to a metapackage.
 */
static bool takes_staged_files(const struct meta_output *output, const json_t *script,
			       const json_t *requirements)
{
	bool has_script = json_object_get(script, "file") ||
			  json_array_size(json_object_get(script, "content"));

	return meta_is_set(meta_get(output->entry, "files")) ||
	       (output->entry && !has_script && str_equal(output->name, output->top_name) &&
		!meta_requires_sibling(output, requirements));
}

bool translate_script(const struct meta_output *output, json_t *rendered, GError **error)
{
	json_t *build = json_object_get(rendered, "build");
	json_t *script = script_variables_of_build(output, error);

	if (json_object_set_new(build, "script", script) < 0 ||
	    !(output->role == META_OUTPUT ? set_output_script : set_top_script)(output, script,
										error))
		return false;
	json_object_set_new(script, "is_literal", json_true());
	if (json_is_false(meta_get(output->merged, "build/activate_in_script")))
		json_object_set_new(script, "skips_activation", json_true());
	if (has_one_prefix(output))
		json_object_set_new(build, "merge_build_and_host_envs", json_true());
	if (output->has_stage &&
	    !takes_staged_files(output, script, json_object_get(rendered, "requirements")))
		json_object_set_new(build, "leaves_staged_files", json_true());
	return true;
}
