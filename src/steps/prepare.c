#include "steps/prepare.h"

#include "base/fs.h"
#include "base/str.h"
#include "conda/provenance.h"
#include "steps/last_run.h"
#include "steps/step_key.h"
#include "steps/tests/stored_tests.h"
#include "steps/workspace.h"

/* For a package with no commit to take its time from: 1980, the earliest that a zip can hold. */
#define TIMELESS 315532800

static bool choose_timestamp(struct step_state *state, GError **error)
{
	const char *given = g_getenv("SOURCE_DATE_EPOCH");

	if (!str_empty(given))
		return g_ascii_string_to_signed(given, 10, 0, 253402300799, &state->timestamp,
						NULL) ||
		       fail(error, ERR_INVALID,
			    "$SOURCE_DATE_EPOCH takes seconds since 1970, not '%s'", given);
	state->timestamp = state->stage ? state->stage->timestamp : TIMELESS;
	for (guint i = 0; i < state->sources->len; i++) {
		const struct source *source = state->sources->pdata[i];

		state->timestamp = MAX(state->timestamp, source->committed_at);
	}
	return true;
}

static void record_provenance(const struct build *build, struct step_state *state)
{
	const struct output *output = state->output;
	g_autoptr(GPtrArray) all = g_ptr_array_new();

	if (state->stage)
		g_ptr_array_extend(all, state->stage->sources, NULL, NULL);
	g_ptr_array_extend(all, state->sources, NULL, NULL);
	state->provenance = provenance_new(output->name, output->version, output->build_string);
	json_object_set_new(state->provenance, "sources",
			    sources_provenance(build->project->versions, all));
}

static bool prepare_step(const struct build *build, struct step_state *state, GError **error)
{
	const struct output *output = state->output;
	struct project *project = build->project;

	state->workspace_name = workspace_name(output, project->versions);
	state->last_run = build->cache ? last_run_read(state) : NULL;
	if (!recipe_check_buildable(output, error))
		return false;
	state->script = script_of_output(output, error);
	if (!state->script || !script_check_secrets(state->script, error))
		return false;
	state->tests_yaml = stored_tests_yaml(output, error);
	if (!state->tests_yaml)
		return false;
	state->sources = sources_resolve(project_resolver(project), output, error);
	state->recipe_files = state->sources ? project_recipe_files(project, output, error) : NULL;
	if (!state->recipe_files || !choose_timestamp(state, error))
		return false;
	record_provenance(build, state);
	return true;
}

static bool has_patches(const struct step_state *state)
{
	for (guint i = 0; i < state->sources->len; i++)
		if (((const struct source *)state->sources->pdata[i])->patches->len)
			return true;
	return false;
}

/* Applies a step's patches to a scratch copy, unless they are known to apply. */
static bool try_patches(const struct build *build, const struct step_state *state, json_t *tried,
			GError **error)
{
	g_autoptr(json_t) inputs = step_source_inputs(state);
	g_autofree char *key = json_sha256(inputs);

	if (json_object_get(tried, key))
		return true;
	json_object_set_new(tried, key, json_true());
	g_autoptr(json_t) known = step_cache_fetch(build->cache, key, NULL);

	if (known)
		return true;
	g_autoptr(TempDir) scratch = temp_dir_new(build->root, error);

	if (!scratch || !sources_materialise(state->sources, scratch, error))
		return fail_context(error, "step %s", state->step->id);
	step_cache_store(build->cache, key, json_true(), NULL);
	return true;
}

bool prepare_steps(struct build *build, GError **error)
{
	g_autoptr(json_t) tried = json_object();
	guint count = build->plan->steps->len;

	for (guint i = 0; i < count; i++)
		if (step_is_run(build->states[i].step) &&
		    !prepare_step(build, &build->states[i], error))
			return false;
	/* An optional output's patch fails in its own step, where it costs the others nothing. */
	for (guint i = 0; i < count; i++) {
		const struct step_state *state = &build->states[i];

		if (step_is_run(state->step) && !state->step->settings.optional &&
		    has_patches(state) && !try_patches(build, state, tried, error))
			return false;
	}
	return true;
}
