#include "query/search_hit.h"

#include "base/fs.h"
#include "base/http/http.h"
#include "base/http/url.h"
#include "base/redact.h"
#include "base/repo_url.h"
#include "base/str.h"
#include "conda/match_spec.h"
#include "conda/version.h"
#include "conda/wheel_as_package.h"

struct search_hit *hit_new(const char *name, const char *version, const char *build)
{
	struct search_hit *hit = g_new0(struct search_hit, 1);

	hit->name = g_strdup(name);
	hit->version = g_strdup(version);
	hit->build = g_strdup(build);
	hit->answers = answers_new();
	hit->indirect = answers_new();
	hit->unrecorded = strings_new();
	hit->uninferred = strings_new();
	return hit;
}

struct search_hit *hit_from_record(const struct package_record *record)
{
	if (!package_record_is_named(record))
		return NULL;
	struct search_hit *hit = hit_new(record->name, record->version, record->build);

	hit->record = package_record_ref(record);
	return hit;
}

void hit_free(struct search_hit *hit)
{
	g_free(hit->name);
	g_free(hit->version);
	g_free(hit->build);
	package_record_unref(hit->record);
	g_free(hit->location);
	g_free(hit->label);
	g_free(hit->path);
	g_clear_pointer(&hit->built_from, built_from_free);
	g_ptr_array_unref(hit->answers);
	g_ptr_array_unref(hit->indirect);
	g_ptr_array_unref(hit->unrecorded);
	g_ptr_array_unref(hit->uninferred);
	g_free(hit);
}

GPtrArray *hits_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)hit_free);
}

static int compare_hits(gconstpointer left, gconstpointer right)
{
	const struct search_hit *a = *(struct search_hit *const *)left;
	const struct search_hit *b = *(struct search_hit *const *)right;
	int order = strcmp(a->name, b->name);

	if (!order)
		order = (hit_is_wheel(a) && hit_is_wheel(b)
				 ? wheel_version_compare
				 : version_compare)(a->version, b->version);
	if (!order)
		order = (hit_build_number(a) > hit_build_number(b)) -
			(hit_build_number(a) < hit_build_number(b));
	return order ? order : g_strcmp0(a->build, b->build);
}

void hits_sort(GPtrArray *hits)
{
	g_ptr_array_sort(hits, compare_hits);
}

char *hit_title(const struct search_hit *hit)
{
	return g_strjoin(" ", hit->name, hit->version, hit->build, NULL);
}

char *hit_spec(const struct search_hit *hit)
{
	return g_strjoin("=", hit->name, hit->version, hit->build, NULL);
}

int64_t hit_build_number(const struct search_hit *hit)
{
	return hit->record ? hit->record->build_number : 0;
}

bool hit_is_wheel(const struct search_hit *hit)
{
	return (hit->record && str_equal(hit->record->subdir, WHEEL_SUBDIR)) ||
	       (hit->path && path_within(hit->path, WHEEL_SUBDIR));
}

bool hit_is_published(const struct search_hit *hit)
{
	return hit->channel && (!hit->entry || hit->entry->state == ENTRY_PUBLISHED);
}

char *hit_channel_url(const struct search_hit *hit)
{
	const char *url = hit_url(hit);

	if (hit_is_published(hit))
		return channel_url(hit->channel, hit->label, NULL);
	if (!hit->installed || !url || !strstr(url, "://"))
		return NULL;
	g_autofree char *subdir = g_path_get_dirname(url);

	return g_path_get_dirname(subdir);
}

struct answer *hit_add_answer(struct search_hit *hit, enum evidence evidence, const char *upstream,
			      const char *url, const char *commit, const char *source)
{
	struct answer *answer = g_new(struct answer, 1);

	*answer = (struct answer){
		.package = g_strdup(hit->name),
		.version = g_strdup(hit->version),
		.build = g_strdup(hit->build),
		.upstream = g_strdup(upstream),
		.url = str_empty(url) ? NULL : redact_url(url),
		.commit = g_ascii_strdown(commit, -1),
		.evidence = evidence,
		.source = g_strdup(source),
		.through = strings_new(),
		.caveats = strings_new(),
		.patches = strings_new(),
		.unapplied = strings_new(),
		.patch_digests = text_map_new(),
		.overruled = answers_new(),
	};
	g_ptr_array_add(hit->answers, answer);
	return answer;
}

/* Only the back end has the channel's login. An index may also place its files elsewhere. */
static bool is_in_remote_channel(const struct search_hit *hit)
{
	if (!hit->channel || !http_is_url(hit->location))
		return false;
	g_autofree char *root = channel_url(hit->channel, hit->label, NULL);
	g_autofree char *usual = root ? url_join(root, hit->path) : NULL;

	return str_equal(hit->location, usual);
}

