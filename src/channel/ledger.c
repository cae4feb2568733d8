/* The ledger as it is stored: reading it, and writing it back with unknown keys intact. */
#include "channel/ledger.h"

#include "base/str.h"
#include "channel/backend/store.h"
#include "conda/match_spec.h"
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

static void entry_free(void *data)
{
	struct ledger_entry *entry = data;

	set_free(entry->set);
	g_ptr_array_unref(entry->attachments);
	json_decref(entry->json);
	g_free(entry);
}

static void read_found(const struct ledger_entry *entry)
{
	g_autoptr(GPtrArray) paths = json_to_strings(json_object_get(entry->json, "found"));

	for (guint i = 0; i < paths->len; i++) {
		struct set_package *package = set_find(entry->set, paths->pdata[i]);

		if (package)
			package->is_visible = true;
	}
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
		.published_at = json_get_time(json, "published_at"),
		.changed_at = json_get_time(json, "changed_at"),
		.reason = json_get_text(json, "reason"),
		.attachments = json_to_strings(json_object_get(json, "attachments")),
		.revision = json_get_int(json, "revision"),
		.is_uploading = json_get_bool(json, "uploading"),
		.erase_until = json_get_int(json, "erase_until"),
		.json = json_incref(json),
	};
	/* A pkgtool that keeps no revisions does not say how far it got. Only a store can tell. */
	entry->is_uploading |= state == ENTRY_PUBLISHING && !entry->revision && entry->channel;
	if (entry->is_uploading)
		read_found(entry);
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
	ledger->revision = json_get_int(json, "revision");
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
	g_autoptr(json_t) empty = json_pack("{s:i, s:[]}", "format", 1, "sets");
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

/* False if nothing has changed. */
static bool take_next_revision(struct ledger *ledger)
{
	bool is_changed = ledger->is_changed;

	for (guint i = 0; i < ledger->entries->len; i++) {
		struct ledger_entry *entry = ledger->entries->pdata[i];

		if (!entry->is_changed)
			continue;
		is_changed = true;
		entry->revision = ledger->revision + 1;
		json_object_set_new(entry->json, "revision", json_integer(entry->revision));
	}
	if (is_changed)
		json_object_set_new(ledger->json, "revision", json_integer(++ledger->revision));
	return is_changed;
}

struct update {
	const struct channel *channel;
	ledger_editor edit;
	void *data;
	struct ledger *result;
};

static bool edit_content(GBytes *content, GBytes **replacement, void *data, GError **error)
{
	struct update *update = data;

	ledger_free(update->result);
	update->result = ledger_of(update->channel, content, error);
	if (!update->result || !update->edit(update->result, update->data, error))
		return false;
	if (take_next_revision(update->result))
		*replacement = ledger_to_bytes(update->result);
	return true;
}

struct ledger *ledger_update(const struct channel *channel, ledger_editor edit, void *data,
			     GError **error)
{
	struct update update = { channel, edit, data };

	if (store_update(channel->record_store, LEDGER_KEY, LEDGER_MAX_BYTES, edit_content, &update,
			 error))
		return update.result;
	ledger_free(update.result);
	return NULL;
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

static json_t *pool_positions(json_t *pool, const json_t *sources)
{
	json_t *positions = json_array();

	for (size_t i = 0; i < json_array_size(sources); i++)
		json_array_append_new(positions, pool_position(pool, json_array_get(sources, i)));
	return positions;
}

static void pool_if_listed(json_t *pool, json_t *package, const char *key)
{
	const json_t *sources = json_object_get(package, key);

	if (sources)
		json_object_set_new(package, key, pool_positions(pool, sources));
}

/* Dozens of variants share their sources, and a ledger grows for ever. */
static void pool_sources(json_t *set)
{
	json_t *pool = json_array(), *package;
	size_t i;

	for (const char *const *key = SET_PACKAGE_LISTS; *key; key++)
		json_array_foreach(json_object_get(set, *key), i, package) {
			json_object_set_new(
				package, "sources",
				pool_positions(pool, json_object_get(package, "sources")));
			pool_if_listed(pool, package, "declared");
			pool_if_listed(pool, package, "indirect");
		}
	json_object_set_new(set, "sources", pool);
}

/* The names, ties aside, of the packages that are kept for other series than the set's. */
static GHashTable *names_of_other_series(const struct ledger *ledger, const struct set *set)
{
	GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < ledger->entries->len; i++) {
		const struct ledger_entry *entry = ledger->entries->pdata[i];

		if (entry->state == ENTRY_PRUNED || str_equal(entry->set->series, set->series))
			continue;
		for (guint j = 0; j < entry->set->packages->len; j++) {
			const struct set_package *package = entry->set->packages->pdata[j];

			if (!package->is_tie && !package->is_wheel)
				g_hash_table_add(names, (void *)package->record->name);
		}
	}
	return names;
}

