#include "steps/follow.h"

#include "base/parallel.h"
#include "base/redact.h"
#include "base/report.h"
#include "base/str.h"
#include "recipe/output/variant.h"
#include "steps/any_machine.h"
#include "steps/forecast.h"
#include "steps/project_recipes.h"
#include "steps/variant_names.h"
#include "upstream/pins/followed_builds.h"

#define HOST "host"
#define RUN "run"
#define BUILD "build/"

struct search {
	const struct project *project;
	const char *label_url;
	const GPtrArray *names; /* string list, in lower case */
	GPtrArray *solved;      /* sorted string list: the label_of each step that has its builds */
	bool depends_on_machine; /* a step has no solution, or follows a tool in `build` */

	/* Of the rendering that is being searched. */
	struct forecast *forecast;
	struct environment **installed; /* for each step, its package's environment; or NULL */
};

static bool only_runs_with(const struct output *output, const char *name)
{
	return output_requires(output, REQUIRES_RUN, name) &&
	       !output_requires(output, REQUIRES_HOST, name);
}

static bool only_runs_with_any(const struct output *output, const GPtrArray *names)
{
	for (guint i = 0; i < names->len; i++)
		if (only_runs_with(output, names->pdata[i]))
			return true;
	return false;
}

static void ask_for_depends(const struct search *search, const struct step *step)
{
	struct foreseen_step *steps = search->forecast->steps;

	if (!only_runs_with_any(step->output, search->names))
		return;
	steps[step->index].needs_depends = true;
	for (guint i = 0; i < step->run_needs->len; i++)
		steps[((const struct step *)step->run_needs->pdata[i])->index].needs_depends = true;
}

static void add_for_any_machine(GPtrArray *packages, const GPtrArray *originals)
{
	for (guint i = 0; i < originals->len; i++) {
		const struct env_package *package = originals->pdata[i];
		g_autoptr(PackageRecord) record = record_for_any_machine(package->record);

		env_packages_add(packages, package->path, record);
	}
}

/* As the check that a package can be installed: the night's label counts if the channels fail. */
static bool solve_installed(size_t index, void *data, GError **error G_GNUC_UNUSED)
{
	const struct search *search = data;
	struct foreseen_step *self = &search->forecast->steps[index];
	const struct output *output = self->step->output;
	struct solver *solver = search->forecast->solver;
	g_autoptr(GPtrArray) needs = forecast_packages(search->forecast, self->step->run_needs);
	g_autoptr(GPtrArray) locals = env_packages_new();
	struct package_sources sources = { .locals = locals,
					   .channel_sources = variant_channel_sources(output),
					   .platform = output->host_platform };
	struct environment **found = &search->installed[index];

	if (!needs || !self->packages->len || !only_runs_with_any(output, search->names))
		return true;
	add_for_any_machine(locals, self->packages);
	add_for_any_machine(locals, needs);
	if (solve_for_some_machine(solver, output->name, sources, found, &self->failure))
		return true;
	sources.next_channel = search->label_url;
	if (search->label_url && solve_for_some_machine(solver, output->name, sources, found, NULL))
		g_clear_error(&self->failure);
	return true;
}

/* Without passwords, as a plan's jobs have the values. It takes the list. */
static GPtrArray *made_public(GPtrArray *assignments)
{
	for (guint i = 0; i < assignments->len; i++)
		str_replace((char **)&assignments->pdata[i], redact_urls_in(assignments->pdata[i]));
	return assignments;
}

/* Borrowed. A noarch package is there once, but its staging output may be for each platform. */
static char *subdir_of(const struct output *output)
{
	return output->is_staging ? output->host_platform : output->subdir;
}

/* Only the keys that multiply an output are sure to be read on a machine of any platform. */
static GPtrArray *variant_among_namesakes(const GPtrArray *outputs, const struct output *output)
{
	g_autoptr(GPtrArray) neighbours = g_ptr_array_new();

	for (guint i = 0; i < outputs->len; i++)
		if (str_equal(subdir_of(outputs->pdata[i]), subdir_of(output)))
			g_ptr_array_add(neighbours, outputs->pdata[i]);
	return made_public(variant_differences(neighbours, output));
}

/* The same for one step in each rendering. */
static char *label_of(const struct output *output, const GPtrArray *variant)
{
	g_autofree char *values = strings_join(variant, " ");

	return g_strdup_printf("%s %s %d %s", output->name, subdir_of(output), output->is_staging,
			       values);
}

/* True if the environment has the name. */
static bool note_member(const struct search *search, struct followed_build place, const char *name,
			const struct environment *environment)
{
	const struct env_package *member = environment ? environment_find(environment, name) : NULL;

	if (!member)
		return false;
	place.package = member->record;
	followed_builds_add(search->project->versions->followed, &place);
	return true;
}

