#include "release/ci_plan.h"

#include "base/redact.h"
#include "base/str.h"
#include "steps/branch_remarks.h"
#include "steps/plan.h"

#define CI_PLAN_FORMAT 1
/* GitHub's limit on the jobs of a matrix is 256, and GitLab's on a job's needs is 50. */
#define MOST_DEFAULT_JOBS 48

static json_t *command_json(const GPtrArray *words)
{
	g_autofree char *command = str_shell_command(strings_vector(words));

	return json_text(command);
}

static json_t *job_command(const struct night *night, const struct build_options *options,
			   int index, const char *folder)
{
	g_autoptr(GPtrArray) words = strings_new();
	g_autofree char *count = g_strdup_printf("--partition-count=%d", options->partition_count);
	g_autofree char *partition = g_strdup_printf("--partition-index=%d", index);

	strings_add_all(words, STRV("pkgtool", "build", count, partition, "--output-dir", folder,
				    "--series", project_series(night->project)));
	build_options_spell(options, REACHES_STEP | REACHES_ENV | REACHES_CHECKS | REACHES_JOB,
			    words);
	return command_json(words);
}

static json_t *describe_job(const struct night *night, const struct build_options *options,
			    const struct plan *plan, int index)
{
	g_autofree char *folder =
		g_strdup_printf("%s/" PARTITION_FOLDER_PREFIX "%d", options->output_dir, index);
	json_t *steps = json_array();

	for (guint i = 0; i < plan->steps->len; i++) {
		const struct step *step = plan_step(plan, i);

		if (step->role != STEP_LEFT_OUT && step->partition == index)
			json_array_append_new(steps, json_text(step->id));
	}
	return json_pack("{si si so so so}", "index", index, "count", options->partition_count,
			 "steps", steps, "output_dir", json_text(folder), "command",
			 job_command(night, options, index, folder));
}

/* One shell line that publishes the partitions and, if VERSIONS says how many to keep, prunes. */
static json_t *publish_command(const struct night *night, const json_t *jobs,
			       const struct ci_publishing *publishing)
{
	const struct versions_file *versions = night->project->versions;
	struct nightly_settings stored =
		versions ? versions->nightly : (struct nightly_settings){ 0 };
	g_autoptr(GPtrArray) folders = strings_new();
	g_autoptr(GPtrArray) publish = strings_new();
	g_autoptr(GPtrArray) prune = strings_new();

	if (!night->channel || !json_array_size(jobs))
		return json_null();
	for (size_t i = 0; i < json_array_size(jobs); i++)
		strings_add(folders, json_get_text(json_array_get(jobs, i), "output_dir"));
	night_spell_publish(night, strings_vector(folders), publishing->ledger,
			    publishing->sign_key, publish);
	if (!stored.keep || str_equal(night->label, LABEL_MAIN))
		return command_json(publish);
	strings_add_all(prune,
			STRV("pkgtool", "prune", "--series", project_series(night->project)));
	strings_addf(prune, "--keep=%d", stored.keep);
	night_spell_place(night, publishing->ledger, prune);
	g_autofree char *first = str_shell_command(strings_vector(publish));
	g_autofree char *second = str_shell_command(strings_vector(prune));

	return json_sprintf("%s && %s", first, second);
}

static void warn_of_credentials(const char *option, const char *const *assignments)
{
	for (; assignments && *assignments; assignments++) {
		g_autofree char *public = redact_urls_in(*assignments);

		if (!str_equal(public, *assignments))
			report_warning(
				"the jobs get %s %s, without its credential\nhint: pass that "
				"in a script's `secrets`, or use a stored login",
				option, public);
	}
}

static bool add_jobs(const struct night *night, json_t *jobs, GError **error)
{
	struct build_options options = project_options_now(night->project, night->project->options);
	g_autoptr(Plan) whole = plan_new(night->project->outputs, &options, error);

	if (!whole)
		return false;
	warn_of_credentials("--env", options.env);
	warn_of_credentials("--variant", options.render.variant_overrides);
	warn_of_credentials("--variants", STRV(options.render.variant_text));
	branch_remarks_report_pinned(night->project);
	if (!options.partition_count)
		options.partition_count = CLAMP(whole->group_count, 1, MOST_DEFAULT_JOBS);
	g_autoptr(Plan) plan = plan_new(night->project->outputs, &options, error);

	for (int i = 0; plan && i < options.partition_count; i++)
		json_array_append_new(jobs, describe_job(night, &options, plan, i));
	return plan != NULL;
}

json_t *ci_plan_new(const struct night *night, const struct ci_publishing *publishing,
		    GError **error)
{
	struct build_options options = project_options_now(night->project, night->project->options);
	g_autoptr(json_t) jobs = json_array();

	if (!night->before.built && !add_jobs(night, jobs, error))
		return NULL;
	return json_pack("{si sb ss si so so sO so}", "format", CI_PLAN_FORMAT, "new",
			 !night->before.built, "input_digest", night->digests.whole,
			 "partition_count", (int)json_array_size(jobs), "build_number",
			 options.build_number != NO_BUILD_NUMBER
				 ? json_integer(options.build_number)
				 : json_null(),
			 "versions", json_text(options.versions), "jobs", jobs, "publish",
			 publish_command(night, jobs, publishing));
}

json_t *ci_plan_github(const json_t *plan)
{
	const json_t *jobs = json_object_get(plan, "jobs");
	json_t *include = json_array();

	for (size_t i = 0; i < json_array_size(jobs); i++)
		json_array_append(include, json_array_get(jobs, i));
	return json_pack("{so}", "include", include);
}

/* The job that ran `plan` keeps the resolved VERSIONS as an artifact of the parent pipeline. */
static json_t *gitlab_build_job(const json_t *job)
{
	return json_pack("{ss ss s[{ss ss}] s[O] s{ss s[O]}}", "extends", ".pkgtool", "stage",
			 "build", "needs", "pipeline", "$PARENT_PIPELINE_ID", "job", "$PLAN_JOB",
			 "script", json_object_get(job, "command"), "artifacts", "when", "always",
			 "paths", json_object_get(job, "output_dir"));
}

json_t *ci_plan_gitlab(const json_t *plan)
{
	const json_t *jobs = json_object_get(plan, "jobs");
	const char *publish = json_get_text(plan, "publish");
	json_t *pipeline = json_pack("{s[ss] s{ss} s{s{}}}", "stages", "build", "publish",
				     "variables", "PLAN_JOB", "plan", ".pkgtool", "variables");

	for (size_t i = 0; i < json_array_size(jobs); i++) {
		g_autofree char *name = g_strdup_printf("build-%zu", i);

		json_object_set_new(pipeline, name, gitlab_build_job(json_array_get(jobs, i)));
	}
	if (publish)
		json_object_set_new(pipeline, "publish",
				    json_pack("{ss ss s[s]}", "extends", ".pkgtool", "stage",
					      "publish", "script", publish));
	/* GitLab refuses a pipeline without a job. */
	if (!json_array_size(jobs))
		json_object_set_new(pipeline, "nothing-new",
				    json_pack("{ss s[s]}", "stage", "build", "script",
					      "echo Nothing is new tonight"));
	return pipeline;
}
