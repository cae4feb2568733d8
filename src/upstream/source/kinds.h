/* What each kind of source implements, and the state that they share. */
#pragma once

#include "upstream/git/repo.h"
#include "upstream/git/work_tree.h"
#include "upstream/source/source.h"

/* Resolving holds the mutex. Materialising runs in parallel, and uses none of the tables. */
struct source_resolver {
	const struct versions_file *versions;
	GPtrArray *ignored; /* string list of resolved paths */
	GMutex mutex;
	RepoPool *repos;
	GHashTable *commits;  /* what each repository's refs stood for when first asked */
	GHashTable *sources;  /* by recipe and entry */
	GHashTable *followed; /* what sources_followed found, by the list of sources */
};

struct source_request {
	struct source_resolver *resolver;
	const struct source_owner *recipe;
	const struct source_spec *spec;
};

/* Gives an error that is already set its place in the recipe. Returns false. */
static inline bool fail_source(GError **error, struct location where)
{
	if (error && error_is(*error, ERR_NOT_FOUND))
		fail_as(error, ERR_INVALID);
	return fail_locate(error, where);
}

/* Each fills in the source's name, addresses, digest and, if it has one, its commit. */
bool git_source_resolve(const struct source_request *request, struct source *source,
			GError **error);
bool url_source_resolve(const struct source_request *request, struct source *source,
			GError **error);
bool path_source_resolve(const struct source_request *request, struct source *source,
			 GError **error);

/* For a source in a work tree: its name, unless it is a pin, and its origin as its URL. */
void source_name_by_tree(const struct source_request *request, struct source *source,
			 const struct work_tree *tree);

/* False for a lone file, and for a source of another kind. */
bool path_source_is_folder(const struct source *source);

/* Each adds the source to `folder`, which exists. */
bool git_source_place(const struct source *source, const char *folder, GError **error);
bool url_source_place(const struct source *source, const char *folder, GError **error);
bool path_source_place(const struct source *source, const char *folder, GError **error);
