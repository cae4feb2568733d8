/* The recipes and pins of one run, and their rendered outputs. */
#pragma once

#include "recipe/output/output.h"
#include "steps/options.h"
#include "upstream/pins/pins.h"
#include "upstream/source/source.h"

/* Held while a build writes to an output directory, and left as its mark. */
#define OUTPUT_DIR_LOCK ".build.lock"

typedef struct project {
	const struct build_options *options; /* borrowed */
	GPtrArray *recipes;                  /* string list */
	struct versions_file *versions;      /* NULL if there is none */
	GPtrArray *outputs;                  /* of struct output, once rendered */
	struct source_resolver *resolver;
	char *matched_channel; /* where tests get the build of --match; may be NULL */

	struct text_map *pinned; /* the variant values that the pins give, once rendered */

	/* A nightly sets these. */
	int64_t build_number;    /* for the next rendering, or NO_BUILD_NUMBER */
	const char *destination; /* the channel that it goes to */

	/* Private. */
	GPtrArray *ignored;       /* the folders that we write to, which are never inputs */
	GHashTable *folder_files; /* recipe folder to its recipe_folder_scan */
	char *versions_copy;
	time_t opened_at;
} Project;

/* Finds the recipes and reads VERSIONS. */
struct project *project_open(const struct build_options *options, GError **error);

/* A project of outputs that are rendered already, which it takes. */
struct project *project_of_outputs(const struct build_options *options, GPtrArray *outputs);
void project_free(struct project *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Project, project_free)

/* Completes the pins, as --match asks if it was given, and renders. It may be called again. */
bool project_render(struct project *project, enum pins_purpose purpose, GError **error);

/* Writes the pins to VERSIONS in the output directory, and has printed commands name that file. */
bool project_record_pins(struct project *project, GError **error);

/* `given`, with the build number and VERSIONS file that another command needs to do the same. */
struct build_options project_options_now(const struct project *project,
					 const struct build_options *given);

/* An output's struct sources, from one resolver for the whole run. Not thread-safe, like the next.
 */
GPtrArray *project_sources(struct project *project, const struct output *output, GError **error);

/* The borrowed recipe_folder_scan of an output's recipe. */
const struct text_map *project_recipe_files(struct project *project, const struct output *output,
					    GError **error);

/* True, with a warning, if one of those files is no longer as it was scanned. Thread-safe. */
bool project_recipe_was_edited(const struct project *project, const struct output *output);

/* The name of its series; borrowed. Call it after rendering. */
const char *project_series(const struct project *project);
const char *project_platform(const struct project *project);
