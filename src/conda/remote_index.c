#include "conda/remote_index.h"

#include "base/fs.h"
#include "base/hash.h"
#include "base/http/url.h"
#include "base/lock.h"
#include "base/redact.h"
#include "base/sealed_file.h"
#include "base/settings.h"
#include "base/str.h"
#include "conda/repodata.h"

#define INDEX_MAX_BYTES (UINT64_C(4) << 30)

/*
 * A folder that holds the last index fetched for a subdir, and a validator: the index's digest,
 * and the header to revalidate it with.
 */
typedef struct copy {
	const struct index_query *query;
	char *index_path, *validator_path;
} Copy;

static void copy_clear(struct copy *copy)
{
	g_free(copy->index_path);
	g_free(copy->validator_path);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Copy, copy_clear)

/* The header that asks whether `file` has changed, or NULL if the copy is not of that file. */
static char *stored_condition(const struct copy *copy, const char *file)
{
	g_autoptr(json_t) validator = sealed_read_json(copy->validator_path);

	return g_strdup(json_get_text(validator, file));
}

/* NULL if the copy is damaged, which costs only a download. */
static GPtrArray *find_in_stored(const struct copy *copy)
{
	g_autoptr(json_t) validator = sealed_read_json(copy->validator_path);
	g_autofree char *digest = validator && fs_is_file(copy->index_path)
					  ? hash_file(HASH_SHA256, copy->index_path, NULL)
					  : NULL;

	return digest && str_equal(digest, json_get_text(validator, "sha256"))
		       ? index_file_find(copy->index_path, copy->query, NULL)
		       : NULL;
}

static char *condition_of(const struct http_reply *reply)
{
	const char *etag = http_reply_header(reply, "etag");
	const char *modified = http_reply_header(reply, "last-modified");

	if (etag)
		return g_strconcat("If-None-Match: ", etag, NULL);
	/* A file from this very second could change again and keep its date. */
	if (modified && !str_equal(modified, http_reply_header(reply, "date")))
		return g_strconcat("If-Modified-Since: ", modified, NULL);
	return NULL;
}

static bool keep(const struct copy *copy, const char *file, struct atomic_file *index,
		 const struct http_reply *reply, GError **error)
{
	g_autofree char *condition = condition_of(reply);
	g_autofree char *digest = hash_file(HASH_SHA256, index->temp_path, error);
	g_autoptr(json_t) validator = json_object();

	json_set_text(validator, file, condition);
	json_set_text(validator, "sha256", digest);
	return digest && fs_remove(copy->index_path, error) &&
	       atomic_file_commit(index, 0, error) &&
	       sealed_write_json(copy->validator_path, validator, error);
}

static struct http_reply *request_index(const struct index_query *query, const char *file,
					const char *condition, struct atomic_file *into,
					GError **error)
{
	g_autofree char *url = url_join(query->channel, query->subdir, file);
	g_autofree char *shown = url_for_display(url);
	g_autoptr(Task) task = task_begin("%s", shown);
	struct http_request request = {
		.url = url,
		.headers = STRV(condition),
		.auth = query->auth,
		.into = into,
		.max_bytes = INDEX_MAX_BYTES,
		.compressible = !g_str_has_suffix(file, ".zst"),
		.task = task,
	};

	return http_send(&request, error);
}

static GPtrArray *find_in(const struct copy *copy, const char *file, GError **error)
{
	g_autofree char *condition = stored_condition(copy, file);
	g_autoptr(AtomicFile) index = atomic_file_open(copy->index_path, error);
	g_autoptr(HttpReply) reply =
		index ? request_index(copy->query, file, condition, index, error) : NULL;

	if (reply && condition && reply->status == 304) {
		GPtrArray *found = find_in_stored(copy);

		if (found)
			return found;
		http_reply_free(reply);
		reply = request_index(copy->query, file, NULL, index, error);
	}
	if (!reply || !http_reply_check(reply, error))
		return NULL;
	g_autoptr(GPtrArray) found = index_file_find(index->temp_path, copy->query, error);

	return found && keep(copy, file, index, reply, error) ? g_steal_pointer(&found) : NULL;
}

