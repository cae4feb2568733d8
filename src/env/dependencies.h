/* An output's requirements made final: solved environments, run exports and pins. */
#pragma once

#include "env/solver/solver.h"
#include "recipe/output/output.h"

typedef struct dependencies {
	/* Never NULL. With merge_build_and_host_envs, `host` holds both and `build` is empty. */
	struct environment *build, *host;
	const char *host_platform; /* borrowed from the output */
	bool merged;
	GPtrArray *depends, *constrains; /* string lists for index.json; ties are not among them */
	json_t *extras;                  /* index.json's `extra_depends`, or NULL for none */
	struct run_exports *run_exports; /* its own, or NULL for none */
	json_t *finalized;               /* `finalized_dependencies` of rendered_recipe.yaml */
	GPtrArray *warnings;             /* string list, for the package's checks */

	/* Of struct received_export: all that it received, and those that are among `depends`. */
	GPtrArray *received, *received_depends;
} Dependencies;

struct dependencies_request {
	const struct output *output;
	const GPtrArray *locals;            /* see struct package_sources */
	const char *first_folder;           /* likewise */
	const struct dependencies *staging; /* those of output->staging, if it has one */
	const json_t
		*recorded; /* a package's `finalized_dependencies` to use in place of solving */
	const GPtrArray *held_in_build, *held_in_host; /* see held_solve; may be NULL */
	bool skips_host_exports; /* spares their download, and leaves `depends` incomplete */
};

/* Installs nothing. The error names the environment but not the step. */
struct dependencies *dependencies_resolve(struct solver *solver,
					  const struct dependencies_request *request,
					  GError **error);
void dependencies_free(struct dependencies *dependencies);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dependencies, dependencies_free)

/* Creates both prefixes at once. Each must be absent or empty. `in_doubt` is set to whether a
 * link script failed, and was passed over with a warning. `foreign` is for a host of another
 * platform whose programs can start, and else NULL. */
bool dependencies_install(struct solver *solver, const struct dependencies *dependencies,
			  const char *build_prefix, const char *host_prefix,
			  const struct foreign_programs *foreign, bool *in_doubt, GError **error);

/* True if the build or host environment holds a C compiler of its own. */
bool dependencies_have_compiler(const struct dependencies *dependencies);
