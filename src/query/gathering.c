#include "query/gathering.h"

#include "base/fs.h"
#include "base/report.h"
#include "base/str.h"
#include "conda/site_packages.h"
#include "query/recorded.h"

/* How early on PATH its programs are; the lower, the earlier. */
static size_t place_on_path(const char *prefix)
{
	g_autofree char *path = g_strconcat(":", g_getenv("PATH") ?: "", ":", NULL);
	g_autofree char *programs = g_strconcat(":", prefix, "/bin:", NULL);
	const char *found = strstr(path, programs);

	return found ? (size_t)(found - path) : SIZE_MAX;
}

const char *query_active_prefix(void)
{
	const char *conda = g_getenv("CONDA_PREFIX"), *python = g_getenv("VIRTUAL_ENV");

	if (str_empty(conda) || str_empty(python))
		return str_empty(python) ? conda : python;
	return place_on_path(python) < place_on_path(conda) ? python : conda;
}

/* A channel that cannot be reached costs its answers, but not the others'. */
static bool try_channel(struct query *query, const char *name, const struct what *what,
			GPtrArray *hits, GError **error)
{
	g_autoptr(GError) cause = NULL;

	if (search_channel(query, name, what, hits, &cause)) {
		query->has_read_channel = true;
		return true;
	}
	if (error_is(cause, ERR_INVALID) || error_is(cause, ERR_CANCELLED))
		return fail_with(error, &cause);
	report_warning("%s", cause->message);
	query_note_place(query, "not the channel %s, which could not be read", name);
	return true;
}

const char *query_own_channel(struct query *query)
{
	const struct nightly_settings *own =
		&((struct versions_file *)query->files->pdata[0])->nightly;

	if (own->channel && !query->options.ledger)
		query->options.ledger = own->ledger;
	return own->channel;
}

/* A remote one waits for the network, unless the question is for all the builds of a commit. */
static bool is_turn_of(const struct query *query, const char *own_channel)
{
	if (strstr(own_channel, "://"))
		return query->online == !query->commit;
	return !query->online && fs_is_dir(own_channel);
}

/* Those of -c, unless WHAT has one of its own. */
static GPtrArray *named_channels(const struct query *query, const struct what *what)
{
	const struct match_spec *spec = ((struct reading *)what->readings->pdata[0])->spec;
	GPtrArray *names = strings_new();

	if (spec && spec->channel)
		strings_add(names, spec->channel);
	else if (query->options.channels)
		strings_add_all(names, query->options.channels);
	return names;
}

/* The channels that were named; else the project's own. */
static bool search_channels(struct query *query, const GPtrArray *names, const struct what *what,
			    GPtrArray *hits, GError **error)
{
	const char *const *named = strings_vector(names);

	if (*named) {
		for (; *named && !query->online; named++)
			if (!try_channel(query, *named, what, hits, error))
				return false;
		return true;
	}
	const char *own = query_own_channel(query);

	return !own || !is_turn_of(query, own) || try_channel(query, own, what, hits, error);
}

static bool add_location(const struct what *what, GPtrArray *hits, GError **error)
{
	g_autoptr(GError) cause = NULL;
	struct search_hit *hit = recorded_open(what->location, &cause);

	if (hit)
		g_ptr_array_add(hits, hit);
	else if (!error_is(cause, ERR_INVALID))
		fail_as(&cause, ERR_NO_ANSWER);
	return hit || fail_with(error, &cause);
}

/* The environment that -p names, or that an installed file lies in; else NULL. */
static const char *named_prefix(const struct query *query, const struct what *what)
{
	return what && what->prefix ? what->prefix : query->options.prefix;
}

static bool gather_installed(struct query *query, const struct what *what, GPtrArray *hits,
			     GError **error)
{
	const char *prefix = named_prefix(query, what) ?: query_active_prefix();

	return str_empty(prefix) || !prefix_is_environment(prefix) ||
	       search_prefix(query, prefix, what, hits, error);
}

static bool has_channels(const struct query *query)
{
	return query->options.channels && *query->options.channels;
}

static bool names_a_version(const struct reading *reading)
{
	return reading->version || (reading->spec && reading->spec->version);
}

