/* The git repositories behind answers, opened once per query and fetched as late as possible. */
#include "base/fs.h"
#include "base/repo_url.h"
#include "base/settings.h"
#include "base/str.h"
#include "query/search.h"
#include "upstream/git/repo.h"
#include "upstream/git/tree.h"
#include "upstream/pins/pin_file.h"

/* The last one fetches as it goes. */
#define MAX_ROUNDS 8

static bool may_fetch_files(const struct query *query, const char *url)
{
	return query->online || str_equal(url, query->options.history) ||
	       str_equal(url, query->options.repository);
}

static void allow_files(const struct query *query, const char *url, struct repo *repo)
{
	repo_allow_fetching_files(repo, !query->defers_files && may_fetch_files(query, url));
}

static struct repo *open_once(struct query *query, const char *url, GError **error)
{
	struct repo *repo = g_hash_table_lookup(query->repos, url);

	if (!repo) {
		g_autofree char *here = g_get_current_dir();
		g_autofree char *location = repo_url_locate(url, here);

		if (!(repo = repo_open_history(location, error)))
			return NULL;
		g_hash_table_insert(query->repos, g_strdup(url), repo);
	}
	allow_files(query, url, repo);
	return repo;
}

static void defer_files(struct query *query, bool defers)
{
	GHashTableIter each;
	gpointer url, repo;

	query->defers_files = defers;
	g_hash_table_iter_init(&each, query->repos);
	while (g_hash_table_iter_next(&each, &url, &repo))
		allow_files(query, url, repo);
}

static bool fetch_deferred(struct query *query, bool are_needed, bool *has_fetched, GError **error)
{
	GHashTableIter each;
	gpointer url, repo;

	*has_fetched = false;
	g_hash_table_iter_init(&each, query->repos);
	while (g_hash_table_iter_next(&each, &url, &repo)) {
		if (!repo_has_withheld(repo) || !(are_needed || may_fetch_files(query, url)))
			continue;
		*has_fetched = true;
		if (!repo_fetch_withheld(repo, error))
			return false;
	}
	return true;
}

bool query_in_rounds(struct query *query, query_round round, const void *data, GError **error)
{
	bool ok = true, again = true;

	for (int count = 1; ok && again && count <= MAX_ROUNDS; count++) {
		bool needs_files = false;

		defer_files(query, count < MAX_ROUNDS);
		ok = round(query, data, &needs_files, error) &&
		     fetch_deferred(query, needs_files, &again, error);
	}
	defer_files(query, false);
	return ok;
}

static bool check_reachable(const struct query *query, const char *url, GError **error)
{
	if (repo_history_is_at_hand(url))
		return true;
	if (settings_offline())
		return fail(error, ERR_NO_ANSWER,
			    "%s is not cloned yet, and --offline forbids that", url);
	return query->online || str_equal(url, query->options.history) ||
	       fail(error, ERR_NO_ANSWER, "%s is not cloned yet", url);
}

struct repo *query_repo(struct query *query, const char *url, GError **error)
{
	bool was_at_hand = repo_history_is_at_hand(url);
	struct repo *repo =
		check_reachable(query, url, error) ? open_once(query, url, error) : NULL;
	g_autoptr(GError) stale = NULL;

	if (!repo)
		return NULL;
	if (was_at_hand && !repo_url_is_local(url) && (!query->online || settings_offline()))
		return repo;
	if (repo_fetch(repo, &stale))
		return repo;
	if (!was_at_hand || repo_url_is_local(url) || error_is(stale, ERR_CANCELLED))
		return or_null(fail_with(error, &stale));
	query_note_place(query, "only an old copy: %s", stale->message);
	return repo;
}

const struct pin *query_pin(const struct query *query, const char *name, const char *url)
{
	const struct versions_file *file = query->files->pdata[0];

	for (guint i = 0; i < file->pins->len; i++) {
		const struct pin *pin = file->pins->pdata[i];
		g_autofree char *location = pin->url ? pin_location(file, pin) : NULL;

		if (pin_names_equal(pin->name, name) ||
		    (url && location && repo_url_same(url, location)))
			return pin;
	}
	return NULL;
}

/* A path that was recorded on another machine, or relative to a recipe, leads nowhere here. */
static bool leads_somewhere(const char *url)
{
	g_autofree char *path = url ? repo_url_local_path(url) : NULL;

	return url && (!path || (g_path_is_absolute(path) && fs_exists(path)));
}

/* True if --history is the repository of the answer's upstream. */
static bool is_project(const struct query *query, const struct answer *answer)
{
	g_autofree char *name = repo_url_base_name(query->options.history);

	return !answer->pinned && (pin_names_equal(answer->upstream, answer->package) ||
				   (answer->archive && pin_names_equal(answer->upstream, name)));
}

/*
 * Where the upstream may be, the likeliest first. A pin has the credentials that a record lacks,
 * and a project may pin the private twin of the repository that a [history] section names.
 */
