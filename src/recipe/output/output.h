/* One output of a recipe, rendered for one variant: what a build step is made from. */
#pragma once

#include "base/json.h"
#include "base/secret_set.h"
#include "recipe/output/packing.h"
#include "recipe/output/recipe.h"

/* Why an output needs another of the same run. */
enum edge_kind {
	EDGE_BUILD = 1 << 0,
	EDGE_HOST = 1 << 1,
	EDGE_RUN = 1 << 2,
	EDGE_TEST = 1 << 3,
	EDGE_EXACT = 1 << 4,     /* pinned with exact=True, in any list */
	EDGE_STAGING = 1 << 5,   /* inherited */
	EDGE_PINNED = 1 << 6,    /* the build, host or run requirement is a pin_subpackage */
	EDGE_EXPORTED = 1 << 7,  /* its users may need the target: a run export, or an extra */
	EDGE_TEST_TOOL = 1 << 8, /* in a test's requirements.build */
};

/* The target of one of these runs on the machine that builds. */
#define EDGE_TOOL (EDGE_BUILD | EDGE_TEST_TOOL)

/* These form no cycle, and their targets always come first. The other kinds may form one. */
#define EDGE_BINDING (EDGE_BUILD | EDGE_HOST | EDGE_EXACT | EDGE_STAGING)

struct output_edge {
	const struct output *target;
	unsigned kinds; /* of enum edge_kind */
};

struct subpackage {
	const char *name, *version, *build_string;
};

/* Immutable once rendered, and safe to read from several threads. */
typedef struct output {
	size_t index; /* its place in the rendered list */
	char *name;
	char *version;      /* for a staging output, the recipe's, else "0" */
	char *build_string; /* a staging output has the default one, to tell its variants apart */
	int64_t build_number;
	char *hash;        /* 7 hex digits, without the `h` */
	char *hash_prefix; /* "py312", or "" */
	char *hash_input;  /* the bytes of info/hash_input.json */
	enum noarch_kind noarch;
	char *subdir;        /* "noarch", or else host_platform */
	char *host_platform; /* --target-platform, also for noarch */
	char *build_platform;
	GPtrArray *platforms; /* string list, sorted: host_platform, and those that share it */

	json_t *variant; /* what is hashed; values are strings, integers or booleans */
	json_t *used;    /* every variant key that it reads, those in ignore_keys too */

	char *recipe_name; /* recipe.name, else the first package's */
	char *recipe_path; /* absolute */
	char *recipe_dir;

	bool is_staging;
	const struct output *staging; /* the output that it inherits, or NULL */
	bool inherits_run_exports;

	const struct recipe *recipe;
	struct text_map *env; /* the render options', for expressions that are expanded later */
	struct secret_set *secrets; /* of all outputs of its recipe; empty if it was restored */

	/*
	 * The same in rattler-build's shape, which docs/recipes.md describes. It is for
	 * --render-only and for the records in a package: no decision is made from it.
	 */
	json_t *rendered;

	GPtrArray *
		subpackages; /* of struct subpackage: itself, and all that it pins as subpackages */

	/*
	 * One struct output_edge per output of this run, from any recipe, that it names. Of several
	 * variants, all are listed that satisfy the requirement and agree on the keys both use.
	 */
	GArray *edges;
} Output;

/* True if its host environment is for another platform than the tools that build it. */
static inline bool output_is_cross(const struct output *output)
{
	return strcmp(output->host_platform, output->build_platform) != 0;
}

/* An output with no siblings yet. It takes a reference to `recipe`. */
struct output *output_new(const struct recipe *recipe, const char *host_platform,
			  const char *recipe_path);
void output_free(struct output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)

/* Moves one recipe's outputs to `outputs`, and frees each staging output that no package inherits.
 */
void outputs_hand_over(const GPtrArray *made, GPtrArray *outputs);

/* The sibling that its pins of this name mean, or NULL. */
const struct subpackage *output_subpackage(const struct output *output, const char *name);

/* Says which that is. */
void output_set_subpackage(struct output *output, const struct subpackage *sibling);

/* The `subpackages` of its records: {NAME: {name, version, build_string}}. */
json_t *output_subpackages_json(const struct output *output);

/* One element of what --render-only prints. The caller may add to its top two levels. */
json_t *output_to_json(const struct output *output);
