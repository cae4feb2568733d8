#include "steps/installable.h"

#include "base/cancel.h"
#include "base/parallel.h"
#include "base/redact.h"
#include "base/settings.h"
#include "base/str.h"
#include "channel/channel.h"
#include "conda/record_v3.h"
#include "recipe/output/requirement.h"
#include "recipe/output/variant.h"
#include "steps/any_machine.h"
#include "steps/forecast.h"
#include "steps/scheduler.h"
#include "steps/step_report.h"
#include "steps/tests/cases.h"

struct check {
	const struct build *build;
	GPtrArray *set;    /* of struct env_package, each as for any machine */
	GError **failures; /* one for each step; NULL if it is not known to be uninstallable */
};

static GPtrArray *rendered_specs(const struct output *output, enum requirement_list list)
{
	const GPtrArray *items = output->recipe->requirements[list];
	GPtrArray *specs = strings_new();

	for (guint i = 0; i < items->len; i++) {
		char *spec = requirement_spec(output, items->pdata[i], false);

		if (spec)
			g_ptr_array_add(specs, spec);
	}
	return specs;
}

/* A package that another run builds, as far as its recipe tells. That run checks the rest. */
static struct package_record *rendered_record(const struct output *output)
{
	g_autoptr(GPtrArray) depends = rendered_specs(output, REQUIRES_RUN);
	g_autoptr(GPtrArray) constrains = rendered_specs(output, REQUIRES_CONSTRAINTS);

	return foreseen_record(output, depends, constrains);
}

static void add_package(GPtrArray *set, const char *path, const struct package_record *record)
{
	g_autoptr(PackageRecord) portable = record_for_any_machine(record);

	env_packages_add(set, path, portable);
}

/* A night is published without what it left out, but a plain build may be one of several. */
static bool comes_from_another_run(const struct build *build, const struct step *step)
{
	return step->role == STEP_ELSEWHERE ||
	       (step->role == STEP_LEFT_OUT && !build->options->must_install);
}

static GPtrArray *packages_of_set(const struct build *build)
{
	GPtrArray *set = env_packages_new();

	for (guint i = 0; i < build->plan->steps->len; i++) {
		const struct step_state *state = &build->states[i];

		if (state->progress.phase == PHASE_DONE && step_package(state)) {
			add_package(set, step_package(state)->path, step_package(state)->record);
		} else if (!state->output->is_staging &&
			   comes_from_another_run(build, state->step)) {
			g_autoptr(PackageRecord) record = rendered_record(state->output);
			g_autofree char *path = output_package_path(state->output);

			add_package(set, path, record);
		}
	}
	for (guint i = 0; i < build->ties->len; i++) {
		const struct env_package *tie = build->ties->pdata[i];

		add_package(set, tie->path, tie->record);
	}
	return set;
}

/* A downstream test shows nothing, since it is left out when there is no solution. */
static bool was_installed_by_test(const struct step_state *state)
{
	g_autoptr(GPtrArray) cases =
		state->result.notes.tests ? test_cases_read(state->setup.tests_yaml, NULL) : NULL;

	for (guint i = 0; cases && i < cases->len; i++)
		if (!((const struct test_case *)cases->pdata[i])->is_downstream)
			return true;
	return false;
}

static bool has_member_for(const struct environment *environment, const char *spec)
{
	g_autofree char *name = match_spec_name(spec);

	return !name || environment_find(environment, name);
}

static bool is_own_tie(const struct step_state *state, const char *spec)
{
	g_autofree char *name = match_spec_name(spec);

	return env_packages_have_name(state->setup.ties, name);
}

static bool has_say_on(const struct environment *environment, const char *name)
{
	for (guint i = 0; i < environment->packages->len; i++) {
		const struct env_package *member = environment->packages->pdata[i];

		for (guint j = 0; j < member->record->constrains->len; j++) {
			g_autofree char *other =
				match_spec_name(member->record->constrains->pdata[j]);

			if (str_equal(other, name))
				return true;
		}
	}
	return environment_find(environment, name) != NULL;
}