static void note_step(struct search *search, const struct foreseen_step *self)
{
	const struct output *output = self->step->output;
	g_autoptr(GPtrArray) variant =
		variant_among_namesakes(search->forecast->plan->outputs, output);
	g_autofree char *label = label_of(output, variant);
	g_autofree char *tools = g_strconcat(BUILD, output->build_platform, NULL);
	struct followed_build build = { output->name, subdir_of(output), variant, tools };
	struct followed_build host = { output->name, subdir_of(output), variant, HOST };
	struct followed_build run = { output->name, subdir_of(output), variant, RUN };
	bool is_first = !sorted_strings_contain(search->solved, label);

	for (const char *const *name = strings_vector(search->names); *name; name++) {
		search->depends_on_machine |=
			note_member(search, build, *name, self->dependencies->build);
		if (is_first)
			note_member(search, host, *name, self->dependencies->host);
		if (is_first && only_runs_with(output, *name))
			note_member(search, run, *name, search->installed[self->step->index]);
	}
	if (!self->failure)
		sorted_strings_add_unique(search->solved, label);
}

static bool search_forecast(struct search *search, struct forecast *forecast, GError **error)
{
	guint count = forecast->plan->steps->len;

	search->forecast = forecast;
	search->installed = g_new0(struct environment *, count + 1);
	for (guint i = 0; i < count; i++)
		ask_for_depends(search, forecast->steps[i].step);
	bool ok = forecast_solve(forecast, error) &&
		  parallel_for(count, 0, solve_installed, search, error);

	for (guint i = 0; i < count; i++) {
		if (forecast->steps[i].dependencies)
			note_step(search, &forecast->steps[i]);
		else
			search->depends_on_machine = true;
		environment_free(search->installed[i]);
	}
	g_clear_pointer(&search->installed, g_free);
	return ok;
}

/* A job may build natively what this machine would cross-compile, or could not. */
static bool search_natively(struct search *search, GError **error)
{
	const struct project *project = search->project;

	if (!search->depends_on_machine || !project_has_foreign_target(project))
		return true;
	g_autoptr(GPtrArray) outputs =
		project_render_again(project, project->build_number, true, error);
	g_autoptr(Forecast) forecast = outputs ? forecast_new(project, outputs, error) : NULL;

	return forecast && search_forecast(search, forecast, error);
}

/* A step that the night can do without fails in its own time. */
static bool check_solved(const struct search *search, struct foreseen_step *self, GError **error)
{
	const struct step *step = self->step;

	if (!self->failure || step->role == STEP_LEFT_OUT)
		return true;
	g_autoptr(GPtrArray) variant =
		variant_among_namesakes(search->project->outputs, step->output);
	g_autofree char *label = label_of(step->output, variant);

	if (sorted_strings_contain(search->solved, label))
		return true;
	fail_context(&self->failure, "cannot tell which builds %s follows", step->id);
	if (step->settings.optional) {
		report_warning("%s", self->failure->message);
		return true;
	}
	fail_with(error, &self->failure);
	if (error_is(*error, ERR_INVALID))
		return false;
	return fail_hint(error, "name each channel of its dependencies with -c, even the night's "
				"own label; a plan also needs its jobs' CONDA_OVERRIDE_ variables");
}

static bool find_builds(const struct project *project, const GPtrArray *names,
			const char *label_url, GError **error)
{
	g_autoptr(GPtrArray) solved = strings_new();
	g_autoptr(Forecast) forecast = forecast_new(project, project->outputs, error);
	struct search search = { project, label_url, names, solved };
	bool ok = forecast && search_forecast(&search, forecast, error) &&
		  search_natively(&search, error);

	for (guint i = 0; ok && i < forecast->plan->steps->len; i++)
		ok = check_solved(&search, &forecast->steps[i], error);
	return ok;
}

static bool check_not_own(const struct project *project, const char *name, GError **error)
{
	for (guint i = 0; i < project->outputs->len; i++) {
		const struct output *output = project->outputs->pdata[i];

		if (output->is_staging || !str_equal(output->name, name))
			continue;
		fail_at(error, project->versions->nightly.follow_at,
			"%s is an output of this project, so every night would make another", name);
		return fail_hint(error, "`follow` takes packages that other projects publish");
	}
	return true;
}

/* The names that the outputs ask for to build or to run. */
static GPtrArray *required_names(const GPtrArray *outputs)
{
	GPtrArray *names = strings_new();

	for (guint i = 0; i < outputs->len; i++) {
		const struct output *output = outputs->pdata[i];

		for (size_t list = REQUIRES_BUILD; list <= REQUIRES_RUN; list++) {
			const GPtrArray *items = output->recipe->requirements[list];

			for (guint j = 0; j < items->len; j++)
				sorted_strings_add_unique(
					names, ((const struct requirement *)items->pdata[j])->name);
		}
	}
	return names;
}

