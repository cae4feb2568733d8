/* Names for commits, among what a repository has now. */
#include "base/str.h"
#include "upstream/git/mirror.h"
#include "upstream/git/repo.h"

static char *lookup_spec(struct repo *repo, const char *prefix, const char *rev)
{
	g_autofree char *spec = g_strconcat(prefix, rev, NULL);
	g_autoptr(git_object) object = NULL;
	g_autoptr(git_object) commit = NULL;

	if (git_revparse_single(&object, repo->handle, spec) < 0 ||
	    git_object_peel(&commit, object, GIT_OBJECT_COMMIT) < 0)
		return NULL;
	return g_strdup(git_oid_tostr_s(git_object_id(commit)));
}

char *repo_lookup(struct repo *repo, const char *rev)
{
	/* A mirror's own HEAD says nothing of upstream's. */
	if (repo->mirror && g_str_has_prefix(rev, "HEAD") && strchr("~^", rev[strlen("HEAD")]))
		return lookup_spec(repo, MIRROR_REFS, rev);
	char *commit = lookup_spec(repo, "", rev);

	return commit || repo->mirror ? commit : lookup_spec(repo, "refs/remotes/origin/", rev);
}

bool repo_has_commit(struct repo *repo, const char *commit)
{
	g_autoptr(git_commit) found = repo_libgit_commit(repo, commit, NULL);

	return found != NULL;
}

static void free_ref(gpointer data)
{
	struct repo_ref *ref = data;

	g_free(ref->name);
	g_free(ref);
}

static void add_ref(GPtrArray *refs, git_reference *reference, const char *prefix)
{
	g_autoptr(git_object) commit = NULL;

	if (git_reference_type(reference) != GIT_REFERENCE_DIRECT ||
	    git_reference_peel(&commit, reference, GIT_OBJECT_COMMIT) < 0)
		return;
	struct repo_ref *ref = g_new(struct repo_ref, 1);

	ref->name = g_strdup(git_reference_name(reference) + strlen(prefix));
	git_oid_tostr(ref->commit, sizeof(ref->commit), git_object_id(commit));
	g_ptr_array_add(refs, ref);
}

static int by_name(gconstpointer a, gconstpointer b)
{
	return strcmp((*(struct repo_ref *const *)a)->name, (*(struct repo_ref *const *)b)->name);
}

static GPtrArray *list_refs(struct repo *repo, const char *const *prefixes)
{
	GPtrArray *refs = g_ptr_array_new_with_free_func(free_ref);

	for (; *prefixes; prefixes++) {
		g_autofree char *glob = g_strconcat(*prefixes, "*", NULL);
		git_reference_iterator *iterator;
		git_reference *reference;

		if (git_reference_iterator_glob_new(&iterator, repo->handle, glob) < 0)
			continue;
		while (git_reference_next(&reference, iterator) == 0) {
			add_ref(refs, reference, *prefixes);
			git_reference_free(reference);
		}
		git_reference_iterator_free(iterator);
	}
	g_ptr_array_sort(refs, by_name);
	return refs;
}

GPtrArray *repo_tags(struct repo *repo)
{
	return list_refs(repo, STRV("refs/tags/"));
}

GPtrArray *repo_branches(struct repo *repo)
{
	return list_refs(repo, STRV("refs/heads/", "refs/remotes/"));
}
