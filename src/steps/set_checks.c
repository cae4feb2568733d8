#include "steps/set_checks.h"

#include "base/report.h"
#include "base/str.h"

#define MOST_SHOWN 20

/* Of the paths in `unclaimed`, which it takes, those that this inheritor left out as well. */
static GPtrArray *still_unclaimed(GPtrArray *unclaimed, const struct step_state *inheritor)
{
	g_autoptr(GHashTable) left_out = g_hash_table_new(g_str_hash, g_str_equal);
	const json_t *paths = json_object_get(inheritor->result, "left_out");
	GPtrArray *remaining = strings_new();

	for (size_t i = 0; i < json_array_size(paths); i++)
		g_hash_table_add(left_out, (gpointer)json_string_value(json_array_get(paths, i)));
	for (guint i = 0; i < unclaimed->len; i++)
		if (g_hash_table_contains(left_out, unclaimed->pdata[i]))
			strings_add(remaining, unclaimed->pdata[i]);
	g_ptr_array_unref(unclaimed);
	return remaining;
}

/* An inheritor that was not built left nothing out, so nothing is said without all of them. */
static GPtrArray *unclaimed_files(const struct build *build, const struct step_state *stage)
{
	GPtrArray *unclaimed = json_to_strings(json_object_get(stage->result, "staged"));

	for (guint i = 0; i < build->plan->steps->len; i++)
		if (build->states[i].stage == stage)
			unclaimed = still_unclaimed(unclaimed, &build->states[i]);
	return unclaimed;
}

static void check_stage(struct build *build, struct step_state *stage)
{
	g_autoptr(GPtrArray) unclaimed = unclaimed_files(build, stage);

	if (!unclaimed->len)
		return;
	json_object_set_new(stage->report, "unclaimed", json_from_strings(unclaimed));
	guint more = strings_keep_first(unclaimed, MOST_SHOWN);

	if (more)
		strings_addf(unclaimed, "and %u more, listed in " SET_FILE, more);
	g_autofree char *list = strings_join(unclaimed, "\n  ");

	(build->options->strict ? report_error : report_warning)(
		"%s staged files that no output claims:\n  %s\n"
		"hint: add them to an output's build.files, or remove them in the staging script",
		stage->step->id, list);
	if (build->options->strict)
		stage->phase = PHASE_FAILED;
}

void set_check_staged_files(struct build *build)
{
	for (guint i = 0; i < build->plan->steps->len; i++)
		if (build->states[i].output->is_staging && build->states[i].phase == PHASE_DONE)
			check_stage(build, &build->states[i]);
}