/* Only a channel adds to -p. A bare name means what the active environment has, if anything. */
static bool is_settled_by_environment(const struct query *query, const struct what *what,
				      const GPtrArray *hits)
{
	const struct search_hit *first = hits->len ? hits->pdata[0] : NULL;

	if (has_channels(query) || named_prefix(query, what))
		return !has_channels(query);
	const struct reading *reading =
		first && first->installed ? what_matches_hit(what, first) : NULL;

	return reading && !query->commit && !names_a_version(reading);
}

/*
 * A named channel has the last word on which builds there are. If none could be read, what holds
 * for every build of a version is still worth telling.
 */
static bool is_settled_by_channels(const struct query *query, const struct what *what,
				   const GPtrArray *hits)
{
	for (guint i = 0; i < hits->len; i++)
		if (((struct search_hit *)hits->pdata[i])->channel)
			return true;
	return !query->needs_one_build &&
	       (query->has_read_channel || !names_a_version(what->readings->pdata[0]));
}

static bool gather_elsewhere(struct query *query, const struct what *what, GPtrArray *hits,
			     GError **error)
{
	g_autoptr(GPtrArray) named = named_channels(query, what);

	if (!search_channels(query, named, what, hits, error))
		return false;
	if (named->len && is_settled_by_channels(query, what, hits)) {
		for (guint i = hits->len; !named_prefix(query, what) && i-- > 0;)
			if (!((struct search_hit *)hits->pdata[i])->channel)
				g_ptr_array_remove_index(hits, i);
		return true;
	}
	search_releases(query, what, hits);
	return !query_wants(query, EVIDENCE_INFERRED) || search_histories(query, what, hits, error);
}

/* 25.03.00 means the release if there is one, and not its candidates and nightlies as well. */
static void drop_extensions(const struct what *what, GPtrArray *hits)
{
	bool has_whole = false;

	for (guint i = 0; i < hits->len; i++) {
		const struct search_hit *hit = hits->pdata[i];

		has_whole |= reading_is_whole(what_matches_hit(what, hit), hit->version);
	}
	for (guint i = hits->len; has_whole && i-- > 0;) {
		const struct search_hit *hit = hits->pdata[i];

		if (reading_is_extended_by(what_matches_hit(what, hit), hit->version))
			g_ptr_array_remove_index(hits, i);
	}
}

static bool is_same_package(const struct search_hit *a, const struct search_hit *b)
{
	const char *first = a->record ? a->record->sha256 : NULL;
	const char *second = b->record ? b->record->sha256 : NULL;
	return str_equal(a->name, b->name) && str_equal(a->version, b->version) &&
	       str_equal(a->build, b->build) &&
	       (str_empty(first) || str_empty(second) || str_equal(first, second));
}

/* A channel's copy of an installed package stands in for it if that has left the cache, or if the
 * copy has declared commits. */
static void merge_copy(GPtrArray *hits, guint installed)
{
	const struct search_hit *own = hits->pdata[installed];

	for (guint i = installed + 1; i < hits->len; i++) {
		struct search_hit *copy = hits->pdata[i];

		if (!copy->channel || !is_same_package(own, copy))
			continue;
		if ((!own->was_read && copy->was_read) || copy->declared) {
			copy->installed = true;
			hits->pdata[i] = hits->pdata[installed];
			hits->pdata[installed] = copy;
		}
		g_ptr_array_remove_index(hits, i);
		return;
	}
}

/* Drops duplicates, and what a whole version or -p rules out. Installed packages come first. */
static void search_narrow(const struct query *query, const struct what *what, GPtrArray *hits)
{
	guint installed = 0;

	while (installed < hits->len && ((struct search_hit *)hits->pdata[installed])->installed)
		merge_copy(hits, installed++);
	if (installed && named_prefix(query, what))
		g_ptr_array_set_size(hits, (int)installed);
	drop_extensions(what, hits);
}

bool gather_first(struct query *query, const struct what *what, GPtrArray *hits, GError **error)
{
	query->has_read_channel = false;
	return what && what->location ? add_location(what, hits, error)
				      : gather_installed(query, what, hits, error);
}

bool gather_more(struct query *query, const struct what *what, GPtrArray *hits, GError **error)
{
	if (!what || what->location)
		return true;
	if (!is_settled_by_environment(query, what, hits) &&
	    !gather_elsewhere(query, what, hits, error))
		return false;
	search_narrow(query, what, hits);
	return true;
}
