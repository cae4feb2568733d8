#include "steps/pin_remarks.h"

#include "base/repo_url.h"
#include "base/str.h"
#include "conda/tag_version.h"
#include "steps/match.h"
#include "upstream/git/repo.h"
#include "upstream/pins/pins.h"

static bool is_new(GPtrArray *said, const char *text)
{
	if (strings_contain(said, text))
		return false;
	strings_add(said, text);
	return true;
}

static void report_listed(const struct pin *pin, const struct provenance_source *source,
			  GPtrArray *said)
{
	g_autoptr(GPtrArray) listed = strings_new();
	g_autoptr(GPtrArray) dropped = strings_new();

	for (guint i = 0; i < source->listed_patches->len; i++) {
		const struct provenance_patch *patch = source->listed_patches->pdata[i];

		g_ptr_array_add(source->via || patch->applied ? listed : dropped,
				str_printable(patch->file));
	}
	g_autofree char *names = strings_join(dropped->len ? dropped : listed, ", ");
	g_autofree char *text =
		g_strdup_printf("pin %s: %s lists patches for it%s: %s", pin->name, pin->from,
				dropped->len ? " that are not applied" : "", names);

	if (!*names || !is_new(said, text))
		return;
	if (dropped->len && !ini_find(pin->section, "patches"))
		report_warning(
			"%s\nhint: add `patches = true` to [pin %s] in VERSIONS, or `patches = "
			"false` to do without",
			text, pin->name);
	else
		report_info("%s", text);
}

static bool is_repository_of(const struct versions_file *versions, const struct pin *pin,
			     const struct source *source)
{
	g_autofree char *location = pin_location(versions, pin);
	g_autofree char *inside = source->within ? path_join(location, source->within) : NULL;

	return source->commit && (repo_url_same(inside ?: location, source->location) ||
				  repo_url_alike(location, source->url));
}

/* Shared commits also tell a mirror or a clone. */
static bool is_other_commit_of(const struct versions_file *versions, const struct pin *pin,
			       const struct source *source)
{
	if (source->pin || !source->commit)
		return false;
	g_autofree char *location = pin_location(versions, pin);
	g_autoptr(Repo) repo =
		repo_is_at_hand(location) ? repo_open_for_reading(location, NULL) : NULL;

	return is_repository_of(versions, pin, source) ||
	       (repo && repo_has_commit(repo, source->commit));
}

static void report_missed(const struct versions_file *versions, const struct pin *pin,
			  const GPtrArray *sources, GPtrArray *said)
{
	g_autoptr(GPtrArray) followers = pin_followers(versions, pin);

	for (guint i = 0; (pin->tie || followers->len) && i < sources->len; i++) {
		const struct source *source = sources->pdata[i];

		if (!is_other_commit_of(versions, pin, source))
			continue;
		g_autofree char *key = pin_variant_key(pin, "_commit");
		g_autofree char *text = g_strdup_printf(
			"source %s is at " SHORT_COMMIT ", but pin %s is at " SHORT_COMMIT
			", so the package gets no tie or `from` pin through it\nhint: run `pkgtool "
			"pin`, "
			"or give --variant %s=%s",
			source->name, source->commit, pin->name, pin->commit, key, source->commit);

		if (is_new(said, text))
			report_warning("%s", text);
	}
}

static void doubt_sources(const struct project *project, const struct pin *pin,
			  const struct step_state *state, GPtrArray *doubts)
{
	for (guint i = 0; i < state->setup.sources->len; i++) {
		const struct source *source = state->setup.sources->pdata[i];
		g_autofree char *lost =
			source->pin == pin && project->matched
				? match_lost_patches(project->versions, project->matched, source)
				: NULL;

		if (lost)
			strings_addf(doubts,
				     "%s has patches for %s that this build lacks: %s\nhint: build "
				     "with the recipe that it was built with, or add them to the "
				     "source's `patches`",
				     project->options->match, pin->name, lost);
		if ((pin->tie || pin->parent) && is_other_commit_of(project->versions, pin, source))
			strings_addf(doubts,
				     "%s has a source of %s at " SHORT_COMMIT
				     ", but its %s stays at " SHORT_COMMIT
				     "\nhint: to ship that commit, move the pin%s; to "
				     "use both, give the second a [pin] of its own",
				     state->output->name, pin->name, source->commit,
				     pin->tie ? "tie" : "pin", pin->commit,
				     pin->parent ? " with a patch to its pin file" : "");
	}
}

static const struct provenance_source *record_of(const struct pin *pin,
						 const struct step_state *state)
{
	for (guint i = 0; i < state->setup.provenance->sources->len; i++) {
		const struct provenance_source *source = state->setup.provenance->sources->pdata[i];

		if (source->is_pin && str_equal(source->name, pin->name))
			return source;
	}
	return NULL;
}

static void report_pin(const struct project *project, const struct pin *pin,
		       const struct step_state *state, GPtrArray *said, GPtrArray *doubts)
{
	const struct provenance_source *record = record_of(pin, state);

	if (!record) {
		report_missed(project->versions, pin, state->setup.sources, said);
		return;
	}
	report_listed(pin, record, said);
	doubt_sources(project, pin, state, doubts);
	if (project->matched && !str_equal(record->commit, pin->commit))
		strings_addf(
			doubts,
			"%s gets %s at " SHORT_COMMIT " from its %s, but --match has " SHORT_COMMIT
			"\nhint: leave it out with --only, or give it the patches "
			"that the matched build had",
			state->output->name, pin->name, record->commit, pin->from, pin->commit);
}

bool pin_remarks_report(const struct build *build, GError **error)
{
	const struct versions_file *versions = build->project->versions;
	g_autoptr(GPtrArray) said = strings_new();
	g_autoptr(GPtrArray) doubts = strings_new();

	for (guint i = 0; versions && i < build->plan->steps->len; i++)
		for (guint j = 0; build->states[i].setup.provenance && j < versions->pins->len; j++)
			report_pin(build->project, versions->pins->pdata[j], &build->states[i],
				   said, doubts);
	if (doubts->len && build->options->strict)
		return fail(error, ERR_FAILED, "%s", (const char *)doubts->pdata[0]);
	for (guint i = 0; i < doubts->len; i++)
		if (is_new(said, doubts->pdata[i]))
			report_warning("%s", (const char *)doubts->pdata[i]);
	return true;
}
