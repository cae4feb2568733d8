#include "steps/forecast.h"

#include "base/cancel.h"
#include "base/parallel.h"
#include "base/str.h"
#include "pack/tie_package.h"

struct package_record *foreseen_record(const struct output *output, const GPtrArray *depends,
				       const GPtrArray *constrains)
{
	g_autoptr(json_t) json =
		json_pack("{ss ss ss sI ss so so}", "name", output->name, "version",
			  output->version, "build", output->build_string, "build_number",
			  (json_int_t)output->build_number, "subdir", output->subdir, "depends",
			  json_from_strings(depends), "constrains", json_from_strings(constrains));

	return package_record_from_json(json);
}

void forecast_free(struct forecast *forecast)
{
	if (!forecast)
		return;
	for (guint i = 0; forecast->steps && i < forecast->plan->steps->len; i++) {
		dependencies_free(forecast->steps[i].dependencies);
		g_clear_error(&forecast->steps[i].failure);
		g_ptr_array_unref(forecast->steps[i].packages);
	}
	g_free(forecast->steps);
	plan_free(forecast->plan);
	solver_free(forecast->solver);
	g_ptr_array_unref(forecast->ties);
	g_clear_pointer(&forecast->scratch, temp_dir_free);
	g_free(forecast);
}

/* A tie of the project's own hides the channels', so it limits what a step can take. */
static bool add_ties(struct forecast *forecast, GError **error)
{
	const struct versions_file *versions = forecast->project->versions;

	for (guint i = 0; versions && i < versions->pins->len; i++) {
		const struct pin *pin = versions->pins->pdata[i];
		g_autoptr(WrittenPackage) tie =
			pin->tie ? tie_write(pin->name, pin->commit, forecast->scratch, error)
				 : NULL;

		if (tie)
			env_packages_add(forecast->ties, tie->path, tie->record);
		else if (pin->tie)
			return false;
	}
	return true;
}

struct forecast *forecast_new(const struct project *project, const GPtrArray *outputs,
			      GError **error)
{
	const struct build_options *options = project->options;
	struct solver_options solving = { .channels = options->channels,
					  .platform = options->machine,
					  .refresh = true,
					  .run = options->run,
					  .any_channel = options->any_channel };
	g_autoptr(Forecast) forecast = g_new(struct forecast, 1);

	*forecast = (struct forecast){
		.project = project,
		.plan = plan_new(outputs,
				 outputs == project->outputs ? options : &default_build_options,
				 error),
		.solver = solver_new(&solving),
		.ties = env_packages_new()
	};
	if (!forecast->plan || !(forecast->scratch = temp_dir_new(NULL, error)) ||
	    !add_ties(forecast, error))
		return NULL;
	if (project->versions)
		plan_make_optional(forecast->plan, project->versions->nightly.optional);
	forecast->steps = g_new0(struct foreseen_step, forecast->plan->steps->len + 1);
	for (guint i = 0; i < forecast->plan->steps->len; i++) {
		forecast->steps[i].step = plan_step(forecast->plan, i);
		forecast->steps[i].packages = env_packages_new();
	}
	return g_steal_pointer(&forecast);
}

static struct foreseen_step *foreseen(const struct forecast *forecast, const struct step *step)
{
	return &forecast->steps[step->index];
}

GPtrArray *forecast_packages(const struct forecast *forecast, const GPtrArray *steps)
{
	g_autoptr(GPtrArray) packages = g_ptr_array_new();

	for (guint i = 0; i < steps->len; i++) {
		const struct foreseen_step *need = foreseen(forecast, steps->pdata[i]);

		if (!need->dependencies)
			return NULL;
		g_ptr_array_extend(packages, need->packages, NULL, NULL);
	}
	g_ptr_array_extend(packages, forecast->ties, NULL, NULL);
	return g_steal_pointer(&packages);
}

/* A folder like an extracted package's, with all that a later step's solve reads of one. */
static bool add_stand_in(const struct forecast *forecast, struct foreseen_step *self,
			 GError **error)
{
	const struct dependencies *dependencies = self->dependencies;
	g_autoptr(PackageRecord) record = foreseen_record(self->step->output, dependencies->depends,
							  dependencies->constrains);
	g_autofree char *name = output_package_path(self->step->output);
	g_autofree char *folder = path_join(forecast->scratch, name);
	g_autofree char *index = path_join(folder, "info", "index.json");
	g_autofree char *exports = path_join(folder, "info", "run_exports.json");
	g_autoptr(json_t) exported =
		dependencies->run_exports ? run_exports_to_json(dependencies->run_exports) : NULL;

	env_packages_add(self->packages, folder, record);
	return json_write(index, record->stored, 0, error) &&
	       (!exported || json_write(exports, exported, 0, error));
}

struct wave {
	const struct forecast *forecast;
	GPtrArray *steps; /* of struct foreseen_step, none of which needs another */
};

static bool solve_step(size_t index, void *data, GError **error)
{
	const struct wave *wave = data;
	const struct forecast *forecast = wave->forecast;
	struct foreseen_step *self = wave->steps->pdata[index];
	const struct step *step = self->step;
	g_autoptr(GPtrArray) locals = forecast_packages(forecast, step->build_needs);
	struct dependencies_request request = {
		.output = step->output,
		.locals = locals,
		.staging = step->staging ? foreseen(forecast, step->staging)->dependencies : NULL,
		.skips_host_exports = !self->needs_depends,
	};

	if (!locals)
		return true;
	self->dependencies = dependencies_resolve(forecast->solver, &request, &self->failure);
	return cancel_check(error) && (!self->dependencies || step->output->is_staging ||
				       add_stand_in(forecast, self, error));
}

/* A package that enters an environment brings its `depends` along, and its staging output's. */
static void note_needed_depends(const struct forecast *forecast)
{
	for (guint i = 0; i < forecast->plan->steps->len; i++) {
		const GPtrArray *needs = forecast->steps[i].step->build_needs;

		for (guint j = 0; j < needs->len; j++) {
			struct foreseen_step *need = foreseen(forecast, needs->pdata[j]);

			need->needs_depends |= !need->step->output->is_staging;
		}
	}
	for (guint i = 0; i < forecast->plan->steps->len; i++) {
		const struct foreseen_step *self = &forecast->steps[i];

		if (self->needs_depends && self->step->staging)
			foreseen(forecast, self->step->staging)->needs_depends = true;
	}
}

static bool is_ready(const struct step *step, const bool *was_tried)
{
	for (guint i = 0; i < step->build_needs->len; i++)
		if (!was_tried[((const struct step *)step->build_needs->pdata[i])->index])
			return false;
	return !was_tried[step->index];
}

bool forecast_solve(struct forecast *forecast, GError **error)
{
	guint count = forecast->plan->steps->len;
	g_autofree bool *was_tried = g_new0(bool, count + 1);

	note_needed_depends(forecast);
	for (;;) {
		g_autoptr(GPtrArray) steps = g_ptr_array_new();

		for (guint i = 0; i < count; i++)
			if (is_ready(forecast->steps[i].step, was_tried))
				g_ptr_array_add(steps, &forecast->steps[i]);
		if (!steps->len)
			return true;
		if (!parallel_for(steps->len, 0, solve_step, &(struct wave){ forecast, steps },
				  error))
			return false;
		for (guint i = 0; i < steps->len; i++)
			was_tried[((struct foreseen_step *)steps->pdata[i])->step->index] = true;
	}
}
