#include "steps/step_lookup.h"

#include "base/hash.h"
#include "base/str.h"
#include "steps/late_inputs.h"
#include "steps/step_key.h"

/* A step without late inputs keeps its first key. */
static char *second_key(const char *first_key, const struct text_map *late)
{
	g_autofree char *values = step_cache_key(late);
	g_autofree char *both = g_strconcat(first_key, values, NULL);

	return late->pairs->len ? hash_text(HASH_SHA256, both) : g_strdup(first_key);
}

static void take_late_inputs(struct step_result *result, const struct text_map *late)
{
	str_replace(&result->key, second_key(result->key, late));
	text_map_free(result->late_inputs);
	result->late_inputs = text_map_new();
	text_map_update(result->late_inputs, late);
}

/* Looks for the result of a run that used these names, and found the values that they have now. */
static void try_names(const struct build *build, struct step_state *state, const GPtrArray *names,
		      GError **error)
{
	struct step_result *result = &state->result;
	g_autoptr(TextMap) late = text_map_new();

	for (guint i = 0; i < names->len; i++) {
		const char *name = names->pdata[i];

		if (!text_map_get(result->late_inputs, name))
			text_map_take(result->late_inputs, name,
				      late_input_value(build, state, name));
		text_map_set(late, name, text_map_get(result->late_inputs, name));
	}
	g_autofree char *key = second_key(result->key, late);

	result->record = step_record_fetch(build->cache, key, result->kept, error);
	if (result->record)
		take_late_inputs(result, late);
}

bool step_look_up(const struct build *build, struct step_state *state,
		  const struct text_map *inputs, GError **error)
{
	struct step_result *result = &state->result;
	g_autoptr(GError) failure = NULL;

	str_replace(&result->key, step_cache_key(inputs));
	text_map_free(result->late_inputs);
	result->late_inputs = text_map_new();
	result->record = step_record_fetch(build->cache, result->key, result->kept, &failure);
	g_autoptr(GPtrArray) lists =
		result->record ? NULL : late_names_fetch(build->cache, result->key);

	for (guint i = 0; !result->record && !failure && i < lists->len; i++)
		try_names(build, state, lists->pdata[i], &failure);
	result->cached = result->record != NULL;
	return !failure || fail_with(error, &failure);
}

void step_disown_key(struct step_state *state)
{
	g_autofree char *unique = g_uuid_string_random();

	str_replace(&state->result.key, hash_text(HASH_SHA256, unique));
	state->result.disowned = true;
}

void step_complete_key(const struct build *build, struct step_state *state,
		       const struct text_map *late)
{
	g_autoptr(GPtrArray) names = strings_new();

	for (guint i = 0; i < late->pairs->len; i++) {
		const struct text_pair *input = late->pairs->pdata[i];
		const char *looked_up = text_map_get(state->result.late_inputs, input->key);

		if (looked_up && !str_equal(looked_up, input->value)) {
			report_warning("%s changed during this run, so the step cannot be reused",
				       input->key);
			step_disown_key(state);
			return;
		}
		strings_add(names, input->key);
	}
	if (names->len)
		late_names_add(build->cache, state->result.key, names);
	take_late_inputs(&state->result, late);
}

/* A file can be in both, and is then known by its first value. */
static struct text_map *with_late_inputs(const struct text_map *inputs, const struct text_map *late)
{
	struct text_map *all = text_map_new();

	text_map_update(all, inputs);
	for (guint i = 0; i < late->pairs->len; i++) {
		const struct text_pair *input = late->pairs->pdata[i];

		if (!text_map_get(all, input->key) && !str_equal(input->value, INPUT_ABSENT))
			text_map_set(all, input->key, input->value);
	}
	return all;
}

/* With today's values of the last run's late inputs, which the lookup may not have got to. */
static struct text_map *inputs_to_compare(const struct build *build, const struct step_state *state,
					  const struct text_map *inputs)
{
	const struct text_map *last = state->setup.last_run->inputs;
	g_autoptr(TextMap) late = text_map_new();

	for (guint i = 0; last && i < last->pairs->len; i++) {
		const char *name = ((const struct text_pair *)last->pairs->pdata[i])->key;

		if (!text_map_get(inputs, name))
			text_map_take(late, name, late_input_value(build, state, name));
	}
	return with_late_inputs(inputs, late);
}

/* The profiler's case: the same sources are compiled again for another upstream's version. */
static void suggest_staging(const struct step_state *state, const struct text_map *inputs)
{
	const struct last_run *last = state->setup.last_run;

	if (!state->setup.sources->len || !state->setup.script->text ||
	    !last_run_differs(last, inputs, INPUT_VERSION))
		return;
	for (const char *const *kind = STRV("source ", "patch ", "the script"); *kind; kind++)
		if (last_run_differs(last, inputs, *kind))
			return;
	report_info(
		"%s: hint: its sources are unchanged; %s (see \"Compile once for many versions\" "
		"in docs/steps.md)",
		state->step->id,
		state->output->is_staging
			? "a staging output takes recipe.version, so give each package a "
			  "version of its own instead"
			: "compile them in a staging output, which needs no version, and "
			  "inherit that");
}

void step_explain_miss(const struct build *build, struct step_state *state,
		       const struct text_map *inputs)
{
	g_autoptr(TextMap) all = build->cache ? inputs_to_compare(build, state, inputs) : NULL;

	state->result.notes.reason = all ? last_run_explain(state->setup.last_run, all)
					 : g_strdup("--no-cache was given");
	if (!build->options->explain)
		return;
	report_info("%s: runs because %s", state->step->id, state->result.notes.reason);
	if (all)
		suggest_staging(state, all);
}

void step_remember_inputs(const struct build *build, const struct step_state *state,
			  const struct text_map *inputs)
{
	const struct run_result *run = state->result.notes.script_run;
	g_autoptr(TextMap) all = with_late_inputs(inputs, state->result.late_inputs);

	if (build->cache)
		last_run_write(state->setup.last_run, all, run ? run->peak_resident_bytes : 0);
}
