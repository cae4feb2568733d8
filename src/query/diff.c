#include "query/diff.h"

#include "base/cancel.h"
#include "base/repo_url.h"
#include "base/str.h"
#include "conda/match_spec.h"
#include "conda/paths.h"
#include "conda/prefix.h"
#include "query/search.h"
#include "upstream/git/history.h"
#include "upstream/git/repo.h"

/* Of two objects from name to text, the names only in one, and those whose text differs. */
static json_t *compare_names(json_t *before, json_t *after)
{
	g_autoptr(GPtrArray) added = strings_new(), removed = strings_new(),
			     changed = strings_new();
	const char *name;
	json_t *value;

	json_object_foreach(before, name, value) {
		const json_t *now = json_object_get(after, name);

		if (!now)
			strings_add(removed, name);
		else if (json_is_string(value) && json_is_string(now) && !json_equal(value, now))
			strings_add(changed, name);
	}
	json_object_foreach(after, name, value)
		if (!json_object_get(before, name))
			strings_add(added, name);
	strings_sort(added);
	strings_sort(removed);
	strings_sort(changed);
	return json_pack("{so so so}", "added", json_from_strings(added), "removed",
			 json_from_strings(removed), "changed", json_from_strings(changed));
}

static json_t *patch_digests(const struct answer *answer)
{
	json_t *digests = json_object();

	for (guint i = 0; answer && i < answer->patches->len; i++) {
		const char *name = answer->patches->pdata[i];

		json_object_set_new(digests, name,
				    json_text(text_map_get(answer->patch_digests, name)));
	}
	return digests;
}

static json_t *commits_json(struct repo *repo, const char *from, const char *to, GError **error)
{
	g_autoptr(GPtrArray) log = repo_log(repo, from, to, error);

	return log ? repo_log_json(log) : NULL;
}

static bool add_commits(struct query *query, json_t *change, const struct answer *from,
			const struct answer *to, GError **error)
{
	struct repo *repo = query_repo_of(query, to, error);

	if (!repo ||
	    (!repo_has_commit(repo, from->commit) && !repo_need_commit(repo, from->commit, error)))
		return false;
	g_autoptr(json_t) added = commits_json(repo, from->commit, to->commit, error);
	g_autoptr(json_t) removed =
		added ? commits_json(repo, to->commit, from->commit, error) : NULL;

	if (removed)
		json_object_update_new(change,
				       json_pack("{sO sO}", "added", added, "removed", removed));
	return removed;
}

/* One of the two may be NULL. */
static json_t *diff_upstream(struct query *query, const struct answer *from,
			     const struct answer *to)
{
	const struct answer *either = to ? to : from;
	g_autoptr(json_t) old_patches = patch_digests(from), new_patches = patch_digests(to);
	g_autoptr(GError) cause = NULL;
	json_t *change =
		json_pack("{so so ss? ss? s[] s[] so}", "name", json_text(either->upstream), "url",
			  json_text(either->url), "from", from ? from->commit : NULL, "to",
			  to ? to->commit : NULL, "added", "removed", "patches",
			  compare_names(old_patches, new_patches));

	if (!from || !to || commits_agree(from->commit, to->commit))
		return change;
	g_autofree char *link =
		repo_url_compare_page(to->url ?: from->url, from->commit, to->commit);

	json_set_text(change, "compare_url", link);
	if (!add_commits(query, change, from, to, &cause))
		json_set_text(change, "error", cause->message);
	return change;
}

/* An upstream that is listed only on request is not missed when one side lacks it. */
json_t *diff_upstreams(struct query *query, const GPtrArray *from, const GPtrArray *to,
		       GError **error)
{
	g_autoptr(json_t) changes = json_array();

	query->online = true;
	for (guint i = 0; i < to->len; i++) {
		const struct answer *now = to->pdata[i];
		const struct answer *before = answers_find(from, now->upstream, now->url);

		if (before || !now->secondary)
			json_array_append_new(changes, diff_upstream(query, before, now));
	}
	for (guint i = 0; i < from->len; i++) {
		const struct answer *before = from->pdata[i];

		if (!before->secondary && !answers_find(to, before->upstream, before->url))
			json_array_append_new(changes, diff_upstream(query, before, NULL));
	}
	return cancel_check(error) ? g_steal_pointer(&changes) : NULL;
}

/* What a diff compares of a package. */
typedef struct contents {
	struct package_record *index;
	GPtrArray *paths; /* of struct package_path */
	uint64_t size;
} Contents;

