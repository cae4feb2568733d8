/* One run of a plan: what its steps share, and the state of each. */
#pragma once

#include "base/lock.h"
#include "base/report.h"
#include "channel/set.h"
#include "conda/provenance.h"
#include "env/dependencies.h"
#include "pack/payload.h"
#include "steps/cache/step_cache.h"
#include "steps/cache/step_record.h"
#include "steps/plan.h"
#include "steps/project.h"
#include "steps/variant_names.h"

/* What is known about a step before any script runs. It does not change after that. */
struct step_setup {
	GPtrArray *sources; /* its own struct sources, not its staging output's */
	struct script *script;
	char *tests_yaml;
	char *test_obstacle;                /* why this machine does not run its tests; else NULL */
	struct provenance *provenance;      /* but inherited_record adds to this */
	const struct recipe_folder *folder; /* borrowed from the project */
	GPtrArray *ties;                    /* borrowed struct env_package */
	int64_t timestamp;
	char *workspace_name;
	bool starts_foreign; /* it cross-compiles, and the kernel starts the host's programs */
	struct last_run *last_run;           /* may be NULL */
	const json_t *recorded_dependencies; /* for a rebuild, in place of solving */
};

enum step_phase {
	PHASE_WAITING,
	PHASE_BUILDING,
	PHASE_BUILT,
	PHASE_VERIFYING, /* checks, then tests */
	PHASE_DONE,
	PHASE_FAILED,
	PHASE_SKIPPED,
};

/* The scheduler's view of a step. Nothing else changes it while steps run. */
struct step_progress {
	enum step_phase phase;
	unsigned cpu_count;
	struct task *task;
	struct foresight *foresight; /* may be NULL; the scheduler ends it */
};

/* What the set says about a step, besides its outcome. Any member may be NULL. */
struct step_notes {
	char *reason;        /* why it ran, or why it was skipped */
	char *error, *rerun; /* why it failed, and the command that runs it again */
	const char *tests;   /* "passed", "flaky", "failed" or "cached" */
	bool repackaged;
	GPtrArray *unclaimed; /* string list: a staging output's files that no output took */
	struct run_result *script_run;
	json_t *compiler_cache, *checks, *test_runs; /* as the set has them */
};

/* Only the thread that works on a step changes this; others read it once the step is built. */
struct step_result {
	struct dependencies *dependencies;
	char *key;                    /* of its script's inputs */
	struct text_map *late_inputs; /* those that have entered the key; may be NULL */
	char *kept;                   /* a folder with the files of its cache entry */
	struct step_record *record;   /* the value of that entry */

	/* Of struct env_package: what it yields; a staging output has none. See step_package. */
	GPtrArray *artifacts;
	char *installed_digest;    /* of all that its package installs */
	struct payload *payload;   /* while it is at hand */
	bool disowned;             /* see step_disown_key */
	bool environment_in_doubt; /* a link script failed, so the result is not cached */
	bool cached, rejected;     /* rejected: by its checks or tests */
	enum test_outcome tests;   /* TESTS_UNKNOWN unless they ran, or a pass was cached */
	int64_t tested_at;         /* see struct set_package */
	double wall_s;
	struct step_notes notes;
};

struct step_state {
	const struct step *step;
	const struct output *output;
	struct step_state *staging;
	struct step_setup setup;
	struct step_progress progress;
	struct step_result result;
};

typedef struct build {
	struct project *project;
	const struct build_options *options;
	struct plan *plan;
	struct step_state *states; /* one for each step of the plan */
	struct variant_names variant_names;
	struct solver *solver;
	struct step_cache *cache; /* NULL with --no-cache */
	char *root;               /* of the workspaces */
	char *output_dir;         /* absolute */
	char *pending;            /* below it: packages wait here until they have passed */
	struct lock *output_lock;
	const char *earlier_packages;        /* see output_dir_offer_packages; may be NULL */
	GPtrArray *ties;                     /* of struct env_package */
	GPtrArray *foreign;                  /* likewise: the package file that --match names */
	const struct package_info *original; /* for a rebuild: the metadata to keep */
	const struct channel *destination;   /* of a night, if it has sets already; else NULL */
	const char *label;                   /* the night's on that channel */
	struct text_map
		*failures;  /* when `pkgtool test` saw packages fail here, by their SHA-256 */
	gsize sources_held; /* for g_once_init_enter */
} Build;

void step_state_clear(struct step_state *state);

static inline struct step_state *build_state(const struct build *build, const struct step *step)
{
	return &build->states[step->index];
}

/* The conda package, which is the first of a step's artifacts; or NULL if it has none yet. */
static inline struct env_package *step_package(const struct step_state *state)
{
	return state->result.artifacts->len ? state->result.artifacts->pdata[0] : NULL;
}

/* True if it has passed, and its package is one of this run's set. */
static inline bool step_delivers_package(const struct step_state *state)
{
	return state->step->role == STEP_MEMBER && state->progress.phase == PHASE_DONE &&
	       step_package(state);
}

static inline bool build_runs_steps_at_once(const struct build *build)
{
	return build->options->jobs > 1 && build->plan->steps->len > 1;
}

/* The borrowed struct env_package of these steps, with the run's ties. */
GPtrArray *build_local_packages(const struct build *build, const GPtrArray *steps);

/* These settings, with a recipe's limits where they have none. */
struct run_settings run_settings_with_limits(struct run_settings settings, uint64_t memory_limit,
					     double timeout_s);

/* The run's settings, with the recipe's limits where the command line gave none. */
struct run_settings build_run_settings(const struct build *build, const struct step_state *state);

/* OUTPUT/FOLDER/ID followed by `suffix`. */
char *build_step_path(const struct build *build, const struct step_state *state, const char *folder,
		      const char *suffix);

/* True if its solved build or host environment has a package that is not a file of this machine. */
bool step_used_servers(const struct step_state *state);

/* Of its tests' environments. A noarch package takes this machine's, unless a sibling cannot. */
const char *step_test_platform(const struct build *build, const struct step_state *state);

/* After the run: true if it was to be delivered, is not optional, and was not completed. */
bool step_fails_build(const struct step_state *state);

/* Adds the findings of its package_contents tests. `paths` is a list of struct package_path. */
void step_check_contents(const struct step_state *state, const GPtrArray *paths,
			 GPtrArray *findings);

/* True if the step has tests, and this run is to run them. */
bool step_runs_tests(const struct build *build, const struct step_state *state);

/* Where its tests' environments come from, beside `locals`. */
struct package_sources step_test_sources(const struct build *build, const struct step_state *state,
					 const GPtrArray *locals);
