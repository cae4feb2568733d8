#include "query/query.h"

#include "base/report.h"
#include "base/str.h"
#include "conda/site_packages.h"
#include "query/completion.h"
#include "query/gathering.h"
#include "query/recorded.h"
#include "query/search.h"
#include "upstream/git/repo.h"
#include "upstream/pins/pin_file.h"

#define MAX_LISTED 20

static GHashTable *table_of(GDestroyNotify free_value)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

static bool add_file(struct query *query, struct versions_file *file)
{
	if (file)
		g_ptr_array_add(query->files, file);
	return file;
}

struct query *query_new(const struct query_options *options, GError **error)
{
	g_autofree char *path = versions_file_find(options->versions, NULL);
	g_autoptr(Query) query = g_new(struct query, 1);

	*query = (struct query){
		.options = *options,
		.files = g_ptr_array_new_with_free_func((GDestroyNotify)versions_file_free),
		.channels = table_of((GDestroyNotify)open_channel_free),
		.repos = table_of((GDestroyNotify)repo_free),
		.pin_readers =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)pin_reader_free),
		.unreachable = text_map_new(),
		.looked = strings_new(),
		.seen = table_of((GDestroyNotify)g_ptr_array_unref),
	};
	if (options->prefix && !prefix_is_environment(options->prefix))
		return or_null(fail(error, ERR_INVALID,
				    "%s is not a conda environment: it has no conda-meta folder, "
				    "nor the pyvenv.cfg of a virtual one",
				    options->prefix));
	if ((options->label && !label_check(options->label, error)) ||
	    (path && !add_file(query, versions_file_load(path, error))) ||
	    !add_file(query, versions_file_shipped(error)))
		return NULL;
	return g_steal_pointer(&query);
}

void query_free(struct query *query)
{
	g_ptr_array_unref(query->files);
	g_hash_table_unref(query->channels);
	g_hash_table_unref(query->pin_readers);
	g_hash_table_unref(query->repos);
	text_map_free(query->unreachable);
	g_ptr_array_unref(query->looked);
	g_hash_table_unref(query->seen);
	g_free(query->commit);
	g_free(query);
}

static bool have_several_names(const GPtrArray *hits)
{
	for (guint i = 1; i < hits->len; i++)
		if (!str_equal(((struct search_hit *)hits->pdata[i])->name,
			       ((struct search_hit *)hits->pdata[0])->name))
			return true;
	return false;
}

static bool search_once(struct query *query, const struct what *what, GPtrArray *hits,
			GError **error)
{
	if (!gather_more(query, what, hits, error))
		return false;
	for (guint i = 0; i < hits->len; i++) {
		if (what && !query->asks_of_all && query->online &&
		    !search_origin(hits->pdata[i], error))
			return false;
		if (query->options.upstream)
			recorded_ask_indirect(hits->pdata[i], query->options.upstream);
	}
	query->asks_about_many = !what || query->asks_of_all || have_several_names(hits);
	query->clones_archives = !query->asks_about_many;
	return hits_complete(query, hits, error);
}

/* The network comes second, and only if nothing local answers. */
static bool search(struct query *query, const struct what *what, GPtrArray *hits, GError **error)
{
	bool needs_urls = query->options.needs_urls && !query->options.repository;

	query->online = false;
	if (!gather_first(query, what, hits, error) || !search_once(query, what, hits, error))
		return false;
	if (query->asks_of_all && !query->options.history)
		return true;
	query->online = true;
	return hits_answer_query(query, hits, needs_urls) || search_once(query, what, hits, error);
}

GPtrArray *query_search(struct query *query, const struct what *what, GError **error)
{
	g_autoptr(GPtrArray) hits = hits_new();

	if (!search(query, what, hits, error))
		return NULL;
	for (guint i = 0; i < hits->len; i++)
		hit_settle(query, hits->pdata[i]);
	hits_sort(hits);
	return g_steal_pointer(&hits);
}

static bool has_something_to_show(const struct query *query, const GPtrArray *hits)
{
	g_autoptr(GPtrArray) listed = hits_listed_answers(hits);

	return listed->len || (query->options.wants_sources && hits->len);
}

/* A wheel that cannot be had still has its name and version in its URL. */
static GPtrArray *search_file_or_name(struct query *query, const struct what *what, GError **error)
{
	g_autoptr(GError) unread = NULL;
	GPtrArray *hits = query_search(query, what, &unread);

	if (hits)
		return hits;
	g_autoptr(What) named =
		what && error_is(unread, ERR_NO_ANSWER) ? what_by_wheel_name(what) : NULL;
	g_autoptr(GPtrArray) by_name = named ? query_search(query, named, NULL) : NULL;

	if (!by_name || !has_something_to_show(query, by_name))
		return or_null(fail_with(error, &unread));
	report_warning("going by the wheel's name alone: %s", unread->message);
	return g_steal_pointer(&by_name);
}

GPtrArray *query_find(struct query *query, const char *text, GError **error)
{
	g_autoptr(What) what = text ? what_parse(text, error) : NULL;
	g_autoptr(GPtrArray) hits = what || !text ? search_file_or_name(query, what, error) : NULL;

	if (hits && !has_something_to_show(query, hits))
		return or_null(query_fail_unanswered(query, what, hits, error));
	return g_steal_pointer(&hits);
}

static bool fail_ambiguous(const char *what, const GPtrArray *hits, GError **error)
{
	g_autoptr(GString) list = g_string_new(NULL);

	for (guint i = 0; i < MIN(hits->len, MAX_LISTED); i++) {
		g_autofree char *spec = hit_spec(hits->pdata[i]);

		g_string_append_printf(list, "\n  %s", spec);
	}
	fail(error, ERR_NO_ANSWER, "'%s' is ambiguous, as it matches %u builds:%s%s", what,
	     hits->len, list->str, hits->len > MAX_LISTED ? "\n  ..." : "");
	return fail_hint(error, "name one of them");
}

struct search_hit *query_find_one(struct query *query, const char *what, GError **error)
{
	query->needs_one_build = true;
	g_autoptr(GPtrArray) hits = query_find(query, what, error);

	if (!hits)
		return NULL;
	for (guint i = 1; i < hits->len; i++)
		if (!hits_are_alike(hits->pdata[0], hits->pdata[i]))
			return or_null(fail_ambiguous(what, hits, error));
	return g_ptr_array_steal_index(hits, hits->len - 1);
}
