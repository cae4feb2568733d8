#include "upstream/git/history.h"

#include "base/str.h"
#include "upstream/git/libgit.h"
#include "upstream/git/repo.h"

struct commit_info *repo_commit_info(struct repo *repo, const char *commit, GError **error)
{
	g_autoptr(git_commit) found = repo_libgit_commit(repo, commit, error);

	if (!found)
		return NULL;
	struct commit_info *info = g_new(struct commit_info, 1);
	const char *subject = git_commit_summary(found);

	git_oid_tostr(info->commit, sizeof(info->commit), git_commit_id(found));
	info->time = git_commit_time(found);
	info->author = g_strdup(git_commit_author(found)->name);
	info->subject = g_strdup(subject ? subject : "");
	return info;
}

void commit_info_free(struct commit_info *info)
{
	if (!info)
		return;
	g_free(info->author);
	g_free(info->subject);
	g_free(info);
}

static GArray *list_ids(struct repo *repo, const char *from, const char *to, unsigned order,
			GError **error)
{
	g_autoptr(git_revwalk) walk = repo_libgit_walk(repo, from, to, error);

	if (walk && order != GIT_SORT_NONE)
		git_revwalk_sorting(walk, order);
	return walk ? repo_libgit_drain(repo, walk, error) : NULL;
}

GPtrArray *repo_log(struct repo *repo, const char *from, const char *to, GError **error)
{
	g_autoptr(GArray) ids =
		list_ids(repo, from, to, GIT_SORT_TOPOLOGICAL | GIT_SORT_TIME, error);
	g_autoptr(GPtrArray) log = g_ptr_array_new_with_free_func((GDestroyNotify)commit_info_free);

	for (unsigned i = 0; ids && i < ids->len; i++) {
		const char *commit = git_oid_tostr_s(&g_array_index(ids, git_oid, i));
		struct commit_info *info = repo_commit_info(repo, commit, error);

		if (!info)
			return NULL;
		g_ptr_array_add(log, info);
	}
	return ids ? g_steal_pointer(&log) : NULL;
}

json_t *repo_log_json(const GPtrArray *log)
{
	json_t *list = json_array();

	for (unsigned i = 0; i < log->len; i++) {
		const struct commit_info *info = log->pdata[i];
		g_autofree char *time = str_utc_time(info->time);

		json_array_append_new(list, json_pack("{ss ss so so}", "commit", info->commit,
						      "committed_at", time, "author",
						      json_text(info->author), "subject",
						      json_text(info->subject)));
	}
	return list;
}

int repo_count(struct repo *repo, const char *from, const char *to, GError **error)
{
	g_autoptr(GArray) ids = list_ids(repo, from, to, GIT_SORT_NONE, error);

	return ids ? (int)ids->len : -1;
}

bool repo_is_ancestor(struct repo *repo, const char *ancestor, const char *commit, bool *answer,
		      GError **error)
{
	g_autoptr(git_commit) older = repo_libgit_commit(repo, ancestor, error);
	g_autoptr(git_commit) newer = older ? repo_libgit_commit(repo, commit, error) : NULL;

	if (!newer)
		return false;
	int status = str_equal(ancestor, commit)
			     ? 1
			     : git_graph_descendant_of(repo_libgit(repo), git_commit_id(newer),
						       git_commit_id(older));

	*answer = status == 1;
	if (!*answer && repo_is_shallow(repo))
		return fail_shallow(error, repo);
	return status >= 0 || fail_libgit(error, "cannot read the history of %s", repo_name(repo));
}
