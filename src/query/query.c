#include "query/query.h"

#include "base/fs.h"
#include "base/report.h"
#include "base/str.h"
#include "conda/site_packages.h"
#include "query/archived.h"
#include "query/recorded.h"
#include "query/search.h"
#include "upstream/git/repo.h"
#include "upstream/pins/pin_file.h"

#define MAX_LISTED 20

static GHashTable *table_of(GDestroyNotify free_value)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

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

/* A foreign package knows its sources by their repositories; the project calls them by pin. */
static void name_by_pins(const struct query *query, struct search_hit *hit)
{
	for (guint i = 0; i < hit->answers->len; i++) {
		struct answer *answer = hit->answers->pdata[i];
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
static bool add_followers(struct query *query, struct search_hit *hit, GError **error)
{
	const GPtrArray *pins = ((struct versions_file *)query->files->pdata[0])->pins;

	for (guint i = 0; query->options.needs_urls && i < pins->len; i++) {
		const struct pin *pin = pins->pdata[i];

		if (pin->from && answers_find(hit->answers, pin->from, NULL) &&
		    !add_pinned(query, hit, pin->name, error))
			return false;
	}
	return true;
}

bool query_complete(struct query *query, struct search_hit *hit, GError **error)
{
	const char *upstream = query->options.upstream;

	keep_evidence(hit->answers, evidence_name(EVIDENCE_RECORDED));
	g_ptr_array_set_size(hit->uninferred, 0);
	hit->lacks_a_pin = false;
	if (!add_archived(query, hit, error))
		return false;
	name_by_pins(query, hit);
	if (query_wants(query, EVIDENCE_DECLARED))
		add_declared(query, hit);
	if (query_wants(query, EVIDENCE_INFERRED) &&
	    (!add_inferred(query, hit, error) ||
	     !(upstream ? add_pinned(query, hit, upstream, error)
			: add_followers(query, hit, error))))
		return false;
	rank_answers(hit);
	return true;
}

static bool is_wanted(const struct query *query, const struct answer *answer)
{
	const char *upstream = query->options.upstream;

	return query_wants(query, answer->evidence) &&
	       (upstream ? answer_is_about(answer, upstream, NULL)
			 : query->commit || answer_is_direct(answer));
}

static bool has_answer(const struct query *query, const GPtrArray *hits, bool with_url)
{
	for (guint i = 0; i < hits->len; i++) {
		const GPtrArray *answers = ((struct search_hit *)hits->pdata[i])->answers;

		for (guint j = 0; j < answers->len; j++) {
			const struct answer *answer = answers->pdata[j];

			if (is_wanted(query, answer) &&
			    (!query->commit || commits_agree(answer->commit, query->commit)) &&
			    (!with_url || answer->url || query_pin(query, answer->upstream, NULL)))
				return true;
		}
	}
	return false;
}

static void keep_upstream(struct search_hit *hit, const char *upstream)
{
	g_autoptr(GPtrArray) others = strings_new();

	for (guint i = hit->answers->len; i-- > 0;) {
		struct answer *answer = hit->answers->pdata[i];

		answer->secondary = answer->vendored = false;
		if (answer_is_about(answer, upstream, NULL))
			continue;
		strings_add_unique(others, answer->upstream);
		g_ptr_array_remove_index(hit->answers, i);
	}
	for (guint i = 0; i < hit->indirect->len; i++)
		strings_add_unique(others, ((struct answer *)hit->indirect->pdata[i])->upstream);
	g_autofree char *names = strings_join(others, ", ");

	if (!hit->answers->len && !hit->uninferred->len && others->len)
		strings_addf(hit->uninferred, "its upstreams are %s, not %s", names, upstream);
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

static bool is_read_from_a_tree(const struct answer *answer)
{
	return answer->evidence == EVIDENCE_INFERRED && answer->pinned;
}

/* False if a history would only confirm what is known, which is not worth the network. */
static bool needs_its_history(const struct query *query, const struct search_hit *hit)
{
	g_autoptr(GPtrArray) known = g_ptr_array_new();
	bool needs = hit->lacks_a_pin;

	for (guint i = 0; i < hit->answers->len; i++) {
		struct answer *answer = hit->answers->pdata[i];

		if (is_read_from_a_tree(answer))
			needs |= !answers_find(known, answer->upstream, answer->url);
		else if (is_wanted(query, answer))
			g_ptr_array_add(known, answer);
	}
	return needs || !known->len;
}

static bool complete_all(struct query *query, const void *data, bool *needs_files, GError **error)
{
	const GPtrArray *hits = data;

	for (guint i = 0; i < hits->len; i++) {
		if (!query_complete(query, hits->pdata[i], error))
			return false;
		*needs_files |= needs_its_history(query, hits->pdata[i]);
	}
	return true;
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
	if (what && !what->location) {
		if (!is_settled_by_environment(query, what, hits) &&
		    !gather_elsewhere(query, what, hits, error))
			return false;
		search_narrow(query, what, hits);
	}
	for (guint i = 0; i < hits->len; i++) {
		if (what && !query->asks_of_all && query->online &&
		    !search_origin(hits->pdata[i], error))
			return false;
		if (query->options.upstream)
			recorded_ask_indirect(hits->pdata[i], query->options.upstream);
	}
	query->asks_about_many = !what || query->asks_of_all || have_several_names(hits);
	query->clones_archives = !query->asks_about_many;
	return query_in_rounds(query, complete_all, hits, error);
}

/* The network comes second, and only if nothing local answers. */
static bool search(struct query *query, const struct what *what, GPtrArray *hits, GError **error)
{
	bool needs_urls = query->options.needs_urls && !query->options.repository;

	query->online = query->has_read_channel = false;
	if (!(what && what->location ? add_location(what, hits, error)
				     : gather_installed(query, what, hits, error)) ||
	    !search_once(query, what, hits, error))
		return false;
	if (query->asks_of_all && !query->options.history)
		return true;
	query->online = true;
	return has_answer(query, hits, needs_urls) || search_once(query, what, hits, error);
}

GPtrArray *query_search(struct query *query, const struct what *what, GError **error)
{
	g_autoptr(GPtrArray) hits = hits_new();

	if (!search(query, what, hits, error))
		return NULL;
	for (guint i = 0; i < hits->len; i++) {
		struct search_hit *hit = hits->pdata[i];

		keep_evidence(hit->answers, query->options.evidence);
		keep_evidence(hit->indirect, query->options.evidence);
		answers_settle(hit->answers);
		if (query->options.upstream)
			keep_upstream(hit, query->options.upstream);
	}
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
