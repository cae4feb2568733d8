/* One output of a recipe, rendered for one variant: what a build step is made from. */
#pragma once

#include "base/json.h"
#include "base/text_file.h"

enum noarch_kind {
	NOARCH_NONE,
	NOARCH_GENERIC,
	NOARCH_PYTHON,
};

/* Why an output needs another of the same run. */
enum edge_kind {
	EDGE_BUILD = 1 << 0,
	EDGE_HOST = 1 << 1,
	EDGE_RUN = 1 << 2,
	EDGE_TEST = 1 << 3,
	EDGE_EXACT = 1 << 4,    /* pinned with exact=True, in any list */
	EDGE_STAGING = 1 << 5,  /* inherited */
	EDGE_PINNED = 1 << 6,   /* the build, host or run requirement is a pin_subpackage */
	EDGE_EXPORTED = 1 << 7, /* its run exports name the target, so its users need that */
};

/* These form no cycle, and their targets always come first. The other kinds may form one. */
#define EDGE_BINDING (EDGE_BUILD | EDGE_HOST | EDGE_EXACT | EDGE_STAGING)

struct output_edge {
	const struct output *target;
	unsigned kinds; /* of enum edge_kind */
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

	json_t *variant; /* what is hashed; values are strings, integers or booleans */
	json_t *used;    /* every variant key that it reads, those in ignore_keys too */

	char *recipe_name; /* recipe.name, else the first package's */
	char *recipe_path; /* absolute */
	char *recipe_dir;

	bool is_staging;
	const struct output *stage; /* the output that it inherits, or NULL */
	bool inherits_run_exports;

	/*
	 * In rattler-build's shape: context, package, source, build, requirements, tests, about and
	 * extra. docs/recipes.md describes it. Empty and default members are absent, a list is
	 * always an array, and inline scripts are not yet expanded.
	 */
	json_t *recipe;

	/* {NAME: {name, version, build_string}} for itself and all that it pins as subpackages. */
	json_t *subpackages;

	/*
	 * One struct output_edge per output of this run, from any recipe, that it names. Of several
	 * variants, all are listed that satisfy the requirement and agree on the keys both use.
	 */
	GArray *edges;

	struct output_origin *origin; /* private to src/recipe */
} Output;

void output_free(struct output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)

/* A member of output->recipe by a dotted path such as "build.script", or NULL. */
json_t *output_get(const struct output *output, const char *path);

/* The same within any part of a rendered recipe. */
json_t *recipe_get(const json_t *recipe, const char *path);

/*
 * Where a string, number, array or object within output->recipe (that very json_t, not a copy)
 * was written. For NULL or any other value, where the output begins.
 */
struct location output_locate(const struct output *output, const json_t *value);

/*
 * Expands `${{ }}` in an inline build or test script. `late` is an object of the variables that
 * only a build knows, such as PYTHON and PREFIX, or NULL.
 */
char *output_expand_script(const struct output *output, const char *text, const json_t *late,
			   GError **error);

/*
 * The same for a string within output->recipe, whose place is known exactly. Without `late` it is
 * a trial, in which every name in capitals counts as defined.
 */
char *output_expand_value(const struct output *output, const json_t *value, const json_t *late,
			  GError **error);

/* All of an output but its edges, index, stage and local paths. It shares the output's values. */
json_t *output_save(const struct output *output);

/* The reverse, from untrusted JSON. The result has no edges, and its values have no locations. */
struct output *output_restore(const json_t *saved, const char *recipe_path,
			      const struct output *stage, GError **error);

/* One element of what --render-only prints. The caller may add to its top two levels. */
json_t *output_to_json(const struct output *output);

/* Refuses by name, with the way forward, what is valid but what pkgtool does not build. */
bool recipe_check_buildable(const struct output *output, GError **error);