static GPtrArray *find_through(const char *folder, const struct index_query *query, GError **error)
{
	g_auto(Copy) copy = { query, path_join(folder, "index"), path_join(folder, "validator") };
	g_autoptr(GError) cause = NULL;
	GPtrArray *found = settings_offline() ? find_in_stored(&copy) : NULL;

	if (!found)
		found = find_in(&copy, "repodata.json.zst", &cause);
	if (found)
		return found;
	if (error_is(cause, ERR_NO_ANSWER) || error_is(cause, ERR_CANCELLED))
		return or_null(fail_with(error, &cause));
	return find_in(&copy, "repodata.json", error);
}

static char *cache_folder(const struct index_query *query)
{
	g_autofree char *url = url_join(query->channel, query->subdir);
	g_autofree char *redacted = redact_channel(url);
	g_autofree char *key = hash_text(HASH_SHA256, redacted);
	g_autofree char *area = settings_cache_dir("indexes");

	return path_join(area, key);
}

GPtrArray *remote_index_find(const struct index_query *query, GError **error)
{
	g_autofree char *folder = cache_folder(query);
	g_autofree char *lock_path = path_join(folder, "lock");

	if (fs_is_file(folder))
		fs_remove(folder, NULL);
	g_autoptr(Lock) lock = lock_take(lock_path, LOCK_EXCLUSIVE, LOCK_WAIT_FOREVER, error);

	return lock ? find_through(folder, query, error) : NULL;
}

/* A file is named NAME-VERSION-BUILD.EXTENSION, and only NAME may hold dashes. */
static bool is_wanted(const char *file, const void *data)
{
	const struct index_query *query = data;
	const char *build = strrchr(file, '-');
	const char *version = build ? memrchr(file, '-', (size_t)(build - file)) : NULL;

	for (const char *const *name = query->names; version && name && *name; name++)
		if (str_equal(*name, "*") ||
		    (strlen(*name) == (size_t)(version - file) &&
		     g_ascii_strncasecmp(file, *name, (size_t)(version - file)) == 0))
			return !strchr(file, '/');
	return query->files && g_strv_contains(query->files, file);
}

/* The subdir, unless the index says that its files live elsewhere. */
static char *files_folder(const struct repodata *repodata, const struct index_query *query)
{
	g_autofree char *moved = repodata_base_url(repodata);
	g_autofree char *channel = redact_channel(query->channel);
	g_autofree char *subdir = url_join(channel, query->subdir);
	g_autofree char *inside = g_strconcat(subdir, "/", NULL);
	g_autoptr(GUri) base = moved ? url_parse(NULL, inside, NULL) : NULL;
	g_autoptr(GUri) resolved = moved ? url_parse(base, moved, NULL) : NULL;

	return resolved ? g_uri_to_string(resolved) : g_steal_pointer(&subdir);
}

GPtrArray *index_file_find(const char *path, const struct index_query *query, GError **error)
{
	g_autofree char *channel = url_for_display(query->channel);
	g_autofree char *subdir = url_join(channel, query->subdir);
	g_autofree char *name = g_strconcat("the repodata of ", subdir, NULL);
	g_autoptr(Repodata) repodata = repodata_search(path, name, is_wanted, query, error);

	if (!repodata)
		return NULL;
	g_autofree char *folder = files_folder(repodata, query);
	g_autoptr(GPtrArray) files = repodata_files(repodata);
	g_autoptr(GPtrArray) found = package_records_new();

	for (guint i = 0; i < files->len; i++) {
		const char *file = files->pdata[i];
		g_autoptr(PackageRecord) record = repodata_get(repodata, file);
		g_autofree char *url = url_join(folder, file);

		if (!record)
			return or_null(fail(error, ERR_FAILED,
					    "%s is damaged: the record of %s cannot be read", name,
					    file));
		g_ptr_array_add(found, package_record_with_place(record, url, file));
	}
	return g_steal_pointer(&found);
}
