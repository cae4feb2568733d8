#include "steps/cache/step_record.h"
#include "base/settings.h"
#include "base/str.h"
#include "steps/cache/cache_size.h"

#define MOST_REASONS 6
#define MOST_LISTS_OF_NAMES 8

void step_record_free(struct step_record *record)
{
	if (!record)
		return;
	g_clear_pointer(&record->staged, g_ptr_array_unref);
	g_clear_pointer(&record->package, package_record_unref);
	g_free(record->file);
	g_free(record->metadata_digest);
	g_free(record->payload_sha256);
	g_free(record->installed_sha256);
	g_clear_pointer(&record->left_out, g_ptr_array_unref);
	g_clear_pointer(&record->wheels, g_ptr_array_unref);
	g_clear_pointer(&record->staged_wheels, g_ptr_array_unref);
	g_clear_pointer(&record->wheels_for_heirs, g_ptr_array_unref);
	g_clear_pointer(&record->warnings, g_ptr_array_unref);
	g_free(record);
}

struct step_record *step_record_fetch(struct step_cache *cache, const char *key, const char *folder,
				      GError **error)
{
	g_autoptr(json_t) value = NULL;

	if (!step_cache_take(cache, key, folder, &value, error))
		return NULL;
	const json_t *package = json_object_get(value, "record");
	const json_t *staged = json_object_get(value, "staged");
	g_autoptr(StepRecord) record = g_new(struct step_record, 1);

	*record = (struct step_record){
		.staged = json_to_strings(staged),
		.package = package_record_from_json(package),
		.file = g_strdup(json_get_text(value, "file")),
		.metadata_digest = g_strdup(json_get_text(value, "key")),
		.payload_sha256 = g_strdup(json_get_text(value, "payload_sha256")),
		.installed_sha256 = g_strdup(json_get_text(value, "installed_sha256")),
		.left_out = json_to_strings(json_object_get(value, "left_out")),
		.wheels = json_to_strings(json_object_get(value, "wheels")),
		.staged_wheels = json_to_strings(json_object_get(value, "staged_wheels")),
		.wheels_for_heirs = json_to_strings(json_object_get(value, "wheels_for_heirs")),
		.warnings = json_to_strings(json_object_get(value, "warnings")),
	};
	return staged || (record->package && record->file) ? g_steal_pointer(&record) : NULL;
}

static void set_unless_empty(json_t *value, const char *key, const GPtrArray *list)
{
	if (list && list->len)
		json_object_set_new(value, key, json_from_strings(list));
}

void step_record_store(struct step_cache *cache, const char *key, const struct step_record *record,
		       const char *folder)
{
	g_autoptr(json_t) value =
		json_pack("{so* so* so*}", "staged",
			  record->staged ? json_from_strings(record->staged) : NULL, "record",
			  record->package ? json_incref(record->package->stored) : NULL, "left_out",
			  record->left_out ? json_from_strings(record->left_out) : NULL);

	json_object_set_new(value, "warnings", json_from_strings(record->warnings));
	set_unless_empty(value, "wheels", record->wheels);
	set_unless_empty(value, "staged_wheels", record->staged_wheels);
	set_unless_empty(value, "wheels_for_heirs", record->wheels_for_heirs);
	json_set_text(value, "file", record->file);
	json_set_text(value, "key", record->metadata_digest);
	json_set_text(value, "payload_sha256", record->payload_sha256);
	json_set_text(value, "installed_sha256", record->installed_sha256);
	step_cache_store(cache, key, value, folder);
}

static char *names_key(const char *first_key)
{
	g_autofree char *name = g_strconcat("late inputs of ", first_key, NULL);

	return hash_text(HASH_SHA256, name);
}

/* Takes `more`, which may be NULL. */
static void join_lists(json_t *lists, json_t *more)
{
	G_GNUC_UNUSED g_autoptr(json_t) owned = more;

	for (size_t i = 0; i < json_array_size(more); i++) {
		bool is_new = json_array_size(lists) < MOST_LISTS_OF_NAMES;

		for (size_t j = 0; is_new && j < json_array_size(lists); j++)
			is_new = !json_equal(json_array_get(lists, j), json_array_get(more, i));
		if (is_new)
			json_array_append(lists, json_array_get(more, i));
	}
}

