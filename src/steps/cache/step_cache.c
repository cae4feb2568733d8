#include "steps/cache/step_cache.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/cancel.h"
#include "base/fs.h"
#include "base/hash.h"
#include "base/lock.h"
#include "base/report.h"
#include "base/settings.h"
#include "base/str.h"
#include "channel/backend/store.h"
#include "channel/open.h"
#include "steps/cache/cache_size.h"

/* {"format", "value", "files": {NAME: SHA-256}, "seal": the digest of the other members and key} */
#define ENTRY_FILE "entry.json"

struct step_cache {
	char *folder;
	struct store *remote;
	struct lock *in_use;
	atomic_bool remote_failed, grew;
};

struct step_cache *step_cache_open(const char *remote, GError **error)
{
	g_autoptr(StepCache) cache = g_new0(struct step_cache, 1);

	cache->folder = settings_cache_dir(STEP_CACHE_AREA);
	if (remote && !(cache->remote = store_open(remote, error)))
		return or_null(fail_context(error, "--remote-cache"));
	cache->in_use = cache_mark_in_use();
	return g_steal_pointer(&cache);
}

void step_cache_close(struct step_cache *cache)
{
	if (!cache)
		return;
	lock_release(cache->in_use);
	if (atomic_load(&cache->grew))
		cache_keep_under_cap();
	g_clear_pointer(&cache->remote, store_close);
	g_free(cache->folder);
	g_free(cache);
}

static char *seal_of(const json_t *entry, const char *key)
{
	g_autoptr(json_t) sealed = json_pack("[s O? O?]", key, json_object_get(entry, "value"),
					     json_object_get(entry, "files"));

	return json_sha256(sealed);
}

static bool check_entry(const json_t *entry, const char *key, GError **error)
{
	g_autofree char *seal = seal_of(entry, key);
	const char *name;
	json_t *digest;

	if (!json_check_format(entry, STEP_CACHE_FORMAT, ENTRY_FILE, error))
		return false;
	json_object_foreach(json_object_get(entry, "files"), name, digest)
		if (strchr(name, '/') || !path_is_contained(name))
			return fail(error, ERR_FAILED, "it lists the file '%s'", name);
	return str_equal(seal, json_get_text(entry, "seal")) ||
	       fail(error, ERR_FAILED, ENTRY_FILE " was altered");
}

static bool link_or_copy(const char *from_folder, const char *to_folder, const char *name,
			 GError **error)
{
	g_autofree char *from = path_join(from_folder, name);
	g_autofree char *to = path_join(to_folder, name);

	if (!fs_is_file(from))
		return fail(error, ERR_FAILED, "%s is not a file", from);
	return link(from, to) == 0 || fs_copy_file(from, to, error);
}

static bool check_files(const json_t *entry, const char *folder, GError **error)
{
	const char *name;
	json_t *expected;

	json_object_foreach(json_object_get(entry, "files"), name, expected) {
		g_autofree char *path = path_join(folder, name);

		if (!fs_is_file(path))
			return fail(error, ERR_FAILED, "%s is missing", name);
		g_autofree char *actual = hash_file(HASH_SHA256, path, error);

		if (!actual)
			return false;
		if (!str_equal(actual, json_string_value(expected)))
			return fail(error, ERR_FAILED, "%s has the wrong checksum", name);
	}
	return true;
}

/* Files are checked where they arrive, so a trim or a rewrite of the entry cannot reach them. */
static bool take_files(const json_t *entry, const char *from, const char *folder, GError **error)
{
	const char *name;
	json_t *digest;

	json_object_foreach(json_object_get(entry, "files"), name, digest)
		if (!fs_make_dirs(folder, error) || !link_or_copy(from, folder, name, error))
			return false;
	return check_files(entry, folder, error);
}

static json_t *read_entry(const char *path, const char *key, bool with_files, GError **error)
{
	if (!fs_is_file(path))
		return or_null(fail(error, ERR_FAILED, ENTRY_FILE " is missing"));
	g_autoptr(json_t) entry = json_read(path, error);

	if (!entry || !check_entry(entry, key, error))
		return NULL;
	if (!with_files && json_object_size(json_object_get(entry, "files")))
		return or_null(fail(error, ERR_FAILED, "it should have no files"));
	return g_steal_pointer(&entry);
}

