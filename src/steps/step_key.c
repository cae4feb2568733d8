#include "steps/step_key.h"

#include "base/about.h"
#include "base/fs.h"
#include "base/glob.h"
#include "base/str.h"
#include "env/system_compiler.h"
#include "recipe/output/variant.h"
#include "steps/recipe_folder.h"
#include "steps/step_package.h"
#include "steps/tests/stored_tests.h"

#define BUILD_NUMBER_INPUT "the build number or string"

/* Takes `value`. Only its digest is kept, since it may be long or secret. NULL adds nothing. */
static G_GNUC_PRINTF(3, 4) void add_input(struct text_map *inputs, json_t *value,
					  const char *format, ...)
{
	G_GNUC_UNUSED g_autoptr(json_t) owned = value;
	g_autofree char *raw_name = STR_FORMAT_ARGS(format);
	g_autofree char *name = g_utf8_make_valid(raw_name, -1);

	if (!value)
		return;
	/* Two inputs with one name both count. */
	g_autoptr(json_t) both = json_pack("[s? O]", text_map_get(inputs, name), value);

	text_map_take(inputs, name, json_sha256(both));
}

/* Takes `members`, and adds each as an input of its own. */
static void add_each(struct text_map *inputs, json_t *members, const char *kind)
{
	G_GNUC_UNUSED g_autoptr(json_t) owned = members;
	const char *name;
	json_t *value;

	json_object_foreach(members, name, value)
		add_input(inputs, json_incref(value), "%s %s", kind, name);
}

static void add_source(struct text_map *inputs, const struct source *source)
{
	for (guint i = 0; i < source->patches->len; i++) {
		const struct source_patch *patch = source->patches->pdata[i];

		add_input(inputs, json_pack("[s i]", patch->sha256, i), "patch %s", patch->file);
	}
	/* A script can run `git describe`, so a new tag on the same commit counts. */
	add_input(inputs,
		  json_pack("[s s? s?]", source->digest,
			    source->spec->kind == SOURCE_GIT ? source->describe : NULL,
			    source->spec->target_directory),
		  "source %s", source->name);
}

struct text_map *step_source_inputs(const struct step_state *state)
{
	struct text_map *inputs = text_map_new();
	json_t *order = json_array();

	for (guint i = 0; i < state->setup.sources->len; i++) {
		const struct source *source = state->setup.sources->pdata[i];

		add_source(inputs, source);
		json_array_append_new(
			order, json_pack("[o i]", json_text(source->name), source->patches->len));
	}
	if (state->setup.sources->len > 1)
		add_input(inputs, json_incref(order), "the list of sources");
	json_decref(order);
	return inputs;
}

struct text_map *step_launch_inputs(const struct build *build)
{
	struct text_map *inputs = text_map_new();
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

	add_relative(paths, output, script ? script->file : NULL);
	for (guint i = 0; tests && i < tests->len; i++)
		add_relative(paths, output, tests->pdata[i]);
	for (guint i = 0; i < output->recipe->sources->len; i++) {
		const struct source_spec *source = output->recipe->sources->pdata[i];

		for (guint j = 0; j < source->patches->len; j++)
			add_relative(paths, output, source->patches->pdata[j]);
	}
}

/* The files with a known part to play, which other inputs cover for the step they serve. */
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
	for (guint i = 0; i < output->recipe->tests->len; i++) {
		const struct recipe_test *test = output->recipe->tests->pdata[i];

		if (globs_match(test->recipe_files, path))
			return true;
	}
	return false;
}

/* A Makefile in the recipe's folder can be run without being named, so `reach` gains its text. */
static void add_recipe_files(struct text_map *inputs, const struct build *build,
			     const struct step_state *state, struct script_reach *reach)
{
	g_autoptr(GPtrArray) covered = files_with_a_role(build, state->output);
	bool enters_folder = script_reach_mentions(reach, "RECIPE_DIR");

	add_each(inputs, json_from_text_map(reach->files), "file");
	for (guint i = 0; i < state->setup.recipe_files->pairs->len; i++) {
		const struct text_pair *file = state->setup.recipe_files->pairs->pdata[i];
		g_autofree char *path = path_join(state->output->recipe_dir, file->key);

		if (text_map_get(reach->files, file->key) ||
		    (strings_contain(covered, file->key) &&
		     !is_test_file(state->output, file->key)))
			continue;
		add_input(inputs, json_text(file->value), "file %s", file->key);
		if (enters_folder)
			script_reach_add_text(reach, path);
	}
}

static void add_patch_texts(struct script_reach *reach, const GPtrArray *sources)
{
	for (guint i = 0; i < sources->len; i++) {
		const struct source *source = sources->pdata[i];

		for (guint j = 0; j < source->patches->len; j++)
			script_reach_add_text(
				reach,
				((const struct source_patch *)source->patches->pdata[j])->path);
	}
}

