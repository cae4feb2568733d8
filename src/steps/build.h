/* One run of a plan: what its steps share, and the state of each. */
#pragma once

#include "base/lock.h"
#include "base/report.h"
#include "channel/set.h"
#include "conda/package.h"
#include "env/dependencies.h"
#include "pack/payload.h"
#include "recipe/output/script.h"
#include "steps/cache/step_cache.h"
#include "steps/plan.h"
#include "steps/project.h"

enum step_phase {
	PHASE_WAITING,
	PHASE_BUILDING,
	PHASE_BUILT,
	PHASE_VERIFYING, /* checks, then tests */
	PHASE_DONE,
	PHASE_FAILED,
	PHASE_SKIPPED,
};

/* Only the thread that works on a step changes its state; others read it once it is built. */
struct step_state {
	const struct step *step;
	const struct output *output;
	struct step_state *stage;

	/* Known before any script runs. */
	GPtrArray *sources; /* its own struct sources, not its stage's */
	struct script *script;
	char *tests_yaml;
	json_t *provenance;
	json_t *recipe_files; /* borrowed from the project */
	GPtrArray *ties;      /* borrowed struct local_packages */
	int64_t timestamp;
	char *workspace_name;
	json_t *last_run;                    /* see steps/last_run.h; may be NULL */
	const json_t *recorded_dependencies; /* for a rebuild, in place of solving */

	/* The scheduler's. */
	enum step_phase phase;
	unsigned cpu_count;

	/* Results. */
	struct dependencies *dependencies;
	char *key;      /* of its script's inputs */
	char *kept;     /* a folder with the files of its cache entry */
	json_t *result; /* the value of that entry */
	struct local_package package;
	char *installed_digest;  /* of all that the package installs */
	struct payload *payload; /* while it is at hand */
	bool cached, rejected;   /* rejected: by its checks or tests */
	double wall_s;
	json_t *report; /* more for its entry in the set's "steps" */
	struct task *task;
};

typedef struct build {
	struct project *project;
	const struct build_options *options;
	struct plan *plan;
	struct step_state *states; /* one for each step of the plan */
	struct solver *solver;
	struct step_cache *cache; /* NULL with --no-cache */
	char *root;               /* of the workspaces */
	char *output_dir;         /* absolute */
	char *pending;            /* below it: packages wait here until they have passed */
	struct lock *output_lock;
	const char *earlier_packages;        /* see output_dir_offer_packages; may be NULL */
	GPtrArray *ties;                     /* of struct local_package */
	GPtrArray *foreign;                  /* likewise: the package file that --match names */
	const struct package_info *original; /* for a rebuild: the metadata to keep */
} Build;

/* Plans, resolves sources and finds every fault that can be found before a script runs. */
struct build *build_open(struct project *project, GError **error);
void build_close(struct build *build);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Build, build_close)

/*
 * Runs the steps, moves the packages that passed into the output directory, and writes the set
 * there. Failed steps are reported as they happen and still give a set: see build_exit_code.
 */
struct set *build_run(struct build *build, GError **error);

/* After a run: 0, 1, or 3 if only optional outputs failed. */
int build_exit_code(const struct build *build);

static inline struct step_state *build_state(const struct build *build, const struct step *step)
{
	return &build->states[step->index];
}

/* The borrowed struct local_packages of these steps, with their ties. */
GPtrArray *build_local_packages(const struct build *build, const GPtrArray *steps);

/* The run's settings, with the recipe's limits where the command line gave none. */
struct run_settings build_run_settings(const struct build *build, const struct step_state *state);

/* OUTPUT/FOLDER/ID followed by `suffix`. */
char *build_step_path(const struct build *build, const struct step_state *state, const char *folder,
		      const char *suffix);
