#include "release/ci_plan.h"

#include "base/redact.h"
#include "base/str.h"
#include "release/runners.h"
#include "steps/branch_remarks.h"
#include "steps/plan.h"

/* GitHub's limit on the jobs of a matrix is 256, and GitLab's on a job's needs is 50. */
#define MOST_DEFAULT_JOBS 48

struct planner {
	struct ci_plan *plan;
	const struct project *project;
	struct build_options options; /* as the jobs are to have them */
	struct text_map *runners, *test_runners;
};

static void job_free(void *data)
{
	struct ci_job *job = data;

	g_free(job->runner);
	g_free(job->output_dir);
	g_ptr_array_unref(job->steps);
	g_free(job->command);
	g_free(job);
}

void ci_plan_free(struct ci_plan *plan)
{
	if (!plan)
		return;
	g_ptr_array_unref(plan->builds);
	g_ptr_array_unref(plan->tests);
	g_ptr_array_unref(plan->elsewhere);
	g_free(plan->publish);
	g_free(plan);
}

/* Takes `output_dir`. */
static struct ci_job *add_job(GPtrArray *jobs, int index, const char *platform,
			      const struct text_map *runners, char *output_dir)
{
	struct ci_job *job = g_new(struct ci_job, 1);

	*job = (struct ci_job){ index, platform, g_strdup(text_map_get(runners, platform)),
				output_dir, strings_new() };
	g_ptr_array_add(jobs, job);
	return job;
}

static char *build_command(const struct project *project, const struct build_options *options,
			   const char *folder)
{
	g_autoptr(GPtrArray) words = strings_new();

	strings_add_all(words, STRV("pkgtool", "build"));
	if (options->only_platform)
		strings_addf(words, "--only-platform=%s", options->only_platform);
	strings_addf(words, "--partition-count=%d", options->partition_count);
	strings_addf(words, "--partition-index=%d", options->partition_index);
	strings_add_all(words, STRV("--output-dir", folder, "--series", project_series(project)));
	build_options_spell(options, REACHES_STEP | REACHES_ENV | REACHES_CHECKS | REACHES_JOB,
			    words);
	return str_shell_command(strings_vector(words));
}

/* The ids of the steps that the options' job delivers: all, or those with tests. */
static void add_step_ids(GPtrArray *ids, const struct plan *steps,
			 const struct build_options *options, bool only_tested)
{
	for (guint i = 0; steps && i < steps->steps->len; i++) {
		const struct step *step = plan_step(steps, i);

		if (step->role != STEP_LEFT_OUT && step->partition == options->partition_index &&
		    step_is_of_platform(step, options->only_platform) &&
		    (!only_tested || step_has_tests(step) || step_tests_contents(step)))
			strings_add_unique(ids, step->id);
	}
}

/*
 * Adds the job of the options' partition, and the one that tests it if it is to have one. Where
 * this machine would cross-compile, a job on a `native` one may find other tests in its partition.
 */
static void add_partition(const struct planner *planner, const struct plan *steps,
			  const struct plan *native, const char *platform,
			  struct build_options options)
{
	int index = (int)planner->plan->builds->len;
	struct ci_job *job = add_job(
		planner->plan->builds, index, platform, planner->runners,
		g_strdup_printf("%s/" PARTITION_FOLDER_PREFIX "%d", options.output_dir, index));
	g_autoptr(GPtrArray) tested = strings_new();

	add_step_ids(job->steps, steps, &options, false);
	add_step_ids(tested, steps, &options, true);
	add_step_ids(tested, native, &options, true);
	options.defers_tests =
		tested->len && !options.skip_tests && text_map_get(planner->test_runners, platform);
	job->command = build_command(planner->project, &options, job->output_dir);
	if (options.defers_tests)
		strings_add_all(add_job(planner->plan->tests, index, platform,
					planner->test_runners, g_strdup(job->output_dir))
					->steps,
				strings_vector(tested));
}

static bool add_platform(const struct planner *planner, const char *platform, GError **error)
{
	const struct project *project = planner->project;
	struct build_options options = planner->options;
	int most_jobs = MAX(MOST_DEFAULT_JOBS / (int)project->targets->len, 1);

	options.only_platform = project->platforms->len > 1 ? platform : NULL;
	g_autoptr(Plan) whole = plan_new(project->outputs, &options, error);

	if (!whole)
		return false;
	if (!options.partition_count)
		options.partition_count = CLAMP(whole->group_count, 1, most_jobs);
	g_autoptr(Plan) steps = plan_new(project->outputs, &options, error);
	g_autoptr(GPtrArray) as_native =
		text_map_get(planner->test_runners, platform) &&
				!str_equal(platform, options.machine)
			? project_render_again(project, project->build_number, true, NULL)
			: NULL;
	g_autoptr(Plan) native = as_native ? plan_new(as_native, &options, NULL) : NULL;

	for (; steps && options.partition_index < options.partition_count;
	     options.partition_index++)
		add_partition(planner, steps, native, platform, options);
	return steps != NULL;
}

