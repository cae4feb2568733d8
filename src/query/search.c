/* What all searches share, and what a query says when it has no answer: why, where it looked, and
 * what comes nearest. */
#include "query/search.h"
#include "base/repo_url.h"
#include "base/str.h"
#include "conda/tag_version.h"
#include "conda/version.h"
#include "conda/wheel.h"
#include "query/known_sources.h"
#include "upstream/pin_formats/tree_pin.h"

#define NEIGHBOURS 3
#define MAX_REASONS 20

bool query_wants(const struct query *query, enum evidence evidence)
{
	return !query->options.evidence ||
	       str_equal(query->options.evidence, evidence_name(evidence));
}

void query_note_place(struct query *query, const char *format, ...)
{
	g_autofree char *place = STR_FORMAT_ARGS(format);

	strings_add_unique(query->looked, place);
}

void query_note_version(struct query *query, const char *name, const char *version)
{
	GPtrArray *versions = g_hash_table_lookup(query->seen, name);

	if (!versions) {
		versions = strings_new();
		g_hash_table_insert(query->seen, g_strdup(name), versions);
	}
	if (version)
		strings_add(versions, version);
}

const struct reading *what_matches_hit(const struct what *what, const struct search_hit *hit)
{
	bool is_conda = hit->record && !hit_is_wheel(hit);

	return (is_conda ? what_matches : what_matches_wheel)(what, hit->name, hit->version,
							      hit->build);
}

bool note_reason(GPtrArray *reasons, GError **cause, GError **error)
{
	if (error_is(*cause, ERR_CANCELLED))
		return fail_with(error, cause);
	strings_add_unique(reasons, (*cause)->message);
	return true;
}

static int compare_versions(gconstpointer a, gconstpointer b)
{
	return version_compare(*(char *const *)a, *(char *const *)b);
}

static char *nearest_versions(GPtrArray *versions, const char *wanted)
{
	g_autoptr(GPtrArray) near = strings_new();
	guint below = 0;

	g_ptr_array_sort(versions, compare_versions);
	for (guint i = 0; i < versions->len && near->len < below + NEIGHBOURS; i++) {
		strings_add_unique(near, versions->pdata[i]);
		if (wanted && version_compare(versions->pdata[i], wanted) >= 0)
			continue;
		if (near->len > NEIGHBOURS)
			g_ptr_array_remove_index(near, 0);
		below = near->len;
	}
	return strings_join(near, ", ");
}

static void add_suggestion(const struct query *query, const struct what *what, GString *text)
{
	for (guint i = 0; i < what->readings->len; i++) {
		const struct reading *reading = what->readings->pdata[i];
		GPtrArray *versions = g_hash_table_lookup(query->seen, reading->name);
		g_autofree char *near =
			versions ? nearest_versions(versions, reading->version) : NULL;

		if (!str_empty(near))
			g_string_append_printf(text, "\nthe nearest versions of %s: %s",
					       reading->name, near);
		if (versions)
			return;
	}
	g_autofree void *keys = g_hash_table_get_keys_as_array(query->seen, NULL);
	g_autoptr(GPtrArray) names = strings_new();

	strings_add_all(names, keys);
	strings_sort(names);
	const char *near = str_nearest(((struct reading *)what->readings->pdata[0])->name,
				       strings_vector(names));

	if (near)
		g_string_append_printf(text, "\ndid you mean '%s'?", near);
}

static void add_reasons(const struct query *query, const struct search_hit *hit, GString *text)
{
	g_autofree char *title = hit_title(hit);
	g_autoptr(GPtrArray) reasons = hit_reasons(hit);

	for (guint i = 0; i < reasons->len; i++)
		g_string_append_printf(text, "\n%s: %s", title, (char *)reasons->pdata[i]);
	if (!reasons->len && query->options.evidence)
		g_string_append_printf(text, "\n%s: nothing is %s", title, query->options.evidence);
}

char *query_places(const struct query *query)
{
	g_autofree char *places = strings_join(query->looked, "\n  ");

	return g_strconcat(*places ? "\nlooked in:\n  " : "", places, NULL);
}

static bool hint_at_other_meaning(const char *text, GError **error)
{
	if (strlen(text) >= SHORTEST_HASH && str_is_hex(text, strlen(text)))
		return fail_hint(error, LIST_BUILDS_HINT, text);
	if (g_ascii_isdigit(*text))
		return fail_hint(error, "a version needs its package's name before it: NAME-%s",
				 text);
	if (!strchr(text, '/') && fs_is_file(text))
		return fail_hint(error, "to ask about the file of that name, write ./%s", text);
	return fail_hint(error, WHERE_ELSE_TO_LOOK);
}

bool query_fail_unanswered(const struct query *query, const struct what *what,
			   const GPtrArray *hits, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (!what)
		g_string_printf(text, "no package in %s has a known commit", query->options.prefix);
	else if (hits->len)
		g_string_printf(text, "no commit is known for %s", what->text);
	else
		g_string_printf(text, "found no package '%s'", what->text);
	for (guint i = 0; what && i < MIN(hits->len, MAX_REASONS); i++)
		add_reasons(query, hits->pdata[i], text);
	if (what && !hits->len)
		add_suggestion(query, what, text);
	g_autofree char *places = query_places(query);

	fail(error, ERR_NO_ANSWER, "%s%s", text->str, places);
	return hits->len ? false : hint_at_other_meaning(what ? what->text : "", error);
}

/* Among all packages, a release is listed under one of its project's names. */
static bool stands_for(const struct query *query, const struct search_hit *known, const char *name)
{
	const struct history *section = query->asks_of_all ? query_history(query, name) : NULL;

	return wheel_names_equal(known->name, name) ||
	       (section && !known->build && section == query_history(query, known->name));
}

void search_add_version(struct query *query, const struct what *what, const char *name,
			const char *version, GPtrArray *hits)
{
	const struct reading *reading = what_matches_wheel(what, name, version, NULL);

	query_note_version(query, name, version);
	for (guint i = 0; reading && i < hits->len; i++) {
		const struct search_hit *known = hits->pdata[i];

		if (version_compare(known->version, version) == 0 && stands_for(query, known, name))
			return;
	}
	if (reading)
		g_ptr_array_add(hits, hit_new(name, version, reading->build));
}

static const struct history *find_history(const struct query *query, const char *name,
					  bool (*is_listed)(const GPtrArray *, const char *))
{
	for (guint i = 0; i < query->files->len; i++) {
		const struct versions_file *file = query->files->pdata[i];

		for (guint j = 0; j < file->histories->len; j++) {
			const struct history *history = file->histories->pdata[j];

			if (is_listed(history->packages, name))
				return history;
		}
	}
	return NULL;
}

char *query_history_package(const struct query *query)
{
	g_autofree char *here = g_get_current_dir();
	g_autofree char *location = repo_url_locate(query->options.history, here);
	g_autofree char *base = repo_url_base_name(location);

	for (guint i = 0; i < query->files->len; i++) {
		const GPtrArray *sections =
			((struct versions_file *)query->files->pdata[i])->histories;

		for (guint j = 0; j < sections->len; j++) {
			const struct history *section = sections->pdata[j];

			if (section->url && repo_url_alike(section->url, location))
				return g_strdup(section->name);
		}
	}
	return g_ascii_strdown(base, -1);
}

const struct history *query_history(const struct query *query, const char *package)
{
	return find_history(query, package, strings_contain)
		       ?: find_history(query, package, wheel_names_contain);
}

const struct history *query_history_named(const struct query *query, const char *name)
{
	return find_history(query, name, pin_names_contain);
}
