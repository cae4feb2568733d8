#include "steps/step_checks.h"

#include "base/about.h"
#include "base/archive/extract.h"
#include "base/report.h"
#include "base/str.h"
#include "channel/set.h"
#include "conda/paths.h"
#include "recipe/output/setting_names.h"
#include "recipe/output/variant.h"
#include "steps/link_scripts.h"
#include "steps/overlaps.h"
#include "steps/step_package.h"
#include "steps/step_report.h"
#include "steps/step_wheels.h"

#define MOST_SHOWN 20

static bool restore_host_records(const struct step_state *state, const char *prefix, GError **error)
{
	if (!state)
		return true;
	g_autofree char *archive = path_join(state->result.kept, KEPT_HOST_RECORDS);
	g_autofree char *records = path_join(prefix, "conda-meta");

	return restore_host_records(state->staging, prefix, error) &&
	       (!fs_exists(archive) || extract_archive(archive, records, error));
}

/* For when a file seems missing: a run requirement need not be in the host environment. */
static bool check_against_run_environment(const struct build *build, const struct step_state *state,
					  const GPtrArray *siblings, struct link_check check,
					  GPtrArray *findings, GError **error)
{
	const struct package_sources sources = { siblings, variant_channel_sources(state->output),
						 build->earlier_packages,
						 .platform = state->output->host_platform };
	g_autoptr(Environment) run =
		solver_solve(build->solver, state->result.dependencies->depends, &sources, NULL);
	g_autoptr(GPtrArray) paths = run ? solver_fetch(build->solver, run, NULL) : NULL;
	g_autoptr(GArray) others = g_array_copy((GArray *)check.others);
	bool in_doubt;

	for (guint i = 0; paths && i < paths->len; i++) {
		const struct env_package *package = run->packages->pdata[i];

		g_array_append_vals(
			others, &(struct known_package){ package->record->name, paths->pdata[i] },
			1);
	}
	check.others = others;
	return check_links(&check, findings, &in_doubt, error);
}

/* Sets `asked_channels` if the findings depend on more than this run's packages. */
static bool check_payload_links(const struct build *build, struct step_state *state,
				const GPtrArray *siblings, GPtrArray *findings,
				bool *asked_channels, GError **error)
{
	g_autofree char *host = g_strconcat(state->result.kept, "-host", NULL);
	g_autoptr(GArray) others = g_array_new(false, false, sizeof(struct known_package));
	guint earlier_findings = findings->len;

	for (guint i = 0; i < siblings->len; i++) {
		const struct env_package *sibling = siblings->pdata[i];

		g_array_append_vals(
			others, &(struct known_package){ sibling->record->name, sibling->path }, 1);
	}
	struct link_check check = { .payload = step_payload(build, state, error),
				    .settings = &state->output->recipe->packing.linking,
				    .depends = step_package(state)->record->depends,
				    .exported = state->result.dependencies->received_depends,
				    .host_prefix = host,
				    .others = others };

	if (!check.payload || !restore_host_records(state, host, error) ||
	    !check_links(&check, findings, asked_channels, error))
		return false;
	if (!*asked_channels)
		return true;
	g_ptr_array_set_size(findings, (gint)earlier_findings);
	return check_against_run_environment(build, state, siblings, check, findings, error);
}

static bool check_cross_compiled(const struct build *build, struct step_state *state,
				 GPtrArray *findings, GError **error)
{
	if (!output_is_cross(state->output) || state->output->noarch != NOARCH_NONE)
		return true;
	const struct payload *payload = step_payload(build, state, error);
	g_autoptr(GPtrArray) allowed = json_to_strings(state->step->settings.foreign_files);

	if (payload)
		check_processor(payload, state->output->subdir, (struct globs){ allowed },
				findings);
	for (guint i = 1; payload && i < state->result.artifacts->len; i++) {
		const struct env_package *wheel = state->result.artifacts->pdata[i];

		if (!check_wheel_processor(wheel->path, state->output->subdir,
					   (struct globs){ allowed }, findings, error))
			return false;
	}
	return payload != NULL;
}

static struct size_budget budget_of(const struct build *build, const struct step_state *state)
{
	const struct size_budget *given = &build->options->budget;
	const struct output_settings *own = &state->step->settings;

	return (struct size_budget){ given->file ?: own->max_file_size,
				     given->package ?: own->max_package_size };
}

