#include "channel/trace.h"

#include "base/redact.h"
#include "base/str.h"

#define TRACES_MEMBER "nights"
#define FAILURES_OF_A_SERIES 10
#define FAILURES_IN_ALL 100
#define CAUSE_CHARACTERS 1000
#define LINE_CHARACTERS 300

static json_t *stored_traces(const struct ledger *ledger)
{
	return json_object_get(ledger->json, TRACES_MEMBER);
}

static void trace_free(void *data)
{
	struct trace *trace = data;

	g_clear_pointer(&trace->faults, g_ptr_array_unref);
	g_ptr_array_unref(trace->platforms);
	g_free(trace);
}
typedef struct trace Trace;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_free)

static GPtrArray *faults_from_json(const json_t *list)
{
	GPtrArray *faults = faults_new();

	for (size_t i = 0; i < MIN(json_array_size(list), TRACE_MOST_FAULTS); i++) {
		const json_t *fault = json_array_get(list, i);

		faults_add(faults, json_get_text(fault, "message") ?: "",
			   json_get_text(fault, "log"));
	}
	return faults;
}

/* NULL for one of another channel. A damaged one is passed over too: it must not stop a release. */
static struct trace *trace_from_json(const struct ledger *ledger, const json_t *json)
{
	const char *id = json_get_text(json, "id"), *label = json_get_text(json, "label");

	if (!label || !str_equal(json_get_text(json, "channel"), ledger->channel) ||
	    !str_equal(json_get_text(json, "outcome"), id ? "failed" : "succeeded"))
		return NULL;
	GPtrArray *platforms = json_to_strings(json_object_get(json, "platforms"));
	struct trace trace = {
		.series = { json_get_text(json, "series"), label, strings_vector(platforms) },
		.id = id,
		.cause = json_get_text(json, "cause") ?: "",
		.commits = json_get_text(json, "commits"),
		.ci_url = json_get_text(json, "ci_url"),
		.faults = id ? faults_from_json(json_object_get(json, "faults")) : NULL,
		.at = json_get_time(json, "at"),
		.number = CLAMP(json_get_int(json, "number"), 1, G_MAXINT),
		.faults_count = CLAMP(json_get_int(json, "faults_count"), 0, G_MAXINT),
		.platforms = platforms,
	};

	return g_memdup2(&trace, sizeof trace);
}

const struct ledger_entry *trace_find_last_success(const struct ledger *ledger,
						   const struct series *series)
{
	for (guint i = ledger->entries->len; i-- > 0;) {
		const struct ledger_entry *entry = ledger->entries->pdata[i];
		struct series its = ledger_entry_series(entry);

		if (entry->set->complete && entry->state != ENTRY_PUBLISHING &&
		    !entry->is_uploading && its.name && ledger_entry_is_on(ledger, entry, NULL) &&
		    series_may_be(&its, series))
			return entry;
	}
	return NULL;
}

static const char *last_success_id(const struct ledger *ledger, const struct series *series)
{
	const struct ledger_entry *entry = trace_find_last_success(ledger, series);

	return entry ? entry->set->id : NULL;
}

char *trace_log_key(const struct trace *trace, const char *log)
{
	return g_strconcat(TRACE_FOLDER, trace->id, "/", log, NULL);
}

bool traces_are_kept(const struct ledger *ledger)
{
	return stored_traces(ledger) != NULL;
}

bool traces_need_key(const struct ledger *ledger, const char *key)
{
	const json_t *stored = stored_traces(ledger);

	for (size_t i = 0; i < json_array_size(stored); i++) {
		const char *id = json_get_text(json_array_get(stored, i), "id");
		g_autofree char *folder = id ? g_strconcat(TRACE_FOLDER, id, "/", NULL) : NULL;

		if (folder && g_str_has_prefix(key, folder))
			return true;
	}
	return false;
}

/* Is asked about each trace, newest first. */
typedef bool (*trace_test)(const struct ledger *ledger, const struct trace *trace,
			   const json_t *stored, void *data);

static void drop_where(struct ledger *ledger, trace_test is_due, void *data)
{
	json_t *stored = stored_traces(ledger);

	for (size_t i = json_array_size(stored); i-- > 0;) {
		g_autoptr(Trace) trace = trace_from_json(ledger, json_array_get(stored, i));

		if (trace && is_due(ledger, trace, json_array_get(stored, i), data)) {
			json_array_remove(stored, i);
			ledger->is_changed = true;
		}
	}
}

/* Writers' clocks differ, so a failure names the set that it came after. */
static bool is_overtaken(const struct ledger *ledger, const struct trace *trace,
			 const json_t *stored, void *data G_GNUC_UNUSED)
{
	return trace->id &&
	       !str_equal(json_get_text(stored, "after"), last_success_id(ledger, &trace->series));
}

