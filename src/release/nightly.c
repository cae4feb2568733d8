#include "release/nightly.h"

#include "base/report.h"
#include "base/str.h"
#include "channel/gates.h"
#include "channel/removal.h"
#include "channel/set_files.h"
#include "release/leftovers.h"
#include "steps/build.h"
#include "steps/step_tests.h"

void nightly_result_clear(struct nightly_result *result)
{
	g_clear_pointer(&result->set, set_free);
	g_clear_pointer(&result->pruned, g_ptr_array_unref);
}

static bool is_label_of(const struct channel *channel, const char *folder)
{
	if (!channel->backend->folder)
		return false;
	g_autofree char *root = path_resolve(channel->backend->folder);
	g_autofree char *real = path_resolve(folder);
	const char *below = path_within(real, root);

	return below && (!*below || g_str_has_prefix(below, LABEL_FOLDER));
}

/* The night has done its job by now, so a failure here is only a warning. */
static void tidy_output(const struct night *night, const struct series *series)
{
	const char *folder = night->project->options->output_dir;
	g_autoptr(GError) failure = NULL;

	/* What a channel keeps of a pruned set is for the channel to say. */
	if (is_label_of(night->channel, folder))
		return;
	g_autoptr(Ledger) ledger = ledger_read(night->channel, &failure);

	if (!ledger || !leftovers_remove(folder, ledger, series, &failure))
		report_warning("%s keeps the packages of pruned sets: %s", folder,
			       failure->message);
}

static bool prune_series(const struct night *night, int keep, struct nightly_result *result,
			 GError **error)
{
	struct series series = night_series(night);
	struct prune_options options = { series.label, series.name, series.platforms, keep,
					 .older_than_s = -1 };

	/* Releases are never pruned. */
	if (!keep || str_equal(night->label, LABEL_MAIN))
		return true;
	result->pruned = prune_sets(night->channel, &options, error);
	if (result->pruned)
		tidy_output(night, &series);
	return result->pruned != NULL;
}

static bool close_night(const struct night *night, int keep, struct nightly_result *result,
			GError **error)
{
	const struct versions_file *versions = night->project->versions;

	return (!versions || versions_file_save(versions, error)) &&
	       prune_series(night, keep, result, error);
}

static bool read_the_same(const struct step_state *state, const struct set *before)
{
	for (; state; state = state->staging) {
		g_autoptr(TextMap) reads =
			input_reads_of(state->setup.folder, state->result.late_inputs);

		if (!set_agrees_with_reads(before, reads))
			return false;
	}
	return true;
}

/* What went into the outputs that failed makes no difference. */
static bool adds_nothing(const struct build *build, const struct set *set, const struct set *before)
{
	if (set->complete || !set->input_digest || !before->input_digest)
		return false;
	/* By their inputs, since the build numbers differ. A tie follows from its users, and
	 * a wheel from its output. */
	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];

		if (!package->is_tie && !package->is_wheel &&
		    !text_map_has_value(before->package_inputs,
					text_map_get(set->package_inputs, package->path)))
			return false;
	}
	for (guint i = 0; i < build->plan->steps->len; i++) {
		const struct step_state *state = &build->states[i];

		if (state->progress.phase == PHASE_DONE && !state->output->is_staging &&
		    !read_the_same(state, before))
			return false;
	}
	return true;
}

static bool is_publishable(const struct nightly_result *result,
			   const struct publish_options *options)
{
	return result->build_code == EXIT_DONE ||
	       (result->build_code == EXIT_INCOMPLETE && (options->open_gates & GATE_INCOMPLETE));
}

/* A night that the gate for untested sets is sure to refuse is not worth building. */
static bool check_testable(const struct build *build, const struct publish_options *options,
			   GError **error)
{
	if (!project_requires_tests(build->project) || (options->open_gates & GATE_UNTESTED))
		return true;
	for (guint i = 0; i < build->plan->steps->len; i++) {
		const struct step_state *state = &build->states[i];

		if (state->step->role != STEP_MEMBER || !step_leaves_tests_unrun(build, state))
			continue;
		fail(error, ERR_INVALID,
		     "VERSIONS has require_tests, but this night would not run the tests of %s",
		     state->step->id);
		return fail_hint(error, "%s, or add --" GATE_UNTESTED_OPTION,
				 build->options->skip_tests ? "leave out --test skip"
							    : "give --emulator, or test on another "
							      "machine with `pkgtool plan`");
	}
	return true;
}

