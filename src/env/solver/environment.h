/* A conda environment as a list of exact packages. Solving one does not install it. */
/* A package that an environment holds or may hold. */
struct env_package {
	struct package_record *record; /* it has a URL if the package comes from a channel */
	char *path;                    /* its file if that is on this machine, else NULL */
	/* What stands for it in environment_identity, such as its payload's digest; may be NULL. */
	char *content_digest;
};
#pragma once

#include "conda/condition.h"
#include "conda/record.h"

/* The virtual packages that we can judge without a solver: __unix, __linux and __glibc. */

bool virtual_package_known(const char *name);

/* False also for a name that we do not know. */
bool virtual_package_matches(const struct match_spec *spec);

/* What a solver would see of this machine, $CONDA_OVERRIDE_* included. */
struct text_map *virtual_packages_identity(void);

typedef struct environment {
	GPtrArray *packages; /* of struct env_package, sorted by name */
} Environment;

struct environment *environment_new(void);
void environment_free(struct environment *environment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Environment, environment_free)

/* A list that owns its struct env_package elements. */
GPtrArray *env_packages_new(void);

/* Appends a package file on this machine to such a list, and returns the new element. */
struct env_package *env_packages_add(GPtrArray *packages, const char *path,
				     const struct package_record *record);

/* The borrowed elements that can be installed on `platform`. `packages` may be NULL. */
GPtrArray *env_packages_for(const GPtrArray *packages, const char *platform);

bool env_packages_have_name(const GPtrArray *packages, const char *name);

/* The element with the record's name, version and build, or NULL. `packages` may be NULL. */
const struct env_package *env_packages_find(const GPtrArray *packages,
					    const struct package_record *record);

/* Fails unless the record has a name, version and build. A file:// URL gives the package a path. */
bool environment_add_record(struct environment *environment, const struct package_record *record,
			    GError **error);

/* Adds a copy of a package that has a path. */
bool environment_add_local(struct environment *environment, const struct env_package *local,
			   GError **error);

/* NULL if no member has that name. */
const struct env_package *environment_find(const struct environment *environment, const char *name);

/* Whether a member or a virtual package matches. For one such as __cuda, only a solver knows. */
enum truth environment_judge(const struct environment *environment, const struct match_spec *spec);

/* False if the spec has a condition that does not hold here. */
bool environment_may_need(const struct environment *environment, const struct match_spec *spec);

/* True if the spec is known to ask for nothing more. One with extras is left to solver_solve. */
bool environment_satisfies(const struct environment *environment, const char *spec_text);

/* Each member's name, with a text that changes whenever the member does. It is for cache keys, and
 * for explaining them. */
struct text_map *environment_identity(const struct environment *environment);

/* The members' records, fit to publish: without local paths, passwords or tokens. */
GPtrArray *environment_public_records(const struct environment *environment);
