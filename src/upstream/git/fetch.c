/* Everything that asks upstream. */
#include "base/atomic_file.h"
#include "base/fs.h"
#include "base/repo_url.h"
#include "base/report.h"
#include "base/sealed_file.h"
#include "base/settings.h"
#include "base/str.h"
#include "upstream/git/mirror.h"
#include "upstream/git/repo.h"
#include "upstream/git/run.h"
#include "upstream/git/seal.h"
#include "upstream/git/tags.h"

#define BRANCHES "+refs/heads/*:refs/heads/*"
#define TAGS "+refs/tags/*:refs/tags/*"
/* A CI checkout may have no branch at all. */
#define CHECKED_OUT "+HEAD:" MIRROR_REFS "HEAD"
#define FETCH "fetch", "--quiet", "--no-tags", "--no-recurse-submodules"
#define PROMISOR "pkgtool-promisor"
/* Each loose ref is a file to read whenever the mirror is opened. */
#define MOST_LOOSE_REFS 32

static bool is_forbidden(const char *url)
{
	return settings_offline() && !repo_url_is_local(url);
}

/*
 * In a container, the checkout often belongs to another user. upload-pack is made to serve such a
 * repository without running anything of its configuration, yet checks the owner.
 */
static void add_upload_pack(GPtrArray *args, const char *url)
{
	if (repo_url_is_local(url))
		strings_add(args, "--upload-pack=git -c 'safe.directory=*' "
				  "-c uploadpack.allowFilter=true upload-pack");
}

static GPtrArray *ask_upstream(const char *const *command, const char *url, const char *const *refs)
{
	GPtrArray *args = strings_new();

	strings_add_all(args, command);
	add_upload_pack(args, url);
	strings_add_all(args, STRV("--", url));
	strings_add_all(args, refs);
	return args;
}

/*
 * git takes a filter only from a remote with a name. That is set up for this one command, or git
 * would write the URL, and any password in it, into the mirror's configuration.
 */
static GPtrArray *ask_promisor(const char *const *command, const char *url, const char *filter,
			       const char *const *refs)
{
	GPtrArray *args = strings_new();

	strings_add(args, "-c");
	strings_addf(args, "remote." PROMISOR ".url=%s", url);
	strings_add_all(args, STRV("-c", "remote." PROMISOR ".promisor=true", "-c",
				   "remote." PROMISOR ".partialCloneFilter=blob:none"));
	/* For a git that predates GIT_NO_LAZY_FETCH: only a lazy fetch lacks our --upload-pack. */
	if (repo_url_is_local(url))
		strings_add_all(args, STRV("-c", "remote." PROMISOR ".uploadpack=false"));
	strings_add_all(args, command);
	add_upload_pack(args, url);
	strings_add_all(args, STRV(filter, "--", PROMISOR));
	strings_add_all(args, refs);
	return args;
}

/* A server that knows no filters sends everything, but one that forbids ours refuses. */
static bool run_filtered(struct repo *repo, const char *const *command, const char *url,
			 const char *const *refs, GError **error)
{
	g_autoptr(GPtrArray) filtered = ask_promisor(command, url, WITHOUT_BLOBS, refs);
	g_autoptr(GPtrArray) plain = ask_promisor(command, url, "--no-filter", refs);
	g_autoptr(GError) failure = NULL;

	if (run_git_quietly(repo->mirror, strings_vector(filtered), &failure))
		return true;
	return strstr(failure->message, "filter 'blob:none' not supported")
		       ? run_git_quietly(repo->mirror, strings_vector(plain), error)
		       : fail_with(error, &failure);
}

static bool run_fetch(struct repo *repo, const char *url, const char *const *refspecs,
		      GError **error)
{
	const char *depth = repo_is_shallow(repo) ? "--unshallow" : "--update-shallow";
	const char *const *command = STRV(FETCH, "--prune", depth);

	if (repo->kind == MIRROR_HISTORY)
		return run_filtered(repo, command, url, refspecs, error);
	g_autoptr(GPtrArray) args = ask_upstream(command, url, refspecs);

	return run_git_quietly(repo->mirror, strings_vector(args), error);
}

bool mirror_fetch_objects(struct repo *supplement, const char *const *ids, const char *settings,
			  GError **error)
{
	g_autoptr(Lock) lock = mirror_begin_change(supplement, error);
	g_autofree char *include = g_strconcat("include.path=", settings, NULL);
	const char *const *command = settings ? STRV("-c", include, FETCH) : STRV(FETCH);

	return lock && run_filtered(supplement, command, supplement->url, ids, error) &&
	       mirror_accept(supplement, error);
}

