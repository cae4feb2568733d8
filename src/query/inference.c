/* Inference: from a version to the project's own commit, and from there to what it pins. */
#include "base/hash.h"
#include "base/repo_url.h"
#include "base/str.h"
#include "query/search.h"
#include "upstream/git/repo.h"
#include "upstream/git/tree.h"
#include "upstream/pins/history.h"

/* A tag or a short hash leads to one commit. Where a branch stood back then, nothing says. */
static char *resolve_pin(struct query *query, const struct tree_pin *pin, const char *url,
			 GError **error)
{
	if (pin->commit)
		return g_strdup(pin->commit);
	bool is_hash = str_is_hex(pin->ref, strlen(pin->ref)) && strlen(pin->ref) >= SHORTEST_HASH;
	g_autofree char *rev = g_strconcat(is_hash ? "" : "refs/tags/", pin->ref, NULL);

	if (query->options.repository)
		url = query->options.repository;
	if (url && (repo_history_is_at_hand(url) || strpbrk(pin->ref, G_CSET_DIGITS))) {
		struct repo *repo = query_repo(query, url, error);
		char *commit = repo ? repo_lookup(repo, rev) : NULL;

		if (!repo)
			fail_context(error, "%s pins %s at '%s'", pin->path, pin->name, pin->ref);
		if (!repo || commit)
			return commit;
	}
	if (is_hash)
		return or_null(fail(error, ERR_NO_ANSWER,
				    "%s pins %s at %s, which cannot be completed", pin->path,
				    pin->name, pin->ref));
	return or_null(fail(error, ERR_NO_ANSWER,
			    "it built %s from the branch '%s' (see %s), so no commit was pinned",
			    pin->name, pin->ref, pin->path));
}

/* The digests let `diff` see a patch that changed under the same name. */
static void add_patches(struct answer *answer, const struct tree_pin *pin, struct repo *repo,
			const char *commit)
{
	for (guint i = 0; i < pin->patches->len; i++) {
		const char *path = pin->patches->pdata[i];
		g_autofree char *text = g_strdup(text_map_get(pin->patch_texts, path))
						?: repo_read_file(repo, commit, path,
								  PIN_FILE_MAX_BYTES, NULL, NULL);
		g_autofree char *digest = text ? hash_text(HASH_SHA256, text) : NULL;

		strings_add(answer->patches, path);
		text_map_set(answer->patch_digests, path, digest);
	}
}

static bool add_pin(struct query *query, struct search_hit *hit, struct repo *repo,
		    const GPtrArray *commits, const char *upstream, const char *place,
		    GError **error)
{
	g_autoptr(TreePin) pin = history_pin(repo, commits, upstream, place, error);

	if (!pin)
		return false;
	g_autofree char *url = pin->url ? repo_url_follow(pin->url, repo_name(repo), NULL) : NULL;
	g_autofree char *commit = resolve_pin(query, pin, url, error);
	g_autofree char *where =
		g_strdup_printf("%s at " SHORT_COMMIT, pin->path, (char *)commits->pdata[0]);

	if (!commit)
		return false;
	struct answer *answer =
		hit_add_answer(hit, EVIDENCE_INFERRED, upstream, url, commit, where);

	answer->pinned = true;
	add_patches(answer, pin, repo, commits->pdata[0]);
	return true;
}

static GPtrArray *only_commit(const char *commit)
{
	GPtrArray *commits = strings_new();

	strings_add(commits, commit);
	return commits;
}

/* What the package records of the project beats what its version says. */
static GPtrArray *project_commits(const struct project_history *project,
				  const struct search_hit *hit, GError **error)
{
	const char *url = repo_name(project->repo);
	const struct answer *own = answers_find(hit->answers, project->name, url);

	for (guint i = 0; !own && i < hit->answers->len; i++) {
		const struct answer *answer = hit->answers->pdata[i];

		if (answer->evidence == EVIDENCE_RECORDED &&
		    repo_has_commit(project->repo, answer->commit))
			own = answer;
	}
	if (!own || own->evidence != EVIDENCE_RECORDED)
		return history_commits(project->repo, hit->name, hit->version, hit->build, error);
	if (repo_has_commit(project->repo, own->commit))
		return only_commit(own->commit);
	return or_null(fail(error, ERR_NO_ANSWER, "its commit " SHORT_COMMIT " is not in %s",
			    own->commit, url));
}

