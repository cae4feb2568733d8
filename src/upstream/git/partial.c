#include "upstream/git/partial.h"

#include "base/cancel.h"
#include "base/repo_url.h"
#include "base/report.h"
#include "base/settings.h"
#include "base/str.h"
#include "upstream/git/promisor.h"
#include "upstream/git/tree.h"

/* As many as a command line holds with room to spare. */
#define MOST_IDS_PER_REQUEST 20000

static void borrow_objects(struct repo *repo, const struct repo *lender)
{
	g_autofree char *folder = path_join(git_repository_commondir(lender->handle), "objects");
	g_autoptr(git_odb) objects = NULL;

	if (git_repository_odb(&objects, repo->handle) == 0 &&
	    git_odb_add_disk_alternate(objects, folder) == 0)
		git_odb_refresh(objects);
}

/* What earlier runs fetched, and what a shallow clone has that its mirror was not given. */
static void borrow_what_is_here(struct repo *repo)
{
	g_autoptr(Repo) clone = repo->mirror && repo_url_is_local(repo->url)
					? repo_open_in_place(repo->url, NULL)
					: NULL;

	repo->has_borrowed = true;
	if (clone)
		borrow_objects(repo, clone);
	for (guint i = 0; i < repo->promisors->len; i++) {
		g_autoptr(Repo) supplement =
			mirror_open_if_filled(repo->promisors->pdata[i], MIRROR_SUPPLEMENT);

		if (supplement)
			borrow_objects(repo, supplement);
	}
}

bool partial_has(struct repo *repo, const git_oid *id)
{
	g_autoptr(git_odb) objects = NULL;
	/* By default libgit2 lists the packs anew after each miss, and here most probes miss. */
	unsigned flags = repo->is_partial ? GIT_ODB_LOOKUP_NO_REFRESH : 0;

	if (repo->is_partial && !repo->has_borrowed)
		borrow_what_is_here(repo);
	return git_repository_odb(&objects, repo->handle) == 0 &&
	       git_odb_exists_ext(objects, id, flags) == 1;
}

/* A server of git's first protocol may leave blobs out, and then refuse to send one by its id. */
static bool refuses_single_objects(const GError *failure)
{
	return strstr(failure->message, "unadvertised object") ||
	       strstr(failure->message, "not our ref");
}

static bool borrow_whole_mirror(struct repo *repo, GError **error)
{
	g_autoptr(Repo) whole = repo_open(repo->url, error);

	if (!whole || !repo_fetch(whole, error))
		return false;
	borrow_objects(repo, whole);
	return true;
}

static bool is_in_reach(const char *url)
{
	return !settings_offline() || repo_url_is_local(url);
}

/* One failure is enough: a server that is down is not asked again for each file. */
static bool can_fetch(const struct repo *repo)
{
	for (guint i = 0; !repo->fetch_failure && i < repo->promisors->len; i++)
		if (is_in_reach(repo->promisors->pdata[i]))
			return true;
	return false;
}

static bool fill(struct repo *supplement, const struct repo *repo, const GPtrArray *ids,
		 GError **error)
{
	g_autoptr(TempDir) scratch = repo->mirror ? NULL : temp_dir_new(NULL, NULL);
	g_autofree char *access = scratch ? path_join(scratch, "config") : NULL;
	const char *settings = access && promisors_write_access(repo, access) ? access : NULL;

	for (guint done = 0; done < ids->len;) {
		g_autoptr(GPtrArray) batch = strings_new();

		while (done < ids->len && batch->len < MOST_IDS_PER_REQUEST)
			strings_add(batch, ids->pdata[done++]);
		if (!mirror_fetch_objects(supplement, strings_vector(batch), settings, error))
			return false;
	}
	return true;
}

