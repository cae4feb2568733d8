#include "build/step_key.h"

#include "env/system_compiler.h"
#include "pack/glob.h"
#include "testing/stored_tests.h"
#include "util/about.h"
#include "util/fs.h"
#include "util/str.h"

/* Takes `value`. Only its digest is kept, since it may be long or secret. NULL adds nothing. */
static G_GNUC_PRINTF(3, 4) void add_input(json_t *inputs, json_t *value, const char *format, ...)
{
	g_autoptr(json_t) owned = value;
	g_autofree char *raw_name = STR_FORMAT_ARGS(format);
	g_autofree char *name = g_utf8_make_valid(raw_name, -1);

	if (!value)
		return;
	/* Two inputs with one name both count. */
	g_autoptr(json_t) both = json_pack("[O? O]", json_object_get(inputs, name), value);
	g_autofree char *digest = json_sha256(both);

	json_set_text(inputs, name, digest);
}

/* Takes `members`, and adds each as an input of its own. */
static void add_each(json_t *inputs, json_t *members, const char *kind)
{
	g_autoptr(json_t) owned = members;
	const char *name;
	json_t *value;

	json_object_foreach(members, name, value)
		add_input(inputs, json_incref(value), "%s %s", kind, name);
}

static void add_source(json_t *inputs, const struct source *source)
{
	for (guint i = 0; i < source->patches->len; i++) {
		const struct source_patch *patch = source->patches->pdata[i];

		add_input(inputs, json_pack("[s i]", patch->sha256, i), "patch %s", patch->file);
	}
	/* A script can run `git describe`, so a new tag on the same commit counts. */
	add_input(inputs,
		  json_pack("[s s? O?]", source->digest,
			    source->kind == SOURCE_GIT ? source->describe : NULL,
			    json_object_get(source->spec, "target_directory")),
		  "source %s", source->name);
}

json_t *step_source_inputs(const struct step_state *state)
{
	json_t *inputs = json_object();
	json_t *order = json_array();

	for (guint i = 0; i < state->sources->len; i++) {
		const struct source *source = state->sources->pdata[i];

		add_source(inputs, source);
		json_array_append_new(
			order, json_pack("[o i]", json_text(source->name), source->patches->len));
	}
	if (state->sources->len > 1)
		add_input(inputs, json_incref(order), "the list of sources");
	json_decref(order);
	return inputs;
}

json_t *step_launch_inputs(const struct build *build)
{
	json_t *inputs = json_object();
	g_autoptr(GPtrArray) launcher = launcher_words(&build->options->run, NULL);

	add_input(inputs, json_from_strings(launcher), "the launcher");
	for (const char *const *assignment = build->options->env; assignment && *assignment;
	     assignment++)
		add_input(inputs, json_text(*assignment), "variable %.*s",
			  (int)strcspn(*assignment, "="), *assignment);
	return inputs;
}

static void add_relative(GPtrArray *paths, const struct output *output, const char *path)
{
	g_autofree char *absolute = path ? g_canonicalize_filename(path, output->recipe_dir) : NULL;
	const char *relative = path ? path_within(absolute, output->recipe_dir) : NULL;

	if (relative)
		strings_add_unique(paths, relative);
}

/* Adds the output's build script, test scripts and patches. Their faults are found elsewhere. */
static void add_named_files(GPtrArray *paths, const struct output *output)
{
	g_autoptr(Script) script = script_of_output(output, NULL);
	g_autoptr(GPtrArray) tests = stored_tests_script_files(output, NULL);
	const json_t *sources = output_get(output, "source");

	add_relative(paths, output, script ? script->file : NULL);
	for (guint i = 0; tests && i < tests->len; i++)
		add_relative(paths, output, tests->pdata[i]);
	for (size_t i = 0; i < json_array_size(sources); i++) {
		const json_t *patches = json_object_get(json_array_get(sources, i), "patches");

		for (size_t j = 0; j < json_array_size(patches); j++)
			add_relative(paths, output, json_string_value(json_array_get(patches, j)));
	}
}

/* The files that have a known part to play, which other inputs cover for the step that they serve.
 */