/* NULL without an error is a miss. An entry is damaged only if it fails its check where it lies. */
static json_t *fetch_local(const struct step_cache *cache, const char *key, const char *folder,
			   GError **error)
{
	g_autofree char *entry_folder = path_join(cache->folder, key);
	g_autofree char *path = path_join(entry_folder, ENTRY_FILE);
	g_autoptr(GError) damage = NULL;
	g_autoptr(GError) failure = NULL;

	if (!fs_exists(entry_folder))
		return NULL;
	g_autoptr(json_t) entry = read_entry(path, key, folder != NULL, &damage);

	if (entry && take_files(entry, entry_folder, folder, &failure)) {
		utimensat(AT_FDCWD, path, NULL, 0);
		return g_steal_pointer(&entry);
	}
	if (folder)
		fs_remove(folder, NULL);
	if (entry && check_files(entry, entry_folder, &damage))
		return or_null(fail_with(error, &failure));
	if (cancel_check(error)) {
		report_warning("discarding the damaged cache entry %s: %s", entry_folder,
			       damage->message);
		cache_discard(entry_folder, NULL);
	}
	return NULL;
}

/* A lookup cannot get to every entry, so a damaged one may still be in the way of a new one. */
static void discard_if_damaged(const char *entry_folder, const char *key)
{
	if (!fs_exists(entry_folder))
		return;
	g_autofree char *path = path_join(entry_folder, ENTRY_FILE);
	g_autoptr(json_t) entry = read_entry(path, key, true, NULL);

	if (!entry || !check_files(entry, entry_folder, NULL))
		cache_discard(entry_folder, NULL);
}

/* Gives `draft`, which holds the entry's files, its record and then its name. */
static bool commit_entry(struct step_cache *cache, const char *key, const json_t *entry,
			 const char *draft, GError **error)
{
	g_autofree char *path = path_join(draft, ENTRY_FILE);
	g_autofree char *target = path_join(cache->folder, key);
	g_autofree char *target_record = path_join(target, ENTRY_FILE);
	g_autoptr(GError) refused = NULL;

	atomic_store(&cache->grew, true);
	if (!json_write(path, entry, 0, error))
		return false;
	discard_if_damaged(target, key);
	if (atomic_move(draft, target, ATOMIC_NO_REPLACE, &refused))
		return true;
	if (!error_is(refused, ERR_CONFLICT))
		return fail_with(error, &refused);
	/* Another build has stored the same work, and its files stay. A bare value is replaced. */
	return json_object_size(json_object_get(entry, "files")) ||
	       atomic_move(path, target_record, 0, error);
}

static bool remote_is_usable(struct step_cache *cache)
{
	return cache->remote && !atomic_load(&cache->remote_failed);
}

static void give_up_remote(struct step_cache *cache, const GError *error)
{
	if (!error_is(error, ERR_CANCELLED) && !atomic_exchange(&cache->remote_failed, true))
		report_warning("going on without the remote cache: %s", error->message);
}

/* Files are named by content, so two machines that store one key cannot mix their files. */
static char *remote_file_key(const json_t *digest)
{
	return g_strconcat("files/", json_string_value(digest), NULL);
}

static char *remote_entry_key(const char *key)
{
	return g_strconcat("steps/", key, ".json", NULL);
}

static bool download_entry(struct step_cache *cache, const char *key, const json_t *entry,
			   GError **error)
{
	g_autoptr(TempDir) draft = temp_dir_new(cache->folder, error);
	const char *name;
	json_t *digest;

	if (!draft)
		return false;
	json_object_foreach(json_object_get(entry, "files"), name, digest) {
		if (!str_is_hex(json_string_value(digest), 64))
			return fail(error, ERR_FAILED, "%s has no checksum", name);
		g_autofree char *file_key = remote_file_key(digest);
		g_autofree char *path = path_join(draft, name);

		if (!cache->remote->backend.ops->download(&cache->remote->backend, file_key, path,
							  NULL, error))
			return false;
	}
	return commit_entry(cache, key, entry, draft, error);
}

static void ignore_remote_entry(const char *key, const GError *error)
{
	g_autofree char *entry_key = remote_entry_key(key);

	if (!error_is(error, ERR_CANCELLED))
		report_warning("ignoring %s in the remote cache: %s", entry_key, error->message);
}

static json_t *read_remote_entry(struct step_cache *cache, const char *key)
{
	if (!remote_is_usable(cache))
		return NULL;
	g_autofree char *entry_key = remote_entry_key(key);
	g_autoptr(GError) error = NULL;
	g_autoptr(GBytes) record = cache->remote->backend.ops->read(
		&cache->remote->backend, entry_key, JSON_MAX_BYTES, NULL, &error);
	g_autoptr(json_t) entry = record ? json_parse(g_bytes_get_data(record, NULL),
						      g_bytes_get_size(record), ENTRY_FILE, &error)
					 : NULL;

	if (entry && check_entry(entry, key, &error))
		return g_steal_pointer(&entry);
	if (record)
		ignore_remote_entry(key, error);
	else if (!error_is(error, ERR_NOT_FOUND))
		give_up_remote(cache, error);
	return NULL;
}