static GPtrArray *wanted_upstreams(const struct query *query, const struct project_history *project,
				   const char *commit, GError **error)
{
	const char *asked = query->options.upstream;
	g_autoptr(GPtrArray) names = strings_new();

	if (asked && !pin_names_equal(asked, project->name))
		strings_add(names, asked);
	if (asked)
		return g_steal_pointer(&names);
	if (project->section && project->section->upstreams->len)
		return g_ptr_array_ref(project->section->upstreams);
	g_autoptr(PinReader) reader = pin_reader_new(project->repo);

	if (!project->section || !project->section->pin)
		return pin_reader_names(reader, commit, error);
	g_autoptr(TreePin) only =
		pin_reader_find(reader, commit, NULL, project->section->pin, error);

	if (only)
		g_ptr_array_add(names, g_ascii_strdown(only->name, -1));
	return only ? g_steal_pointer(&names) : NULL;
}

/* `pin =` is about the section's own upstreams, not about another that --upstream names. */
static const char *place_of(const struct history *section, const char *upstream)
{
	for (guint i = 0; section && i < section->upstreams->len; i++)
		if (pin_names_equal(section->upstreams->pdata[i], upstream))
			return section->pin;
	return section && !section->upstreams->len ? section->pin : NULL;
}

static bool infer(struct query *query, const struct project_history *project,
		  struct search_hit *hit, GError **error)
{
	g_autoptr(GPtrArray) commits = project_commits(project, hit, error);
	g_autoptr(GPtrArray) upstreams =
		commits ? wanted_upstreams(query, project, commits->pdata[0], error) : NULL;
	const char *url = repo_name(project->repo);

	if (!upstreams)
		return false;
	for (guint i = 0; i < upstreams->len; i++) {
		const char *upstream = upstreams->pdata[i];
		g_autoptr(GError) cause = NULL;

		if (add_pin(query, hit, project->repo, commits, upstream,
			    place_of(project->section, upstream), &cause))
			continue;
		hit->lacks_a_pin |= !error_is(cause, ERR_NOT_FOUND) &&
				    !answers_find(hit->answers, upstream, NULL);
		if (!note_reason(hit->uninferred, &cause, error))
			return false;
	}
	if (commits->len == 1)
		hit_add_answer(hit, EVIDENCE_INFERRED, project->name, url, commits->pdata[0], url)
			->secondary = true;
	return upstreams->len || query->options.upstream ||
	       fail(error, ERR_NO_ANSWER, "commit " SHORT_COMMIT " of %s pins nothing",
		    (char *)commits->pdata[0], url);
}

bool add_inferred(struct query *query, struct search_hit *hit, GError **error)
{
	struct project_history project;
	g_autoptr(GError) cause = NULL;

	if (query_project(query, hit->name, &project, &cause) &&
	    (!project.repo || infer(query, &project, hit, &cause)))
		return true;
	return note_reason(hit->uninferred, &cause, error);
}

bool add_pinned(struct query *query, struct search_hit *hit, const char *upstream, GError **error)
{
	const struct pin *pin = query_pin(query, upstream, NULL);

	for (guint i = 0; i < hit->answers->len && !answers_find(hit->answers, upstream, NULL);
	     i++) {
		const struct answer *source = hit->answers->pdata[i];
		g_autoptr(GPtrArray) commits = only_commit(source->commit);
		g_autoptr(GError) cause = NULL;

		if (source->evidence != EVIDENCE_RECORDED || source->secondary)
			continue;
		struct repo *repo = query_repo_of(query, source, &cause);

		if ((!repo || !add_pin(query, hit, repo, commits, upstream,
				       pin ? pin->from_file : NULL, &cause)) &&
		    !note_reason(hit->uninferred, &cause, error))
			return false;
	}
	return true;
}
