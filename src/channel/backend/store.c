#include "channel/backend/store.h"

#include "base/cancel.h"
#include "base/parallel.h"

#define CONTENTION_LIMIT_S 600

static bool allow_absent(GError **cause, GError **error)
{
	return !*cause || error_is(*cause, ERR_NOT_FOUND) || fail_with(error, cause);
}

bool store_has(struct store *store, const char *key, bool *present, GError **error)
{
	g_autoptr(GError) cause = NULL;
	struct object_info info = { 0 };

	*present = store->ops->stat(store, key, &info, &cause);
	return allow_absent(&cause, error);
}

bool store_lock(struct store *store, struct lock **lock, GError **error)
{
	*lock = store->ops->lock ? store->ops->lock(store, error) : NULL;
	if (store->ops->lock)
		return *lock != NULL;
	return !store->ops->probe || store->ops->probe(store, error);
}

static bool update_once(struct store *store, const char *key, size_t limit, store_editor edit,
			void *data, bool *overtaken, GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autofree char *version = NULL;
	g_autoptr(GBytes) content =
		store->backend.ops->read(&store->backend, key, limit, &version, &cause);
	g_autoptr(GBytes) replacement = NULL;
	struct write_options options = { content ? WRITE_IF_UNCHANGED : WRITE_IF_ABSENT, version };

	*overtaken = false;
	if (!allow_absent(&cause, error) || !edit(content, &replacement, data, error))
		return false;
	if (!replacement || (content && g_bytes_equal(content, replacement)))
		return true;
	g_clear_error(&cause);
	if (store->ops->write(store, key, replacement, &options, &cause))
		return true;
	*overtaken = !store->ops->lock && error_is(cause, ERR_CONFLICT);
	return *overtaken || fail_with(error, &cause);
}

bool store_back_off(const struct store *store, const char *key, struct contention *contention,
		    GError **error)
{
	if (!contention->start)
		*contention = (struct contention){ g_get_monotonic_time(), 0.025 };
	if (seconds_since(contention->start) > CONTENTION_LIMIT_S)
		return fail(error, ERR_BUSY, "gave up writing %s/%s: others keep changing it",
			    store->backend.location, key);
	contention->most_pause_s = MIN(contention->most_pause_s * 2, 2);
	return cancel_sleep(g_random_double_range(0, contention->most_pause_s), error);
}

bool store_update(struct store *store, const char *key, size_t limit, store_editor edit, void *data,
		  GError **error)
{
	struct contention contention = { 0 };
	bool overtaken;

	while (cancel_check(error) &&
	       update_once(store, key, limit, edit, data, &overtaken, error)) {
		if (!overtaken)
			return true;
		if (!store_back_off(store, key, &contention, error))
			break;
	}
	return false;
}

static bool replace_content(GBytes *old G_GNUC_UNUSED, GBytes **replacement, void *content,
			    GError **error G_GNUC_UNUSED)
{
	*replacement = g_bytes_ref(content);
	return true;
}

bool store_put(struct store *store, const char *key, size_t limit, GBytes *content, GError **error)
{
	return store_update(store, key, limit, replace_content, content, error);
}

bool store_remove(struct store *store, const char *key, int64_t deadline, GError **error)
{
	return deadline ? store->ops->remove_by(store, key, deadline, error)
			: store->ops->remove(store, key, error);
}

struct removal {
	struct store *store;
	const GPtrArray *keys;
	int64_t deadline;
};

static bool remove_key(size_t index, void *data, GError **error)
{
	const struct removal *removal = data;

	return cancel_check(error) &&
	       store_remove(removal->store, removal->keys->pdata[index], removal->deadline, error);
}

bool store_remove_keys(struct store *store, const GPtrArray *keys, int64_t deadline, GError **error)
{
	return parallel_for(keys->len, STORE_PARALLEL_REQUESTS, remove_key,
			    &(struct removal){ store, keys, deadline }, error);
}

bool store_remove_folder(struct store *store, const char *folder, GError **error)
{
	g_autoptr(GPtrArray) keys = store->ops->list(store, folder, error);

	return keys && store_remove_keys(store, keys, 0, error);
}

void store_close(struct store *store)
{
	backend_close(store ? &store->backend : NULL);
}
