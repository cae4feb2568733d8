#include "base/fs.h"
#include "base/str.h"
#include "recipe/meta/reading.h"
#include "recipe/meta/requirements.h"
#include "recipe/meta/script_variables.h"
#include "recipe/output/markers.h"

static const struct language {
	const char *name, *program;
	const char *packages;       /* how the names of its packages begin */
	const char *before, *after; /* a module's name, to make the line that loads it */
} languages[] = {
	{ "python", "run_test.py", NULL, "import ", "" },
	{ "perl", "run_test.pl", "perl-", "use ", ";" },
	{ "lua", "run_test.lua", "lua-", "require \"", "\"" },
	{ "r", "run_test.r", "r-", "library(", ")" },
	{ "shell", "run_test.sh" },
};

static const struct language *language_of_package(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(languages); i++)
		if (languages[i].packages && g_str_has_prefix(name, languages[i].packages))
			return &languages[i];
	return &languages[0];
}

/* An item is a module of the package's own language, or {lang, imports}. */
static bool append_imports(const struct meta_output *output, const struct language *language,
			   GString *text, GError **error)
{
	g_autoptr(json_t) items = meta_items(meta_get(output->merged, "test/imports"));
	const char *own = language_of_package(output->name)->name;

	for (size_t i = 0; i < json_array_size(items); i++) {
		const json_t *item = json_array_get(items, i);
		const char *named = json_get_text(item, "lang");

		if (!str_equal(named ?: own, language->name))
			continue;
		g_autoptr(json_t) modules =
			meta_texts(output->places, named ? meta_get(item, "imports") : item, error);

		if (!modules)
			return false;
		for (size_t j = 0; j < json_array_size(modules); j++)
			g_string_append_printf(text, "%s%s%s\n", language->before,
					       json_string_value(json_array_get(modules, j)),
					       language->after);
	}
	return true;
}

static bool append_commands(const struct meta_output *output, GString *text, GError **error)
{
	g_autoptr(json_t) commands =
		meta_texts(output->places, meta_get(output->merged, "test/commands"), error);
	g_autoptr(GPtrArray) lines = json_to_strings(commands);
	g_autofree char *joined = strings_join(lines, "\n");

	if (lines->len)
		g_string_append_printf(text, "set -ex\n%s\nexit 0\n", joined);
	return commands != NULL;
}

/* Only an output's own test/script runs, in the language of its extension. */
static const struct language *language_of_script(const struct meta_output *output)
{
	const json_t *named = meta_get(output->merged, "test/script");

	if (!json_is_string(named) || named != meta_get(output->entry, "test/script"))
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(languages); i++)
		if (g_str_has_suffix(json_string_value(named), strrchr(languages[i].program, '.')))
			return &languages[i];
	return NULL;
}

static void warn_of_idle_script(const struct meta_output *output)
{
	const json_t *named = meta_get(output->merged, "test/script");

	if (meta_is_set(named) && !language_of_script(output) &&
	    !g_str_has_suffix(json_string_value(named) ?: "", ".bat"))
		rendering_warn(
			output->rendering, json_places_find(output->places, named),
			"as in conda-build, this script does not run, since it is not an "
			"output's own .sh, .py, .pl, .lua or .r file; call it in `commands`");
}

/* An output's test/script, or else for the top level's name the file beside the recipe. */
static json_t *program_file(const struct meta_output *output, const struct language *language)
{
	g_autofree char *path = path_join(output->rendering->recipe_dir, language->program);

	if (language == language_of_script(output))
		return json_incref(meta_get(output->merged, "test/script"));
	return str_equal(output->name, output->top_name) && fs_is_file(path)
		       ? json_string(language->program)
		       : NULL;
}

static json_t *programs_of(const struct meta_output *output, GError **error)
{
	g_autoptr(json_t) programs = json_object();

	for (size_t i = 0; i < G_N_ELEMENTS(languages); i++) {
		const struct language *language = &languages[i];
		g_autoptr(GString) text = g_string_new(NULL);

		if (language->before ? !append_imports(output, language, text, error)
				     : !append_commands(output, text, error))
			return NULL;
		g_autoptr(json_t) program =
			json_pack("{so* s s*}", "file", program_file(output, language), "content",
				  text->len ? text->str : NULL);

		if (json_object_size(program))
			json_object_set(programs, language->program, program);
	}
	return g_steal_pointer(&programs);
}

/* The patterns may begin with the marker of the folder that they are within. */
static bool add_files(const struct meta_output *output, const char *path, const char *folder,
		      json_t *test, const char *key, GError **error)
{
	g_autoptr(json_t) written =
		meta_texts(output->places, meta_get(output->merged, path), error);
	g_autoptr(json_t) patterns = json_array();
	g_autofree char *marker = marker_of(folder);

	for (size_t i = 0; i < json_array_size(written); i++) {
		const char *pattern = json_string_value(json_array_get(written, i));

		json_array_append_new(patterns, json_text(path_within(pattern, marker) ?: pattern));
	}
	if (json_array_size(patterns))
		json_object_set_new(json_object_member(test, "files"), key,
				    json_pack("{sO ss}", "include", patterns, "style", "copy"));
	return written != NULL;
}

static bool add_programs(const struct meta_output *output, json_t *tests, GError **error)
{
	g_autoptr(json_t) programs = programs_of(output, error);

	if (!json_object_size(programs))
		return programs != NULL;
	json_t *test = json_pack("{sO}", "programs", programs);
	const json_t *needs = meta_get(output->merged, "test/requires");

	json_array_append_new(tests, meta_placed(output->places, test,
						 meta_get(output->entry ?: output->top, "test")));
	if (!str_equal(output->name, output->top_name))
		json_object_set_new(test, "recipe_in_parent", json_true());
	return json_object_set_new(test, "variables", script_variables_of_test(output, error)) ==
		       0 &&
	       json_object_set_new(json_object_member(test, "requirements"), "run",
				   translate_specs(output, needs, error)) == 0 &&
	       add_files(output, "test/files", "RECIPE_DIR", test, "recipe", error) &&
	       add_files(output, "test/source_files", "SRC_DIR", test, "source", error);
}

static bool add_downstreams(const struct meta_output *output, json_t *tests, GError **error)
{
	g_autoptr(json_t) specs =
		meta_texts(output->places, meta_get(output->merged, "test/downstreams"), error);

	for (size_t i = 0; i < json_array_size(specs); i++)
		json_array_append_new(tests,
				      json_pack("{sO}", "downstream", json_array_get(specs, i)));
	return specs != NULL;
}

bool translate_tests(const struct meta_output *output, json_t *rendered, GError **error)
{
	g_autoptr(json_t) tests = json_array();

	warn_of_idle_script(output);
	if (!add_programs(output, tests, error) || !add_downstreams(output, tests, error))
		return false;
	if (json_array_size(tests))
		json_object_set(rendered, "tests", tests);
	return true;
}