static json_t *sibling_packages(const struct build *build, const struct step_state *state)
{
	json_t *packages = json_array();

	for (guint i = 0; i < state->step->build_needs->len; i++) {
		const struct step_state *need =
			build_state(build, state->step->build_needs->pdata[i]);

		g_autofree char *provenance = provenance_text(need->setup.provenance, NULL);

		json_array_append_new(packages,
				      json_pack("[s s]", need->output->build_string, provenance));
	}
	return packages;
}

static bool mentions_build_number(const struct script_reach *reach)
{
	return script_reach_mentions(reach, "PKG_BUILDNUM") ||
	       script_reach_mentions(reach, "PKG_BUILD_STRING");
}

void step_inputs_add_build_number(struct text_map *inputs, const struct output *output)
{
	add_input(inputs,
		  json_pack("[I s]", (json_int_t)output->build_number, output->build_string),
		  BUILD_NUMBER_INPUT);
}

bool step_inputs_lack_build_number(const struct text_map *inputs, const struct step_state *state,
				   const char *work_dir)
{
	if (text_map_get(inputs, BUILD_NUMBER_INPUT) || !state->setup.script->text)
		return false;
	g_autoptr(ScriptReach) reach =
		script_reach_new(state->setup.script, state->output, state->setup.recipe_files);

	script_reach_add_sources(reach, work_dir);
	return mentions_build_number(reach);
}

/* What changes from run to run and is seldom read counts only for a script that asks for it. */
static void add_mentioned(struct text_map *inputs, const struct build *build,
			  const struct step_state *state, const struct script_reach *reach)
{
	const struct output *output = state->output;

	if (mentions_build_number(reach))
		step_inputs_add_build_number(inputs, output);
	if (script_reach_mentions(reach, "PKG_HASH"))
		add_input(inputs, json_text(output->hash), "the variant's hash");
	if (script_reach_mentions(reach, "SOURCE_DATE_EPOCH"))
		add_input(inputs, json_integer(state->setup.timestamp), "the timestamp");
	if (script_reach_mentions(reach, "share/pkgtool") ||
	    script_reach_mentions(reach, "conda-meta"))
		add_input(inputs, sibling_packages(build, state), "a sibling's provenance");
}

static void add_script_reads(struct text_map *inputs, const struct build *build,
			     const struct step_state *state)
{
	g_autoptr(ScriptReach) reach =
		script_reach_new(state->setup.script, state->output, state->setup.recipe_files);

	add_recipe_files(inputs, build, state, reach);
	add_patch_texts(reach, state->setup.sources);
	add_mentioned(inputs, build, state, reach);
}

/* The settings that act on the prefix or read the work directory, which a repackaging lacks. */
static void add_packaging_settings(struct text_map *inputs, const struct output *output)
{
	add_each(inputs, json_incref(output->recipe->packing_identity), "build setting");
	add_input(inputs, step_licenses_identity(output), "license_file");
	add_input(inputs, stored_tests_files_identity(output), "the list of test files");
}

/* The same for a map, which it takes too. */
static void add_texts(struct text_map *inputs, struct text_map *members, const char *kind)
{
	add_each(inputs, json_from_text_map(members), kind);
	text_map_free(members);
}

struct text_map *step_inputs(const struct build *build, const struct step_state *state,
			     GError **error)
{
	const struct output *output = state->output;
	json_t *script = script_identity(state->setup.script, output, error);

	if (!script)
		return NULL;
	struct text_map *inputs = step_source_inputs(state);

	add_input(inputs, script, "the script");
	add_script_reads(inputs, build, state);
	add_packaging_settings(inputs, output);
	add_each(inputs, variant_of_script(output), "variant");
	add_texts(inputs, environment_identity(state->result.dependencies->build),
		  "build dependency");
	add_texts(inputs, environment_identity(state->result.dependencies->host),
		  "host dependency");
	if (state->setup.script->text && !dependencies_have_compiler(state->result.dependencies))
		add_texts(inputs, system_compiler_identity(), "the system's");
	if (state->staging)
		add_input(inputs, json_text(state->staging->result.key), "the staging output %s",
			  state->staging->output->name);
	g_autoptr(TextMap) launch = step_launch_inputs(build);

	text_map_update(inputs, launch);
	add_input(inputs, json_text(g_getenv("SOURCE_DATE_EPOCH")), "SOURCE_DATE_EPOCH");
	add_input(inputs, json_text(output->version), "the version");
	add_input(inputs,
		  json_pack("[s s b]", output->name, output->host_platform, output->is_staging),
		  "the output");
	add_input(inputs, json_pack("[o s]", json_text(build->root), state->setup.workspace_name),
		  "the build folder");
	add_input(inputs, json_pack("[s i]", PKGTOOL_VERSION, STEP_CACHE_FORMAT), "pkgtool");
	return inputs;
}