/* The host environment is a solution already if the package and its ties can simply join it. */
static bool fits_host(const struct step_state *state, const char *platform)
{
	const struct package_record *record = step_package(state)->record;
	const struct environment *host = state->result.dependencies->host;
	g_autoptr(GPtrArray) usable = env_packages_for(host->packages, platform);

	if (usable->len < host->packages->len)
		return false;
	for (guint i = 0; i < record->depends->len; i++) {
		const char *spec = record->depends->pdata[i];

		if (!spec_is_virtual(spec) && !environment_satisfies(host, spec) &&
		    (has_member_for(host, spec) || !is_own_tie(state, spec)))
			return false;
	}
	for (guint i = 0; i < record->constrains->len; i++) {
		const char *spec = record->constrains->pdata[i];

		if (has_member_for(host, spec) && !environment_satisfies(host, spec))
			return false;
	}
	return !has_say_on(host, record->name);
}

/* What an earlier build left in the output directory is not published with a night. */
static bool was_solved_already(const struct build *build, const struct step_state *state,
			       const char *platform)
{
	return !(build->options->must_install && build->earlier_packages) &&
	       ((str_equal(platform, step_test_platform(build, state)) &&
		 was_installed_by_test(state)) ||
		fits_host(state, platform));
}

/* Whether a solve asks only the servers that the step has asked, if any. */
static bool stays_with_known_servers(const struct build *build, const struct step_state *state,
				     const struct package_sources *sources)
{
	g_autoptr(GPtrArray) servers = solver_public_channels(build->solver, sources, NULL);

	return servers && (!servers->len || (!settings_offline() && step_used_servers(state)));
}

/* What needs no solver: the set hides its own names in every channel. */
static bool check_sibling(const char *text, const GPtrArray *set, GError **error)
{
	g_autoptr(MatchSpec) spec = match_spec_parse(text, NULL);
	g_autoptr(GPtrArray) others = strings_new();

	for (guint i = 0; spec && !spec->when && i < set->len; i++) {
		const struct package_record *record =
			((const struct env_package *)set->pdata[i])->record;

		if (match_spec_matches_record(spec, record))
			return true;
		if (str_equal(spec->name, record->name))
			g_ptr_array_add(others, package_record_stem(record));
	}
	g_autofree char *listed = strings_join(others, ", ");

	return !others->len ||
	       fail(error, ERR_FAILED, "it needs %s, but the set has %s", text, listed);
}

static bool check_siblings(const struct package_record *record, const GPtrArray *set,
			   GError **error)
{
	for (guint i = 0; i < record->depends->len; i++)
		if (!check_sibling(record->depends->pdata[i], set, error))
			return false;
	return true;
}

/* The borrowed packages that the set has for `platform`, but for the other variants of this one. */
static GPtrArray *set_around(const GPtrArray *whole, const struct package_record *record,
			     const char *platform)
{
	g_autoptr(GPtrArray) set = env_packages_for(whole, platform);
	GPtrArray *locals = g_ptr_array_new();

	for (guint i = 0; i < set->len; i++) {
		struct env_package *package = set->pdata[i];

		if (!str_equal(package->record->name, record->name) ||
		    package_records_name_one_build(package->record, record))
			g_ptr_array_add(locals, package);
	}
	return locals;
}

/* Those who install a night have its label too, and with it other projects' packages. */
static bool solves_with_destination(const struct build *build, const char *name,
				    struct package_sources sources)
{
	g_autofree char *url =
		build->destination ? channel_url(build->destination, build->label, NULL) : NULL;

	sources.next_channel = url;
	return url && solves_on_some_machine(build->solver, name, sources, NULL);
}