/* From the package, or from conda-meta once the package is gone. */
static bool read_contents(const struct search_hit *hit, struct contents *contents, GError **error)
{
	if (hit->installed && !hit->location)
		contents->paths = installed_paths(hit->record);
	if (contents->paths) {
		contents->index = package_record_ref(hit->record);
		contents->size = hit->record->size;
		return true;
	}
	if (hit->entry && hit->entry->state == ENTRY_PRUNED)
		return fail(error, ERR_NOT_FOUND, "%s %s was pruned", hit->name, hit->version);
	g_autoptr(PackageInfo) info =
		hit_read_info(hit, STRV("index.json", PACKAGE_PATHS_FILES), &contents->size, error);

	contents->index = info ? package_info_index(info, error) : NULL;
	contents->paths = contents->index ? package_info_paths(info, error) : NULL;
	return contents->paths != NULL;
}

static json_t *file_digests(const GPtrArray *paths)
{
	json_t *digests = json_object();

	for (guint i = 0; i < paths->len; i++) {
		const struct package_path *entry = paths->pdata[i];

		json_object_set_new(digests, entry->path, json_text(entry->sha256));
	}
	return digests;
}

/* Each package's name to what is required of it. */
static json_t *specs_by_name(const GPtrArray *listed)
{
	g_autoptr(GPtrArray) specs = strings_copy(listed);
	json_t *by_name = json_object();

	strings_sort(specs);
	for (guint i = 0; i < specs->len; i++) {
		const char *spec = specs->pdata[i];
		g_autofree char *name = match_spec_name(spec) ?: g_strdup(spec);
		const char *earlier = json_get_text(by_name, name);
		g_autofree char *all =
			earlier ? g_strjoin(", ", earlier, spec, NULL) : g_strdup(spec);

		json_set_text(by_name, name, all);
	}
	return by_name;
}

static json_t *compare_specs(const GPtrArray *from, const GPtrArray *to)
{
	g_autoptr(json_t) before = specs_by_name(from), after = specs_by_name(to);
	json_t *changes = compare_names(before, after);
	const char *kind;
	json_t *names, *name;
	size_t i;

	json_object_foreach(changes, kind, names)
		json_array_foreach(names, i, name) {
			json_t *old = json_object_get(before, json_string_value(name));
			json_t *new = json_object_get(after, json_string_value(name));

			json_array_set_new(names, i,
					   old && new ? json_pack("{sO sO}", "from", old, "to", new)
						      : json_incref(old ? old : new));
		}
	return changes;
}

static void contents_clear(struct contents *contents)
{
	package_record_unref(contents->index);
	g_clear_pointer(&contents->paths, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Contents, contents_clear)

static bool add_contents(json_t *diff, const struct search_hit *from, const struct search_hit *to,
			 GError **error)
{
	g_auto(Contents) before = { 0 };
	g_auto(Contents) after = { 0 };

	if (!read_contents(from, &before, error) || !read_contents(to, &after, error))
		return false;
	g_autoptr(json_t) old_files = file_digests(before.paths),
			  new_files = file_digests(after.paths);

	json_object_set_new(diff, "dependencies",
			    compare_specs(before.index->depends, after.index->depends));
	json_object_set_new(diff, "constraints",
			    compare_specs(before.index->constrains, after.index->constrains));
	json_object_set_new(diff, "files", compare_names(old_files, new_files));
	json_object_set_new(json_object_get(diff, "from"), "size",
			    json_integer((json_int_t)before.size));
	json_object_set_new(json_object_get(diff, "to"), "size",
			    json_integer((json_int_t)after.size));
	return true;
}

static json_t *side_json(const struct search_hit *hit)
{
	return json_pack("{so so so sI}", "package", json_text(hit->name), "version",
			 json_text(hit->version), "build", json_text(hit->build), "size",
			 (json_int_t)hit_size(hit));
}
json_t *diff_builds(struct query *query, const struct search_hit *from, const struct search_hit *to,
		    GError **error)
{
	json_t *upstreams = diff_upstreams(query, from->answers, to->answers, error);
	g_autoptr(GError) unread = NULL;

	if (!upstreams)
		return NULL;
	g_autoptr(json_t) diff = json_pack("{so so so}", "from", side_json(from), "to",
					   side_json(to), "upstreams", upstreams);

	if (!add_contents(diff, from, to, &unread))
		json_set_text(diff, "not_compared", unread->message);
	return cancel_check(error) ? g_steal_pointer(&diff) : NULL;
}
