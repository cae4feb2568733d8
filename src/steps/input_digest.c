#include "steps/input_digest.h"

#include "base/hash.h"
#include "base/str.h"
#include "recipe/output/variant.h"
#include "steps/plan.h"
#include "steps/recipe_folder.h"
#include "steps/step_package.h"
#include "steps/tests/stored_tests.h"

static json_t *source_digests(struct project *project, const struct output *output, GError **error)
{
	g_autoptr(GPtrArray) sources = project_sources(project, output, error);
	json_t *digests = sources ? json_array() : NULL;

	for (guint i = 0; sources && i < sources->len; i++) {
		const struct source *source = sources->pdata[i];

		json_array_append_new(digests, json_text(source->digest));
		for (guint j = 0; j < source->patches->len; j++) {
			const struct source_patch *patch = source->patches->pdata[j];

			json_array_append_new(digests, json_text(patch->sha256));
		}
	}
	return digests;
}

/* An output that is left out must not fail the run, and only a ledger is worth a fetch for it. */
static json_t *left_out_source_digests(struct project *project, const struct output *output)
{
	json_t *digests = project->destination ? source_digests(project, output, NULL) : NULL;

	return digests ?: json_null();
}

/* Scripts can lie outside the recipe's folder. Their faults are reported when they are to run. */
static json_t *script_digests(const struct script *script, const struct output *output)
{
	g_autoptr(GPtrArray) files = stored_tests_script_files(output, NULL) ?: strings_new();
	json_t *digests = json_array();

	if (script && script->file)
		strings_add(files, script->file);
	for (guint i = 0; i < files->len; i++) {
		g_autofree char *digest = hash_file(HASH_SHA256, files->pdata[i], NULL);

		json_array_append_new(digests, json_text(digest));
	}
	return digests;
}

/* Hidden files are mostly an editor's or a runner's, so only those that the script names count. */
static json_t *file_digests(const struct script *script, const struct output *output,
			    const struct text_map *folder_files)
{
	g_autoptr(ScriptReach) reach =
		script ? script_reach_new(script, output, folder_files) : NULL;
	g_autoptr(TextMap) files = text_map_new();

	text_map_update(files, reach ? reach->files : NULL);
	for (guint i = 0; i < folder_files->pairs->len; i++) {
		const struct text_pair *file = folder_files->pairs->pdata[i];

		if (!recipe_file_is_hidden(file->key))
			text_map_set(files, file->key, file->value);
	}
	return json_from_text_map(files);
}

/* Without passwords, as the commands of a CI plan have its values. */
static json_t *public_variant(const struct project *project, const struct output *output)
{
	json_t *variant = variant_without_pins(output, project->pinned);
	const char *key;
	json_t *value;

	json_object_foreach(variant, key, value) {
		g_autofree char *text = str_redact(json_string_value(value));

		if (text)
			json_object_set_new(variant, key, json_text(text));
	}
	return variant;
}

static json_t *output_inputs(struct project *project, const struct output *output, bool left_out,
			     GError **error)
{
	g_autoptr(json_t) sources = left_out ? left_out_source_digests(project, output)
					     : source_digests(project, output, error);
	const struct text_map *files =
		sources ? project_recipe_files(project, output, error) : NULL;

	if (!files)
		return NULL;
	g_autoptr(Script) script = script_of_output(output, NULL);

	return json_pack("{ss ss so sO so so so*}", "name", output->name, "version",
			 output->version, "variant", public_variant(project, output), "sources",
			 sources, "files", file_digests(script, output, files), "scripts",
			 script_digests(script, output), "licenses",
			 step_licenses_identity(output));
}

static bool add_outputs(GPtrArray *parts, struct project *project, GError **error)
{
	const struct build_options *options = project->options;
	bool partial = (options->only && *options->only) || (options->without && *options->without);
	g_autoptr(Plan) plan = partial ? plan_new(project->outputs, options, error) : NULL;

	if (partial && !plan)
		return false;
	for (guint i = 0; i < project->outputs->len; i++) {
		bool left_out = plan && plan_step(plan, i)->role == STEP_LEFT_OUT;
		g_autoptr(json_t) inputs =
			output_inputs(project, project->outputs->pdata[i], left_out, error);

		if (!inputs)
			return false;
		g_ptr_array_add(parts, json_sha256(inputs));
	}
	return true;
}

char *project_input_digest(struct project *project, GError **error)
{
	g_autoptr(GPtrArray) parts = strings_new();

	if (!add_outputs(parts, project, error))
		return NULL;
	for (guint i = 0; project->versions && i < project->versions->pins->len; i++) {
		const struct pin *pin = project->versions->pins->pdata[i];

		strings_addf(parts, "%s %s %d", pin->name, pin->commit, pin->tie);
	}
	/* Without passwords, like the variant. */
	for (const char *const *variable = project->options->env; variable && *variable; variable++)
		g_ptr_array_add(parts, str_redact(*variable));
	strings_sort(parts);
	g_autoptr(json_t) all = json_from_strings(parts);

	return json_sha256(all);
}
