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

bool store_update(struct store *store, const char *key, size_t limit, store_editor edit, void *data,
		  GError **error)
{
	gint64 start = g_get_monotonic_time();
	double most_pause_s = 0.05;
	bool overtaken;

	while (cancel_check(error) &&
	       update_once(store, key, limit, edit, data, &overtaken, error)) {
		if (!overtaken)
			return true;
		if (seconds_since(start) > CONTENTION_LIMIT_S)
			return fail(error, ERR_BUSY,
				    "gave up writing %s/%s: others keep changing it",
				    store->backend.location, key);
		if (!cancel_sleep(g_random_double_range(0, most_pause_s), error))
			break;
		most_pause_s = MIN(most_pause_s * 2, 2);
	}
	return false;
}

struct removal {
	struct store *store;
	const GPtrArray *keys;
};

static bool remove_key(size_t index, void *data, GError **error)
{
	const struct removal *removal = data;

	return cancel_check(error) &&
	       removal->store->ops->remove(removal->store, removal->keys->pdata[index], error);
}

bool store_remove_folder(struct store *store, const char *folder, GError **error)
{
	g_autoptr(GPtrArray) keys = store->ops->list(store, folder, error);

	return keys && parallel_for(keys->len, STORE_PARALLEL_REQUESTS, remove_key,
				    &(struct removal){ store, keys }, error);
}

void store_close(struct store *store)
{
	backend_close(store ? &store->backend : NULL);
}