/* {"errors": [...], "warnings": [...]} */
static json_t *run_checks(const struct build *build, struct step_state *state,
			  const GPtrArray *siblings, bool *asked_channels, GError **error)
{
	g_autoptr(GPtrArray) paths = package_paths_read(step_package(state)->path, error);
	g_autoptr(GPtrArray) findings = findings_new();

	if (!paths || !overlaps_with_dependencies(state, paths, siblings, findings, error) ||
	    !check_cross_compiled(build, state, findings, error))
		return NULL;
	/* Without a package that it depends on, every link into that package would seem broken. */
	if (!state->step->lacks_run_needs &&
	    !check_payload_links(build, state, siblings, findings, asked_channels, error))
		return NULL;
	for (const char *const *warning = strings_vector(state->result.dependencies->warnings);
	     *warning; warning++)
		findings_add(findings, NULL, false, "%s", *warning);
	check_sizes(paths, step_package(state)->record->size, budget_of(build, state), findings);
	if (!build->options->skip_tests)
		step_check_contents(state, paths, findings);
	json_t *verdict = json_pack("{s[] s[]}", "errors", "warnings");

	for (guint i = 0; i < findings->len; i++) {
		const struct finding *finding = findings->pdata[i];

		json_array_append_new(
			json_object_get(verdict, finding->is_error ? "errors" : "warnings"),
			json_text(finding->message));
	}
	return verdict;
}

/* The package's bytes stand for its recipe too, if it carries that. */
static char *verdict_key(const struct build *build, const struct step_state *state,
			 const GPtrArray *siblings)
{
	struct size_budget budget = budget_of(build, state);
	g_autoptr(json_t) inputs = json_pack(
		"[s s O I I b b]", "checks 2", PKGTOOL_VERSION, step_package(state)->record->stored,
		(json_int_t)budget.file, (json_int_t)budget.package, build->options->skip_tests,
		state->step->lacks_run_needs);

	if (build->options->no_recipe || state->output->recipe->is_not_stored)
		json_array_append(inputs, state->output->rendered);
	for (guint i = 1; i < state->result.artifacts->len; i++)
		json_array_append(inputs,
				  ((const struct env_package *)state->result.artifacts->pdata[i])
					  ->record->stored);
	for (guint i = 0; i < siblings->len; i++)
		json_array_append(inputs,
				  ((const struct env_package *)siblings->pdata[i])->record->stored);
	return json_sha256(inputs);
}

static GPtrArray *first_messages(const json_t *messages)
{
	GPtrArray *shown = json_to_strings(messages);
	guint more = strings_keep_first(shown, MOST_SHOWN);

	if (more)
		strings_addf(shown, "%u more like these are listed in " SET_FILE, more);
	return shown;
}

static void note_verdict(struct step_notes *notes, json_t *verdict)
{
	if (!notes->checks)
		notes->checks = json_pack("{s[] s[]}", "errors", "warnings");
	for (const char *const *key = STRV("errors", "warnings"); *key; key++)
		json_array_extend(json_object_get(notes->checks, *key),
				  json_object_get(verdict, *key));
}

static void respell(json_t *messages, const struct output *output)
{
	for (size_t i = 0; i < json_array_size(messages); i++) {
		g_autofree char *text = setting_names_respell(
			&output->recipe->packing, json_string_value(json_array_get(messages, i)));

		json_array_set_new(messages, i, json_text(text));
	}
}

static bool announce(const struct build *build, struct step_state *state, json_t *verdict,
		     GError **error)
{
	json_t *errors = json_object_get(verdict, "errors"),
	       *warnings = json_object_get(verdict, "warnings");

	respell(errors, state->output);
	respell(warnings, state->output);
	if (build->options->strict) {
		json_array_extend(errors, warnings);
		json_array_clear(warnings);
	}
	g_autoptr(GPtrArray) shown_warnings = first_messages(warnings);
	g_autoptr(GPtrArray) shown_errors = first_messages(errors);
	g_autofree char *text = strings_join(shown_errors, "\n  ");

	for (guint i = 0; i < shown_warnings->len; i++)
		report_warning("%s: %s", state->step->id, (const char *)shown_warnings->pdata[i]);
	if (shown_warnings->len || shown_errors->len)
		note_verdict(&state->result.notes, verdict);
	return !shown_errors->len ||
	       fail(error, ERR_FAILED, "step %s failed its checks:\n  %s", state->step->id, text);
}

