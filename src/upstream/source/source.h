/* An output's sources: first pinned down, which is cheap, and later put in a work directory. */
#pragma once

#include <stdint.h>

#include "conda/late_path.h"
#include "conda/source_spec.h"
#include "upstream/pins/versions_file.h"
#include "upstream/source/patch.h"

/* One that lies in a step's own folders, as in SRC_DIR, is read late: it has only a `file`. */
struct source_patch {
	char *file; /* as written */
	char *sha256;
	struct patch *content; /* upstream/source/patch.h */
	bool is_listed;        /* by a parent pin, so its paths start at the repository's root */
};

/* Where a package keeps a listed patch. A patch that is read from such a path is a listed one. */
char *listed_patch_stored_path(const char *sha256);

struct source {
	struct source_spec *spec;
	char *name;            /* its pin's, else the base name of its repository, file or folder */
	const struct pin *pin; /* the pin at this commit, or NULL */
	char *url;             /* as written, without credentials; a path's remote origin if any */
	char *location;        /* where it is read from, with any password; NULL until downloaded */

	/* For git, and for a path in a git work tree. Otherwise NULL, 0 and empty. */
	char *commit;
	int64_t committed_at;
	char *describe; /* also NULL if a shallow history hides it */
	bool dirty;
	bool follows_branch;   /* a git source that names one, or nothing */
	bool lfs;              /* its large files are fetched */
	char *within;          /* a path's place in its work tree; NULL for git */
	GPtrArray *submodules; /* struct submodule (upstream/git/tree.h), nested ones too */

	struct text_map *git_variables; /* if its spec sets them and it has a .git, else NULL */

	GPtrArray *patches; /* struct source_patch */

	/* Changes whenever what is put in the work directory does, patches aside. */
	char *digest;

	/* Changes with the tags and the branch of the .git that is put there; NULL if there is
	 * none. */
	char *refs;

	bool awaits_name; /* private: it is named after a recipe that is still being rendered */

	/* Private to path sources. */
	GArray *listing; /* the files as they were hashed */
	TempDir *held;   /* see source_hold; may be NULL */
	int was_edited;  /* atomic: a copy differed from them */
};

/* Remembers what each ref, URL and path stood for, so that a run sees one state. Thread-safe. */
typedef struct source_resolver SourceResolver;

/*
 * `versions` may be NULL; its pins are complete, and it outlives the resolver and its sources.
 * Path sources never include the `ignored` folders (may be NULL), such as the output directory,
 * nor `ignored` files that their commit lacks.
 */
struct source_resolver *source_resolver_new(const struct versions_file *versions,
					    const char *const *ignored);
void source_resolver_free(struct source_resolver *resolver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceResolver, source_resolver_free)

/* The recipe that names a source. */
struct source_owner {
	const char *name;       /* NULL while it is rendered */
	const char *path, *dir; /* absolute */
};

/* A `struct source` for each struct source_spec, in order. Fetches only what is needed to know
 * their commits and digests. A missing patch, path or commit is ERR_INVALID at its place in the
 * recipe.
 */
GPtrArray *sources_resolve(struct source_resolver *resolver, const GPtrArray *specs,
			   const struct source_owner *recipe, GError **error);

/*
 * Fills `src_dir` and applies the patches. A checkout is confirmed to be at its commit, and the
 * copy of a path source to fit its digest. If that does not, and is to be recorded as a clean
 * commit, it is an error; otherwise a warning, and sources_were_edited is true from then on.
 */
bool sources_materialise(const GPtrArray *sources, const struct late_folders *folders,
			 GError **error);

/* The same outside a step. A source's patches end at the first that only the step would have. */
bool sources_try(const GPtrArray *sources, const char *scratch, GError **error);
bool sources_were_edited(const GPtrArray *sources);

/* GIT_FULL_HASH and its like, for a work directory with these sources. It may be empty. */
struct text_map *sources_git_variables(const GPtrArray *sources);

/* Its location, or for a path source the root of the work tree that it lies in. */
char *source_repository(const struct source *source);

/* Where in `work_dir` a source is put. */
char *source_folder(const struct source *source, const char *work_dir);

/*
 * Copies a path source's folder into `scratch` once, so that it is read from there from now on.
 * Does nothing for other sources, or if that fails. No thread may be materialising it.
 */
void source_hold(struct source *source, const char *scratch);

/* The sources as rendered_recipe.yaml lists them. */
json_t *sources_finalized(const GPtrArray *sources);
