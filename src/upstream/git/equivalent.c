#include "upstream/git/equivalent.h"

#include "base/cancel.h"
#include "base/str.h"
#include "upstream/git/libgit.h"

struct likeness {
	const char *note; /* what git writes into the message of such a commit */
	git_diff *change; /* NULL if only the message counts */
	git_oid patch_id;
};

/* NULL for a merge or a root, which make no change of their own. */
static git_diff *change_of(const git_commit *commit)
{
	g_autoptr(git_commit) parent = NULL;
	g_autoptr(git_tree) before = NULL;
	g_autoptr(git_tree) after = NULL;
	git_diff *change = NULL;

	if (git_commit_parentcount(commit) == 1 && git_commit_parent(&parent, commit, 0) == 0 &&
	    git_commit_tree(&before, parent) == 0 && git_commit_tree(&after, commit) == 0)
		git_diff_tree_to_tree(&change, git_commit_owner(commit), before, after, NULL);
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

/* Paths are compared first, since a patch id means reading the files. */
static bool is_alike(const git_commit *commit, const struct likeness *wanted)
{
	if (strstr(git_commit_message(commit), wanted->note))
		return true;
	g_autoptr(git_diff) change = wanted->change ? change_of(commit) : NULL;
	git_oid patch_id;

	return change && have_same_paths(change, wanted->change) &&
	       git_diff_patchid(&patch_id, change, NULL) == 0 &&
	       git_oid_equal(&patch_id, &wanted->patch_id);
}

static char *find_alike(struct repo *repo, const char *commit, const char *tip,
			const struct likeness *wanted)
{
	g_autoptr(git_revwalk) walk = repo_libgit_walk(repo, commit, tip, NULL);
	git_oid id;

	while (walk && !cancel_signal() && git_revwalk_next(&id, walk) == 0) {
		g_autoptr(git_commit) other = repo_libgit_commit(repo, git_oid_tostr_s(&id), NULL);

		if (other && is_alike(other, wanted))
			return g_strdup(git_oid_tostr_s(&id));
	}
	return NULL;
}

char *find_equivalent(struct repo *repo, const char *commit, const char *tip)
{
	g_autofree char *note = g_strconcat("cherry picked from commit ", commit, NULL);
	g_autoptr(git_commit) original = repo_libgit_commit(repo, commit, NULL);
	g_autoptr(git_diff) change = original ? change_of(original) : NULL;
	struct likeness wanted = { note };

	if (change && git_diff_patchid(&wanted.patch_id, change, NULL) == 0)
		wanted.change = change;
	return find_alike(repo, commit, tip, &wanted);
}

char *find_revert(struct repo *repo, const char *commit, const char *tip)
{
	g_autofree char *note = g_strconcat("This reverts commit ", commit, NULL);

	return find_alike(repo, commit, tip, &(struct likeness){ note });
}