struct package_info *hit_read_info(const struct search_hit *hit, const char *const *wanted,
				   uint64_t *size, GError **error)
{
	if (size)
		*size = hit_size(hit);
	if (hit->location && !is_in_remote_channel(hit))
		return package_or_wheel_read(hit->location, wanted, size, error);
	struct backend *backend = hit->channel ? hit->channel->backend : NULL;

	if (!backend) {
		g_autofree char *title = hit_title(hit);

		return or_null(
			fail(error, ERR_NOT_FOUND, "the package of %s is not at hand", title));
	}
	g_autofree char *key = channel_key(hit->channel, hit->label, hit->path);
	g_autoptr(ByteSource) source = backend->ops->open_file(backend, key, error);

	return package_or_wheel_read_source(source, wanted, size, error);
}

void hit_add_listed_answers(const struct search_hit *hit, GPtrArray *answers)
{
	for (guint i = 0; i < hit->answers->len; i++)
		if (!((struct answer *)hit->answers->pdata[i])->secondary)
			g_ptr_array_add(answers, hit->answers->pdata[i]);
}

GPtrArray *hits_listed_answers(const GPtrArray *hits)
{
	GPtrArray *answers = g_ptr_array_new();

	for (guint i = 0; i < hits->len; i++)
		hit_add_listed_answers(hits->pdata[i], answers);
	return answers;
}

bool hit_has_commit(const struct search_hit *hit, const char *commit)
{
	for (guint i = 0; i < hit->answers->len; i++)
		if (commits_agree(((struct answer *)hit->answers->pdata[i])->commit, commit))
			return true;
	return false;
}

bool hit_is_answered(const struct search_hit *hit)
{
	for (guint i = 0; i < hit->answers->len; i++)
		if (answer_is_direct(hit->answers->pdata[i]))
			return true;
	return false;
}

static bool is_about_source(const struct answer *answer, const struct listed_source *source)
{
	if (source->forge)
		return str_equal(answer->ref, source->forge->ref) &&
		       str_equal(answer->url, source->forge->repository);
	if (source->kind != LISTED_GIT || answer->archive || answer->pinned ||
	    answer->evidence != EVIDENCE_RECORDED)
		return false;
	if (source->rev && str_is_hex(source->rev, strlen(answer->commit)))
		return g_ascii_strcasecmp(source->rev, answer->commit) == 0;
	return answer->url && repo_url_same(answer->url, source->location);
}

const struct answer *hit_answer_for(const struct search_hit *hit,
				    const struct listed_source *source)
{
	const struct answer *found = NULL;

	for (guint i = 0; i < hit->answers->len; i++) {
		const struct answer *answer = hit->answers->pdata[i];

		if (!is_about_source(answer, source))
			continue;
		/* A recipe may check out two revisions of one repository. */
		if (found && !str_equal(found->commit, answer->commit))
			return NULL;
		found = answer;
	}
	return found;
}

bool hit_lacks_own_commit(const struct search_hit *hit)
{
	for (guint i = 0; i < hit->answers->len; i++) {
		const struct answer *answer = hit->answers->pdata[i];

		if (answer_is_direct(answer) && !answer->archive)
			return false;
	}
	for (guint i = 0; hit->built_from && i < hit->built_from->sources->len; i++) {
		const struct listed_source *source = hit->built_from->sources->pdata[i];

		if (source->is_own && !hit_answer_for(hit, source))
			return true;
	}
	return !hit_is_answered(hit);
}

const struct search_hit *hits_find(const GPtrArray *hits, const char *name)
{
	for (guint i = 0; i < hits->len; i++)
		if (str_equal(((struct search_hit *)hits->pdata[i])->name, name))
			return hits->pdata[i];
	return NULL;
}

bool hit_depends_on(const struct search_hit *hit, const char *name)
{
	for (guint i = 0; hit->record && i < hit->record->depends->len; i++) {
		const char *text = hit->record->depends->pdata[i];
		g_autofree char *its = g_str_has_prefix(text, name) ? match_spec_name(text) : NULL;

		if (str_equal(its, name))
			return true;
	}
	return false;
}

bool hits_are_alike(const struct search_hit *a, const struct search_hit *b)
{
	bool same = str_equal(a->name, b->name) && version_compare(a->version, b->version) == 0 &&
		    a->answers->len == b->answers->len;

	for (guint i = 0; same && i < a->answers->len; i++)
		same = commits_agree(((struct answer *)a->answers->pdata[i])->commit,
				     ((struct answer *)b->answers->pdata[i])->commit);
	return same;
}

uint64_t hit_size(const struct search_hit *hit)
{
	return hit->record ? hit->record->size : 0;
}

const char *hit_url(const struct search_hit *hit)
{
	return hit->record ? hit->record->url : NULL;
}