GPtrArray *traces_read(const struct ledger *ledger)
{
	GPtrArray *traces = g_ptr_array_new_with_free_func(trace_free);
	const json_t *stored = stored_traces(ledger);

	for (size_t i = 0; i < json_array_size(stored); i++) {
		g_autoptr(Trace) trace = trace_from_json(ledger, json_array_get(stored, i));

		if (trace && !is_overtaken(ledger, trace, json_array_get(stored, i), NULL))
			g_ptr_array_add(traces, g_steal_pointer(&trace));
	}
	return traces;
}

void traces_drop_overtaken(struct ledger *ledger)
{
	drop_where(ledger, is_overtaken, NULL);
}

struct age_limit {
	const struct series *series;
	double age_s;
};

static bool is_older(const struct ledger *ledger G_GNUC_UNUSED, const struct trace *trace,
		     const json_t *stored G_GNUC_UNUSED, void *data)
{
	const struct age_limit *limit = data;

	return trace->id && series_may_be(&trace->series, limit->series) &&
	       unix_age_s(trace->at) >= limit->age_s;
}

void traces_drop_older(struct ledger *ledger, const struct series *series, double age_s)
{
	drop_where(ledger, is_older, &(struct age_limit){ series, age_s });
}

struct arrival {
	const struct trace *trace;
	int64_t last_number;
	unsigned of_series, in_all; /* the failures that stay */
};

static bool is_displaced(const struct ledger *ledger G_GNUC_UNUSED, const struct trace *trace,
			 const json_t *stored G_GNUC_UNUSED, void *data)
{
	struct arrival *arrival = data;
	bool is_of_series = series_may_be(&trace->series, &arrival->trace->series);

	if (!arrival->trace->id)
		return is_of_series;
	if (!trace->id)
		return false;
	/* A write that was tried again may have arrived the first time too. */
	if (str_equal(trace->id, arrival->trace->id))
		return true;
	if (is_of_series)
		arrival->last_number = MAX(arrival->last_number, trace->number);
	return (is_of_series && ++arrival->of_series >= FAILURES_OF_A_SERIES) ||
	       ++arrival->in_all >= FAILURES_IN_ALL;
}

/* Secrets go first, as a cut could leave a part of one that is not recognised. */
static void set_message(json_t *json, const char *key, const char *text, const char *end,
			long characters)
{
	g_autofree char *redacted = redact_message(text);
	char *rest = redacted ? strstr(redacted, end) : NULL;

	if (rest)
		*rest = '\0';
	g_autofree char *shortened = redacted ? str_shorten(redacted, characters) : NULL;

	json_set_text(json, key, shortened);
}

static json_t *faults_to_json(const GPtrArray *faults)
{
	json_t *list = json_array();

	for (guint i = 0; i < MIN(faults->len, TRACE_MOST_FAULTS); i++) {
		const struct fault *fault = faults->pdata[i];
		json_t *json = json_object();

		set_message(json, "message", fault->message, "\n", LINE_CHARACTERS);
		json_set_text(json, "log", fault->log);
		json_array_append_new(list, json);
	}
	return list;
}

static void add_failure(json_t *json, const struct ledger *ledger, const struct arrival *arrival)
{
	const struct trace *trace = arrival->trace;

	json_set_text(json, "id", trace->id);
	json_set_text(json, "after", last_success_id(ledger, &trace->series));
	json_object_set_new(json, "number", json_integer(arrival->last_number + 1));
	set_message(json, "cause", trace->cause, "\nhint: ", CAUSE_CHARACTERS);
	set_message(json, "commits", trace->commits, "\n", LINE_CHARACTERS);
	set_message(json, "ci_url", trace->ci_url, "\n", LINE_CHARACTERS);
	json_object_set_new(json, "faults", faults_to_json(trace->faults));
	json_object_set_new(json, "faults_count", json_integer(trace->faults->len));
}

void traces_add(struct ledger *ledger, const struct trace *trace)
{
	g_autoptr(GPtrArray) platforms = strings_new();
	struct arrival arrival = { trace };
	json_t *json = json_pack("{ss}", "outcome", trace->id ? "failed" : "succeeded");

	if (!json_is_array(stored_traces(ledger)))
		json_object_set_new(ledger->json, TRACES_MEMBER, json_array());
	traces_drop_overtaken(ledger);
	drop_where(ledger, is_displaced, &arrival);
	strings_add_all(platforms, trace->series.platforms);
	json_set_text(json, "series", trace->series.name);
	json_set_text(json, "label", trace->series.label);
	json_set_text(json, "channel", ledger->channel);
	json_object_set_new(json, "platforms", json_from_strings(platforms));
	json_set_time_to_now(json, "at");
	if (trace->id)
		add_failure(json, ledger, &arrival);
	json_array_append_new(stored_traces(ledger), json);
	ledger->is_changed = true;
}
