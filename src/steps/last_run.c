#include "steps/last_run.h"

#include "base/hash.h"
#include "base/settings.h"
#include "base/str.h"

#define MOST_REASONS 6

static char *record_path(const struct step_state *state)
{
	g_autofree char *folder = settings_cache_dir(LAST_RUN_AREA);
	g_autofree char *name = g_strjoin("/", state->output->recipe_name, state->output->name,
					  state->workspace_name, NULL);
	g_autofree char *digest = hash_text(HASH_SHA256, name);

	return g_strdup_printf("%s/%.32s.json", folder, digest);
}

json_t *last_run_read(const struct step_state *state)
{
	g_autofree char *path = record_path(state);

	return json_read(path, NULL);
}

void last_run_write(const struct step_state *state, json_t *inputs, json_int_t peak_resident_bytes)
{
	g_autofree char *path = record_path(state);

	if (!peak_resident_bytes)
		peak_resident_bytes = json_get_int(state->last_run, "peak_resident_bytes");
	g_autoptr(json_t) record =
		json_pack("{sO sI}", "inputs", inputs, "peak_resident_bytes", peak_resident_bytes);

	if (!json_equal(record, state->last_run))
		json_write(path, record, 0, NULL);
}

static GPtrArray *list_changes(json_t *before, json_t *now)
{
	GPtrArray *changes = strings_new();
	const char *name;
	json_t *value;

	json_object_foreach(now, name, value) {
		json_t *old = json_object_get(before, name);

		if (!json_equal(old, value))
			strings_addf(changes, "%s %s", name, old ? "changed" : "was added");
	}
	json_object_foreach(before, name, value)
		if (!json_object_get(now, name))
			strings_addf(changes, "%s was removed", name);
	return changes;
}

char *last_run_explain(const struct step_state *state, json_t *inputs)
{
	json_t *before = json_object_get(state->last_run, "inputs");

	if (!before)
		return g_strdup("it has not been built here before");
	g_autoptr(GPtrArray) changes = list_changes(before, inputs);

	if (!changes->len)
		return g_strdup("nothing changed, but its last run failed or has left the cache");
	guint more = strings_keep_first(changes, MOST_REASONS);

	if (more)
		strings_addf(changes, "and %u more", more);
	return strings_join(changes, ", ");
}
