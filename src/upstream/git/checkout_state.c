#include "upstream/git/checkout_state.h"

#include "base/repo_url.h"
#include "base/str.h"
#include "base/text_map.h"
#include "upstream/git/libgit.h"

#define MAX_CLONE_HOPS 3
#define FETCH_HEAD_MAX_BYTES (16 << 20)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_index, git_index_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reflog, git_reflog_free)

/* True for a reflog entry that put a new commit on top of the one before. */
static bool made_a_commit(const char *message)
{
	for (const char *const *action =
		     STRV("commit: ", "commit (amend): ", "commit (initial): ",
			  "commit (cherry-pick): ", "am: ", "cherry-pick: ", "revert: ");
	     *action; action++)
		if (g_str_has_prefix(message, *action))
			return !str_equal(message, "cherry-pick: fast-forward");
	return false;
}

static void read_reflog(struct checkout_state *state)
{
	g_autoptr(git_reflog) log = NULL;
	g_autoptr(TextMap) bases = text_map_new(); /* of the commits made here; "" for none */

	if (git_reflog_read(&log, repo_libgit(state->repo), "HEAD") < 0)
		return;
	for (size_t i = git_reflog_entrycount(log); i--;) {
		const git_reflog_entry *entry = git_reflog_entry_byindex(log, i);
		const char *message = git_reflog_entry_message(entry) ?: "";
		const git_oid *old = git_reflog_entry_id_old(entry);
		g_autofree char *from = g_strdup(git_oid_is_zero(old) ? "" : git_oid_tostr_s(old));
		g_autofree char *to = g_strdup(git_oid_tostr_s(git_reflog_entry_id_new(entry)));

		if (made_a_commit(message))
			text_map_set(bases, to, text_map_get(bases, from) ?: from);
		else if (!text_map_get(bases, to) && !g_str_has_prefix(message, "clone: ") &&
			 !git_oid_is_zero(git_reflog_entry_id_new(entry)))
			strings_add_unique(state->visited, to);
	}
	const char *base = text_map_get(bases, state->head);

	if (base)
		str_replace(&state->base, *base ? g_strdup(base) : NULL);
}

struct checkout_state *checkout_state_read(const char *folder, const char *within)
{
	g_autoptr(Repo) repo = repo_open_in_place(folder, NULL);
	git_repository *handle = repo ? repo_libgit(repo) : NULL;
	git_oid head;

	if (!handle || git_repository_is_bare(handle) ||
	    git_reference_name_to_id(&head, handle, "HEAD") < 0)
		return NULL;
	g_autofree char *git_dir = path_resolve(git_repository_path(handle));
	g_autofree char *index = path_join(git_dir, "index");

	if (!fs_exists(index))
		return NULL;
	struct checkout_state *state = g_new(struct checkout_state, 1);

	*state = (struct checkout_state){ g_steal_pointer(&repo), g_strdup(git_oid_tostr_s(&head)),
					  g_strdup(git_oid_tostr_s(&head)), strings_new() };
	if (path_within(git_dir, within))
		read_reflog(state);
	return state;
}

void checkout_state_free(struct checkout_state *state)
{
	if (!state)
		return;
	repo_free(state->repo);
	g_free(state->head);
	g_free(state->base);
	g_ptr_array_unref(state->visited);
	g_free(state);
}

/* libgit2 1.5 leaks when it matches the names itself. */
static int add_remote(const git_config_entry *entry, void *urls)
{
	if (g_str_has_prefix(entry->name, "remote.") && g_str_has_suffix(entry->name, ".url") &&
	    !str_empty(entry->value))
		strings_add_unique(urls, entry->value);
	return 0;
}

/* A fetch by URL, as cargo's into its own bare clones, leaves the URL only in FETCH_HEAD. */
static void add_fetched(GPtrArray *urls, git_repository *handle)
{
	g_autofree char *path = path_join(git_repository_path(handle), "FETCH_HEAD");
	g_autofree char *text = fs_read(path, FETCH_HEAD_MAX_BYTES, NULL, NULL);
	g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);

	for (char **line = lines; *line; line++) {
		const char *after_ref = strstr(*line, "' of "), *tab = strrchr(*line, '\t');

		if (after_ref || (tab && tab[1]))
			strings_add_unique(urls, after_ref ? after_ref + strlen("' of ") : tab + 1);
	}
}