/* The name may well be for a recipe, a platform or a variant that this run leaves out. */
static bool is_part_of_project(const struct project *project)
{
	const struct versions_file *versions = project->versions;
	const char *const *platforms = project->options->render.target_platforms;
	g_auto(VariantNames) variants = { 0 };

	return project_recipes_are_chosen(project->options, versions) ||
	       (versions->nightly.platforms && platforms && *platforms) ||
	       (variant_names_find(project, &variants, NULL) && variants.is_narrowed);
}

static bool check_is_required(const struct project *project, const char *name, GError **error)
{
	g_autoptr(GPtrArray) required = required_names(project->outputs);
	const char *near = str_nearest(name, strings_vector(required));
	g_autoptr(GError) fault = NULL;

	if (strings_contain(required, name))
		return true;
	fail_at(&fault, project->versions->nightly.follow_at,
		"`follow` names %s, but no output depends on it", name);
	if (near)
		fail_hint(&fault, "did you mean '%s'?", near);
	else
		fail_hint(&fault, "give the bare name of a package in requirements.host, build or "
				  "run, or of one that comes with those of host or build");
	if (!is_part_of_project(project))
		return fail_with(error, &fault);
	report_warning("%s", fault->message);
	return true;
}

/* Says which builds of a name were found. Finding none may be a fault. */
static bool account_for(const struct project *project, const char *name, GError **error)
{
	const GPtrArray *builds = project->versions->followed;
	g_autoptr(GPtrArray) found = strings_new();

	for (guint i = 0; i < builds->len; i++) {
		const struct package_record *package =
			((const struct followed_build *)builds->pdata[i])->package;

		if (str_equal(package->name, name))
			strings_addf(found, "%s %s", package->version, package->build);
	}
	if (!found->len)
		return check_is_required(project, name, error);
	strings_sort_unique(found);
	g_autofree char *list = strings_join_first(found, 3, ", ");

	report_info("follow %s: %s", name, list);
	return true;
}

static bool find_named(struct project *project, const char *label_url, GError **error)
{
	g_autoptr(GPtrArray) names = strings_new();

	for (const char *const *given = strings_vector(project->versions->nightly.follow); *given;
	     given++) {
		g_autofree char *name = g_ascii_strdown(*given, -1);

		if (!check_not_own(project, name, error))
			return false;
		strings_add_unique(names, name);
	}
	if (!names->len)
		return true;
	if (!find_builds(project, names, label_url, error))
		return false;
	for (guint i = 0; i < names->len; i++)
		if (!account_for(project, names->pdata[i], error))
			return false;
	return true;
}

bool follow_find_builds(struct project *project, const char *label_url, GError **error)
{
	struct versions_file *versions = project->versions;

	if (!versions || (!versions->nightly.follow && !versions->followed->len))
		return true;
	g_ptr_array_set_size(versions->followed, 0);
	return find_named(project, label_url, error) &&
	       (!project->versions_copy || project_record_pins(project, error));
}

bool follow_holds_builds(const struct project *project)
{
	return project->versions && project->versions->followed->len;
}

void follow_add_inputs(const struct project *project, GPtrArray *parts)
{
	if (!follow_holds_builds(project))
		return;
	g_autoptr(GPtrArray) lines = followed_builds_lines(project->versions->followed);
	g_autoptr(json_t) all = json_from_strings(lines);
	g_autofree char *digest = json_sha256(all);

	strings_addf(parts, "[followed] %s", digest);
}

static bool is_for(const struct followed_build *build, const struct output *output,
		   const GPtrArray *values)
{
	for (const char *const *value = strings_vector(build->variant); *value; value++)
		if (!strings_contain(values, *value))
			return false;
	return str_equal(build->output, output->name) &&
	       str_equal(build->subdir, subdir_of(output));
}

static GPtrArray *held_in(const struct project *project, const struct output *output,
			  const char *environment)
{
	if (!follow_holds_builds(project))
		return NULL;
	g_autoptr(GPtrArray) values = made_public(variant_assignments(output));
	GPtrArray *held = g_ptr_array_new();

	for (guint i = 0; i < project->versions->followed->len; i++) {
		const struct followed_build *build = project->versions->followed->pdata[i];

		if (str_equal(build->environment, environment) && is_for(build, output, values))
			g_ptr_array_add(held, build->package);
	}
	return held;
}

GPtrArray *follow_held_in_host(const struct project *project, const struct output *output)
{
	return held_in(project, output, HOST);
}

GPtrArray *follow_held_in_build(const struct project *project, const struct output *output)
{
	g_autofree char *environment = g_strconcat(BUILD, output->build_platform, NULL);

	return held_in(project, output, environment);
}