static void add_stored_lists(json_t *lists, struct step_cache *cache, const char *key)
{
	join_lists(lists, step_cache_peek_remote(cache, key));
	join_lists(lists, step_cache_fetch(cache, key, NULL));
}

GPtrArray *late_names_fetch(struct step_cache *cache, const char *first_key)
{
	g_autofree char *key = names_key(first_key);
	g_autoptr(json_t) stored = json_array();
	GPtrArray *lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

	add_stored_lists(stored, cache, key);
	for (size_t i = 0; i < json_array_size(stored); i++)
		g_ptr_array_add(lists, json_to_strings(json_array_get(stored, i)));
	return lists;
}

void late_names_add(struct step_cache *cache, const char *first_key, const GPtrArray *names)
{
	g_autofree char *key = names_key(first_key);
	g_autoptr(json_t) lists = json_pack("[o]", json_from_strings(names));

	add_stored_lists(lists, cache, key);
	step_cache_store(cache, key, lists, NULL);
}

struct last_run *last_run_read(const struct output *output, const char *workspace_name)
{
	g_autofree char *folder = settings_cache_dir(LAST_RUN_AREA);
	g_autofree char *name =
		g_strjoin("/", output->recipe_name, output->name, workspace_name, NULL);
	g_autofree char *digest = hash_text(HASH_SHA256, name);
	struct last_run *last = g_new0(struct last_run, 1);

	last->path = g_strdup_printf("%s/%.32s.json", folder, digest);
	g_autoptr(json_t) stored = fs_is_file(last->path) ? json_read(last->path, NULL) : NULL;
	const json_t *inputs = json_object_get(stored, "inputs");

	last->inputs = inputs ? json_to_text_map(inputs) : NULL;
	last->peak_resident_bytes = (uint64_t)json_get_int(stored, "peak_resident_bytes");
	return last;
}

void last_run_free(struct last_run *last)
{
	if (!last)
		return;
	g_free(last->path);
	text_map_free(last->inputs);
	g_free(last);
}

static GPtrArray *list_changes(const struct text_map *before, const struct text_map *now)
{
	GPtrArray *changes = strings_new();

	for (guint i = 0; i < now->pairs->len; i++) {
		const struct text_pair *input = now->pairs->pdata[i];
		const char *old = text_map_get(before, input->key);

		if (!str_equal(old, input->value))
			strings_addf(changes, "%s %s", input->key, old ? "changed" : "was added");
	}
	for (guint i = 0; i < before->pairs->len; i++) {
		const struct text_pair *input = before->pairs->pdata[i];

		if (!text_map_get(now, input->key))
			strings_addf(changes, "%s was removed", input->key);
	}
	return changes;
}

void last_run_write(const struct last_run *last, const struct text_map *inputs,
		    uint64_t peak_resident_bytes)
{
	uint64_t peak = peak_resident_bytes ?: last->peak_resident_bytes;
	g_autoptr(GPtrArray) changes = last->inputs ? list_changes(last->inputs, inputs) : NULL;

	if (changes && !changes->len && peak == last->peak_resident_bytes)
		return;
	g_autoptr(json_t) stored = json_pack("{so sI}", "inputs", json_from_text_map(inputs),
					     "peak_resident_bytes", (json_int_t)peak);

	if (fs_is_file(last->path) || fs_remove(last->path, NULL))
		json_write(last->path, stored, 0, NULL);
}

bool last_run_differs(const struct last_run *last, const struct text_map *inputs,
		      const char *prefix)
{
	g_autoptr(GPtrArray) changes = last->inputs ? list_changes(last->inputs, inputs) : NULL;

	for (guint i = 0; changes && i < changes->len; i++)
		if (g_str_has_prefix(changes->pdata[i], prefix))
			return true;
	return false;
}

char *last_run_explain(const struct last_run *last, const struct text_map *inputs)
{
	if (!last->inputs)
		return g_strdup("it has not been built here before");
	g_autoptr(GPtrArray) changes = list_changes(last->inputs, inputs);

	if (!changes->len)
		return g_strdup("nothing changed, but its last run failed or has left the cache");
	return strings_join_first(changes, MOST_REASONS, ", ");
}