static GPtrArray *files_with_a_role(const struct build *build, const struct output *output)
{
	GPtrArray *paths = strings_new();
	g_autoptr(GPtrArray) seen = strings_new();
	const char *const *variant_files = build->options->render.variant_files;

	strings_add(paths, "variants.yaml");
	strings_add(paths, "conda_build_config.yaml");
	for (; variant_files && *variant_files; variant_files++) {
		g_autofree char *path = g_canonicalize_filename(*variant_files, NULL);

		add_relative(paths, output, path);
	}
	add_relative(paths, output, output->recipe_path);
	for (guint i = 0; i < build->plan->steps->len; i++) {
		const struct output *other = build->states[i].output;

		if (!str_equal(other->recipe_path, output->recipe_path) ||
		    strings_contain(seen, other->name))
			continue;
		strings_add(seen, other->name);
		add_named_files(paths, other);
	}
	return paths;
}

static bool is_test_file(const struct output *output, const char *path)
{
	const json_t *tests = output_get(output, "tests");

	for (size_t i = 0; i < json_array_size(tests); i++)
		if (globs_match(json_object_get(json_object_get(json_array_get(tests, i), "files"),
						"recipe"),
				path))
			return true;
	return false;
}

/* True if the script may read the file: it has the file's name, or a pattern for its kind. */
static bool script_mentions(const struct script *script, const char *path)
{
	g_autofree char *name = g_path_get_basename(path);
	g_autofree char *pattern = g_strconcat("*", strrchr(name, '.'), NULL);

	if (!script->text || (script->file && g_str_has_suffix(script->file, path)))
		return false;
	return strstr(script->text, name) || (strchr(name, '.') && strstr(script->text, pattern));
}

static void add_recipe_files(json_t *inputs, const struct build *build,
			     const struct step_state *state)
{
	g_autoptr(GPtrArray) covered = files_with_a_role(build, state->output);
	const char *path;
	json_t *digest;

	json_object_foreach(state->recipe_files, path, digest)
		if (!strings_contain(covered, path) || script_mentions(state->script, path) ||
		    is_test_file(state->output, path))
			add_input(inputs, json_incref(digest), "file %s", path);
}

/* The settings that act on the prefix or read the work directory, which a repackaging lacks. */
static void add_packaging_settings(json_t *inputs, const struct output *output)
{
	json_t *settings = json_copy(output_get(output, "build"));
	static const char *const only_metadata[] = { "script", "number", "string", "variant" };

	for (size_t i = 0; i < G_N_ELEMENTS(only_metadata); i++)
		json_object_del(settings, only_metadata[i]);
	add_each(inputs, settings, "build setting");
	add_input(inputs, json_incref(output_get(output, "about.license_file")), "license_file");
	add_input(inputs, stored_tests_files_identity(output), "the list of test files");
}

json_t *step_inputs(const struct build *build, const struct step_state *state, GError **error)
{
	const struct output *output = state->output;
	json_t *script = script_identity(state->script, output, error);

	if (!script)
		return NULL;
	json_t *inputs = step_source_inputs(state);

	add_input(inputs, script, "the script");
	add_recipe_files(inputs, build, state);
	add_packaging_settings(inputs, output);
	add_each(inputs, output_script_variant(output), "variant");
	add_each(inputs, environment_identity(state->dependencies->build), "build dependency");
	add_each(inputs, environment_identity(state->dependencies->host), "host dependency");
	if (state->script->text && !dependencies_have_compiler(state->dependencies))
		add_each(inputs, system_compiler_identity(), "the system's");
	if (state->stage)
		add_input(inputs, json_text(state->stage->key), "stage %s",
			  state->stage->output->name);
	json_object_update_new(inputs, step_launch_inputs(build));
	add_input(inputs, json_text(g_getenv("SOURCE_DATE_EPOCH")), "SOURCE_DATE_EPOCH");
	add_input(inputs, json_text(output->version), "the version");
	add_input(inputs,
		  json_pack("[s s b]", output->name, output->host_platform, output->is_staging),
		  "the output");
	add_input(inputs, json_pack("[o s]", json_text(build->root), state->workspace_name),
		  "the build folder");
	add_input(inputs, json_pack("[s i]", PKGTOOL_VERSION, STEP_CACHE_FORMAT), "pkgtool");
	return inputs;
}