static bool fetch_from(struct repo *repo, const char *url, const GPtrArray *ids, GError **error)
{
	g_autoptr(Repo) supplement = mirror_open(url, MIRROR_SUPPLEMENT, error);
	g_autoptr(Task) task = supplement ? task_begin("%s", supplement->name) : NULL;
	g_autoptr(GError) failure = NULL;

	if (!supplement)
		return fail_context(error, "there is nowhere to fetch to");
	task_phase(task, "fetching files", 0);
	fill(supplement, repo, ids, &failure);
	borrow_objects(repo, supplement);
	if (!failure)
		return true;
	if (repo->mirror && !repo_url_is_local(repo->url) && refuses_single_objects(failure))
		return borrow_whole_mirror(repo, error);
	fail_context(&failure, "fetching from %s failed", supplement->name);
	return fail_with(error, &failure);
}

static bool fetch_absent(struct repo *repo, GPtrArray *ids, GError **error)
{
	g_autoptr(GError) failure = NULL;

	if (!ids->len || !can_fetch(repo))
		return true;
	strings_sort_unique(ids);
	for (guint i = 0; i < repo->promisors->len; i++) {
		if (!is_in_reach(repo->promisors->pdata[i]))
			continue;
		g_clear_error(&failure);
		if (fetch_from(repo, repo->promisors->pdata[i], ids, &failure))
			return true;
		if (!cancel_check(error))
			return false;
	}
	repo->fetch_failure = g_strndup(failure->message, strcspn(failure->message, "\n"));
	return true;
}

static int visit_nothing(const char *folder G_GNUC_UNUSED,
			 const git_tree_entry *entry G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
	return 0;
}

static bool has_whole_tree(struct repo *repo, const git_oid *id)
{
	g_autoptr(git_tree) tree = NULL;

	return partial_has(repo, id) &&
	       (!repo->lacks_trees ||
		(git_tree_lookup(&tree, repo->handle, id) == 0 &&
		 git_tree_walk(tree, GIT_TREEWALK_PRE, visit_nothing, NULL) == 0));
}

static bool need(struct repo *repo, const GArray *ids, bool (*has)(struct repo *, const git_oid *),
		 GError **error)
{
	g_autoptr(GPtrArray) absent = strings_new();

	for (guint i = 0; repo->is_partial && i < ids->len; i++)
		if (!has(repo, &g_array_index(ids, git_oid, i)))
			strings_add(absent, git_oid_tostr_s(&g_array_index(ids, git_oid, i)));
	if (repo->may_fetch_files)
		return fetch_absent(repo, absent, error);
	if (can_fetch(repo))
		strings_add_all(repo->withheld, strings_vector(absent));
	return true;
}

bool partial_need_blobs(struct repo *repo, const GArray *ids, GError **error)
{
	return need(repo, ids, partial_has, error);
}

bool partial_need_trees(struct repo *repo, const GArray *ids, GError **error)
{
	return need(repo, ids, has_whole_tree, error);
}

void repo_allow_fetching_files(struct repo *repo, bool allowed)
{
	repo->may_fetch_files = allowed;
}

bool repo_is_partial(const struct repo *repo)
{
	return repo->is_partial;
}

bool repo_has_withheld(const struct repo *repo)
{
	return repo->withheld->len;
}

bool repo_fetch_withheld(struct repo *repo, GError **error)
{
	g_autoptr(GPtrArray) ids = repo->withheld;

	repo->withheld = strings_new();
	return fetch_absent(repo, ids, error);
}

char *repo_why_absent(const struct repo *repo)
{
	if (!repo->is_partial)
		return g_strdup_printf("%s is damaged or incomplete", repo->name);
	const char *obstacle =
		repo->promisors->len ? repo->fetch_failure : "it names no remote to fetch from";

	if (!obstacle && settings_offline())
		obstacle = "--offline forbids fetching";
	return g_strdup_printf("%s%s is a partial clone%s%s", repo->mirror ? "the copy of " : "",
			       repo->name, obstacle ? ", and " : "", obstacle ?: "");
}
