/* The ledger as it is stored: reading it, and writing it back with unknown keys intact. */
#include "channel/ledger.h"

#include "base/str.h"
#include "channel/backend/store.h"
#include "conda/provenance.h"

static const char *const state_names[] = {
	[ENTRY_PUBLISHING] = "publishing",   [ENTRY_PUBLISHED] = "published",
	[ENTRY_WITHDRAWING] = "withdrawing", [ENTRY_WITHDRAWN] = "withdrawn",
	[ENTRY_PRUNING] = "pruning",         [ENTRY_PRUNED] = "pruned",
};

const char *entry_state_name(enum entry_state state)
{
	return state_names[state];
}

char *ledger_set_folder(const char *id)
{
	return g_strdup_printf("pkgtool/sets/%s/", id);
}

static int64_t get_time(const json_t *json, const char *key)
{
	g_autoptr(GDateTime) time =
		g_date_time_new_from_iso8601(json_get_text(json, key) ?: "", NULL);

	return time ? g_date_time_to_unix(time) : 0;
}

static int64_t set_time_to_now(json_t *json, const char *key)
{
	int64_t now = g_get_real_time() / G_USEC_PER_SEC;
	g_autofree char *text = str_utc_time(now);

	json_set_text(json, key, text);
	return now;
}

static void entry_free(void *data)
{
	struct ledger_entry *entry = data;

	set_free(entry->set);
	g_ptr_array_unref(entry->attachments);
	json_decref(entry->json);
	g_free(entry);
}

static struct ledger_entry *entry_from_json(json_t *json, const char *name, GError **error)
{
	g_autoptr(Set) set = set_from_json(json, name, error);
	const char *label = json_get_text(json, "label");
	size_t state = 0;

	if (!set)
		return NULL;
	while (state < G_N_ELEMENTS(state_names) &&
	       !str_equal(state_names[state], json_get_text(json, "state")))
		state++;
	if (state == G_N_ELEMENTS(state_names) || !label || !label_check(label, NULL))
		return or_null(fail(error, ERR_INVALID,
				    "%s is damaged: set %s has no valid label and state", name,
				    set->id));
	struct ledger_entry *entry = g_new(struct ledger_entry, 1);

	*entry = (struct ledger_entry){
		.set = g_steal_pointer(&set),
		.label = label,
		.channel = json_get_text(json, "channel"),
		.state = (enum entry_state)state,
		.published_at = get_time(json, "published_at"),
		.changed_at = get_time(json, "changed_at"),
		.reason = json_get_text(json, "reason"),
		.attachments = json_to_strings(json_object_get(json, "attachments")),
		.json = json_incref(json),
	};

	return entry;
}

static struct ledger_entry *add_entry(struct ledger *ledger, json_t *json, const char *name,
				      GError **error)
{
	struct ledger_entry *entry = entry_from_json(json, name, error);

	if (entry)
		g_ptr_array_add(ledger->entries, entry);
	return entry;
}

static struct ledger *ledger_from_json(json_t *json, const char *name, GError **error)
{
	g_autoptr(Ledger) ledger = g_new0(struct ledger, 1);
	const json_t *sets = json_object_get(json, "sets");

	ledger->entries = ledger_entries_new();
	ledger->json = json_incref(json);
	if (!json_check_format(json, LEDGER_FORMAT, name, error))
		return NULL;
	if (!json_is_array(sets))
		return or_null(
			fail(error, ERR_INVALID, "%s is damaged: it has no list of sets", name));
	for (size_t i = 0; i < json_array_size(sets); i++)
		if (!add_entry(ledger, json_array_get(sets, i), name, error))
			return NULL;
	return g_steal_pointer(&ledger);
}

struct ledger *ledger_parse(const char *text, size_t size, const char *name, GError **error)
{
	g_autoptr(json_t) json = json_parse(text, size, name, error);

	return json ? ledger_from_json(json, name, error) : NULL;
}