static bool needs_one_of(const struct package_record *record, GHashTable *names)
{
	for (guint i = 0; record && i < record->depends->len; i++) {
		g_autofree char *name = match_spec_name(record->depends->pdata[i]);

		if (name && g_hash_table_contains(names, name))
			return true;
	}
	return false;
}

/*
 * A prune must know what a set needs even while no index lists it. A store's files can tell once
 * they are there, but a service may not serve a withdrawn one.
 */
static void note_dependencies(const struct ledger *ledger, const struct set *set, json_t *packages)
{
	g_autoptr(GHashTable) names = names_of_other_series(ledger, set);

	for (size_t i = 0; i < json_array_size(packages); i++) {
		json_t *json = json_array_get(packages, i);
		const struct set_package *package = set_find(set, json_get_text(json, "path"));
		const struct package_record *record = package->listed ?: package->record;

		if (!ledger->channel && !needs_one_of(record, names))
			continue;
		json_object_set_new(json, "depends", json_from_strings(record->depends));
		json_object_set_new(json, "constrains", json_from_strings(record->constrains));
	}
}

/* Another tool may have listed some of the files, which must stay so while the others go up. */
static void note_found(const struct set *set, json_t *json)
{
	g_autoptr(json_t) paths = json_array();

	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];

		if (package->is_visible && !package->is_tie)
			json_array_append_new(paths, json_string(package->path));
	}
	if (json_array_size(paths))
		json_object_set(json, "found", paths);
}

struct ledger_entry *ledger_append(struct ledger *ledger, const struct set *set, const char *label,
				   GError **error)
{
	g_autoptr(json_t) json = set_to_json(set);

	if (!g_ptr_array_remove(ledger->entries, ledger_find(ledger, label, set->id)))
		note_found(set, json);
	if (set_format(set) > json_get_int(ledger->json, "format"))
		json_object_set_new(ledger->json, "format", json_integer(set_format(set)));
	json_object_del(json, "steps");
	pool_sources(json);
	note_dependencies(ledger, set, json_object_get(json, "packages"));
	json_set_text(json, "label", label);
	json_set_text(json, "channel", ledger->channel);
	json_set_text(json, "state", state_names[ENTRY_PUBLISHING]);
	json_set_time_to_now(json, "published_at");
	struct ledger_entry *entry = add_entry(ledger, json, "the set", error);

	if (entry)
		ledger_entry_set_uploading(entry);
	return entry;
}

/* A ledger grows for ever, so a pruned entry sheds what only a kept one needs. */
static void shed_details(struct ledger_entry *entry)
{
	json_t *packages = json_copy(json_object_get(entry->json, "packages"));

	/* The entry's records share the old objects. */
	for (size_t i = 0; i < json_array_size(packages); i++) {
		json_t *package = json_copy(json_array_get(packages, i));

		json_object_del(package, "depends");
		json_object_del(package, "constrains");
		json_array_set_new(packages, i, package);
	}
	json_object_set_new(entry->json, "packages", packages);
	for (const char *const *key = STRV("variants", "variants_left_out", "uploading"); *key;
	     key++)
		json_object_del(entry->json, *key);
	ledger_entry_set_attachments(entry, NULL);
}