static GPtrArray *locations_of(const struct query *query, const struct answer *answer)
{
	const struct pin *pin = query_pin(query, answer->upstream, answer->url);
	const struct history *history = query_history_named(query, answer->upstream);
	GPtrArray *urls = strings_new();

	if (pin && pin->url) {
		g_ptr_array_add(urls, pin_location(query->files->pdata[0], pin));
		return urls;
	}
	if (query->options.history && is_project(query, answer)) {
		strings_add(urls, query->options.history);
		return urls;
	}
	if (history && answer->pinned)
		strings_add(urls, history->url);
	if (leads_somewhere(answer->url))
		strings_add_unique(urls, answer->url);
	if (history && !urls->len)
		strings_add(urls, history->url);
	return urls;
}

static bool fail_nowhere(const struct answer *answer, GError **error)
{
	if (answer->url)
		fail(error, ERR_NO_ANSWER, "the repository of %s, %s, is not on this machine",
		     answer->upstream, answer->url);
	else
		fail(error, ERR_NO_ANSWER, "nothing says where the repository of %s is",
		     answer->upstream);
	return fail_hint(error, "name a clone or a URL with --repo");
}

static struct repo *repo_with(struct query *query, const char *url, const char *commit,
			      GError **error)
{
	struct repo *repo =
		check_reachable(query, url, error) ? open_once(query, url, error) : NULL;

	if (!repo || repo_has_commit(repo, commit))
		return repo;
	if (!query->online && !repo_url_is_local(url))
		return or_null(fail(error, ERR_NO_ANSWER,
				    "the copy of %s lacks commit " SHORT_COMMIT, repo_name(repo),
				    commit));
	if (!str_is_hex(commit, COMMIT_DIGITS))
		return or_null(fail(error, ERR_NO_ANSWER,
				    "only the start of the commit, %s, is declared", commit));
	return repo_need_commit(repo, commit, error) ? repo
						     : or_null(fail_as(error, ERR_NO_ANSWER));
}

static struct repo *repo_where_said(struct query *query, const struct answer *answer,
				    GError **error)
{
	g_autoptr(GPtrArray) urls = locations_of(query, answer);
	g_autoptr(GError) first = NULL;

	for (guint i = 0; i < urls->len; i++) {
		struct repo *repo =
			repo_with(query, urls->pdata[i], answer->commit, i ? NULL : &first);

		if (repo)
			return repo;
	}
	return or_null(first ? fail_with(error, &first) : fail_nowhere(answer, error));
}

struct repo *query_repo_of(struct query *query, const struct answer *answer, GError **error)
{
	const char *named = query->options.repository;

	return named ? repo_with(query, named, answer->commit, error)
		     : repo_where_said(query, answer, error);
}

struct repo *query_any_repo_of(struct query *query, const struct answer *answer, GError **error)
{
	const char *named = query->options.repository;
	struct repo *repo = named ? repo_with(query, named, answer->commit, NULL) : NULL;

	return repo ?: repo_where_said(query, answer, error);
}

bool query_is_named_repo(const struct query *query, const struct repo *repo)
{
	const char *named = query->options.repository;

	return repo && named && repo == g_hash_table_lookup(query->repos, named);
}

char *query_resolve_ref(struct query *query, const char *url, const char *ref, GError **error)
{
	bool is_hash = may_be_hash(ref);
	g_autofree char *tag =
		g_strconcat(g_str_has_prefix(ref, "refs/tags/") ? "" : "refs/tags/", ref, NULL);
	struct repo *repo = query_repo(query, url, error);

	if (!repo)
		return or_null(fail_as(error, ERR_NO_ANSWER));
	/* A tag's name may hold nothing that git would take for a revision's suffix. */
	g_autofree char *commit = strpbrk(ref, "~^:{") ? NULL : repo_lookup(repo, tag);

	if (!commit && is_hash && (commit = repo_lookup(repo, ref)) &&
	    g_ascii_strncasecmp(commit, ref, strlen(ref)) != 0)
		g_clear_pointer(&commit, g_free);
	if (commit)
		return g_steal_pointer(&commit);
	if (is_hash)
		return or_null(fail(error, ERR_NO_ANSWER, "%s cannot be completed in %s", ref,
				    repo_name(repo)));
	return or_null(fail(error, ERR_NOT_FOUND, "%s has no tag '%s'", repo_name(repo), ref));
}

/* --history, which among all packages speaks for one project only. */
static const char *given_history(const struct query *query, const char *package,
				 const struct history *section)
{
	if (!query->options.history || !query->asks_of_all)
		return query->options.history;
	g_autofree char *subject = query_history_package(query);

	return str_equal(subject, package) || (section && section == query_history(query, subject))
		       ? query->options.history
		       : NULL;
}

bool query_project(struct query *query, const char *package, struct project_history *project,
		   GError **error)
{
	const struct history *section = query_history(query, package);
	const char *given = given_history(query, package, section);
	const char *url = given ?: section ? section->url : NULL;
	bool may_clone = given || (query->online && !query->asks_of_all);

	*project = (struct project_history){ section ? section->name : package, section };
	if (!url || (!may_clone && !repo_history_is_at_hand(url)))
		return true;
	project->repo = query_repo(query, url, error);
	return project->repo;
}
