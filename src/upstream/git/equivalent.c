#include "upstream/git/equivalent.h"

#include "base/cancel.h"
#include "base/str.h"
#include "upstream/git/libgit.h"
#include "upstream/git/partial.h"

struct comparison {
	struct repo *repo;
	git_diff *original;
	bool is_unsure;
};

static void free_commit(gpointer commit)
{
	git_commit_free(commit);
}

/* The `git_commit`s of COMMIT..TIP. */
static GPtrArray *commits_since(struct repo *repo, const char *commit, const char *tip)
{
	g_autoptr(git_revwalk) walk = repo_libgit_walk(repo, commit, tip, NULL);
	GPtrArray *commits = g_ptr_array_new_with_free_func(free_commit);
	git_commit *found;
	git_oid id;

	while (walk && !cancel_signal() && git_revwalk_next(&id, walk) == 0)
		if (git_commit_lookup(&found, repo_libgit(repo), &id) == 0)
			g_ptr_array_add(commits, found);
	return commits;
}

static char *id_of(const git_commit *commit)
{
	return g_strdup(git_oid_tostr_s(git_commit_id(commit)));
}

/* The first whose message has these words of git's about `commit`. */
static char *find_noted(const GPtrArray *commits, const char *words, const char *commit)
{
	g_autofree char *note = g_strconcat(words, commit, NULL);

	for (guint i = 0; i < commits->len; i++)
		if (strstr(git_commit_message(commits->pdata[i]), note))
			return id_of(commits->pdata[i]);
	return NULL;
}

/* NULL for a merge or a root, which make no change of their own. */
static git_commit *only_parent(const git_commit *commit)
{
	git_commit *parent = NULL;

	if (git_commit_parentcount(commit) == 1)
		git_commit_parent(&parent, commit, 0);
	return parent;
}

static void add_trees(GArray *ids, const git_commit *commit)
{
	g_autoptr(git_commit) parent = only_parent(commit);

	if (!parent)
		return;
	g_array_append_vals(ids, git_commit_tree_id(parent), 1);
	g_array_append_vals(ids, git_commit_tree_id(commit), 1);
}

static void need_trees(struct repo *repo, const git_commit *original, const GPtrArray *others)
{
	g_autoptr(GArray) ids = g_array_new(false, false, sizeof(git_oid));

	add_trees(ids, original);
	for (guint i = 0; repo->is_partial && i < others->len; i++)
		add_trees(ids, others->pdata[i]);
	partial_need_trees(repo, ids, NULL);
}

/* It takes only trees. */
static git_diff *change_of(const git_commit *commit, bool *is_unsure)
{
	g_autoptr(git_commit) parent = only_parent(commit);
	g_autoptr(git_tree) before = NULL;
	g_autoptr(git_tree) after = NULL;
	git_diff *change = NULL;

	if (parent && git_commit_tree(&before, parent) == 0 && git_commit_tree(&after, commit) == 0)
		git_diff_tree_to_tree(&change, git_commit_owner(commit), before, after, NULL);
	*is_unsure |= parent && !change;
	return change;
}

static bool have_same_paths(const git_diff *a, const git_diff *b)
{
	size_t count = git_diff_num_deltas(a);
	bool same = count > 0 && count == git_diff_num_deltas(b);

	for (size_t i = 0; same && i < count; i++)
		same = str_equal(git_diff_get_delta(a, i)->new_file.path,
				 git_diff_get_delta(b, i)->new_file.path);
	return same;
}

static void add_blob(GArray *ids, const git_diff_file *file)
{
	if (!git_oid_is_zero(&file->id) && file->mode != GIT_FILEMODE_COMMIT)
		g_array_append_val(ids, file->id);
}

static void add_blobs(GArray *ids, const git_diff *change)
{
	for (size_t i = 0; i < git_diff_num_deltas(change); i++) {
		add_blob(ids, &git_diff_get_delta(change, i)->old_file);
		add_blob(ids, &git_diff_get_delta(change, i)->new_file);
	}
}

/* A patch id means reading files, so only the commits that change the same paths get one. */
static void keep_rivals(struct comparison *comparison, GPtrArray *commits)
{
	g_autoptr(GArray) blobs = g_array_new(false, false, sizeof(git_oid));

	for (guint i = commits->len; i-- > 0 && !cancel_signal();) {
		g_autoptr(git_diff) change = change_of(commits->pdata[i], &comparison->is_unsure);

		if (change && have_same_paths(change, comparison->original))
			add_blobs(blobs, change);
		else
			g_ptr_array_remove_index(commits, i);
	}
	if (commits->len)
		add_blobs(blobs, comparison->original);
	partial_need_blobs(comparison->repo, blobs, NULL);
}

static bool read_patch_id(struct comparison *comparison, git_diff *change, git_oid *id)
{
	bool is_read = change && git_diff_patchid(id, change, NULL) == 0;

	comparison->is_unsure |= !is_read;
	return is_read;
}

static char *find_same_patch(struct comparison *comparison, GPtrArray *commits)
{
	git_oid wanted, found;

	keep_rivals(comparison, commits);
	if (!commits->len || !read_patch_id(comparison, comparison->original, &wanted))
		return NULL;
	for (guint i = 0; i < commits->len && !cancel_signal(); i++) {
		g_autoptr(git_diff) change = change_of(commits->pdata[i], &comparison->is_unsure);

		if (read_patch_id(comparison, change, &found) && git_oid_equal(&found, &wanted))
			return id_of(commits->pdata[i]);
	}
	return NULL;
}

char *find_equivalent(struct repo *repo, const char *commit, const char *tip, bool *is_unsure)
{
	g_autoptr(GPtrArray) commits = commits_since(repo, commit, tip);
	g_autoptr(git_commit) original = repo_libgit_commit(repo, commit, NULL);
	char *found = find_noted(commits, "cherry picked from commit ", commit);
	struct comparison comparison = { repo };

	*is_unsure = false;
	if (found || !original || !commits->len)
		return found;
	need_trees(repo, original, commits);
	g_autoptr(git_diff) change = change_of(original, &comparison.is_unsure);

	comparison.original = change;
	found = change ? find_same_patch(&comparison, commits) : NULL;
	*is_unsure = !found && comparison.is_unsure;
	return found;
}

char *find_revert(struct repo *repo, const char *commit, const char *tip)
{
	g_autoptr(GPtrArray) commits = commits_since(repo, commit, tip);

	return find_noted(commits, "This reverts commit ", commit);
}
