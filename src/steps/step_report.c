#include "steps/step_report.h"

#include "base/redact.h"
#include "base/report.h"
#include "base/str.h"
#include "steps/test_setup.h"

static const char *status_of(const struct step_state *state)
{
	if (state->progress.phase == PHASE_DONE)
		return state->result.cached ? "cached" : "built";
	return state->progress.phase == PHASE_FAILED ? "failed" : "skipped";
}

void step_report_done(const struct step_state *state)
{
	g_autofree char *time = str_duration(state->result.wall_s);
	const struct env_package *package = step_package(state);
	g_autofree char *size = package ? str_size(package->record->size) : NULL;

	report_info("%s: %s [%s%s%s]", state->step->id, status_of(state), time, size ? ", " : "",
		    size ?: "");
}

/* `debug` runs only the script; a rejected package needs `build` for its checks and tests. */
static char *rerun_command(const struct build *build, const struct step_state *state,
			   bool with_tests)
{
	struct build_options options = project_options_now(build->project, build->options);
	bool needs_others = !with_tests && state->step->build_needs->len;
	g_autofree char *here = g_get_current_dir();
	g_autoptr(GPtrArray) words = strings_new();
	const char *const *start =
		with_tests ? STRV("pkgtool", "build", "--only") : STRV("pkgtool", "debug");

	strings_add_all(words, start);
	strings_add(words, state->step->id);
	build_options_spell(&options, REACHES_STEP, words);
	build_options_spell_list(needs_others ? "--build-env" : "--env", options.env, words);
	if (build->earlier_packages)
		strings_add_all(words,
				STRV("--output-dir", path_within(build->earlier_packages, here)
							     ?: build->earlier_packages));
	if (with_tests)
		build_options_spell(&options, REACHES_CHECKS, words);
	strings_add(words, with_tests ? "--keep-build" : "--run");
	return str_shell_command(strings_vector(words));
}

void step_report_failed(const struct build *build, struct step_state *state, const GError *error)
{
	if (error_is(error, ERR_CANCELLED))
		return;
	g_autofree char *subject = g_strconcat("step ", state->step->id, NULL);
	g_autofree char *message = g_str_has_prefix(error->message, subject)
					   ? g_strdup(error->message)
					   : g_strconcat(subject, ": ", error->message, NULL);
	g_autofree char *command = rerun_command(build, state, state->result.rejected);
	g_autofree char *script_only = rerun_command(build, state, false);

	str_replace(&state->result.notes.error, g_strdup(message));
	if (build->original) {
		report_error("%s", message);
		return;
	}
	str_replace(&state->result.notes.rerun, g_strdup(command));
	report_error("%s\nhint: to run this step again alone: %s%s%s", message, command,
		     state->result.rejected ? "\nhint: to run only its script: " : "",
		     state->result.rejected ? script_only : "");
}

void step_reject(const struct build *build, struct step_state *state, const GError *error)
{
	state->progress.phase = PHASE_FAILED;
	state->result.rejected = true;
	step_report_failed(build, state, error);
}

void step_report_skipped(struct step_state *state, const struct step_state *need)
{
	g_autofree char *reason =
		need ? g_strdup_printf("it needs %s, which %s", need->step->id,
				       need->progress.phase == PHASE_FAILED ? "failed"
									    : "was skipped")
		     : g_strdup("the run stopped at a failure");

	str_replace(&state->result.notes.reason, g_strdup(reason));
	if (need)
		report_info("%s: skipped, as %s", state->step->id, reason);
}

static void add_if_present(json_t *entry, const char *key, const struct build *build,
			   const struct step_state *state, const char *folder, const char *suffix)
{
	g_autofree char *path = build_step_path(build, state, folder, suffix);

	if (fs_exists(path))
		json_set_text(entry, key, path_within(path, build->output_dir));
}

/* The set is published. */
static void add_message(json_t *entry, const char *key, const char *text)
{
	g_autofree char *redacted = redact_message(text);

	json_set_text(entry, key, redacted);
}

static void add_notes(json_t *entry, const struct step_notes *notes)
{
	if (notes->script_run)
		json_object_update_new(entry, run_result_json(notes->script_run));
	json_object_update_new(
		entry, json_pack("{sO* sO* sO* so* so*}", "compiler_cache", notes->compiler_cache,
				 "checks", notes->checks, "test_runs", notes->test_runs,
				 "repackaged", notes->repackaged ? json_true() : NULL, "unclaimed",
				 notes->unclaimed ? json_from_strings(notes->unclaimed) : NULL));
	add_message(entry, "reason", notes->reason);
	add_message(entry, "error", notes->error);
	add_message(entry, "rerun", notes->rerun);
	json_set_text(entry, "tests", notes->tests);
}

static void add_package(json_t *entry, const struct build *build, const struct step_state *state)
{
	g_autofree char *path = output_package_path(state->output);

	json_set_text(entry, "package", state->output->is_staging ? NULL : path);
	json_object_update_new(entry,
			       json_pack("{so*}", "test_setup", test_setup_describe(build, state)));
}

json_t *step_report_json(const struct build *build, const struct step_state *state)
{
	const struct output *output = state->output;
	bool launch_failed = state->result.notes.script_run &&
			     state->result.notes.script_run->outcome == RUN_NOT_STARTED;
	json_t *entry = json_pack("{ss ss ss ss ss sb sn sn}", "name", output->name, "id",
				  state->step->id, "version", output->version, "build",
				  output->build_string, "status", status_of(state), "optional",
				  state->step->settings.optional, "wall_s", "peak_memory_bytes");

	/* The script's own figures win; without a script, the time is what the step took in all. */
	if (!launch_failed && state->result.wall_s > 0)
		json_object_set_new(
			entry, "wall_s",
			json_real((double)(long)(state->result.wall_s * 1000 + 1) / 1000));
	add_notes(entry, &state->result.notes);
	add_package(entry, build, state);
	if (state->step->role == STEP_LEFT_OUT)
		json_set_text(entry, "reason", SET_LEFT_OUT_REASON);
	add_if_present(entry, "log", build, state, "logs", ".log");
	add_if_present(entry, "metrics", build, state, "metrics", "");
	return entry;
}
