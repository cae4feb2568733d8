/* The git repositories behind answers, opened once per query and fetched as late as possible. */
#include "base/fs.h"
#include "base/repo_url.h"
#include "base/settings.h"
#include "base/str.h"
#include "query/search.h"
#include "upstream/git/repo.h"
#include "upstream/git/tree.h"
#include "upstream/pins/pin_file.h"

static bool was_named(const struct query *query, const char *url)
{
	return str_equal(url, query->options.history) || str_equal(url, query->options.repository);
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
	repo_allow_fetching_files(repo, query->online || was_named(query, url));
	return repo;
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

/* A pin has the credentials that a record lacks, so it comes first. */
static char *locate(const struct query *query, const struct answer *answer, GError **error)
{
	const struct pin *pin = query_pin(query, answer->upstream, answer->url);
	const struct history *history = query_history(query, answer->upstream);

	if (query->options.repository)
		return g_strdup(query->options.repository);
	if (pin && pin->url)
		return pin_location(query->files->pdata[0], pin);
	if (query->options.history && !answer->pinned &&
	    pin_names_equal(answer->upstream, answer->package))
		return g_strdup(query->options.history);
	if (leads_somewhere(answer->url))
		return g_strdup(answer->url);
	if (history)
		return g_strdup(history->url);
	if (answer->url)
		fail(error, ERR_NO_ANSWER, "the repository of %s, %s, is not on this machine",
		     answer->upstream, answer->url);
	else
		fail(error, ERR_NO_ANSWER, "nothing says where the repository of %s is",
		     answer->upstream);
	return or_null(fail_hint(error, "name a clone or a URL with --repo"));
}

struct repo *query_repo_of(struct query *query, const struct answer *answer, GError **error)
{
	g_autofree char *url = locate(query, answer, error);
	struct repo *repo =
		url && check_reachable(query, url, error) ? open_once(query, url, error) : NULL;

	if (!repo || repo_has_commit(repo, answer->commit))
		return repo;
	if (!query->online && !repo_url_is_local(url))
		return or_null(fail(error, ERR_NO_ANSWER,
				    "the copy of %s lacks commit " SHORT_COMMIT, repo_name(repo),
				    answer->commit));
	if (!str_is_hex(answer->commit, COMMIT_DIGITS))
		return or_null(fail(error, ERR_NO_ANSWER,
				    "only the start of the commit, %s, is declared",
				    answer->commit));
	return repo_need_commit(repo, answer->commit, error)
		       ? repo
		       : or_null(fail_as(error, ERR_NO_ANSWER));
}

bool query_project(struct query *query, const char *package, struct project_history *project,
		   GError **error)
{
	const struct history *section = query_history(query, package);
	const char *url = query->options.history ?: section ? section->url : NULL;

	*project = (struct project_history){ section ? section->name : package, section };
	if (!url || (!query->online && !query->options.history && !repo_history_is_at_hand(url)))
		return true;
	project->repo = query_repo(query, url, error);
	return project->repo;
}
