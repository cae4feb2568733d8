#include "upstream/git/checkout_state.h"

#include <dirent.h>

#include "base/cancel.h"
#include "base/repo_url.h"
#include "base/str.h"
#include "base/text_map.h"
#include "upstream/git/libgit.h"
#include "upstream/git/reftable.h"

#define MAX_CLONE_HOPS 3
#define FETCH_HEAD_MAX_BYTES (16 << 20)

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

/* Goes through HEAD's reflog, oldest entry first. */
struct replay {
	struct checkout_state *state;
	struct text_map *bases; /* of the commits made here; "" for none */
	/* After `git checkout --orphan`, the files are still those of HEAD's last commit. */
	char last[COMMIT_DIGITS + 1];
};

/* Without a `from`, HEAD moved on from where the entry before left it. */
static void replay_entry(struct replay *replay, const char *from, const char *to,
			 const char *message)
{
	struct checkout_state *state = replay->state;

	from = from ?: replay->last;
	if (made_a_commit(message)) {
		text_map_set(replay->bases, to, text_map_get(replay->bases, from) ?: from);
		strings_add(g_str_has_prefix(message, "commit") ? state->committed : state->applied,
			    to);
	} else if (!text_map_get(replay->bases, to) && !g_str_has_prefix(message, "clone: ")) {
		strings_add_unique(state->visited, to);
	}
	g_strlcpy(replay->last, to, sizeof(replay->last));
}

static bool replay_file(struct replay *replay, const char *git_dir, GError **error)
{
	g_autofree char *path = path_join(git_dir, "logs/HEAD");
	g_autoptr(git_reflog) log = NULL;

	if (!fs_exists(path))
		return true;
	if (git_reflog_read(&log, repo_libgit(replay->state->repo), "HEAD") < 0)
		return fail_libgit(error, "cannot read its reflog");
	for (size_t i = git_reflog_entrycount(log); i--;) {
		const git_reflog_entry *entry = git_reflog_entry_byindex(log, i);
		const git_oid *old = git_reflog_entry_id_old(entry);
		const git_oid *new = git_reflog_entry_id_new(entry);
		g_autofree char *from =
			git_oid_is_zero(old) ? NULL : g_strdup(git_oid_tostr_s(old));

		if (!git_oid_is_zero(new))
			replay_entry(replay, from, git_oid_tostr_s(new),
				     git_reflog_entry_message(entry) ?: "");
	}
	return true;
}

static bool replay_table(struct replay *replay, const char *git_dir, GError **error)
{
	/* git shows no reflog on a branch without a commit. A new repository has none to show. */
	if (!replay->state->head)
		return !replay->state->has_index ||
		       fail(error, ERR_FAILED, "cannot read its reflog, as HEAD has no commit");
	g_autoptr(GPtrArray) log = reftable_head_log(git_dir, error);

	for (guint i = log ? log->len : 0; i--;) {
		char *message = log->pdata[i];
		const char *to = strsep(&message, " ");

		replay_entry(replay, NULL, to, message ?: "");
	}
	return log != NULL;
}

static bool read_reflog(struct checkout_state *state, const char *git_dir, GError **error)
{
	g_autoptr(TextMap) bases = text_map_new();
	struct replay replay = { state, bases };

	if (!(reftable_is_in(git_dir) ? replay_table : replay_file)(&replay, git_dir, error))
		return false;
	const char *top = state->head ?: replay.last;
	const char *base = text_map_get(bases, top) ?: top;

	str_replace(&state->base, *base ? g_strdup(base) : NULL);
	return true;
}

/*
 * A reset that leaves a detached HEAD where it is writes ORIG_HEAD, but no reflog entry. In a
 * reftable that ref has no time of its own, so any later change of a ref counts as a reset too.
 */
static char *last_reset(struct repo *repo, const char *git_dir)
{
	g_autofree char *in_table = reftable_is_in(git_dir) ? repo_lookup(repo, "ORIG_HEAD") : NULL;
	g_autofree char *path =
		path_join(git_dir, in_table ? REFTABLE_FOLDER "/tables.list" : "ORIG_HEAD");
	struct stat info;

	if (stat(path, &info) < 0)
		return NULL;
	return g_strdup_printf("%jd.%ld", (intmax_t)info.st_mtim.tv_sec, info.st_mtim.tv_nsec);
}

static bool read_head(struct checkout_state *state, GError **error)
{
	git_oid id;
	int status = git_reference_name_to_id(&id, repo_libgit(state->repo), "HEAD");

	if (status < 0)
		return status == GIT_ENOTFOUND || fail_libgit(error, "cannot read its HEAD");
	state->head = g_strdup(git_oid_tostr_s(&id));
	state->base = g_strdup(state->head);
	return true;
}

struct checkout_state *checkout_state_read(const char *folder, const char *within, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(Repo) repo = repo_open_in_place(folder, &failure);

	if (!repo && !error_is(failure, ERR_INVALID))
		return or_null(fail_with(error, &failure));
	if (!repo || git_repository_is_bare(repo_libgit(repo)))
		return NULL;
	g_autofree char *git_dir = path_resolve(git_repository_path(repo_libgit(repo)));
	g_autofree char *index = path_join(git_dir, "index");
	g_autoptr(CheckoutState) state = g_new(struct checkout_state, 1);

	*state = (struct checkout_state){ .repo = g_steal_pointer(&repo),
					  .has_index = fs_exists(index),
					  .visited = strings_new(),
					  .committed = strings_new(),
					  .applied = strings_new() };
	state->last_reset = last_reset(state->repo, git_dir);
	if (!read_head(state, error) ||
	    (path_within(git_dir, within) && !read_reflog(state, git_dir, error)))
		return NULL;
	return g_steal_pointer(&state);
}

void checkout_state_free(struct checkout_state *state)
{
	if (!state)
		return;
	repo_free(state->repo);
	g_free(state->head);
	g_free(state->base);
	g_ptr_array_unref(state->visited);
	g_ptr_array_unref(state->committed);
	g_ptr_array_unref(state->applied);
	g_free(state->last_reset);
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

/* Unlike fs_walk it looks at no file, of which a build has many. */
static void add_checkouts(GPtrArray *found, const char *folder)
{
	g_autoptr(GPtrArray) below = strings_new();
	DIR *dir = opendir(folder);

	if (!dir)
		return;
	for (const struct dirent *entry; (entry = readdir(dir));) {
		if (str_equal(entry->d_name, ".git"))
			strings_add(found, folder);
		else if ((entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) &&
			 !g_strv_contains(STRV(".", ".."), entry->d_name))
			g_ptr_array_add(below, path_join(folder, entry->d_name));
	}
	closedir(dir);
	for (guint i = 0; i < below->len && cancel_check(NULL); i++)
		if (!g_file_test(below->pdata[i], G_FILE_TEST_IS_SYMLINK))
			add_checkouts(found, below->pdata[i]);
}

GPtrArray *checkouts_find(const char *root)
{
	GPtrArray *found = strings_new();

	add_checkouts(found, root);
	strings_sort(found);
	return found;
}
