#include "upstream/git/checkout_edits.h"

#include "base/str.h"
#include "upstream/git/libgit.h"

static git_tree *tree_of(git_repository *handle, const char *hash)
{
	g_autoptr(git_commit) commit = NULL;
	git_tree *tree = NULL;
	git_oid id;

	if (hash && git_oid_fromstr(&id, hash) == 0 && git_commit_lookup(&commit, handle, &id) == 0)
		git_commit_tree(&tree, commit);
	return tree;
}

/* A line "BLOB PATH" for each plain file with new content. `diff` may be NULL. */
static char *edits_of(git_repository *handle, git_diff *diff)
{
	GString *edits = g_string_new(NULL);

	for (size_t i = 0; diff && i < git_diff_num_deltas(diff); i++) {
		const git_diff_delta *delta = git_diff_get_delta(diff, i);
		git_diff_file file = delta->new_file;

		if (delta->status != GIT_DELTA_MODIFIED || !S_ISREG(file.mode))
			continue;
		if (git_oid_is_zero(&file.id))
			git_repository_hashfile(&file.id, handle, file.path, GIT_OBJECT_BLOB, NULL);
		if (!git_oid_equal(&file.id, &delta->old_file.id))
			g_string_append_printf(edits, "%s %s\n", git_oid_tostr_s(&file.id),
					       file.path);
	}
	return g_string_free(edits, false);
}

static git_diff *diff_to_commit(git_repository *handle, git_tree *base, const char *commit)
{
	g_autoptr(git_tree) tree = tree_of(handle, commit);
	git_diff *diff = NULL;

	if (tree)
		git_diff_tree_to_tree(&diff, handle, base, tree, NULL);
	return diff;
}

/* Takes `diff`. */
static void add_edits(GPtrArray *sets, git_repository *handle, git_diff *diff)
{
	g_autofree char *edits = edits_of(handle, diff);

	if (*edits)
		strings_add_unique(sets, edits);
	git_diff_free(diff);
}

GPtrArray *checkout_edits(const struct checkout_state *state, bool in_files)
{
	git_repository *handle = repo_libgit(state->repo);
	g_autoptr(git_tree) base = tree_of(handle, state->base);
	git_diff_options options = { GIT_DIFF_OPTIONS_VERSION, GIT_DIFF_IGNORE_SUBMODULES };
	git_diff *diff = NULL;
	GPtrArray *sets = strings_new();

	if (!base)
		return sets;
	for (guint i = 0; i < state->applied->len; i++)
		add_edits(sets, handle, diff_to_commit(handle, base, state->applied->pdata[i]));
	guint applied = sets->len;

	for (guint i = 0; i < state->committed->len; i++)
		add_edits(sets, handle, diff_to_commit(handle, base, state->committed->pdata[i]));
	if (git_diff_tree_to_index(&diff, handle, base, NULL, &options) == 0)
		add_edits(sets, handle, diff);
	if (in_files && git_diff_tree_to_workdir_with_index(&diff, handle, base, &options) == 0)
		add_edits(sets, handle, diff);
	return g_ptr_array_remove_range(sets, 0, applied);
}

struct search {
	const struct checkout_state *state;
	const char *edits;
	size_t backports;
	git_repository *handle; /* whose commits are tried */
};

/* Cheap, and rules out nearly every commit. */
static bool has_first_edit(const struct search *search, const char *commit)
{
	const char *name = search->edits + COMMIT_DIGITS + 1;
	g_autofree char *path = g_strndup(name, strcspn(name, "\n"));
	g_autoptr(git_tree) tree = tree_of(search->handle, commit);
	g_autoptr(git_tree_entry) entry = NULL;

	return tree && git_tree_entry_bypath(&entry, tree, path) == 0 &&
	       g_str_has_prefix(search->edits, git_oid_tostr_s(git_tree_entry_id(entry)));
}

/* Files that only the base has stay in the checkout, so those do not count. */
static bool has_files_of(const struct search *search, git_tree *base, const char *commit)
{
	g_autoptr(git_diff) diff = diff_to_commit(search->handle, base, commit);
	g_autofree char *edits = edits_of(search->handle, diff);
	const char *folder = git_repository_workdir(repo_libgit(search->state->repo));

	if (!str_equal(edits, search->edits))
		return false;
	for (size_t i = 0; i < git_diff_num_deltas(diff); i++) {
		const git_diff_delta *delta = git_diff_get_delta(diff, i);
		g_autofree char *path = path_join(folder, delta->new_file.path);

		if (delta->status == GIT_DELTA_ADDED && S_ISREG(delta->new_file.mode) &&
		    !fs_exists(path))
			return false;
	}
	return true;
}

static bool is_backport(const struct search *search, const git_oid *id)
{
	size_t ahead, behind;
	git_oid base;

	return search->backports && git_oid_fromstr(&base, search->state->base) == 0 &&
	       git_graph_ahead_behind(&ahead, &behind, search->handle, id, &base) == 0 && !behind &&
	       ahead <= search->backports;
}

static int push_ref(const char *name, void *walk)
{
	if (!str_equal(name, "refs/stash"))
		git_revwalk_push_ref(walk, name);
	return 0;
}

static char *find_origin(const struct search *search)
{
	const struct checkout_state *state = search->state;
	g_autoptr(git_tree) base = tree_of(search->handle, state->base);
	g_autoptr(git_revwalk) walk = NULL;
	g_autoptr(git_object) fetched = NULL;
	git_oid id;

	if (!base || git_revwalk_new(&walk, search->handle) < 0)
		return NULL;
	git_revwalk_push_head(walk);
	git_reference_foreach_name(search->handle, push_ref, walk);
	if (git_revparse_single(&fetched, search->handle, "FETCH_HEAD^{commit}") == 0)
		git_revwalk_push(walk, git_object_id(fetched));
	while (git_revwalk_next(&id, walk) == 0) {
		g_autofree char *commit = g_strdup(git_oid_tostr_s(&id));

		if (has_first_edit(search, commit) && !strings_contain(state->committed, commit) &&
		    !strings_contain(state->applied, commit) &&
		    has_files_of(search, base, commit) && !is_backport(search, &id))
			return g_steal_pointer(&commit);
	}
	return NULL;
}

char *checkout_edits_origin(const struct checkout_state *state, const char *edits,
			    const char *upstream, size_t backports)
{
	char *commit =
		find_origin(&(struct search){ state, edits, backports, repo_libgit(state->repo) });
	g_autoptr(Repo) mirror = !commit && upstream ? repo_open(upstream, NULL) : NULL;

	return mirror ? find_origin(
				&(struct search){ state, edits, backports, repo_libgit(mirror) })
		      : commit;
}