void ledger_free(struct ledger *ledger)
{
	if (!ledger)
		return;
	g_ptr_array_unref(ledger->entries);
	json_decref(ledger->json);
	g_free(ledger->channel);
	g_free(ledger);
}

static struct ledger *ledger_of(const struct channel *channel, GBytes *content, GError **error)
{
	g_autofree char *name = backend_name(channel->records ?: channel->backend, LEDGER_KEY);
	g_autoptr(json_t) empty = json_pack("{s:i, s:[]}", "format", LEDGER_FORMAT, "sets");
	struct ledger *ledger = content ? ledger_parse(g_bytes_get_data(content, NULL),
						       g_bytes_get_size(content), name, error)
					: ledger_from_json(empty, name, error);

	if (ledger)
		ledger->channel = g_strdup(channel->name_in_ledger);
	return ledger;
}

struct ledger *ledger_read(const struct channel *channel, GError **error)
{
	g_autoptr(GBytes) content = NULL;

	if (channel->records &&
	    !backend_read_optional(channel->records, LEDGER_KEY, LEDGER_MAX_BYTES, &content, error))
		return NULL;
	return ledger_of(channel, content, error);
}

/* One set on each line, so that grep and diff work on it. */
static GBytes *ledger_to_bytes(const struct ledger *ledger)
{
	g_autoptr(json_t) outline = json_copy(ledger->json);

	json_object_del(outline, "sets");
	g_autofree char *head = json_compact(outline);
	GString *text = g_string_new_len(head, (gssize)strlen(head) - 1);

	g_string_append(text, ",\"sets\":[");
	for (guint i = 0; i < ledger->entries->len; i++) {
		const struct ledger_entry *entry = ledger->entries->pdata[i];
		g_autofree char *line = json_compact(entry->json);

		g_string_append(g_string_append(text, i ? ",\n" : "\n"), line);
	}
	return g_string_free_to_bytes(g_string_append(text, "\n]}\n"));
}

struct update {
	const struct channel *channel;
	ledger_editor edit;
	void *data;
};

static bool edit_content(GBytes *content, GBytes **replacement, void *data, GError **error)
{
	const struct update *update = data;
	g_autoptr(Ledger) ledger = ledger_of(update->channel, content, error);

	if (!ledger || !update->edit(ledger, update->data, error))
		return false;
	if (ledger->entries->len)
		*replacement = ledger_to_bytes(ledger);
	return true;
}

bool ledger_update(const struct channel *channel, ledger_editor edit, void *data, GError **error)
{
	return store_update(channel->record_store, LEDGER_KEY, LEDGER_MAX_BYTES, edit_content,
			    &(struct update){ channel, edit, data }, error);
}

static json_t *pool_position(json_t *pool, json_t *source)
{
	size_t position = 0;

	while (position < json_array_size(pool) &&
	       !json_equal(json_array_get(pool, position), source))
		position++;
	if (position == json_array_size(pool))
		json_array_append(pool, source);
	return json_integer((json_int_t)position);
}

/* Dozens of variants share their sources, and a ledger grows for ever. */
static void pool_sources(json_t *set)
{
	json_t *pool = json_array(), *package, *source;
	size_t i, j;

	json_array_foreach(json_object_get(set, "packages"), i, package) {
		json_t *positions = json_array();

		json_array_foreach(json_object_get(package, "sources"), j, source)
			json_array_append_new(positions, pool_position(pool, source));
		json_object_set_new(package, "sources", positions);
	}
	json_object_set_new(set, "sources", pool);
}

struct ledger_entry *ledger_append(struct ledger *ledger, const struct set *set, const char *label,
				   GError **error)
{
	g_autoptr(json_t) json = set_to_json(set);

	g_ptr_array_remove(ledger->entries, ledger_find(ledger, label, set->id));
	json_object_del(json, "steps");
	pool_sources(json);
	json_set_text(json, "label", label);
	json_set_text(json, "channel", ledger->channel);
	json_set_text(json, "state", state_names[ENTRY_PUBLISHING]);
	set_time_to_now(json, "published_at");
	set_time_to_now(json, "changed_at");
	return add_entry(ledger, json, "the set", error);
}

