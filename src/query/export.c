#include "query/export.h"

#include "base/cancel.h"
#include "base/redact.h"
#include "base/repo_url.h"
#include "base/report.h"
#include "base/str.h"
#include "conda/version.h"
#include "query/search.h"
#include "upstream/git/tree.h"
#include "upstream/pins/history.h"

static char *exportable_name(const struct search_hit *hit, const char *upstream)
{
	g_autofree char *name = g_ascii_strdown(upstream, -1);

	if (release_can_name(name))
		return g_steal_pointer(&name);
	report_warning("%s %s: leaving out '%s', since a [release] section cannot hold that name",
		       hit->name, hit->version, upstream);
	return NULL;
}

static void add_answer(struct release *release, const char *name, const struct answer *answer)
{
	struct release_commit *fact = release_add_commit(release, name, answer->commit);

	fact->url = g_strdup(answer->url);
	fact->source = g_strdup(answer->source);
	fact->caveat = strings_join(answer->caveats, "; ");
	strings_add_all(fact->through, strings_vector(answer->through));
	for (guint i = 0; i < answer->patches->len; i++)
		text_map_set(fact->patches, answer->patches->pdata[i],
			     text_map_get(answer->patch_digests, answer->patches->pdata[i]) ?: "");
}

static void add_facts(struct release *release, const struct search_hit *hit,
		      const struct text_map *gaps)
{
	g_autoptr(GPtrArray) answers = g_ptr_array_new();

	hit_add_listed_answers(hit, answers);
	answers_report_disagreements(answers);
	for (guint i = 0; i < answers->len; i++) {
		const struct answer *answer = answers->pdata[i];
		g_autofree char *name = exportable_name(hit, answer->upstream);

		if (name)
			add_answer(release, name, answer);
	}
	for (guint i = 0; i < gaps->pairs->len; i++) {
		const struct text_pair *gap = gaps->pairs->pdata[i];
		g_autofree char *name = exportable_name(hit, gap->key);
		g_autofree char *line = g_strndup(gap->value, strcspn(gap->value, "\n"));

		report_warning("%s %s: %s", hit->name, hit->version, gap->value);
		if (name)
			text_map_set(release->unknown, name, line);
	}
}

/* A folder of this machine means nothing to the section's readers. */
static char *public_url(const struct project_history *project)
{
	const char *name = repo_name(project->repo);

	if (project->section && repo_url_is_local(name))
		return redact_url(project->section->url);
	return (repo_url_is_local(name) ? repo_origin_url(project->repo) : NULL) ?: g_strdup(name);
}

static bool export_release(struct query *query, const struct project_history *project,
			   const char *package, const char *version, GPtrArray *sections,
			   GError **error)
{
	g_autoptr(SearchHit) hit = hit_new(package, version, NULL);
	g_autoptr(Release) release = release_new(package, version);
	g_autoptr(TextMap) gaps = text_map_new();
	g_autoptr(GError) cause = NULL;

	release->commit = infer_release(query, project, hit, gaps, &cause);
	if (error_is(cause, ERR_CANCELLED))
		return fail_with(error, &cause);
	if (!release->commit) {
		report_warning("leaving out %s %s: %s", package, version,
			       cause ? cause->message : "several commits have that version");
		return true;
	}
	release->url = public_url(project);
	add_facts(release, hit, gaps);
	g_ptr_array_add(sections, release_text(release));
	return true;
}

static int compare_versions(gconstpointer a, gconstpointer b)
{
	const char *one = *(char *const *)a, *other = *(char *const *)b;

	return version_compare(one, other) ?: (int)strlen(other) - (int)strlen(one);
}

/* A section speaks for every equal version, so a moving v1 must not stand before 1.0.0. */
static GPtrArray *final_versions(struct repo *repo, const char *package, const struct what *what)
{
	g_autoptr(GPtrArray) all = history_versions(repo, package);
	GPtrArray *versions = strings_new();

	g_ptr_array_sort(all, compare_versions);
	for (guint i = 0; i < all->len; i++) {
		const char *version = all->pdata[i];

		if (tag_is_final(version) &&
		    (!i || version_compare(version, all->pdata[i - 1]) != 0) &&
		    (!what || what_matches_wheel(what, package, version, NULL)))
			strings_add(versions, version);
	}
	return versions;
}

struct rehearsal {
	const struct project_history *project;
	const char *package;
	const GPtrArray *versions;
};

/* Shows which files of a partial clone the releases need. */
static bool rehearse(struct query *query, const void *data, bool *needs_files, GError **error)
{
	const struct rehearsal *rehearsal = data;

	*needs_files = true;
	for (guint i = 0; i < rehearsal->versions->len; i++) {
		g_autoptr(SearchHit) hit =
			hit_new(rehearsal->package, rehearsal->versions->pdata[i], NULL);

		g_free(infer_release(query, rehearsal->project, hit, NULL, NULL));
	}
	return cancel_check(error);
}

static bool export_package(struct query *query, const char *package, const struct what *what,
			   GPtrArray *sections, GError **error)
{
	struct project_history project;

	if (!query_project(query, package, &project, error))
		return false;
	if (!project.repo) {
		fail(error, ERR_INVALID, "nothing says where the history of %s is", package);
		return fail_hint(error, "name it with --history, or in a [history] section");
	}
	g_autoptr(GPtrArray) versions = final_versions(project.repo, package, what);

	if (repo_is_partial(project.repo) &&
	    !query_in_rounds(query, rehearse, &(struct rehearsal){ &project, package, versions },
			     error))
		return false;
	for (guint i = 0; i < versions->len; i++)
		if (!export_release(query, &project, package, versions->pdata[i], sections, error))
			return false;
	return true;
}

static GPtrArray *packages_to_export(const struct query *query, const struct what *what)
{
	const struct versions_file *own = query->files->pdata[0];
	GPtrArray *names = strings_new();

	for (guint i = 0; what && i < what->readings->len && !names->len; i++)
		if (query_history(query, ((struct reading *)what->readings->pdata[i])->name))
			strings_add(names, ((struct reading *)what->readings->pdata[i])->name);
	if (what && !names->len) {
		strings_add(names, ((struct reading *)what->readings->pdata[0])->name);
	} else if (!what && query->options.history) {
		g_ptr_array_add(names, query_history_package(query));
	}
	for (guint i = 0; !what && !query->options.history && i < own->histories->len; i++)
		strings_add(names, ((struct history *)own->histories->pdata[i])->name);
	return names;
}

char *query_export(struct query *query, const char *text, GError **error)
{
	g_autoptr(What) what = text ? what_parse(text, error) : NULL;

	if (text && !what)
		return NULL;
	if (what && what->location)
		return or_null(fail(error, ERR_INVALID,
				    "--export takes a package's name, not the file %s",
				    what->text));
	g_autoptr(GPtrArray) packages = packages_to_export(query, what), sections = strings_new();

	query->online = query->is_exporting = true;
	for (guint i = 0; i < packages->len; i++)
		if (!export_package(query, packages->pdata[i], what, sections, error))
			return NULL;
	if (sections->len)
		return strings_join(sections, "\n");
	fail(error, ERR_NO_ANSWER, "found no final release%s%s to export", text ? " of " : "",
	     text ? what->text : "");
	return or_null(fail_hint(error, "a release needs a tag, such as v1.2 or NAME-1.2, in the "
					"history: --export NAME --history REPOSITORY"));
}
