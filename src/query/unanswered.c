/* What a query says when it has no answer: why, where it looked, and what comes nearest. */
#include "base/str.h"
#include "conda/site_packages.h"
#include "conda/tag_version.h"
#include "conda/version.h"
#include "query/known_sources.h"
#include "query/search.h"

#define NEIGHBOURS 3
#define MAX_REASONS 20

static char *nearest_versions(GPtrArray *versions, const char *wanted)
{
	g_autoptr(GPtrArray) near = strings_new();
	guint below = 0;

	versions_sort(versions);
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
	if (may_be_hash(text))
		return fail_hint(error, LIST_BUILDS_HINT, text);
	if (g_ascii_isdigit(*text))
		return fail_hint(error, "a version needs its package's name before it: NAME-%s",
				 text);
	if (!strchr(text, '/') && fs_is_file(text))
		return fail_hint(error, "to ask about the file of that name, write ./%s", text);
	if (*text && prefix_is_environment(text))
		return fail_hint(error, "to ask about the environment there, write -p %s", text);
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