static bool is_empty(const struct repo *repo)
{
	git_strarray names = { 0 };
	bool empty = git_reference_list(&names, repo->handle) == 0 && names.count == 0;

	git_strarray_dispose(&names);
	return empty;
}

static bool can_be_mirror(const char *folder)
{
	g_autoptr(git_repository) handle = NULL;

	return libgit_open(&handle, folder, true) == 0;
}

/* Copying a local repository's packs takes a fraction of the time that fetching them does. */
static bool seed_from_local(struct repo *repo, GError **error)
{
	g_autofree char *area = g_path_get_dirname(repo->mirror);
	g_autofree char *path = repo->kind == MIRROR_WHOLE ? repo_url_local_path(repo->url) : NULL;
	g_autoptr(TempDir) scratch = path && is_empty(repo) ? temp_dir_new(area, NULL) : NULL;
	g_autofree char *copy = scratch ? path_join(scratch, "mirror") : NULL;

	/* If the copy fails, the fetch that follows does without it, or names the cause. */
	if (!copy ||
	    !run_git_quietly(scratch,
			     STRV("clone", "--quiet", "--bare", "--template=", "--no-hardlinks",
				  "--dissociate", "--", path, copy),
			     NULL) ||
	    !can_be_mirror(copy))
		return true;
	return fs_remove(repo->mirror, error) && atomic_move(copy, repo->mirror, 0, error) &&
	       mirror_accept(repo, error);
}

static enum walk_action count_file(const struct walk_entry *entry, void *count,
				   GError **error G_GNUC_UNUSED)
{
	*(unsigned *)count += !S_ISDIR(entry->info.st_mode);
	return WALK_CONTINUE;
}

static void pack_refs(const struct repo *repo)
{
	g_autofree char *refs = path_join(repo->mirror, "refs");
	unsigned loose = 0;

	if (fs_walk(refs, count_file, &loose, NULL) && loose > MOST_LOOSE_REFS)
		run_git_quietly(repo->mirror, STRV("pack-refs", "--all"), NULL);
}

static bool fetch_refs(struct repo *repo, const char *url, const char *const *refspecs,
		       GError **error)
{
	g_autoptr(Lock) lock = mirror_begin_change(repo, error);

	if (!lock || !seed_from_local(repo, error) || !run_fetch(repo, url, refspecs, error))
		return false;
	pack_refs(repo);
	return mirror_accept(repo, error);
}

static bool was_cloned_without_tags(struct repo *checkout)
{
	g_autofree char *option = libgit_setting(checkout->handle, "remote.origin.tagOpt");

	return str_equal(option, "--no-tags");
}

/* Upstream itself if it is a checkout on this machine that lacks history or tags, else NULL. */
static struct repo *open_if_shallow(const struct repo *repo)
{
	g_autoptr(Repo) checkout =
		repo_url_is_local(repo->url) ? repo_open_in_place(repo->url, NULL) : NULL;

	return checkout && (repo_is_shallow(checkout) || was_cloned_without_tags(checkout))
		       ? g_steal_pointer(&checkout)
		       : NULL;
}

/* A release job may tag before it pushes. A pattern would prune the tags that origin gave. */
static bool fetch_own_tags(struct repo *repo, struct repo *checkout, GError **error)
{
	g_autoptr(GPtrArray) tags = repo_tags(checkout);
	g_autoptr(GPtrArray) refspecs = strings_new();

	for (unsigned i = 0; i < tags->len; i++) {
		const struct repo_ref *tag = tags->pdata[i];
		g_autofree char *ref = g_strconcat("refs/tags/", tag->name, NULL);
		g_autofree char *known = repo_lookup(repo, ref);

		if (!known)
			strings_addf(refspecs, "+%s:%s", ref, ref);
	}
	return !refspecs->len || fetch_refs(repo, repo->url, strings_vector(refspecs), error);
}

/* The checkout gives the branches, and its origin the history and tags that it lacks. */
static bool deepen(struct repo *repo, struct repo *checkout, GError **error)
{
	g_autofree char *written = libgit_origin_url(checkout->handle);
	g_autofree char *folder = repo_url_local_path(repo->url);

	if (!written)
		return fail(error, ERR_NO_ANSWER, "it has no origin");
	g_autofree char *origin = repo_url_locate(written, folder);

	if (is_forbidden(origin))
		return fail(error, ERR_NO_ANSWER, "--offline forbids the network");
	report_info("%s is shallow; taking its history and tags from %s", repo->name, origin);
	return fetch_refs(repo, repo->url, STRV(BRANCHES, CHECKED_OUT), error) &&
	       fetch_refs(repo, origin, STRV("+refs/heads/*:" MIRROR_REFS "origin/*", TAGS),
			  error) &&
	       fetch_own_tags(repo, checkout, error);
}