/* What packaging found is kept with the step's result, since only the prefix could show it. */
static void add_recorded_warnings(json_t *verdict, const struct step_state *state)
{
	json_t *warnings = json_object_get(verdict, "warnings");

	for (const struct step_state *from = state; from; from = from->staging) {
		const GPtrArray *recorded = from->result.record->warnings;

		for (const char *const *text = strings_vector(recorded); *text; text++) {
			g_autofree char *line =
				from == state ? g_strdup(*text)
					      : g_strdup_printf("in %s, %s", from->step->id, *text);

			json_array_append_new(warnings, json_text(line));
		}
	}
}

bool step_check(const struct build *build, struct step_state *state, GError **error)
{
	g_autoptr(GPtrArray) siblings = build_local_packages(build, state->step->run_needs);
	g_autofree char *key = verdict_key(build, state, siblings);
	g_autoptr(json_t) verdict = step_cache_fetch(build->cache, key, NULL);
	bool asked_channels = false;

	if (!verdict && (verdict = run_checks(build, state, siblings, &asked_channels, error)) &&
	    !asked_channels)
		step_cache_store(build->cache, key, verdict, NULL);
	g_clear_pointer(&state->result.payload, payload_free);
	if (!verdict)
		return false;
	add_recorded_warnings(verdict, state);
	return announce(build, state, verdict, error);
}

/* Of the paths in `unclaimed`, which it takes, those that this inheritor left out as well. */
static GPtrArray *still_unclaimed(GPtrArray *unclaimed, const struct step_state *inheritor)
{
	g_autoptr(GHashTable) left_out = g_hash_table_new(g_str_hash, g_str_equal);
	const GPtrArray *paths =
		inheritor->result.record ? inheritor->result.record->left_out : NULL;
	GPtrArray *remaining = strings_new();

	for (guint i = 0; paths && i < paths->len; i++)
		g_hash_table_add(left_out, paths->pdata[i]);
	for (guint i = 0; i < unclaimed->len; i++)
		if (g_hash_table_contains(left_out, unclaimed->pdata[i]))
			strings_add(remaining, unclaimed->pdata[i]);
	g_ptr_array_unref(unclaimed);
	return remaining;
}

/* An inheritor that was not built left nothing out, so nothing is said without all of them. */
static GPtrArray *unclaimed_files(const struct build *build, const struct step_state *staging)
{
	GPtrArray *unclaimed = strings_copy(staging->result.record->staged);

	for (guint i = 0; i < build->plan->steps->len; i++)
		if (build->states[i].staging == staging)
			unclaimed = still_unclaimed(unclaimed, &build->states[i]);
	return unclaimed;
}

static void check_staging_output(struct build *build, struct step_state *staging)
{
	g_autoptr(GPtrArray) unclaimed = unclaimed_files(build, staging);

	if (!unclaimed->len)
		return;
	staging->result.notes.unclaimed = strings_copy(unclaimed);
	guint more = strings_keep_first(unclaimed, MOST_SHOWN);

	if (more)
		strings_addf(unclaimed, "and %u more, listed in " SET_FILE, more);
	g_autofree char *list = strings_join(unclaimed, "\n  ");
	g_autofree char *key =
		setting_names_respell(&staging->output->recipe->packing, "build.files");

	(build->options->strict ? report_error : report_warning)(
		"%s staged files that no output claims:\n  %s\n"
		"hint: add them to an output's %s, or remove them in the staging script",
		staging->step->id, list, key);
	if (build->options->strict)
		staging->progress.phase = PHASE_FAILED;
}

static void announce_late(struct build *build, struct step_state *state, const GPtrArray *warnings)
{
	g_autoptr(json_t) verdict =
		json_pack("{s[] so}", "errors", "warnings", json_from_strings(warnings));
	g_autoptr(GError) error = NULL;

	if (announce(build, state, verdict, &error))
		return;
	step_reject(build, state, error);
}

static void check_packages_together(struct build *build)
{
	g_autoptr(GPtrArray) warnings =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

	for (guint i = 0; i < build->plan->steps->len; i++) {
		g_ptr_array_add(warnings, strings_new());
		if (step_delivers_package(&build->states[i]))
			link_scripts_check(build, &build->states[i], warnings->pdata[i]);
	}
	overlaps_among_strangers(build, warnings);
	for (guint i = 0; i < warnings->len; i++)
		announce_late(build, &build->states[i], warnings->pdata[i]);
}

void set_check_across_steps(struct build *build)
{
	check_packages_together(build);
	set_check_wheel_names(build);
	for (guint i = 0; i < build->plan->steps->len; i++)
		if (build->states[i].output->is_staging &&
		    build->states[i].progress.phase == PHASE_DONE)
			check_staging_output(build, &build->states[i]);
}
