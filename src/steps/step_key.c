#include "steps/step_key.h"

#include "base/about.h"
#include "base/fs.h"
#include "base/glob.h"
#include "base/str.h"
#include "env/system_compiler.h"
#include "recipe/output/variant.h"
#include "recipe/output/wheel_patterns.h"
#include "steps/project_tree.h"
#include "steps/step_package.h"
#include "steps/tests/stored_tests.h"

/* Raised when the same inputs would give another package, or other warnings. */
#define RULES_REVISION 3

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
	if (source->git_variables)
		add_input(inputs, json_from_text_map(source->git_variables),
			  "the git variables of %s", source->name);
	/* A script can run `git describe`, so a new tag on the same commit counts. */
	add_input(inputs,
		  json_pack("[s s? s?]", source->digest, source->refs,
			    source->spec->target_directory),
		  "source %s", source->name);
}

struct text_map *step_source_inputs(const GPtrArray *sources)
{
	struct text_map *inputs = text_map_new();
	g_autoptr(json_t) order = json_array();

	for (guint i = 0; sources && i < sources->len; i++) {
		const struct source *source = sources->pdata[i];

		add_source(inputs, source);
		json_array_append_new(
			order, json_pack("[o i]", json_text(source->name), source->patches->len));
	}
	if (json_array_size(order) > 1)
		add_input(inputs, json_incref(order), "the list of sources");
	return inputs;
}

/* A run finds out whether it uses the late ones, and so it only stands for those that it knew. */
static void add_project_env(struct text_map *inputs, const struct project_env *env)
{
	for (guint i = 0; env->of_scripts && i < env->of_scripts->pairs->len; i++) {
		const struct text_pair *variable = env->of_scripts->pairs->pdata[i];

		if (strings_contain(env->late, variable->key))
			add_input(inputs, json_true(), "the [env] line for %s", variable->key);
		else
			add_input(inputs, json_text(variable->value), "variable %s", variable->key);
	}
}

struct text_map *step_launch_inputs(const struct build *build)
{
	struct text_map *inputs = text_map_new();
	g_autoptr(GPtrArray) launcher = launcher_words(&build->options->run, NULL);

	add_input(inputs, json_from_strings(launcher), "the launcher");
	add_input(inputs, json_boolean(build->options->run.sandbox), "--sandbox");
	add_project_env(inputs, &build->project->env);
	for (const char *const *assignment = build->options->env; assignment && *assignment;
	     assignment++)
		add_input(inputs, json_text(*assignment), "variable %.*s",
			  (int)strcspn(*assignment, "="), *assignment);
	return inputs;
}

/* Hidden files are mostly an editor's or a runner's. Like a role's, they count once they are read.
 */
static void add_recipe_files(struct text_map *inputs, const struct recipe_folder *folder)
{
	for (guint i = 0; i < folder->digests->pairs->len; i++) {
		const struct text_pair *file = folder->digests->pairs->pdata[i];
		g_autofree char *given = path_join(folder->path, file->key);
		g_autofree char *path = path_resolve(given);

		if (!recipe_file_is_hidden(file->key) && !project_tree_has_role(folder->tree, path))
			add_input(inputs, json_text(file->value), "file %s", file->key);
	}
}

struct test_files {
	struct text_map *inputs;
	const struct recipe_folder *folder;
	const GPtrArray *own;
	struct globs globs;
};

static enum walk_action add_test_file(const struct walk_entry *entry, void *data,
				      GError **error G_GNUC_UNUSED)
{
	const struct test_files *files = data;

	if (strings_contain(files->own, entry->path) || str_equal(entry->relative, ".git"))
		return WALK_SKIP;
	if (S_ISDIR(entry->info.st_mode) || !globs_match(files->globs, entry->relative))
		return WALK_CONTINUE;
	g_autofree char *digest =
		fs_is_file(entry->path) ? project_tree_fingerprint(files->folder->tree, entry->path)
					: g_file_read_link(entry->path, NULL);

	add_input(files->inputs, json_text(digest), "test file %s", entry->relative);
	return WALK_CONTINUE;
}

/* They are installed with the package, whatever else they are. */
static bool add_test_files(struct text_map *inputs, const struct project *project,
			   const struct output *output, const struct recipe_folder *folder,
			   GError **error)
{
	for (guint i = 0; i < output->recipe->tests->len; i++) {
		const struct recipe_test *test = output->recipe->tests->pdata[i];
		struct test_files files = { inputs, folder, project->ignored, test->recipe_files };

		if (files.globs.include && !fs_walk(folder->path, add_test_file, &files, error))
			return false;
	}
	return true;
}