static bool fetch_shallow(struct repo *repo, struct repo *checkout, GError **error)
{
	g_autoptr(GError) failure = NULL;

	if (deepen(repo, checkout, &failure))
		return true;
	if (error_is(failure, ERR_CANCELLED))
		return fail_with(error, &failure);
	report_warning("cannot deepen %s: %s", repo->name, failure->message);
	/* An earlier run's history without the tags would give wrong versions. */
	g_autoptr(Lock) lock = mirror_lock(repo, LOCK_EXCLUSIVE, error);

	return lock && mirror_reset(repo, error) &&
	       run_fetch(repo, repo->url, STRV(BRANCHES, TAGS, CHECKED_OUT), error) &&
	       mirror_accept(repo, error);
}

/* git words it in one way for each version of its protocol. */
static bool is_about_object_format(const GError *error)
{
	return error && (strstr(error->message, "mismatched algorithms") ||
			 strstr(error->message, "support this repository's object format"));
}

static bool fail_unreachable(const struct repo *repo, GError **error)
{
	if (error && is_about_object_format(*error)) {
		g_clear_error(error);
		fail(error, ERR_INVALID, "cannot fetch %s: " NOT_SHA1, repo->name);
		return fail_hint(error,
				 "name a SHA-1 copy of it, or take an archive as the source");
	}
	fail_context(error, "cannot fetch %s", repo->name);
	if (error && error_is(*error, ERR_FAILED) && !strstr((*error)->message, "No space left"))
		fail_as(error, ERR_NO_ANSWER);
	return false;
}

/* NULL unless upstream is on this machine and can be read. */
static char *local_tags_state(const struct repo *repo)
{
	g_autoptr(Repo) upstream =
		repo_url_is_local(repo->url) ? repo_open_in_place(repo->url, NULL) : NULL;

	return upstream ? repo_tags_state(upstream, NULL) : NULL;
}

static bool fetch_all(struct repo *repo, GError **error)
{
	g_autoptr(Repo) checkout = open_if_shallow(repo);

	return checkout ? fetch_shallow(repo, checkout, error)
			: fetch_refs(repo, repo->url, STRV(BRANCHES, TAGS), error);
}

static bool fetch_or_start_afresh(struct repo *repo, GError **error)
{
	g_autoptr(GError) failure = NULL;

	if (fetch_all(repo, &failure))
		return true;
	return mirror_discard_if_damaged(repo, NULL) ? fetch_all(repo, error)
						     : fail_with(error, &failure);
}

bool repo_fetch(struct repo *repo, GError **error)
{
	if (!repo->mirror || repo->fetched)
		return true;
	if (is_forbidden(repo->url))
		return fail(error, ERR_NO_ANSWER, "cannot fetch %s: --offline forbids the network",
			    repo->name);
	g_autoptr(Task) task = repo_url_is_local(repo->url) ? NULL : task_begin("%s", repo->name);
	g_autofree char *tags = local_tags_state(repo);
	g_autofree char *note = path_join(repo->mirror, MIRROR_FETCHED_TAGS);

	task_phase(task, "fetching", 0);
	repo->fetched = fetch_or_start_afresh(repo, error);
	if (repo->fetched && tags)
		sealed_write(note, tags, NULL);
	return repo->fetched || fail_unreachable(repo, error);
}

/* A commit that is there needs no fetch, but a local upstream's tags are cheap to follow. */
static bool follow_local_tags(struct repo *repo, GError **error)
{
	if (!repo->mirror || repo->fetched || repo->followed)
		return true;
	g_autofree char *now = local_tags_state(repo);
	g_autofree char *note = path_join(repo->mirror, MIRROR_FETCHED_TAGS);
	g_autofree char *then = now ? sealed_read(note) : NULL;

	repo->followed = str_equal(now, then);
	return repo->followed || repo_fetch(repo, error);
}

/* Fetches what is neither branch nor tag, and returns its commit. NULL if upstream refuses. */
static char *fetch_one(struct repo *repo, const char *what)
{
	g_autofree char *ref = g_strconcat(MIRROR_REFS, what, NULL);
	g_autofree char *refspec = g_strdup_printf("+%s:%s", what, ref);
	int valid = 0;

	/* If the mirror was emptied meanwhile, it needs its branches and tags again. */
	if (!repo->mirror || git_reference_name_is_valid(&valid, ref) < 0 || !valid ||
	    !fetch_refs(repo, repo->url, STRV(refspec), NULL) || !repo_fetch(repo, NULL))
		return NULL;
	return repo_lookup(repo, ref);
}