static void check_package(const struct check *check, const struct step_state *state,
			  const char *platform, GError **error)
{
	const struct build *build = check->build;
	const struct package_record *record = step_package(state)->record;
	bool must_install = build->options->must_install;
	g_autoptr(GPtrArray) locals = set_around(check->set, record, platform);
	struct package_sources sources = { locals, variant_channel_sources(state->output),
					   must_install ? NULL : build->earlier_packages,
					   .platform = platform };

	if (!must_install && !stays_with_known_servers(build, state, &sources))
		check_siblings(record, locals, error);
	else if (!solves_on_some_machine(build->solver, record->name, sources, error) &&
		 (must_install ? solves_with_destination(build, record->name, sources)
			       : error_is(*error, ERR_LAUNCH)))
		g_clear_error(error);
}

/* A noarch package is not lost to its own platform through a failure on another. */
static bool has_failed_elsewhere(const struct build *build, const struct step_state *state,
				 const char *platform)
{
	for (guint i = 0; i < build->plan->steps->len; i++)
		if (build->states[i].progress.phase == PHASE_FAILED &&
		    str_equal(build->states[i].output->host_platform, platform))
			return !str_equal(state->output->host_platform, platform);
	return false;
}

static bool check_step(size_t index, void *data, GError **error G_GNUC_UNUSED)
{
	const struct check *check = data;
	const struct step_state *state = &check->build->states[index];
	const GPtrArray *platforms = state->output->platforms;
	GError **failure = &check->failures[index];

	if (!step_delivers_package(state) ||
	    record_is_for_other_system(step_package(state)->record))
		return true;
	/* A noarch package is for every platform that shares it. */
	for (guint i = 0; !*failure && i < platforms->len; i++) {
		if (!was_solved_already(check->build, state, platforms->pdata[i]) &&
		    !has_failed_elsewhere(check->build, state, platforms->pdata[i]))
			check_package(check, state, platforms->pdata[i], failure);
		if (*failure && platforms->len > 1)
			fail_context(failure, "on %s", (char *)platforms->pdata[i]);
	}
	return true;
}

static void warn(struct step_state *state, const GError *failure)
{
	json_t **checks = &state->result.notes.checks;
	g_autofree char *public = redact_message(failure->message);

	report_warning("%s: %s", state->step->id, failure->message);
	if (!*checks)
		*checks = json_pack("{s[] s[]}", "errors", "warnings");
	json_array_append_new(json_object_get(*checks, "warnings"), json_text(public));
}

static void announce(struct build *build, struct step_state *state, GError **failure)
{
	if (error_is(*failure, ERR_LAUNCH)) {
		fail_context(failure, "cannot check that its package can be installed");
	} else {
		fail_context(failure, "its package cannot be installed");
		fail_hint(failure, "correct its run requirements, or name with -c each channel "
				   "that its users will have");
	}
	if (!build->options->must_install && !build->options->strict) {
		warn(state, *failure);
		return;
	}
	step_reject(build, state, *failure);
	scheduler_skip_dependents(build);
}

/* The recipe asked for it, so it is no fault. */
static void remark_on_v3(const struct step_state *state)
{
	if (state->progress.phase == PHASE_DONE && step_package(state) &&
	    package_record_needs_v3(step_package(state)->record))
		report_info("%s: its conditions, extras or flags hide it from every client that "
			    "does not read repodata v3",
			    state->step->id);
}

void set_check_installable(struct build *build)
{
	guint count = build->plan->steps->len;

	scheduler_skip_dependents(build);
	g_autoptr(GPtrArray) set = packages_of_set(build);
	g_autofree GError **failures = g_new0(GError *, count + 1);

	parallel_for(count, 0, check_step, &(struct check){ build, set, failures }, NULL);
	for (guint i = 0; i < count; i++) {
		if (failures[i] && !cancel_signal() &&
		    build->states[i].progress.phase == PHASE_DONE)
			announce(build, &build->states[i], &failures[i]);
		g_clear_error(&failures[i]);
		remark_on_v3(&build->states[i]);
	}
}