/* What a package needs may come from any job of its platform, and a noarch one from any at all. */
static char *test_command(const struct planner *planner, const struct ci_job *job)
{
	const GPtrArray *builds = planner->plan->builds;
	g_autoptr(GPtrArray) words = strings_new();

	strings_add_all(words, STRV("pkgtool", "test", job->output_dir));
	for (guint i = 0; i < builds->len; i++)
		if ((int)i != job->index)
			strings_add_all(
				words, STRV("--beside",
					    ((const struct ci_job *)builds->pdata[i])->output_dir));
	build_options_spell(&planner->options, REACHES_TEST, words);
	return str_shell_command(strings_vector(words));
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

static void add_other_builder(const struct planner *planner, const char *platform)
{
	const struct ci_job *job = add_job(planner->plan->elsewhere, 0, platform, NULL,
					   g_strdup_printf("%s/" PARTITION_FOLDER_PREFIX "%s",
							   planner->options.output_dir, platform));

	report_info("%s needs another builder, whose packages go into %s", platform,
		    job->output_dir);
}

static bool add_jobs(const struct planner *planner, GError **error)
{
	const struct project *project = planner->project;

	warn_of_credentials("--env", planner->options.env);
	warn_of_credentials("--variant", planner->options.render.variant_overrides);
	warn_of_credentials("--variants", STRV(planner->options.render.variant_text));
	branch_remarks_report_pinned(planner->plan->night->project);
	for (const char *const *name = strings_vector(project->platforms); *name; name++) {
		if (!strings_contain(project->targets, *name))
			add_other_builder(planner, *name);
		else if (!add_platform(planner, *name, error))
			return false;
	}
	for (guint i = 0; i < planner->plan->tests->len; i++) {
		struct ci_job *job = planner->plan->tests->pdata[i];

		job->command = test_command(planner, job);
	}
	return true;
}

static void add_folders(GPtrArray *words, const GPtrArray *jobs)
{
	for (guint i = 0; i < jobs->len; i++)
		strings_add(words, ((const struct ci_job *)jobs->pdata[i])->output_dir);
}

/* One shell line that publishes the jobs' work and, if VERSIONS says how many to keep, prunes. */
static char *publish_line(const struct ci_plan *plan, const struct ci_request *request,
			  const struct nightly_settings *stored)
{
	const struct night *night = plan->night;
	const char *series = project_series(night->project);
	g_autoptr(GPtrArray) folders = strings_new();
	g_autoptr(GPtrArray) publish = strings_new();
	g_autoptr(GPtrArray) prune = strings_new();

	add_folders(folders, plan->builds);
	add_folders(folders, plan->elsewhere);
	night_spell_publish(night, strings_vector(folders), request->ledger, publish);
	strings_add_all(publish, request->publish_words);
	strings_add_all(publish, STRV("--series", series, "--record-failure"));
	if (!stored->keep || str_equal(night->label, LABEL_MAIN))
		return str_shell_command(strings_vector(publish));
	strings_add_all(prune, STRV("pkgtool", "prune", "--series", series));
	strings_addf(prune, "--keep=%d", stored->keep);
	night_spell_place(night, request->ledger, prune);
	g_autofree char *first = str_shell_command(strings_vector(publish));
	g_autofree char *second = str_shell_command(strings_vector(prune));

	return g_strconcat(first, " && ", second, NULL);
}

static struct ci_plan *empty_plan(const struct night *night)
{
	struct ci_plan plan = { night, g_ptr_array_new_with_free_func(job_free),
				g_ptr_array_new_with_free_func(job_free),
				g_ptr_array_new_with_free_func(job_free) };

	return g_memdup2(&plan, sizeof plan);
}

struct ci_plan *ci_plan_new(const struct night *night, const struct ci_request *request,
			    GError **error)
{
	const struct project *project = night->project;
	struct nightly_settings stored =
		project->versions ? project->versions->nightly : (struct nightly_settings){ 0 };
	g_autoptr(CiPlan) plan = empty_plan(night);
	g_autoptr(TextMap) runners = runners_read(project, stored.runners, stored.runners_at,
						  "--runner", request->runners, error);
	g_autoptr(TextMap) test_runners =
		runners ? runners_read(project, stored.test_runners, stored.test_runners_at,
				       "--test-runner", request->test_runners, error)
			: NULL;
	struct planner planner = { plan, project, project_options_now(project, project->options),
				   runners, test_runners };

	if (!test_runners || (!night->before.built && !add_jobs(&planner, error)))
		return NULL;
	if (night->channel && plan->builds->len)
		plan->publish = publish_line(plan, request, &stored);
	return g_steal_pointer(&plan);
}
