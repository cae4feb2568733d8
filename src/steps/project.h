/* The recipes and pins of one run, and their rendered outputs. */
#pragma once

#include "recipe/output/output.h"
#include "steps/options.h"
#include "steps/own_paths.h"
#include "steps/project_env.h"
#include "steps/recipe_folder.h"
#include "upstream/pins/pins.h"
#include "upstream/source/source.h"

typedef struct project {
	const struct build_options *options; /* borrowed */
	GPtrArray *recipes;                  /* string list */
	struct versions_file *versions;      /* NULL if there is none */
	GPtrArray *outputs;                  /* of struct output, once rendered */
	GPtrArray *platforms;                /* string list, sorted: those of the whole set */
	GPtrArray *targets; /* those of them that are rendered: the rest need another builder */
	struct source_resolver *resolver;
	char *matched_channel; /* where tests get the build of --match; may be NULL */
	GPtrArray *matched;    /* that build's struct answers; NULL without --match */

	struct text_map *pinned; /* the variant values that the pins give, once rendered */
	struct project_env env;  /* likewise */

	/* A nightly sets these. */
	int64_t build_number;    /* for the next rendering, or NO_BUILD_NUMBER */
	int64_t wheel_number;    /* for the build tag of wheels, or NO_BUILD_NUMBER */
	const char *destination; /* the channel that it goes to */
	const char *summary;     /* the file that it is written to */

	/* Private. */
	bool has_chosen_platforms;
	GPtrArray *ignored;   /* own_paths_find, once a source or a recipe's folder is read */
	GHashTable *roles;    /* recipe_roles */
	GHashTable *folders;  /* struct recipe_folder by an output's recipe_dir */
	GHashTable *trees;    /* struct project_tree by its root */
	GPtrArray *overrides; /* string list: each --variant that sets no pin */
	GPtrArray *repeated;  /* pin_variants_resolved */
	struct text_map *git_answers;
	GHashTable *warned;                    /* see struct render_options */
	struct source_answers *source_answers; /* from `resolver`; may be NULL */
	char *versions_copy;
} Project;

/* Finds the recipes and reads VERSIONS. */
struct project *project_open(const struct build_options *options, GError **error);

/* The folder of one of its `recipes`, each of which is a file or that folder. */
char *project_recipe_dir(const char *recipe);

/* A project of outputs that are rendered already, which it takes. */
struct project *project_of_outputs(const struct build_options *options, GPtrArray *outputs);
void project_free(struct project *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Project, project_free)

/*
 * Completes the pins, as --match and --variant ask, and renders. Unless it is only for rendering,
 * the pins then follow the pin files that the recipes patch. It may be called again.
 */
bool project_render(struct project *project, enum pins_purpose purpose, GError **error);

/* After that: what renders it with another build number, and a new list of outputs from that. */
struct render_options project_render_options(const struct project *project, int64_t number);
/* `as_native` renders each platform as a machine of that platform would. */
GPtrArray *project_render_again(const struct project *project, int64_t number, bool as_native,
				GError **error);

/* Writes the pins to VERSIONS in the output directory, and has printed commands name that file. */
bool project_record_pins(struct project *project, GError **error);

/* `given`, with the build number, VERSIONS file and commits that another command needs to do the
 * same. */
struct build_options project_options_now(const struct project *project,
					 const struct build_options *given);

/* An output's struct sources, from one resolver for the whole run. Not thread-safe, like the next.
 */
GPtrArray *project_sources(struct project *project, const struct output *output, GError **error);

/* The folder of an output's recipe; borrowed. */
const struct recipe_folder *project_recipe_folder(struct project *project,
						  const struct output *output, GError **error);

/* The name of its series; borrowed. Before rendering, it may be unknown, and then is NULL. */
const char *project_series(const struct project *project);

/* True if it is rendered for any other platform than this machine's. */
bool project_has_foreign_target(const struct project *project);

static inline bool project_requires_tests(const struct project *project)
{
	return project->versions && project->versions->nightly.require_tests;
}
