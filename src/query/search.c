/* What all searches share. */
#include "query/search.h"
#include "base/repo_url.h"
#include "base/str.h"
#include "conda/version.h"
#include "conda/wheel.h"
#include "upstream/pin_formats/tree_pin.h"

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
