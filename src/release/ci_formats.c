#include "release/ci_formats.h"

#include "base/str.h"

#define CI_PLAN_FORMAT 1
/* A job's `runner` is fit for GitHub's `runs-on`, which cannot be left empty. */
#define DEFAULT_RUNNER "ubuntu-latest"

static json_t *jobs_json(const struct ci_plan *plan, const GPtrArray *jobs)
{
	json_t *list = json_array();

	for (guint i = 0; i < jobs->len; i++) {
		const struct ci_job *job = jobs->pdata[i];
		json_t *json = json_pack("{ss so}", "platform", job->platform, "output_dir",
					 json_text(job->output_dir));

		if (job->command)
			json_object_update_new(json,
					       json_pack("{si si so so so}", "index", job->index,
							 "count", (int)plan->builds->len, "runner",
							 json_text(job->runner ?: DEFAULT_RUNNER),
							 "steps", json_from_strings(job->steps),
							 "command", json_text(job->command)));
		json_array_append_new(list, json);
	}
	return list;
}

json_t *ci_plan_json(const struct ci_plan *plan)
{
	const struct night *night = plan->night;
	struct build_options options = project_options_now(night->project, night->project->options);

	return json_pack(
		"{si sb ss si so so so so so so}", "format", CI_PLAN_FORMAT, "new",
		!night->before.built, "input_digest", night->digests.whole, "partition_count",
		(int)plan->builds->len, "build_number",
		options.build_number != NO_BUILD_NUMBER ? json_integer(options.build_number)
							: json_null(),
		"versions", json_text(options.versions), "jobs", jobs_json(plan, plan->builds),
		"test_jobs", jobs_json(plan, plan->tests), "other_builders",
		jobs_json(plan, plan->elsewhere), "publish", json_text(plan->publish));
}

json_t *ci_plan_github(const struct ci_plan *plan)
{
	return json_pack("{so}", "include", jobs_json(plan, plan->builds));
}

/* Every job of a later stage gets the output directory, also after a failure. */
static json_t *gitlab_job(const struct ci_job *job, const char *stage)
{
	json_t *json = json_pack("{ss ss s[o] s{ss s[o]}}", "extends", ".pkgtool", "stage", stage,
				 "script", json_text(job->command), "artifacts", "when", "always",
				 "paths", json_text(job->output_dir));

	if (job->runner)
		json_object_set_new(json, "tags", json_pack("[o]", json_text(job->runner)));
	return json;
}

static char *gitlab_name(const char *stage, const struct ci_job *job)
{
	return g_strdup_printf("%s-%d", stage, job->index);
}

/*
 * The last job to write each output directory. GitLab unpacks artifacts in no promised order, so a
 * building job's copy could replace the one with the tests' results.
 */
static json_t *gitlab_last_writers(const struct ci_plan *plan)
{
	json_t *names = json_array();

	for (guint i = 0; i < plan->builds->len; i++) {
		g_autofree char *name = gitlab_name("build", plan->builds->pdata[i]);

		json_array_append_new(names, json_text(name));
	}
	for (guint i = 0; i < plan->tests->len; i++) {
		const struct ci_job *job = plan->tests->pdata[i];
		g_autofree char *name = gitlab_name("test", job);

		json_array_set_new(names, (size_t)job->index, json_text(name));
	}
	return names;
}

/* Takes `more`, which holds further keys. */
static void add_gitlab_job(json_t *pipeline, const char *stage, const struct ci_job *job,
			   json_t *more)
{
	g_autofree char *name = gitlab_name(stage, job);
	json_t *json = gitlab_job(job, stage);

	json_object_update_new(json, more);
	json_object_set_new(pipeline, name, json);
}

json_t *ci_plan_gitlab(const struct ci_plan *plan)
{
	json_t *pipeline = json_pack("{s[sss] s{ss} s{s{}}}", "stages", "build", "test", "publish",
				     "variables", "PLAN_JOB", "plan", ".pkgtool", "variables");

	/* The job that ran `plan` keeps tonight's VERSIONS as an artifact of the parent pipeline.
	 */
	for (guint i = 0; i < plan->builds->len; i++)
		add_gitlab_job(pipeline, "build", plan->builds->pdata[i],
			       json_pack("{s[{ss ss}]}", "needs", "pipeline", "$PARENT_PIPELINE_ID",
					 "job", "$PLAN_JOB"));
	for (guint i = 0; i < plan->tests->len; i++)
		add_gitlab_job(pipeline, "test", plan->tests->pdata[i],
			       json_pack("{ss}", "when", "always"));
	/* The gates decide what a failed job means, and a refusal leaves the night's trace. */
	if (plan->publish)
		json_object_set_new(pipeline, "publish",
				    json_pack("{ss ss ss so s[o]}", "extends", ".pkgtool", "stage",
					      "publish", "when", "always", "dependencies",
					      gitlab_last_writers(plan), "script",
					      json_text(plan->publish)));
	/* GitLab refuses a pipeline without a job. */
	if (!plan->builds->len)
		json_object_set_new(pipeline, "nothing-new",
				    json_pack("{ss s[s]}", "stage", "build", "script",
					      "echo Nothing is new tonight"));
	return pipeline;
}
