/* Names for commits, among what a repository has now. */
#include "base/redact.h"
#include "base/str.h"
#include "upstream/git/mirror.h"
#include "upstream/git/repo.h"

#define BRANCH_PREFIXES STRV("refs/heads/", "refs/remotes/")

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

/* Stops at two, which is one too many. */
static void add_completions(struct repo *repo, const char *start, GPtrArray *commits)
{
	g_autoptr(git_object) object = NULL;
	git_oid id;
	int status = git_oid_fromstrp(&id, start)
			     ?: git_object_lookup_prefix(&object, repo->handle, &id, strlen(start),
							 GIT_OBJECT_ANY);

	if (status == 0 && git_object_type(object) == GIT_OBJECT_COMMIT)
		strings_add(commits, git_oid_tostr_s(git_object_id(object)));
	for (unsigned digit = 0; status == GIT_EAMBIGUOUS && digit < 16 && commits->len < 2;
	     digit++) {
		g_autofree char *longer = g_strdup_printf("%s%x", start, digit);

		add_completions(repo, longer, commits);
	}
}

char *repo_complete_hash(struct repo *repo, const char *start)
{
	g_autoptr(GPtrArray) commits = strings_new();

	add_completions(repo, start, commits);
	return commits->len == 1 ? g_strdup(commits->pdata[0]) : NULL;
}

static void free_ref(gpointer data)
{
	struct repo_ref *ref = data;

	g_free(ref->name);
	g_free(ref);
}

typedef void add_reference(GPtrArray *list, git_reference *reference, const char *name);

static void add_ref(GPtrArray *refs, git_reference *reference, const char *name)
{
	g_autoptr(git_object) commit = NULL;

	if (git_reference_type(reference) != GIT_REFERENCE_DIRECT ||
	    git_reference_peel(&commit, reference, GIT_OBJECT_COMMIT) < 0)
		return;
	struct repo_ref *ref = g_new(struct repo_ref, 1);

	ref->name = g_strdup(name);
	ref->time = git_commit_time((git_commit *)commit);
	git_oid_tostr(ref->commit, sizeof(ref->commit), git_object_id(commit));
	g_ptr_array_add(refs, ref);
}

static int by_name(gconstpointer a, gconstpointer b)
{
	return strcmp((*(struct repo_ref *const *)a)->name, (*(struct repo_ref *const *)b)->name);
}

static void add_name(GPtrArray *names, git_reference *reference G_GNUC_UNUSED, const char *name)
{
	strings_add(names, name);
}

static void add_tip(GPtrArray *tips, git_reference *reference, const char *name G_GNUC_UNUSED)
{
	if (git_reference_type(reference) == GIT_REFERENCE_DIRECT)
		strings_add(tips, git_oid_tostr_s(git_reference_target(reference)));
}

static GPtrArray *add_each(struct repo *repo, const char *const *prefixes, add_reference *add,
			   GPtrArray *list)
{
	for (; *prefixes; prefixes++) {
		g_autofree char *glob = g_strconcat(*prefixes, "*", NULL);
		git_reference_iterator *iterator;
		git_reference *reference;

		if (git_reference_iterator_glob_new(&iterator, repo->handle, glob) < 0)
			continue;
		while (git_reference_next(&reference, iterator) == 0) {
			add(list, reference, git_reference_name(reference) + strlen(*prefixes));
			git_reference_free(reference);
		}
		git_reference_iterator_free(iterator);
	}
	return list;
}

static GPtrArray *list_refs(struct repo *repo, const char *const *prefixes)
{
	GPtrArray *refs =
		add_each(repo, prefixes, add_ref, g_ptr_array_new_with_free_func(free_ref));

	g_ptr_array_sort(refs, by_name);
	return refs;
}

GPtrArray *repo_tags(struct repo *repo)
{
	return list_refs(repo, STRV("refs/tags/"));
}

GPtrArray *repo_branches(struct repo *repo)
{
	return list_refs(repo, BRANCH_PREFIXES);
}

GPtrArray *repo_branch_names(struct repo *repo)
{
	return add_each(repo, BRANCH_PREFIXES, add_name, strings_new());
}

GPtrArray *repo_branch_tips(struct repo *repo)
{
	return add_each(repo, BRANCH_PREFIXES, add_tip, strings_new());
}

char *repo_origin_url(struct repo *repo)
{
	g_autofree char *url = libgit_origin_url(repo_libgit(repo));

	return url ? redact_url(url) : NULL;
}

bool repo_is_working_clone(struct repo *repo)
{
	git_oid id;

	return !git_repository_is_bare(repo->handle) &&
	       git_reference_name_to_id(&id, repo->handle, "refs/remotes/origin/HEAD") == 0;
}
