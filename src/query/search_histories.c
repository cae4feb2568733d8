/* Histories: the versions that a project's own repository has. */
#include "base/report.h"
#include "base/str.h"
#include "conda/tag_version.h"
#include "conda/wheel.h"
#include "query/search.h"
#include "upstream/git/repo.h"
#include "upstream/pins/history.h"

static int by_length(gconstpointer a, gconstpointer b)
{
	return (int)strlen(*(char *const *)b) - (int)strlen(*(char *const *)a);
}

/* A clone may be older than the release that was asked for, and have only its candidates. */
static bool only_precedes(const char *version, const struct reading *reading)
{
	if (!reading || !reading_is_extended_by(reading, version) || tag_is_final(version))
		return false;
	g_autofree char *pre_release = wheel_normalise_version(version);

	return pre_release;
}

/* Of equal versions only the first makes a hit: the one typed, else 1.0.0 and not a moving v1. */
static void add_tagged_versions(struct query *query, const struct what *what, const char *package,
				struct repo *repo, GPtrArray *hits)
{
	const struct reading *reading = what_matches_wheel(what, package, NULL, NULL);
	g_autoptr(GPtrArray) versions = history_versions(repo, package);

	g_ptr_array_sort(versions, by_length);
	for (guint i = 0; reading && i < versions->len; i++)
		if (reading_is_whole(reading, versions->pdata[i]))
			search_add_version(query, what, package, versions->pdata[i], hits);
	for (guint i = 0; i < versions->len; i++) {
		if (only_precedes(versions->pdata[i], reading))
			query_note_version(query, package, versions->pdata[i]);
		else
			search_add_version(query, what, package, versions->pdata[i], hits);
	}
}

/*
 * A nightly has no tag, so only the version that was typed can lead to it. If that leads to no
 * commit, it is still worth a hit that says why, unless it was the start of other versions.
 */
static void add_typed_version(struct query *query, const struct what *what, const char *package,
			      struct repo *repo, GPtrArray *hits)
{
	const struct reading *reading = what_matches_wheel(what, package, NULL, NULL);
	g_autoptr(GError) unknown = NULL;

	if (!reading || !reading->version)
		return;
	for (guint i = 0; i < hits->len; i++)
		if (reading_is_whole(reading, ((struct search_hit *)hits->pdata[i])->version))
			return;
	g_autoptr(GPtrArray) commits =
		history_commits(repo, package, reading->version, reading->build, NULL, &unknown);

	if (commits || (!hits->len && !error_is(unknown, ERR_NOT_FOUND)))
		search_add_version(query, what, package, reading->version, hits);
}

static bool search_history(struct query *query, const struct what *what, const char *package,
			   GPtrArray *hits, GError **error)
{
	struct project_history project;
	g_autoptr(GError) unread = NULL;

	if (!query_project(query, package, &project, &unread)) {
		if (error_is(unread, ERR_CANCELLED) || error_is(unread, ERR_INVALID))
			return fail_with(error, &unread);
		if (query->options.history && !query->online)
			report_warning("%s", unread->message);
		query_note_place(query, "not the history of %s: %s", project.name, unread->message);
	}
	if (!project.repo)
		return true;
	query_note_place(query, "the history of %s", repo_name(project.repo));
	add_tagged_versions(query, what, package, project.repo, hits);
	add_typed_version(query, what, package, project.repo, hits);
	return true;
}

/* Text that could not be taken apart is no name, and must not list every version. */
static bool has_version_inside(const char *name)
{
	return g_regex_match_simple("-v?\\d+\\.\\d", name, G_REGEX_RAW, 0);
}

/* The names in [history] sections that match; else, with --history, the likeliest one typed. */
static GPtrArray *packages_with_history(struct query *query, const struct what *what)
{
	GPtrArray *names = strings_new();

	for (guint i = 0; i < query->files->len; i++) {
		const struct versions_file *file = query->files->pdata[i];

		for (guint j = 0; j < file->histories->len; j++) {
			const struct history *section = file->histories->pdata[j];

			for (const char *const *name = strings_vector(section->packages); *name;
			     name++) {
				query_note_version(query, *name, NULL);
				if (what_matches_wheel(what, *name, NULL, NULL) &&
				    (!query->asks_of_all || str_equal(*name, section->name)))
					strings_add_unique(names, *name);
			}
		}
	}
	if (query->asks_of_all && query->options.history) {
		g_autofree char *subject = query_history_package(query);

		strings_add_unique(names, subject);
	}
	const char *typed = ((struct reading *)what->readings->pdata[0])->name;

	if (!names->len && query->options.history && !has_version_inside(typed))
		strings_add(names, typed);
	return names;
}

bool search_histories(struct query *query, const struct what *what, GPtrArray *hits, GError **error)
{
	g_autoptr(GPtrArray) names = packages_with_history(query, what);

	for (guint i = 0; i < names->len; i++)
		if (!search_history(query, what, names->pdata[i], hits, error))
			return false;
	return true;
}
