#include "query/query.h"

#include "base/fs.h"
#include "base/report.h"
#include "base/settings.h"
#include "base/str.h"
#include "conda/version.h"
#include "query/recorded.h"
#include "query/search.h"

#define MAX_LISTED 20

static GHashTable *table_of(GDestroyNotify free_value)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

static bool is_environment(const char *prefix)
{
	g_autofree char *records = path_join(prefix, "conda-meta");

	return fs_is_dir(records);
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
		.looked = strings_new(),
		.seen = table_of((GDestroyNotify)g_ptr_array_unref),
	};
	if (options->prefix && !is_environment(options->prefix))
		return or_null(fail(error, ERR_INVALID,
				    "%s is not a conda environment: it has no conda-meta folder",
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
	g_hash_table_unref(query->repos);
	g_ptr_array_unref(query->looked);
	g_hash_table_unref(query->seen);
	g_free(query);
}

static bool wants(const struct query *query, enum evidence evidence)
{
	return !query->options.evidence ||
	       str_equal(query->options.evidence, evidence_name(evidence));
}

void search_add_version(struct query *query, const struct what *what, const char *name,
			const char *version, GPtrArray *sightings)
{
	const struct reading *reading = what_matches(what, name, version, NULL);

	query_note_version(query, name, version);
	for (guint i = 0; reading && i < sightings->len; i++) {
		const struct sighting *known = sightings->pdata[i];

		if (str_equal(known->name, name) && version_compare(known->version, version) == 0)
			return;
	}
	if (reading)
		g_ptr_array_add(sightings, sighting_new(name, version, reading->build));
}

/* A channel that cannot be reached costs its answers, but not the others'. */
static bool try_channel(struct query *query, const char *name, const struct what *what,
			GPtrArray *sightings, GError **error)
{
	g_autoptr(GError) cause = NULL;

	if (search_channel(query, name, what, sightings, &cause))
		return true;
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

/* The channels that were named; else the project's own, which if remote waits for the network. */
static bool search_channels(struct query *query, const struct what *what, GPtrArray *sightings,
			    GError **error)
{
	const struct match_spec *spec = ((struct reading *)what->readings->pdata[0])->spec;
	const char *const *in_spec = STRV(spec ? spec->channel : NULL);
	const char *const *named = *in_spec ? in_spec : query->options.channels;

	if (named && *named) {
		for (; *named && !query->online; named++)
			if (!try_channel(query, *named, what, sightings, error))
				return false;
		return true;
	}
	const char *own = query_own_channel(query);

	if (!own || (query->online ? !strstr(own, "://") : !fs_is_dir(own)))
		return true;
	return try_channel(query, own, what, sightings, error);
}

static bool add_location(const struct what *what, GPtrArray *sightings, GError **error)
{
	g_autoptr(GError) cause = NULL;
	struct sighting *sighting = recorded_open(what->location, &cause);

	if (sighting)
		g_ptr_array_add(sightings, sighting);
	else if (!error_is(cause, ERR_INVALID))
		fail_as(&cause, ERR_NO_ANSWER);
	return sighting || fail_with(error, &cause);
}

static bool gather_installed(struct query *query, const struct what *what, GPtrArray *sightings,
			     GError **error)
{
	const char *prefix = query->options.prefix ?: g_getenv("CONDA_PREFIX");

	return str_empty(prefix) || !is_environment(prefix) ||
	       search_prefix(query, prefix, what, sightings, error);
}

static bool has_channels(const struct query *query)
{
	return query->options.channels && *query->options.channels;
}

/* Only a channel adds to -p. A bare name means what the active environment has, if anything. */
static bool is_settled_by_environment(const struct query *query, const struct what *what,
				      const GPtrArray *sightings)
{
	const struct sighting *first = sightings->len ? sightings->pdata[0] : NULL;

	if (has_channels(query) || query->options.prefix)
		return !has_channels(query);
	const struct reading *reading =
		first && first->installed ? what_matches(what, first->name, NULL, NULL) : NULL;

	return reading && !reading->version && !(reading->spec && reading->spec->version);
}

static bool gather_elsewhere(struct query *query, const struct what *what, GPtrArray *sightings,
			     GError **error)
{
	if (!search_channels(query, what, sightings, error))
		return false;
	if (wants(query, EVIDENCE_DECLARED))
		search_releases(query, what, sightings);
	return !wants(query, EVIDENCE_INFERRED) || search_histories(query, what, sightings, error);
}

/* A foreign package knows its sources by their repositories; the project calls them by pin. */
static void name_by_pins(const struct query *query, struct sighting *sighting)
{
	for (guint i = 0; i < sighting->answers->len; i++) {
		struct answer *answer = sighting->answers->pdata[i];
		const struct pin *pin = answer->unnamed ? query_pin(query, "", answer->url) : NULL;

		if (pin)
			str_replace(&answer->upstream, g_strdup(pin->name));
	}
}

static void keep_evidence(GPtrArray *answers, const char *kind)
{
	for (guint i = answers->len; kind && i-- > 0;)
		if (!str_equal(evidence_name(((struct answer *)answers->pdata[i])->evidence), kind))
			g_ptr_array_remove_index(answers, i);
}

/* A question about commits reaches what VERSIONS pins `from` a source that the package records. */
static bool add_followers(struct query *query, struct sighting *sighting, GError **error)
{
	const GPtrArray *pins = ((struct versions_file *)query->files->pdata[0])->pins;

	for (guint i = 0; query->options.needs_urls && i < pins->len; i++) {
		const struct pin *pin = pins->pdata[i];

		if (pin->from && answers_find(sighting->answers, pin->from, NULL) &&
		    !add_pinned(query, sighting, pin->name, error))
			return false;
	}
	return true;
}

bool query_complete(struct query *query, struct sighting *sighting, GError **error)
{
	const char *upstream = query->options.upstream;

	keep_evidence(sighting->answers, evidence_name(EVIDENCE_RECORDED));
	g_ptr_array_set_size(sighting->uninferred, 0);
	sighting->lacks_a_pin = false;
	name_by_pins(query, sighting);
	if (wants(query, EVIDENCE_DECLARED))
		add_declared(query, sighting);
	if (!wants(query, EVIDENCE_INFERRED))
		return true;
	return add_inferred(query, sighting, error) &&
	       (upstream ? add_pinned(query, sighting, upstream, error)
			 : add_followers(query, sighting, error));
}

static bool is_wanted(const struct query *query, const struct answer *answer)
{
	const char *upstream = query->options.upstream;

	return wants(query, answer->evidence) &&
	       (upstream ? answer_is_about(answer, upstream, NULL) : !answer->secondary);
}

static bool has_answer(const struct query *query, const GPtrArray *sightings, bool with_url)
{
	for (guint i = 0; i < sightings->len; i++) {
		const GPtrArray *answers = ((struct sighting *)sightings->pdata[i])->answers;

		for (guint j = 0; j < answers->len; j++) {
			const struct answer *answer = answers->pdata[j];

			if (is_wanted(query, answer) &&
			    (!with_url || answer->url || query_pin(query, answer->upstream, NULL)))
				return true;
		}
	}
	return false;
}

static void keep_upstream(struct sighting *sighting, const char *upstream)
{
	g_autoptr(GPtrArray) others = strings_new();

	for (guint i = sighting->answers->len; i-- > 0;) {
		struct answer *answer = sighting->answers->pdata[i];

		answer->secondary = false;
		if (answer_is_about(answer, upstream, NULL))
			continue;
		strings_add_unique(others, answer->upstream);
		g_ptr_array_remove_index(sighting->answers, i);
	}
	g_autofree char *names = strings_join(others, ", ");

	if (!sighting->answers->len && !sighting->uninferred->len && others->len)
		strings_addf(sighting->uninferred, "its upstreams are %s, not %s", names, upstream);
}

static bool search_once(struct query *query, const struct what *what, GPtrArray *sightings,
			GError **error)
{
	if (what && !what->location) {
		if (!is_settled_by_environment(query, what, sightings) &&
		    !gather_elsewhere(query, what, sightings, error))
			return false;
		search_narrow(query, what, sightings);
	}
	for (guint i = 0; i < sightings->len; i++)
		if ((what && query->online && !search_origin(sightings->pdata[i], error)) ||
		    !query_complete(query, sightings->pdata[i], error))
			return false;
	return true;
}

/* The network comes second, and only if nothing local answers. */
static bool search(struct query *query, const struct what *what, GPtrArray *sightings,
		   GError **error)
{
	bool needs_urls = query->options.needs_urls && !query->options.repository;

	query->online = false;
	if (!(what && what->location ? add_location(what, sightings, error)
				     : gather_installed(query, what, sightings, error)) ||
	    !search_once(query, what, sightings, error))
		return false;
	query->online = true;
	return has_answer(query, sightings, needs_urls) ||
	       search_once(query, what, sightings, error);
}

GPtrArray *query_search(struct query *query, const struct what *what, GError **error)
{
	g_autoptr(GPtrArray) sightings = sightings_new();

	if (!search(query, what, sightings, error))
		return NULL;
	for (guint i = 0; i < sightings->len; i++) {
		struct sighting *sighting = sightings->pdata[i];

		keep_evidence(sighting->answers, query->options.evidence);
		answers_settle(sighting->answers);
		if (query->options.upstream)
			keep_upstream(sighting, query->options.upstream);
	}
	sightings_sort(sightings);
	return g_steal_pointer(&sightings);
}

GPtrArray *query_find(struct query *query, const char *text, GError **error)
{
	g_autoptr(What) what = text ? what_parse(text, error) : NULL;
	g_autoptr(GPtrArray) sightings = what || !text ? query_search(query, what, error) : NULL;

	if (sightings && !has_answer(query, sightings, false))
		return or_null(query_fail_unanswered(query, what, sightings, error));
	return g_steal_pointer(&sightings);
}

static bool fail_ambiguous(const char *what, const GPtrArray *sightings, GError **error)
{
	g_autoptr(GString) list = g_string_new(NULL);
	g_autofree char *public = str_redact(what);

	for (guint i = 0; i < MIN(sightings->len, MAX_LISTED); i++) {
		g_autofree char *spec = sighting_spec(sightings->pdata[i]);

		g_string_append_printf(list, "\n  %s", spec);
	}
	fail(error, ERR_NO_ANSWER, "'%s' is ambiguous, as it matches %u builds:%s%s", public,
	     sightings->len, list->str, sightings->len > MAX_LISTED ? "\n  ..." : "");
	return fail_hint(error, "name one of them");
}

struct sighting *query_find_one(struct query *query, const char *what, GError **error)
{
	g_autoptr(GPtrArray) sightings = query_find(query, what, error);

	if (!sightings)
		return NULL;
	for (guint i = 1; i < sightings->len; i++)
		if (!sightings_are_alike(sightings->pdata[0], sightings->pdata[i]))
			return or_null(fail_ambiguous(what, sightings, error));
	return g_ptr_array_steal_index(sightings, sightings->len - 1);
}