static bool fetch_remote(struct step_cache *cache, const char *key)
{
	g_autoptr(json_t) entry = read_remote_entry(cache, key);
	g_autoptr(GError) error = NULL;

	if (entry && !download_entry(cache, key, entry, &error))
		ignore_remote_entry(key, error);
	return entry && !error;
}

static bool upload_entry(struct store *remote, const char *key, const json_t *entry,
			 const char *folder, GError **error)
{
	g_autofree char *entry_key = remote_entry_key(key);
	char *text = json_compact(entry);
	g_autoptr(GBytes) record = g_bytes_new_take(text, strlen(text));
	struct write_options always = { .condition = WRITE_ALWAYS };
	const char *name;
	json_t *digest;

	json_object_foreach(json_object_get(entry, "files"), name, digest) {
		g_autofree char *file_key = remote_file_key(digest);
		g_autofree char *path = path_join(folder, name);

		if (!remote->ops->upload(remote, file_key, path, &always, NULL, error))
			return false;
	}
	return remote->ops->write(remote, entry_key, record, &always, error);
}

static void share_entry(struct step_cache *cache, const char *key, const json_t *entry,
			const char *folder)
{
	g_autoptr(GError) error = NULL;

	if (remote_is_usable(cache) && !upload_entry(cache->remote, key, entry, folder, &error))
		give_up_remote(cache, error);
}

static bool remote_lacks(struct step_cache *cache, const char *key)
{
	g_autofree char *entry_key = remote_entry_key(key);
	struct object_info info = { 0 };

	return remote_is_usable(cache) &&
	       !cache->remote->ops->stat(cache->remote, entry_key, &info, NULL);
}

bool step_cache_take(struct step_cache *cache, const char *key, const char *folder, json_t **value,
		     GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(json_t) entry = cache ? fetch_local(cache, key, folder, &failure) : NULL;

	if (entry && remote_lacks(cache, key))
		share_entry(cache, key, entry, folder);
	if (cache && !entry && !failure && fetch_remote(cache, key))
		entry = fetch_local(cache, key, folder, &failure);
	*value = json_incref(json_object_get(entry, "value"));
	return !failure || fail_with(error, &failure);
}

json_t *step_cache_fetch(struct step_cache *cache, const char *key, const char *folder)
{
	json_t *value;

	step_cache_take(cache, key, folder, &value, NULL);
	return value;
}

json_t *step_cache_peek_remote(struct step_cache *cache, const char *key)
{
	g_autoptr(json_t) entry = cache ? read_remote_entry(cache, key) : NULL;

	return json_incref(json_object_get(entry, "value"));
}

static bool add_files_to_draft(const char *folder, const char *draft, json_t *files, GError **error)
{
	g_autoptr(GPtrArray) names = fs_list(folder, error);

	for (guint i = 0; names && i < names->len; i++) {
		g_autofree char *path = path_join(folder, names->pdata[i]);
		g_autofree char *digest = hash_file(HASH_SHA256, path, error);

		if (!digest || !link_or_copy(folder, draft, names->pdata[i], error))
			return false;
		json_set_text(files, names->pdata[i], digest);
	}
	return names != NULL;
}

void step_cache_store(struct step_cache *cache, const char *key, json_t *value, const char *folder)
{
	if (!cache)
		return;
	g_autoptr(GError) error = NULL;
	g_autoptr(json_t) entry =
		json_pack("{si sO s{}}", "format", STEP_CACHE_FORMAT, "value", value, "files");
	g_autoptr(TempDir) draft = temp_dir_new(cache->folder, &error);

	if (draft && (!folder ||
		      add_files_to_draft(folder, draft, json_object_get(entry, "files"), &error))) {
		g_autofree char *seal = seal_of(entry, key);

		json_set_text(entry, "seal", seal);
		commit_entry(cache, key, entry, draft, &error);
		share_entry(cache, key, entry, folder);
	}
	if (error && !error_is(error, ERR_CANCELLED))
		report_warning("the result was not cached: %s", error->message);
}

char *step_cache_key(const struct text_map *inputs)
{
	g_autoptr(json_t) all = json_from_text_map(inputs);

	return json_sha256(all);
}

void step_cache_mark(struct step_cache *cache, const char *key)
{
	step_cache_store(cache, key, json_true(), NULL);
}

bool step_cache_has(struct step_cache *cache, const char *key)
{
	g_autoptr(json_t) value = step_cache_fetch(cache, key, NULL);

	return value != NULL;
}