static bool is_unreadable(struct repo *repo, const char *commit)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(git_commit) found = repo_libgit_commit(repo, commit, &failure);

	return !found && !error_is(failure, ERR_NOT_FOUND);
}

bool repo_need_commit(struct repo *repo, const char *commit, GError **error)
{
	if (!follow_local_tags(repo, error))
		return false;
	if (repo_has_commit(repo, commit))
		return true;
	if (is_unreadable(repo, commit))
		mirror_discard_if_damaged(repo, commit);
	if (!repo_fetch(repo, error))
		return false;
	if (!repo_has_commit(repo, commit))
		g_free(fetch_one(repo, commit));
	g_autoptr(git_commit) found = repo_libgit_commit(repo, commit, error);

	return found != NULL;
}

static bool is_mirrored(const char *rev)
{
	if (g_str_has_prefix(rev, "refs/"))
		return g_str_has_prefix(rev, "refs/heads/") || g_str_has_prefix(rev, "refs/tags/");
	return !str_equal(rev, "HEAD") && !str_is_hex(rev, COMMIT_DIGITS);
}

static void suggest_ref(struct repo *repo, const char *name, GError **error)
{
	g_autoptr(GPtrArray) refs = repo_branches(repo);
	g_autoptr(GPtrArray) names = strings_new();
	unsigned branches = refs->len;

	g_ptr_array_extend_and_steal(refs, repo_tags(repo));
	for (unsigned i = 0; i < refs->len; i++)
		strings_add(names, ((struct repo_ref *)refs->pdata[i])->name);
	const char *near = str_nearest(name, strings_vector(names));

	if (near)
		fail_hint(error, "did you mean '%s'?", near);
	else if (branches == 1)
		fail_hint(error, "its only branch is '%s'", (char *)names->pdata[0]);
}

static bool fail_unknown(struct repo *repo, const char *rev, GError **error)
{
	const char *name = rev, *kind = "branch, tag or commit";

	if (g_str_has_prefix(rev, "refs/heads/"))
		name += strlen("refs/heads/"), kind = "branch";
	else if (g_str_has_prefix(rev, "refs/tags/"))
		name += strlen("refs/tags/"), kind = "tag";
	else if (str_is_hex(rev, COMMIT_DIGITS))
		kind = "commit";
	fail(error, ERR_NOT_FOUND, "%s '%s' does not exist in %s", kind, name, repo->name);
	if (!may_be_hash(rev))
		suggest_ref(repo, name, error);
	return false;
}

/* Without the network, the mirror's last word on `rev`. */
static char *resolve_offline(struct repo *repo, const char *rev)
{
	g_autofree char *ref = g_strconcat(is_mirrored(rev) ? "" : MIRROR_REFS, rev, NULL);
	char *commit = repo_lookup(repo, ref);

	if (commit && !g_str_has_prefix(commit, rev))
		report_warning("offline: taking %s of %s as it was last fetched", rev, repo->name);
	return commit;
}

char *repo_resolve(struct repo *repo, const char *rev, GError **error)
{
	if (!follow_local_tags(repo, error))
		return NULL;
	char *commit = str_is_hex(rev, COMMIT_DIGITS) ? repo_lookup(repo, rev) : NULL;

	if (!commit && is_forbidden(repo->url))
		commit = resolve_offline(repo, rev);
	if (commit || !repo_fetch(repo, error))
		return commit;
	if (!repo->mirror || is_mirrored(rev) || str_is_hex(rev, COMMIT_DIGITS))
		commit = repo_lookup(repo, rev);
	if (!commit && !is_mirrored(rev))
		commit = fetch_one(repo, rev);
	if (!commit)
		fail_unknown(repo, rev, error);
	return commit;
}

char *repo_default_branch(struct repo *repo)
{
	static const char mark[] = "ref: refs/heads/";
	const char *folder = git_repository_path(repo->handle);

	if (is_forbidden(repo->url))
		return NULL;
	g_autoptr(GPtrArray) args =
		ask_upstream(STRV("ls-remote", "--symref"), repo->url, STRV("HEAD"));
	g_autofree char *listing = run_git(folder, strings_vector(args), NULL);

	if (!listing || !g_str_has_prefix(listing, mark))
		return NULL;
	const char *name = listing + strlen(mark);

	return g_strndup(name, strcspn(name, "\t"));
}