/* The build stays open while its set goes up, so that no other run changes the output directory. */
static bool build_and_publish(struct night *night, const struct publish_options *options,
			      struct nightly_result *result, GError **error)
{
	g_autoptr(Build) build = build_open(night->project, night->project->options, error);

	g_clear_pointer(&result->set, set_free);
	if (!build || !check_testable(build, options, error))
		return false;
	build->destination = night->ledger->entries->len ? night->channel : NULL;
	build->label = night->label;
	if (!(result->set = build_run(build, error)))
		return false;
	if (options->skips_wheels)
		set_drop_wheels(result->set);
	result->build_code = build_exit_code(build);
	if (!is_publishable(result, options))
		return true;
	result->gained_nothing = night->before.incomplete &&
				 adds_nothing(build, result->set, night->before.incomplete->set);
	if (result->gained_nothing)
		return true;
	if (night->before.interrupted &&
	    !str_equal(night->before.interrupted->set->id, result->set->id))
		return true;
	g_autoptr(Set) gathered =
		set_gather(STRV(build->output_dir), night->project->options->machine, error);

	result->published =
		gathered && publish_set(night->channel, gathered, options, error) != PUBLISH_FAILED;
	return result->published;
}

bool nightly_run(struct night *night, const struct publish_options *options, int keep,
		 struct nightly_result *result, GError **error)
{
	/* A night that was cut short after publishing still has its pins to write. */
	if (night->before.built)
		return night->before.built->state != ENTRY_PUBLISHED ||
		       close_night(night, keep, result, error);
	if (!build_and_publish(night, options, result, error))
		return false;
	if (night->before.interrupted && !result->published && is_publishable(result, options)) {
		/* The interrupted set cannot be made again byte for byte, so its names are spent.
		 */
		night->before.interrupted = NULL;
		if (!night_take_free_names(night, error) ||
		    !build_and_publish(night, options, result, error))
			return false;
	}
	return !(result->published || result->gained_nothing) ||
	       close_night(night, keep, result, error);
}

/* The options that would get the set in the output directory through the gates, if any are needed.
 */
static GPtrArray *find_overrides(const struct night *night)
{
	const struct build_options *options = night->project->options;
	g_autoptr(Set) set = set_gather(STRV(options->output_dir), options->machine, NULL);
	g_autoptr(Ledger) ledger = set ? ledger_read(night->channel, NULL) : NULL;
	GPtrArray *overrides = strings_new();

	if (ledger && gates_check_names(ledger, set, NULL))
		gates_add_overrides(ledger, set, night->label, overrides);
	return overrides;
}

/* Another `nightly` would move the pins again, and might build something else. */
static char *publish_command(const struct night *night, const struct publish_options *options,
			     const char *ledger)
{
	g_autoptr(GPtrArray) overrides = find_overrides(night);
	g_autoptr(GPtrArray) words = strings_new();

	if (!overrides->len)
		return NULL;
	night_spell_publish(night, STRV(night->project->options->output_dir), ledger, words);
	if (options->sign_key)
		strings_add_all(words, STRV("--sign-key", options->sign_key));
	if (night->channel->service && night->channel->service->creates_private)
		strings_add(words, "--private");
	if (options->skips_wheels)
		strings_add(words, "--" SKIP_WHEELS_OPTION);
	strings_add_all(words, strings_vector(overrides));
	return str_shell_command(strings_vector(words));
}

struct ending nightly_ending(const struct night *night, const struct publish_options *options,
			     const char *ledger, const struct nightly_result *result,
			     const GError *error)
{
	struct ending ending = night_ending(night, error);

	if (!result->set)
		return ending;
	ending.set = result->set;
	faults_find(ending.faults, STRV(night->project->options->output_dir), NULL);
	if (result->published)
		ending.verdict = NIGHT_PUBLISHED;
	else if (result->build_code != EXIT_FAILED && !result->gained_nothing &&
		 !error_is(error, ERR_CANCELLED))
		ending.publish_command = publish_command(night, options, ledger);
	return ending;
}
