/* Which steps a run has, and what each waits for. Pure. */
#pragma once

#include "recipe/output/settings.h"
#include "steps/options.h"

typedef struct plan {
	const GPtrArray *outputs; /* borrowed */
	GPtrArray *steps;         /* one for each output, dependencies first */
	int group_count;          /* the most partitions that would all have work */
} Plan;

enum step_role {
	STEP_LEFT_OUT,  /* by --only or --without, which makes the set incomplete */
	STEP_ELSEWHERE, /* in another partition, or another platform's job */
	STEP_SUPPORT,   /* built for this partition's other steps; another partition delivers it */
	STEP_MEMBER,
};

struct step {
	size_t index; /* in the plan, like its output's in the rendered list */
	/* The output's name, with version and build if several steps have that name, and with
	 * @PLATFORM if the run has several. */
	char *id;
	const struct output *output;
	struct step *staging; /* the step whose files it inherits, or NULL */
	struct output_settings settings;
	bool is_optional_variant; /* by optional_if, or as it pins such a variant exactly */
	enum step_role role;
	const char *platform; /* whose jobs deliver it */
	int partition;

	/* Borrowed steps of this run, in plan order: those that its script may use... */
	GPtrArray *build_needs;
	/* ...those that its package may need once installed... */
	GPtrArray *run_needs;
	/* ...and those together with what its tests ask for. */
	GPtrArray *test_needs;
	/* Those of them that make a package, here or in any other partition. */
	GPtrArray *test_siblings;
	bool lacks_run_needs; /* an output that it depends on is not built in this run */
};

/* `outputs` outlives the plan. An unknown name in --only or --without is ERR_INVALID. */
struct plan *plan_new(const GPtrArray *outputs, const struct build_options *options,
		      GError **error);
void plan_free(struct plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

static inline struct step *plan_step(const struct plan *plan, size_t index)
{
	return plan->steps->pdata[index];
}

static inline bool step_is_run(const struct step *step)
{
	return step->role == STEP_MEMBER || step->role == STEP_SUPPORT;
}

/* What a required variant can do for a step, it does not risk on one that may fail. */
bool plan_has_safer_edge(const struct plan *plan, const struct output *from,
			 const struct output_edge *edge);

/* True if the jobs of `platform` deliver it, or if that is NULL. */
bool step_is_of_platform(const struct step *step, const char *platform);

/* True if it has tests that need an environment. */
bool step_has_tests(const struct step *step);

/* True if it has a package_contents test, which is among the checks of its package. */
bool step_tests_contents(const struct step *step);

/* The one step with this id or name, or of several the one for `machine`. Else ERR_INVALID. */
struct step *plan_find(const struct plan *plan, const char *word, const char *machine,
		       GError **error);

/* "SUBDIR/NAME-VERSION-BUILD.conda" */
char *output_package_path(const struct output *output);

/* Lets the outputs fail whose names match one of these globs, a string list that may be NULL. */
void plan_make_optional(const struct plan *plan, const GPtrArray *patterns);