static void add_origins(GPtrArray *origins, git_repository *handle, int hops)
{
	g_autoptr(GPtrArray) urls = strings_new();
	g_autoptr(git_config) config = NULL;

	if (git_repository_config_snapshot(&config, handle) == 0)
		git_config_foreach(config, add_remote, urls);
	add_fetched(urls, handle);
	for (guint i = 0; i < urls->len; i++) {
		g_autofree char *url =
			repo_url_locate(urls->pdata[i], git_repository_workdir(handle)
								?: git_repository_path(handle));
		g_autofree char *path = hops < MAX_CLONE_HOPS ? repo_url_local_path(url) : NULL;
		g_autoptr(Repo) local = path ? repo_open_in_place(path, NULL) : NULL;

		strings_add_unique(origins, url);
		if (local)
			add_origins(origins, repo_libgit(local), hops + 1);
	}
}

GPtrArray *checkout_origins(const struct checkout_state *state)
{
	GPtrArray *origins = strings_new();

	add_origins(origins, repo_libgit(state->repo), 0);
	return origins;
}

static git_tree *tree_of(git_repository *handle, const git_oid *id)
{
	g_autoptr(git_commit) commit = NULL;
	git_tree *tree = NULL;

	if (git_commit_lookup(&commit, handle, id) == 0)
		git_commit_tree(&tree, commit);
	return tree;
}

static git_diff *diff_to_index(git_repository *handle, git_tree *tree, git_index *index)
{
	git_diff *diff = NULL;

	if (tree)
		git_diff_tree_to_index(&diff, handle, tree, index, NULL);
	return diff;
}

/* The first file that the index has in another form than the tree, or NULL. */
static const git_diff_file *first_replaced(git_diff *diff)
{
	for (size_t i = 0; diff && i < git_diff_num_deltas(diff); i++) {
		const git_diff_delta *delta = git_diff_get_delta(diff, i);

		if (delta->status == GIT_DELTA_MODIFIED)
			return &delta->new_file;
	}
	return NULL;
}

/* Files that only HEAD has stay in the index, so additions do not count. */
static bool fills_index(git_repository *handle, git_tree *tree, git_index *index,
			const git_diff_file *replaced)
{
	g_autoptr(git_tree_entry) entry = NULL;

	if (!tree || git_tree_entry_bypath(&entry, tree, replaced->path) < 0 ||
	    !git_oid_equal(git_tree_entry_id(entry), &replaced->id))
		return false;
	g_autoptr(git_diff) diff = diff_to_index(handle, tree, index);

	return diff &&
	       git_diff_num_deltas(diff) == git_diff_num_deltas_of_type(diff, GIT_DELTA_ADDED);
}

static char *find_staged(git_repository *handle, git_index *index, const git_diff_file *replaced)
{
	g_autoptr(git_revwalk) walk = NULL;
	g_autoptr(git_object) fetched = NULL;
	git_oid id;

	if (git_revwalk_new(&walk, handle) < 0)
		return NULL;
	git_revwalk_push_head(walk);
	git_revwalk_push_glob(walk, "refs/*");
	if (git_revparse_single(&fetched, handle, "FETCH_HEAD^{commit}") == 0)
		git_revwalk_push(walk, git_object_id(fetched));
	while (git_revwalk_next(&id, walk) == 0) {
		g_autoptr(git_tree) tree = tree_of(handle, &id);

		if (fills_index(handle, tree, index, replaced))
			return g_strdup(git_oid_tostr_s(&id));
	}
	return NULL;
}

char *checkout_staged_commit(const struct checkout_state *state, const char *upstream)
{
	git_repository *handle = repo_libgit(state->repo);
	g_autoptr(git_index) index = NULL;
	git_oid head;

	if (git_oid_fromstr(&head, state->head) < 0 || git_repository_index(&index, handle) < 0)
		return NULL;
	g_autoptr(git_tree) own = tree_of(handle, &head);
	g_autoptr(git_diff) staged = diff_to_index(handle, own, index);
	const git_diff_file *replaced = first_replaced(staged);
	char *commit = replaced ? find_staged(handle, index, replaced) : NULL;

	if (commit || !replaced || !upstream)
		return commit;
	g_autoptr(Repo) mirror = repo_open(upstream, NULL);

	return mirror ? find_staged(repo_libgit(mirror), index, replaced) : NULL;
}