/* The settings that act on the prefix or read the work directory, which a repackaging lacks. */
static void add_packaging_settings(struct text_map *inputs, const struct output *output)
{
	g_autoptr(GPtrArray) wheels = wheel_patterns_of(output);

	add_each(inputs, json_incref(output->recipe->packing_identity), "build setting");
	add_input(inputs,
		  wheels->len ? json_pack("[o s]", json_from_strings(wheels), output->subdir)
			      : NULL,
		  "extra.pkgtool.wheels");
	add_input(inputs, output->recipe->leaves_staged_files ? json_true() : NULL,
		  "whether it packages the staged files");
	add_input(inputs, step_licenses_identity(output), "license_file");
	add_input(inputs, stored_tests_files_identity(output), "the list of test files");
}

/* The same for a map, which it takes too. */
static void add_texts(struct text_map *inputs, struct text_map *members, const char *kind)
{
	add_each(inputs, json_from_text_map(members), kind);
	text_map_free(members);
}

struct text_map *step_project_inputs(const struct project *project, const struct output *output,
				     const struct recipe_folder *folder,
				     const struct script *script, const GPtrArray *sources,
				     GError **error)
{
	g_autoptr(TextMap) inputs = step_source_inputs(sources);
	json_t *identity = script ? script_identity(script, output, error) : json_null();

	add_input(inputs, identity, "the script");
	if (!identity || !add_test_files(inputs, project, output, folder, error))
		return NULL;
	if (script && script->text)
		add_texts(inputs, script_passed_values(script), "passed variable");
	add_recipe_files(inputs, folder);
	add_packaging_settings(inputs, output);
	add_input(inputs, json_text(output->version), INPUT_VERSION);
	add_input(inputs,
		  json_pack("[s s b]", output->name, output->host_platform, output->is_staging),
		  "the output");
	return g_steal_pointer(&inputs);
}

/* The script may fetch them itself, and is checked against them only when it runs. */
static void add_followed_pins(struct text_map *inputs, const struct provenance *provenance)
{
	for (guint i = 0; i < provenance->sources->len; i++) {
		const struct provenance_source *source = provenance->sources->pdata[i];

		if (source->via)
			add_input(inputs,
				  json_pack("[s o]", source->commit, json_text(source->url)),
				  "pin %s", source->name);
	}
}

/* Where the host's programs start, link scripts run, and `configure` tries what it would guess. */
static void add_cross_inputs(struct text_map *inputs, const struct step_state *state)
{
	add_input(inputs, json_text(state->output->build_platform), "the platform that builds");
	add_input(inputs, json_boolean(state->setup.starts_foreign),
		  "whether programs for %s start here", state->output->host_platform);
	if (state->setup.starts_foreign)
		add_input(inputs, json_text(g_getenv(LIBRARY_ROOT_VARIABLE)),
			  LIBRARY_ROOT_VARIABLE);
}

struct text_map *step_inputs(const struct build *build, const struct step_state *state,
			     GError **error)
{
	const struct output *output = state->output;
	struct text_map *inputs =
		step_project_inputs(build->project, output, state->setup.folder,
				    state->setup.script, state->setup.sources, error);

	if (!inputs)
		return NULL;
	add_followed_pins(inputs, state->setup.provenance);
	add_each(inputs, variant_of_script(output), "variant");
	if (state->setup.script->text)
		add_texts(inputs, script_secret_outlines(state->setup.script), "passed variable");
	add_texts(inputs, environment_identity(state->result.dependencies->build),
		  "build dependency");
	add_texts(inputs, environment_identity(state->result.dependencies->host),
		  "host dependency");
	if (state->setup.script->text && !dependencies_have_compiler(state->result.dependencies))
		add_texts(inputs,
			  system_compiler_identity(output_is_cross(output) ? output->host_platform
									   : NULL),
			  "the system's");
	if (output_is_cross(output))
		add_cross_inputs(inputs, state);
	if (state->staging)
		add_input(inputs, json_text(state->staging->result.key), "the staging output %s",
			  state->staging->output->name);
	g_autoptr(TextMap) launch = step_launch_inputs(build);

	text_map_update(inputs, launch);
	add_input(inputs, json_text(g_getenv("SOURCE_DATE_EPOCH")), "SOURCE_DATE_EPOCH");
	if (build->options->run.sandbox)
		add_input(inputs, json_boolean(state->step->settings.network),
			  "its use of the network");
	add_input(inputs, json_pack("[o s]", json_text(build->root), state->setup.workspace_name),
		  "the build folder");
	add_input(inputs, json_pack("[s i i]", PKGTOOL_VERSION, STEP_CACHE_FORMAT, RULES_REVISION),
		  "pkgtool");
	return inputs;
}
