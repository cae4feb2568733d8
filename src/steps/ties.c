#include "steps/ties.h"

#include "base/fs.h"
#include "base/report.h"
#include "base/str.h"
#include "conda/match_spec.h"
#include "conda/provenance.h"
#include "conda/tie.h"
#include "pack/tie_package.h"
#include "pack/write.h"

static bool records_pin(const struct step_state *state, const struct pin *pin)
{
	if (!state->setup.provenance || state->output->is_staging)
		return false;
	for (guint i = 0; i < state->setup.provenance->sources->len; i++) {
		const struct provenance_source *source = state->setup.provenance->sources->pdata[i];

		if (str_equal(source->name, pin->name) && str_equal(source->commit, pin->commit))
			return true;
	}
	return false;
}

static bool pins_exactly(const struct output *from, const struct output *to)
{
	for (guint i = 0; i < from->edges->len; i++) {
		const struct output_edge *edge = &g_array_index(from->edges, struct output_edge, i);

		if ((edge->kinds & EDGE_EXACT) && str_equal(edge->target->name, to->name))
			return true;
	}
	return false;
}

/* A pin that both were built from, if a solver is free to mix its commits. */
static const struct pin *loose_pin(const GPtrArray *pins, const struct step_state *a,
				   const struct step_state *b)
{
	const struct pin *loose = NULL;

	if (pins_exactly(a->output, b->output) || pins_exactly(b->output, a->output))
		return NULL;
	for (guint i = 0; i < pins->len; i++) {
		const struct pin *pin = pins->pdata[i];

		if (!records_pin(a, pin) || !records_pin(b, pin))
			continue;
		if (pin->tie)
			return NULL;
		loose = pin;
	}
	return loose;
}

/* The warning for the first required sibling that `optional` is not tied to, or NULL. */
static char *describe_loose_sibling(const struct build *build, const struct step_state *optional)
{
	for (guint i = 0; i < build->plan->steps->len; i++) {
		const struct step_state *sibling = &build->states[i];
		const struct pin *pin =
			sibling->step->settings.optional ||
					str_equal(sibling->output->name, optional->output->name)
				? NULL
				: loose_pin(build->project->versions->pins, optional, sibling);

		if (pin)
			return g_strdup_printf(
				"%s and %s share the pin %s, but nothing ties them, so they can be "
				"installed from "
				"different commits\nhint: add `tie = true` to [pin %s] in VERSIONS",
				optional->output->name, sibling->output->name, pin->name,
				pin->name);
	}
	return NULL;
}

static bool has_ties(const struct build *build)
{
	return build->project->versions && !build->options->match;
}

bool ties_check(struct build *build, GError **error)
{
	g_autoptr(GPtrArray) said = strings_new();

	for (guint i = 0; has_ties(build) && i < build->plan->steps->len; i++) {
		const struct step_state *state = &build->states[i];
		g_autofree char *warning = state->step->settings.optional
						   ? describe_loose_sibling(build, state)
						   : NULL;

		if (!warning || strings_contain(said, warning))
			continue;
		if (build->options->strict)
			return fail(error, ERR_FAILED, "%s", warning);
		report_warning("%s", warning);
		strings_add(said, warning);
	}
	return true;
}

static struct env_package *write_tie(struct build *build, const struct pin *pin, GError **error)
{
	g_autofree char *folder = path_join(build->pending, "ties");
	g_autoptr(WrittenPackage) written = tie_write(pin->name, pin->commit, folder, error);

	return written ? env_packages_add(build->ties, written->path, written->record) : NULL;
}

bool ties_write(struct build *build, GError **error)
{
	for (guint i = 0; has_ties(build) && i < build->project->versions->pins->len; i++) {
		const struct pin *pin = build->project->versions->pins->pdata[i];
		struct env_package *tie = NULL;

		if (pin->tie && !tie_check_name(pin->name, error))
			return false;
		for (guint j = 0; pin->tie && j < build->plan->steps->len; j++) {
			if (!records_pin(&build->states[j], pin))
				continue;
			if (!tie && !(tie = write_tie(build, pin, error)))
				return false;
			g_ptr_array_add(build->states[j].setup.ties, tie);
		}
	}
	return true;
}

GPtrArray *ties_write_for(const struct package_record *record, const char *folder, GError **error)
{
	g_autoptr(GPtrArray) ties = env_packages_new();

	for (guint i = 0; i < record->depends->len; i++) {
		g_autoptr(MatchSpec) spec = match_spec_parse(record->depends->pdata[i], NULL);

		if (!spec || !tie_matches(spec->name, "0", spec->build))
			continue;
		g_autofree char *pin = tie_pin(spec->name);
		g_autoptr(WrittenPackage) written = tie_write(pin, spec->build + 1, folder, error);

		if (!written)
			return NULL;
		env_packages_add(ties, written->path, written->record);
	}
	return g_steal_pointer(&ties);
}
