/* From match specs to an environment, and from an environment to files. Safe from any thread. */
#pragma once

#include "conda/run_exports.h"
#include "env/install/foreign_programs.h"
#include "env/solver/environment.h"
#include "run/supervisor/supervise.h"

/* How long a solve against a named channel, such as conda-forge, is reused. */
#define SOLVE_REUSE_SECONDS 3600

struct solver_options {
	/* -c: names, URLs or folders, before channel_sources. With neither: condarc, conda-forge.
	 */
	const char *const *channels;
	const char *platform;    /* of this machine; it must outlive the solver */
	bool refresh;            /* reuse no solve of an earlier run */
	struct run_settings run; /* for the link scripts of packages */
	bool any_channel;        /* a name in one channel does not hide it in the later ones */
	const char *build_root;  /* where used environments are kept; NULL to keep none */
};

typedef struct solver Solver;

/* One per run. It costs nothing until a request needs micromamba, mamba or conda. */
struct solver *solver_new(const struct solver_options *options);
void solver_free(struct solver *solver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Solver, solver_free)

/* Where packages may come from. Any member may be NULL. */
struct package_sources {
	/*
	 * Of struct env_package, ties included. They hide every channel's packages of the same
	 * name, and if they satisfy a request no solver runs. Give only those that the step waited
	 * for, so that the result does not depend on timing.
	 */
	const GPtrArray *locals;
	const char *channel_sources;  /* the variant's value: channels joined by commas */
	const char *first_folder;     /* an indexed folder to search before every channel */
	const char *next_channel;     /* a channel to search right after that */
	const char *const *overrides; /* CONDA_OVERRIDE_NAME=value, for this solve alone */
	bool only_reuse;              /* fail with ERR_NO_ANSWER rather than run a solver */
	/* Whose packages are wanted, beside noarch ones; NULL for the solver's own. Locals of
	 * another platform are passed over. */
	const char *platform;
};

/* `specs` is a string list. If there is no solution, the error holds the solver's explanation. */
struct environment *solver_solve(struct solver *solver, const GPtrArray *specs,
				 const struct package_sources *sources, GError **error);

/*
 * What a solve is likely to choose for `specs` themselves: their newest matches in the package
 * caches, each with its folder as its path. It serves only to start other work early.
 */
struct environment *solver_guess(struct solver *solver, const GPtrArray *specs);

/*
 * The environment of what environment_public_records gave. A record without a URL is looked for by
 * its hash among the local packages and in the channels that are folders.
 */
struct environment *solver_recall(struct solver *solver, const GPtrArray *records,
				  const struct package_sources *sources, GError **error);

/* The channels that a request would use, as a string list without folders or credentials. */
GPtrArray *solver_public_channels(struct solver *solver, const struct package_sources *sources,
				  GError **error);

/* Makes `prefix`, which must be absent or empty, hold the environment. */
bool solver_install(struct solver *solver, const struct environment *environment,
		    const char *prefix, GError **error);

struct installation {
	const char *name; /* such as "host", for errors and to tell spares apart */
	const struct environment *environment;
	const char *prefix;
	bool runs_pip;                          /* see struct install_options */
	bool *in_doubt;                         /* likewise */
	const char *platform;                   /* NULL for the solver's own */
	const struct foreign_programs *foreign; /* see struct install_options */
};

/* solver_install for several environments at once. */
bool solver_install_all(struct solver *solver, const struct installation *installations,
			size_t count, GError **error);

/* Call it before removing `folder`: the environments below it move away, to be used again. */
void solver_keep_environments(struct solver *solver, const char *folder);

/*
 * Where each member can be read, as a string list in the environment's order: its file, or its
 * folder in a package cache. Members are downloaded if need be.
 */
GPtrArray *solver_fetch(struct solver *solver, const struct environment *environment,
			GError **error);

/* The same for one package. */
char *solver_fetch_one(struct solver *solver, const struct env_package *package, GError **error);

/* The package is downloaded if need be. */
struct run_exports *solver_run_exports(struct solver *solver, const struct env_package *package,
				       GError **error);