void ledger_entry_set_state(struct ledger_entry *entry, enum entry_state state)
{
	entry->state = state;
	json_set_text(entry->json, "state", state_names[state]);
	entry->changed_at = set_time_to_now(entry->json, "changed_at");
}

void ledger_entry_set_reason(struct ledger_entry *entry, const char *reason)
{
	json_object_del(entry->json, "reason");
	json_set_text(entry->json, "reason", reason);
	entry->reason = json_get_text(entry->json, "reason");
}

void ledger_entry_set_attachments(struct ledger_entry *entry, const GPtrArray *attachments)
{
	GPtrArray *names = strings_copy(attachments);

	json_object_del(entry->json, "attachments");
	if (names->len)
		json_object_set_new(entry->json, "attachments", json_from_strings(names));
	g_ptr_array_unref(entry->attachments);
	entry->attachments = names;
}

struct advance {
	const char *label;
	const GPtrArray *ids;
	enum entry_state from, to;
};

static bool advance_entries(struct ledger *ledger, void *data, GError **error)
{
	const struct advance *advance = data;

	for (guint i = 0; i < advance->ids->len; i++) {
		const char *id = advance->ids->pdata[i];
		struct ledger_entry *entry = ledger_find(ledger, advance->label, id);

		if (entry && entry->state == advance->to)
			continue;
		if (!entry || entry->state != advance->from)
			return fail(error, ERR_FAILED,
				    "someone else changed set %s while we were %s it", id,
				    state_names[advance->from]);
		ledger_entry_set_state(entry, advance->to);
		if (advance->to == ENTRY_PRUNED)
			ledger_entry_set_attachments(entry, NULL);
	}
	return true;
}

bool ledger_advance(const struct channel *channel, const char *label, const GPtrArray *ids,
		    enum entry_state from, enum entry_state to, GError **error)
{
	return ledger_update(channel, advance_entries, &(struct advance){ label, ids, from, to },
			     error);
}

json_t *ledger_entry_to_json(const struct ledger_entry *entry)
{
	json_t *json = set_to_json(entry->set);

	g_autoptr(GPtrArray) sources = set_sources(entry->set);

	json_object_set_new(json, "sources", provenance_sources_to_json(sources));
	json_object_update_missing(json, entry->json);
	return json;
}

bool ledger_entry_is_on(const struct ledger *ledger, const struct ledger_entry *entry,
			const char *label)
{
	return str_equal(entry->channel, ledger->channel) &&
	       (!label || str_equal(entry->label, label));
}

struct ledger_entry *ledger_find(const struct ledger *ledger, const char *label, const char *id)
{
	for (guint i = 0; i < ledger->entries->len; i++) {
		struct ledger_entry *entry = ledger->entries->pdata[i];

		if (str_equal(entry->set->id, id) && ledger_entry_is_on(ledger, entry, label))
			return entry;
	}
	return NULL;
}

GPtrArray *ledger_entries_new(void)
{
	return g_ptr_array_new_with_free_func(entry_free);
}

void ledger_entries_add_copy(GPtrArray *entries, const struct ledger_entry *entry,
			     enum entry_state state)
{
	g_autoptr(json_t) json = json_copy(entry->json);

	json_set_text(json, "state", state_names[state]);
	g_ptr_array_add(entries, entry_from_json(json, "the ledger", NULL));
}

json_t *ledger_entries_to_json(const GPtrArray *entries)
{
	json_t *array = json_array();

	for (guint i = 0; entries && i < entries->len; i++)
		json_array_append_new(array, ledger_entry_to_json(entries->pdata[i]));
	return array;
}
