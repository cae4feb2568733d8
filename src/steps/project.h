/* The recipes and pins of one run, and their rendered outputs. */
#pragma once

#include "steps/options.h"
#include "upstream/pins/pins.h"
#include "upstream/source/kinds.h"
#include "upstream/source/source.h"

typedef struct project {
	struct build_options options;   /* a copy, in which a nightly sets pins and build number */
	GPtrArray *recipes;             /* string list */
	struct versions_file *versions; /* NULL if there is none */
	GPtrArray *outputs;             /* of struct output, once rendered */
	struct source_resolver *resolver;
	char *matched_channel; /* where tests get the build of --match; may be NULL */

	/* Private. */
	GPtrArray *ignored;   /* the folders that we write to, which are never inputs */
	json_t *folder_files; /* recipe folder to its recipe_folder_scan */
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

/* The resolver for all sources of this run. Not thread-safe, like the next one. */
struct source_resolver *project_resolver(struct project *project);

/* The borrowed recipe_folder_scan of an output's recipe. */
json_t *project_recipe_files(struct project *project, const struct output *output, GError **error);

/* True, with a warning, if one of those files is no longer as it was scanned. Thread-safe. */
bool project_recipe_was_edited(const struct project *project, const struct output *output);

/* The name of its series; borrowed. Call it after rendering. */
const char *project_series(const struct project *project);
const char *project_platform(const struct project *project);

/*
 * The variant values that an output reads, without its exact pins and virtual packages: those
 * change with a build number or a run requirement, which no script sees.
 */
json_t *output_script_variant(const struct output *output);

/* The same without the values that pins gave. `versions` may be NULL. */
json_t *output_unpinned_variant(const struct output *output, const struct versions_file *versions);
