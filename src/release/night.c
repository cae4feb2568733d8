#include "release/night.h"

#include "base/redact.h"
#include "base/report.h"
#include "base/str.h"
#include "channel/baseline.h"
#include "channel/open.h"
#include "channel/publish.h"
#include "recipe/output/wheel_patterns.h"
#include "steps/branch_remarks.h"
#include "steps/follow.h"
#include "steps/plan.h"

void night_free(struct night *night)
{
	if (!night)
		return;
	g_clear_pointer(&night->ledger, ledger_free);
	g_clear_pointer(&night->channel, channel_close);
	input_digests_clear(&night->digests);
	g_free(night);
}

struct night *night_open(struct project *project, const struct night_target *target, GError **error)
{
	struct nightly_settings stored =
		project->versions ? project->versions->nightly : (struct nightly_settings){ 0 };
	const char *location = target->channel ?: stored.channel;
	g_autoptr(Night) night = g_new0(struct night, 1);

	night->project = project;
	project->summary = target->summary;
	night->label = target->label ?: stored.label ?: LABEL_NIGHTLY;
	if (!location)
		return g_steal_pointer(&night);
	project->destination = location;
	night->channel = channel_open(location, target->ledger ?: stored.ledger, error);
	if (!night->channel || !channel_need_ledger(night->channel, error))
		return NULL;
	night->label = target->label ?: night->channel->label ?: night->label;
	if (!label_check(night->label, error) ||
	    !(night->ledger = ledger_read(night->channel, error)))
		return NULL;
	return g_steal_pointer(&night);
}

struct series night_series(const struct night *night)
{
	return (struct series){ project_series(night->project), night->label,
				strings_vector(night->project->platforms) };
}

bool night_check_buildable(const struct night *night, GError **error)
{
	const struct project *project = night->project;

	for (const char *const *name = strings_vector(project->platforms); *name; name++) {
		if (strings_contain(project->targets, *name))
			continue;
		fail(error, ERR_INVALID, "the set is for %s too, which pkgtool cannot build",
		     *name);
		return fail_hint(error,
				 "`pkgtool plan` leaves a place for another builder's packages");
	}
	return true;
}

static bool move_pins(struct versions_file *versions, GError **error)
{
	g_autoptr(GPtrArray) moves = pins_update(versions, NULL, NULL, error);

	for (guint i = 0; moves && i < moves->len; i++) {
		const struct pin_move *move = moves->pdata[i];
		const char *version = move->pin->version ? move->pin->version : "version unknown";

		if (!pin_has_moved(move))
			continue;
		if (move->gained && move->old_commit)
			report_info("pin %s: %.10s -> %.10s (%s), %u new commit%s", move->pin->name,
				    move->old_commit, move->pin->commit, version, move->gained->len,
				    move->gained->len == 1 ? "" : "s");
		else
			report_info("pin %s: %.10s (%s)", move->pin->name, move->pin->commit,
				    version);
	}
	return moves != NULL;
}

static bool render_with_number(struct project *project, int64_t number, GError **error)
{
	project->build_number = number;
	return project_render(project, PINS_TO_BUILD, error);
}

/* Another machine's build of an output may have another hash, so then any hash counts. */
static bool may_be_taken_elsewhere(const struct night *night, const struct output *output)
{
	return (night->project->platforms->len > 1 || project_has_foreign_target(night->project)) &&
	       ledger_has_build_number(night->ledger, output->subdir, output->name, output->version,
				       output->build_number);
}

/* The first output whose file name the ledger has taken, or NULL. */
static const struct output *first_taken(const struct night *night)
{
	const GPtrArray *outputs = night->project->outputs;

	for (guint i = 0; i < outputs->len; i++) {
		const struct output *output = outputs->pdata[i];
		g_autofree char *path = output_package_path(output);

		if (!output->is_staging && (ledger_find_taken(night->ledger, path) ||
					    may_be_taken_elsewhere(night, output)))
			return output;
	}
	return NULL;
}

static bool makes_wheels(const struct night *night)
{
	const GPtrArray *outputs = night->project->outputs;

	for (guint i = 0; i < outputs->len; i++) {
		g_autoptr(GPtrArray) patterns = wheel_patterns_of(outputs->pdata[i]);

		if (patterns->len)
			return true;
	}
	return false;
}

bool night_check_wheels(const struct night *night, GError **error)
{
	return !night->channel || !makes_wheels(night) ||
	       publish_check_wheels(night->channel, error);
}

/*
 * A wheel's name is not known before its script has run, so its number must be free for any name.
 * Being the highest also makes pip and uv prefer tonight's among the wheels of one version.
 */
static void take_free_wheel_number(struct night *night)
{
	int64_t highest = ledger_highest_wheel_number(night->ledger);

	if (highest >= 0 && makes_wheels(night))
		night->project->wheel_number = highest + 1;
}

bool night_take_free_names(struct night *night, GError **error)
{
	const GPtrArray *outputs = night->project->outputs;
	int64_t highest = 0;

	take_free_wheel_number(night);
	if (!first_taken(night))
		return true;
	for (guint i = 0; i < outputs->len; i++) {
		const struct output *output = outputs->pdata[i];
		int64_t used =
			ledger_highest_build_number(night->ledger, output->name, output->version);

		highest = MAX(highest, MAX(used, output->build_number - 1));
	}
	report_info("the channel has had these names before, so this set gets build number "
		    "%" G_GINT64_FORMAT,
		    highest + 1);
	if (!render_with_number(night->project, highest + 1, error))
		return false;
	const struct output *stuck = first_taken(night);

	if (!stuck)
		return true;
	fail_at(error, stuck->recipe->where,
		"%s-%s-%s is taken, and a higher build number does not change that name",
		stuck->name, stuck->version, stuck->build_string);
	return fail_hint(error,
			 "put the number in build.string: ${{ build_number }} in a recipe.yaml, "
			 "{{ PKG_BUILDNUM }} in a meta.yaml");
}

