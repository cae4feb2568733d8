#include "steps/input_digest.h"

#include "base/hash.h"
#include "base/redact.h"
#include "base/str.h"
#include "recipe/output/variant.h"
#include "steps/follow.h"
#include "steps/late_inputs.h"
#include "steps/project_tree.h"
#include "steps/step_key.h"
#include "steps/step_package.h"
#include "steps/tests/stored_tests.h"

/* Enough of a digest to tell a change, since a ledger keeps it for ever. */
#define STORED_DIGITS 16

void input_digests_clear(struct input_digests *digests)
{
	g_clear_pointer(&digests->written, g_free);
	g_clear_pointer(&digests->whole, g_free);
	g_clear_pointer(&digests->outputs, g_ptr_array_unref);
}

/* What is at hand of one output. Only the sources of one that is left out may be NULL. */
struct ingredients {
	const struct output *output;
	const GPtrArray *sources;
	const struct recipe_folder *folder;
	const struct script
		*script; /* NULL if it has a fault, which is reported when it is to run */
};

static json_t *source_digests(const GPtrArray *sources)
{
	json_t *digests = sources ? json_array() : json_null();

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

static json_t *file_digests(const struct recipe_folder *folder)
{
	json_t *files = json_object();

	for (guint i = 0; i < folder->digests->pairs->len; i++) {
		const struct text_pair *file = folder->digests->pairs->pdata[i];

		if (!recipe_file_is_hidden(file->key))
			json_set_text(files, file->key, file->value);
	}
	return files;
}

/* Without passwords, as the commands of a CI plan have its values. */
static json_t *public_variant(const struct project *project, const struct output *output)
{
	json_t *variant = variant_without_pins(output, project->pinned);
	const char *key;
	json_t *value;

	json_object_foreach(variant, key, value) {
		g_autofree char *text = redact_urls_in(json_string_value(value));

		if (text)
			json_object_set_new(variant, key, json_text(text));
	}
	return variant;
}

static char *written_part(const struct project *project, const struct ingredients *parts)
{
	const struct output *output = parts->output;
	g_autoptr(json_t) inputs = json_pack(
		"{ss ss so so so so so*}", "name", output->name, "version", output->version,
		"variant", public_variant(project, output), "sources",
		source_digests(parts->sources), "files", file_digests(parts->folder), "scripts",
		script_digests(parts->script, output), "licenses", step_licenses_identity(output));

	return json_sha256(inputs);
}

/* Without the build number, and without what differs from checkout to checkout: the pins' URLs, and
 * the hash that they enter. */
static char *portable_metadata(const struct project *project, const struct output *output)
{
	g_autofree char *tests = stored_tests_yaml(output, NULL);
	g_autoptr(json_t) rendered = json_deep_copy(output->rendered);

	json_object_del(json_object_get(rendered, "build"), "number");
	g_autofree char *recipe = json_compact(rendered);
	g_autoptr(json_t) used = variant_of_script(output);
	g_autofree char *variant = json_compact(used);
	g_autoptr(GString) text = g_string_new(recipe);

	g_string_append_printf(text, "%s%s", variant, tests ?: "");
	g_string_replace(text, output->hash, "", 0);
	for (guint i = 0; project->pinned && i < project->pinned->pairs->len; i++) {
		const struct text_pair *value = project->pinned->pairs->pdata[i];

		if (g_str_has_suffix(value->key, "_url") && *value->value)
			g_string_replace(text, value->value, value->key, 0);
	}
	return redact_urls_in(text->str);
}

static char *rendered_part(const struct project *project, const struct ingredients *parts,
			   GError **error)
{
	g_autoptr(TextMap) inputs = step_project_inputs(project, parts->output, parts->folder,
							parts->script, parts->sources, error);
	g_autofree char *metadata = portable_metadata(project, parts->output);

	if (!inputs)
		return NULL;
	g_autoptr(json_t) all = json_pack("[o o]", json_from_text_map(inputs), json_text(metadata));

	for (guint i = 0; parts->sources && i < parts->sources->len; i++) {
		const struct source *source = parts->sources->pdata[i];

		json_array_append_new(all, json_pack("[s? s? b]", source->commit, source->describe,
						     source->dirty));
	}
	return json_sha256(all);
}

/* Two string lists, with a digest for each output. */
struct digest_parts {
	GPtrArray *written, *rendered;
};

static bool add_output(struct digest_parts *lists, struct project *project,
		       const struct output *output, bool left_out, GError **error)
{
	/* One that is left out must not fail the run, and only a ledger is worth a fetch for it. */
	g_autoptr(GPtrArray) sources =
		left_out && !project->destination
			? NULL
			: project_sources(project, output, left_out ? NULL : error);
	const struct recipe_folder *folder =
		sources || left_out ? project_recipe_folder(project, output, error) : NULL;
	g_autoptr(Script) script = script_of_output(output, NULL);
	struct ingredients parts = { output, sources, folder, script };
	char *rendered = folder ? rendered_part(project, &parts, left_out ? NULL : error) : NULL;

	if (!folder || (!rendered && !left_out))
		return false;
	g_ptr_array_add(lists->rendered, rendered ?: g_strdup(""));
	g_ptr_array_add(lists->written, written_part(project, &parts));
	return true;
}

/* The outputs with the build number 0, wherever a recipe uses that number. */
static GPtrArray *unnumbered_outputs(const struct project *project, bool as_native, GError **error)
{
	for (guint i = 0; project->recipes->len && i < project->outputs->len; i++)
		if (as_native || ((const struct output *)project->outputs->pdata[i])->build_number)
			return project_render_again(project, 0, as_native, error);
	return g_ptr_array_ref(project->outputs);
}

static bool leaves_out_name(const struct plan *plan, const char *name)
{
	for (guint i = 0; i < plan->steps->len; i++)
		if (plan_step(plan, i)->role != STEP_LEFT_OUT &&
		    str_equal(plan_step(plan, i)->output->name, name))
			return false;
	return true;
}

/* Rendered `as_native`, the outputs need not be the steps' own, nor in their order. */
static bool add_outputs(struct digest_parts *lists, struct project *project, bool as_native,
			GError **error)
{
	const struct build_options *options = project->options;
	bool partial = (options->only && *options->only) || (options->without && *options->without);
	g_autoptr(GPtrArray) outputs = unnumbered_outputs(project, as_native, error);
	/* --only may name a step by its id, which holds the real number. */
	g_autoptr(Plan) plan =
		partial && outputs ? plan_new(project->outputs, options, error) : NULL;

	if (!outputs || (partial && !plan))
		return false;
	for (guint i = 0; i < outputs->len; i++) {
		const struct output *output = outputs->pdata[i];
		bool left_out =
			plan && (as_native ? leaves_out_name(plan, output->name)
					   : i < plan->steps->len &&
						     plan_step(plan, i)->role == STEP_LEFT_OUT);

		if (!add_output(lists, project, output, left_out, error))
			return false;
	}
	return true;
}

static char *digest_in_any_order(GPtrArray *parts)
{
	strings_sort(parts);
	g_autoptr(json_t) all = json_from_strings(parts);

	return json_sha256(all);
}

/* What every output is built with. Without passwords, like the variant. */
static void add_variables(GPtrArray *parts, const struct project *project)
{
	for (const char *const *variable = project->options->env; variable && *variable; variable++)
		g_ptr_array_add(parts, redact_urls_in(*variable));
	for (guint i = 0; project->env.portable && i < project->env.portable->pairs->len; i++) {
		const struct text_pair *variable = project->env.portable->pairs->pdata[i];

		strings_addf(parts, "[env] %s=%s", variable->key, variable->value);
	}
}

/* Each counts only if it is given, so that a ledger's older digests still hold. */
static void add_choices(GPtrArray *parts, const struct build_options *options)
{
	if (options->no_recipe)
		strings_add(parts, "--no-include-recipe");
	if (options->any_channel)
		strings_add(parts, "--channel-priority disabled");
}

static void add_ties(GPtrArray *parts, const struct versions_file *versions)
{
	for (guint i = 0; versions && i < versions->pins->len; i++) {
		const struct pin *pin = versions->pins->pdata[i];

		if (pin->tie)
			strings_add(parts, pin->name);
	}
}

static GPtrArray *output_digests(const struct project *project, const GPtrArray *rendered)
{
	g_autoptr(GPtrArray) common = strings_new();
	GPtrArray *digests = strings_new();

	add_variables(common, project);
	follow_add_inputs(project, common);
	add_choices(common, project->options);
	add_ties(common, project->versions);
	for (guint i = 0; i < rendered->len; i++) {
		g_autoptr(GPtrArray) parts = strings_copy(common);

		strings_addf(parts, "%s %d", (const char *)rendered->pdata[i],
			     project->options->run.sandbox);
		g_ptr_array_add(digests, digest_in_any_order(parts));
	}
	return digests;
}

static bool take_digests(struct project *project, bool as_native, struct input_digests *digests,
			 GError **error)
{
	g_autoptr(GPtrArray) written = strings_new();
	g_autoptr(GPtrArray) rendered = strings_new();

	if (!add_outputs(&(struct digest_parts){ written, rendered }, project, as_native, error))
		return false;
	for (guint i = 0; project->versions && i < project->versions->pins->len; i++) {
		const struct pin *pin = project->versions->pins->pdata[i];

		strings_addf(written, "%s %s %d", pin->name, pin->commit, pin->tie);
	}
	if (project->platforms->len > 1)
		strings_add_all(written, strings_vector(project->platforms));
	add_variables(written, project);
	follow_add_inputs(project, written);
	add_choices(written, project->options);
	digests->written = digest_in_any_order(written);
	digests->outputs = output_digests(project, rendered);
	g_autoptr(GPtrArray) all = strings_copy(digests->outputs);

	strings_add(all, digests->written);
	digests->whole = digest_in_any_order(all);
	return true;
}

/* One job may build natively what the machine that planned would have cross-compiled. */
bool project_input_digests(struct project *project, struct input_digests *digests, GError **error)
{
	g_auto(InputDigests) native = { 0 };

	if (!take_digests(project, false, digests, error))
		return false;
	if (!project_has_foreign_target(project))
		return true;
	if (!take_digests(project, true, &native, error))
		return false;
	str_replace(&digests->written, g_steal_pointer(&native.written));
	str_replace(&digests->whole, g_steal_pointer(&native.whole));
	return true;
}

char *input_digest_of_step(const struct input_digests *digests, const struct step *step)
{
	g_autoptr(Hasher) hasher = hasher_new(HASH_SHA256);

	for (; step; step = step->staging) {
		/* A recipe may skip an output by its build number, which the digests leave out. */
		if (step->index >= digests->outputs->len)
			return NULL;
		hasher_add_field(hasher, digests->outputs->pdata[step->index]);
	}
	g_autofree char *digest = hasher_finish(hasher);

	return g_strndup(digest, STORED_DIGITS);
}

/* "recipes/demo: ", which begins the name of each of that recipe's reads. */
static char *reads_prefix(const struct recipe_folder *folder)
{
	g_autofree char *place = path_relative_to(folder->path, project_tree_root(folder->tree));
	g_autofree char *valid = g_utf8_make_valid(place, -1);

	return g_strconcat(valid, ": ", NULL);
}

struct text_map *input_reads_of(const struct recipe_folder *folder, const struct text_map *late)
{
	struct text_map *reads = text_map_new();
	g_autofree char *prefix = late ? reads_prefix(folder) : NULL;

	for (guint i = 0; late && i < late->pairs->len; i++) {
		const struct text_pair *input = late->pairs->pdata[i];
		g_autofree char *name = g_strconcat(prefix, input->key, NULL);

		if (!g_strv_contains(late_variables, input->key) &&
		    !g_str_has_prefix(input->key, INPUT_VARIABLE) &&
		    !g_str_has_prefix(input->key, INPUT_RUNNER_FOLDER))
			text_map_take(reads, name, g_strndup(input->value, STORED_DIGITS));
	}
	return reads;
}

static bool read_holds(const struct project *project, const struct text_pair *read)
{
	GHashTableIter folders;
	gpointer folder;
	bool holds = false;

	g_hash_table_iter_init(&folders, project->folders);
	while (!holds && g_hash_table_iter_next(&folders, NULL, &folder)) {
		g_autofree char *prefix = reads_prefix(folder);
		g_autofree char *value =
			g_str_has_prefix(read->key, prefix)
				? project_input_value(folder, read->key + strlen(prefix))
				: NULL;

		holds = value && strncmp(value, read->value, STORED_DIGITS) == 0;
	}
	return holds;
}

bool input_reads_hold(const struct project *project, const struct text_map *reads)
{
	for (guint i = 0; i < reads->pairs->len; i++)
		if (!read_holds(project, reads->pairs->pdata[i]))
			return false;
	return true;
}