void ledger_entry_set_state(struct ledger_entry *entry, enum entry_state state)
{
	entry->state = state;
	entry->is_changed = true;
	json_set_text(entry->json, "state", state_names[state]);
	entry->changed_at = json_set_time_to_now(entry->json, "changed_at");
	if (state != ENTRY_PUBLISHING)
		json_object_del(entry->json, "found");
	if (state == ENTRY_PRUNED)
		shed_details(entry);
}

void ledger_entry_set_uploading(struct ledger_entry *entry)
{
	ledger_entry_set_state(entry, ENTRY_PUBLISHING);
	entry->is_uploading = true;
	json_object_set_new(entry->json, "uploading", json_true());
}

void ledger_entry_set_uploaded(struct ledger_entry *entry, const struct set *set)
{
	json_t *packages = json_object_get(entry->json, "packages");

	for (size_t i = 0; i < json_array_size(packages); i++) {
		json_t *stored = json_array_get(packages, i);
		const struct set_package *package = set_find(set, json_get_text(stored, "path"));

		if (!package || !package->is_tie)
			continue;
		json_t *tie = json_copy(stored);

		json_set_text(tie, "sha256", package->record->sha256);
		json_object_set_new(tie, "size", json_integer((json_int_t)package->record->size));
		json_array_set_new(packages, i, tie);
	}
	json_object_del(entry->json, "uploading");
	entry->is_uploading = false;
	entry->is_changed = true;
}

/* The object that stores one of the entry's packages. It is new, as the records share the old. */
static json_t *package_to_edit(struct ledger *ledger, struct ledger_entry *entry,
			       const struct set_package *package)
{
	json_t *packages = json_object_get(entry->json, set_package_list(package));
	size_t place = 0;

	while (!str_equal(json_get_text(json_array_get(packages, place), "path"), package->path))
		place++;
	json_array_set_new(packages, place, json_copy(json_array_get(packages, place)));
	ledger->is_changed = true;
	return json_array_get(packages, place);
}

void ledger_entry_declare(struct ledger *ledger, struct ledger_entry *entry,
			  const struct set_package *package)
{
	json_t *pool = json_copy(json_object_get(entry->json, "sources")) ?: json_array();
	g_autoptr(json_t) sources = provenance_sources_to_json(package->declared);

	json_object_set_new(package_to_edit(ledger, entry, package), "declared",
			    pool_positions(pool, sources));
	json_object_set_new(entry->json, "sources", pool);
	set_package_declare(set_find(entry->set, package->path), package->declared);
}

void ledger_entry_store_tests(struct ledger *ledger, struct ledger_entry *entry,
			      const struct set_package *package)
{
	set_package_store_tests(package, package_to_edit(ledger, entry, package));
}

void ledger_entry_allow_erasing(struct ledger *ledger, struct ledger_entry *entry, int64_t until)
{
	if (until <= entry->erase_until)
		return;
	entry->erase_until = until;
	json_object_set_new(entry->json, "erase_until", json_integer(until));
	ledger->is_changed = true;
}

bool ledger_entry_is_shown(const struct ledger_entry *entry)
{
	return entry->state == ENTRY_PUBLISHED ||
	       (entry->state == ENTRY_PUBLISHING && !entry->is_uploading);
}

void ledger_entry_set_reason(struct ledger_entry *entry, const char *reason)
{
	if (str_equal(entry->reason, reason))
		return;
	entry->is_changed = true;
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

static struct ledger_entry *find_entry(const struct ledger *ledger, const char *channel,
				       const char *label, const char *id)
{
	for (guint i = 0; i < ledger->entries->len; i++) {
		struct ledger_entry *entry = ledger->entries->pdata[i];

		if (str_equal(entry->set->id, id) && str_equal(entry->label, label) &&
		    str_equal(entry->channel, channel))
			return entry;
	}
	return NULL;
}

struct ledger_entry *ledger_find(const struct ledger *ledger, const char *label, const char *id)
{
	return find_entry(ledger, ledger->channel, label, id);
}

const struct ledger_entry *ledger_find_like(const struct ledger *ledger,
					    const struct ledger_entry *other)
{
	return find_entry(ledger, other->channel, other->label, other->set->id);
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