/* Goes back to the number that the interrupted set had, if tonight's names are not its names. */
static bool take_interrupted_names(struct night *night, GError **error)
{
	const struct set *set = night->before.interrupted->set;
	const GPtrArray *outputs = night->project->outputs;

	report_info("finishing the interrupted publish of set %s", set->id);
	night->project->wheel_number = set_wheel_number(set);
	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];

		for (guint j = 0; j < outputs->len; j++) {
			const struct output *output = outputs->pdata[j];

			if (!package->is_wheel && str_equal(output->name, package->record->name) &&
			    output->build_number != package->record->build_number)
				return render_with_number(night->project,
							  package->record->build_number, error);
		}
	}
	return true;
}

/* The first release's digest misses some inputs, so it only keeps a withdrawn set from coming back.
 */
static bool has_tonights_inputs(const struct ledger_entry *entry, const void *data)
{
	const struct night *night = data;
	const struct set *set = entry->set;

	return (entry->reason && str_equal(set->input_digest, night->digests.written)) ||
	       (str_equal(set->input_digest, night->digests.whole) &&
		input_reads_hold(night->project, set->reads));
}

/* Nights that were narrowed to other variants take nothing away from a set that came before. */
static const struct ledger_entry *find_undisturbed(const struct night *night,
						   const struct series *series)
{
	g_autoptr(GPtrArray) sets = baseline_sets(night->ledger, series);

	for (guint i = 1; i < sets->len; i++) {
		const struct set *set = sets->pdata[i];

		if (!str_equal(set->input_digest, night->digests.whole))
			continue;
		for (const char *const *name = strings_vector(set->variants); *name; name++)
			if (!baseline_leaves_out(sets, i, set_leaves_out_variant, *name))
				return NULL;
		return set->variants->len && input_reads_hold(night->project, set->reads)
			       ? ledger_find(night->ledger, series->label, set->id)
			       : NULL;
	}
	return NULL;
}

static bool find_followed_builds(const struct night *night, GError **error)
{
	g_autofree char *label_url = night->ledger && night->ledger->entries->len
					     ? channel_url(night->channel, night->label, NULL)
					     : NULL;

	return follow_find_builds(night->project, label_url, error);
}

bool night_resolve(struct night *night, bool rebuild, bool record_pins, GError **error)
{
	struct project *project = night->project;

	if (project->versions && !move_pins(project->versions, error))
		return false;
	bool rendered = project_render(project, PINS_TO_BUILD, error);

	/* Also if the recipes fail at these pins, which is then the fault to report. */
	if ((record_pins && !project_record_pins(project, rendered ? error : NULL)) || !rendered)
		return false;
	if (!project->outputs->len)
		return fail(error, ERR_INVALID,
			    "every output is skipped on this platform, so there is no set");
	if (!find_followed_builds(night, error) ||
	    !project_input_digests(project, &night->digests, error))
		return false;
	branch_remarks_report(project);
	if (!night->ledger)
		return true;
	struct series series = night_series(night);

	night->before = ledger_find_precedent(night->ledger, &series, has_tonights_inputs, night);
	if (night->before.interrupted && !night->starts_afresh)
		return take_interrupted_names(night, error);
	if (rebuild && night->before.built)
		report_info(
			"nothing is new since set %s, but --rebuild goes on; `follow` in VERSIONS "
			"would wait for a new dependency",
			night->before.built->set->id);
	if (rebuild)
		night->before = (struct precedent){ 0 };
	else if (!night->before.built && !night->before.incomplete)
		night->before.built = find_undisturbed(night, &series);
	return night->before.built || night_take_free_names(night, error);
}

/* Until the night is resolved, the pins may still be last night's. */
static char *describe_pins(const struct night *night)
{
	const struct versions_file *versions = night->project->versions;
	g_autoptr(GPtrArray) commits = strings_new();

	for (guint i = 0; versions && night->digests.whole && i < versions->pins->len; i++) {
		const struct pin *pin = versions->pins->pdata[i];

		strings_addf(commits, "%s@%.12s", pin->name, pin->commit);
	}
	return commits->len ? strings_join(commits, " ") : NULL;
}

struct ending night_ending(const struct night *night, const GError *error)
{
	const struct ledger_entry *built = night->before.built;

	return (struct ending){ built ? NIGHT_NOTHING_NEW : NIGHT_FAILED,
				night->channel,
				night_series(night),
				built ? built->set : NULL,
				error,
				faults_new(),
				describe_pins(night) };
}

void night_spell_place(const struct night *night, const char *ledger, GPtrArray *words)
{
	const struct versions_file *versions = night->project->versions;
	g_autofree char *public_ledger =
		redact_channel(ledger ?: (versions ? versions->nightly.ledger : NULL));

	strings_add_all(words, STRV(night->channel->backend->location, "--label", night->label));
	if (public_ledger)
		strings_add_all(words, STRV("--ledger", public_ledger));
}

void night_spell_publish(const struct night *night, const char *const *folders, const char *ledger,
			 GPtrArray *words)
{
	strings_add_all(words, STRV("pkgtool", "publish"));
	strings_add_all(words, folders);
	strings_add(words, "--to");
	night_spell_place(night, ledger, words);
}
