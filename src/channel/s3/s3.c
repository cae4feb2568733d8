#include "channel/s3/s3.h"

#include <stdatomic.h>

#include "base/fs.h"
#include "base/http/xml.h"
#include "base/str.h"
#include "channel/s3/bucket.h"
#include "channel/s3/s3_probe.h"
#include "channel/s3/s3_upload.h"

struct s3_store {
	struct store store;
	struct bucket *bucket;
	atomic_bool probed;
};

static struct bucket *bucket_of(struct backend *backend)
{
	return ((struct s3_store *)backend)->bucket;
}

static void s3_close(struct backend *backend)
{
	bucket_close(bucket_of(backend));
	g_free(backend);
}

static char *s3_client_url(struct backend *backend, GError **error G_GNUC_UNUSED)
{
	return bucket_url(bucket_of(backend), "");
}

static GBytes *s3_read(struct backend *backend, const char *key, size_t limit, char **version,
		       GError **error)
{
	struct bucket_request request = { key, .http.max_bytes = limit };
	g_autoptr(HttpReply) reply = bucket_send(bucket_of(backend), &request, error);

	if (!reply)
		return NULL;
	const char *etag = http_reply_header(reply, "etag");

	if (!etag)
		return or_null(fail(error, ERR_FAILED,
				    "%s: the reply has no ETag, so it is not S3's",
				    reply->request));
	if (version)
		*version = g_strdup(etag);
	return http_reply_take_body(reply);
}

static bool s3_download(struct backend *backend, const char *key, const char *path,
			struct task *task, GError **error)
{
	g_autoptr(AtomicFile) file = atomic_file_open(path, error);
	struct bucket_request request = { key, .http = { .into = file, .task = task } };
	g_autoptr(HttpReply) reply = file ? bucket_send(bucket_of(backend), &request, error) : NULL;

	return reply && atomic_file_commit(file, 0, error);
}

static struct byte_source *s3_open_file(struct backend *backend, const char *key, GError **error)
{
	return bucket_open_file(bucket_of(backend), key, error);
}

static GPtrArray *s3_search_index(struct backend *backend, const char *folder,
				  struct index_query query, GError **error)
{
	return bucket_search_index(bucket_of(backend), folder, query, error);
}

static bool s3_write(struct store *store, const char *key, GBytes *content,
		     const struct write_options *options, GError **error)
{
	struct http_piece piece = { g_bytes_get_data(content, NULL),
				    .size = g_bytes_get_size(content) };

	return s3_upload(bucket_of(&store->backend), key, &piece, options, NULL, error);
}

static bool s3_upload_file(struct store *store, const char *key, const char *path,
			   const struct write_options *options, struct task *task, GError **error)
{
	struct stat info;

	if (stat(path, &info) < 0)
		return fail_errno(error, "cannot read %s", path);
	struct http_piece piece = { .path = path, .size = (uint64_t)info.st_size };

	return s3_upload(bucket_of(&store->backend), key, &piece, options, task, error);
}

static bool s3_stat(struct store *store, const char *key, struct object_info *info, GError **error)
{
	struct bucket_request request = { key, .http.method = "HEAD" };
	g_autoptr(HttpReply) reply = bucket_send(bucket_of(&store->backend), &request, error);

	return reply && object_info_from_head(reply, S3_SHA256_HEADER, info, error);
}

/* For a request that may find no such key. */
static bool send_about_key(struct store *store, const struct bucket_request *request,
			   GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(HttpReply) reply = bucket_send(bucket_of(&store->backend), request, &cause);

	return reply || error_is(cause, ERR_NOT_FOUND) || fail_with(error, &cause);
}

static bool s3_remove_by(struct store *store, const char *key, int64_t deadline, GError **error)
{
	struct bucket_request request = { key, .http = { "DELETE", .deadline = deadline } };

	return send_about_key(store, &request, error);
}

static bool s3_remove(struct store *store, const char *key, GError **error)
{
	return s3_remove_by(store, key, 0, error);
}

static bool s3_clock(struct store *store, int64_t *now, GError **error)
{
	struct bucket *bucket = bucket_of(&store->backend);
	struct bucket_request request = { S3_PROBE_KEY, .http.method = "HEAD" };

	if (bucket_time(bucket, now))
		return true;
	return send_about_key(store, &request, error) &&
	       (bucket_time(bucket, now) ||
		fail(error, ERR_FAILED, "%s: the server's reply has no Date, so it is not S3's",
		     store->backend.location));
}

static bool s3_probe_once(struct store *store, GError **error)
{
	struct s3_store *s3 = (struct s3_store *)store;

	if (!s3->probed && !s3_probe(s3->bucket, store->backend.location, error))
		return false;
	s3->probed = true;
	return true;
}

static struct xml_element *list_page(struct bucket *bucket, const char *folder, const char *token,
				     GError **error)
{
	g_autofree char *prefix = g_strconcat(bucket_prefix(bucket), folder, NULL);
	g_autoptr(GString) query = g_string_new(NULL);

	if (token) {
		g_string_append_uri_escaped(g_string_append(query, "continuation-token="), token,
					    NULL, false);
		g_string_append_c(query, '&');
	}
	g_string_append_uri_escaped(g_string_append(query, "list-type=2&prefix="), prefix, NULL,
				    false);
	struct bucket_request request = { .query = query->str };
	g_autoptr(HttpReply) reply = bucket_send(bucket, &request, error);
	struct xml_element *page = reply ? xml_parse(reply->body, "ListBucketResult") : NULL;

	if (reply && !page)
		fail(error, ERR_FAILED, "%s: the reply is not a list of keys", reply->request);
	return page;
}

/* Keys that end in a slash are the empty folders that consoles make. */
static void add_keys(GPtrArray *keys, const struct xml_element *page, const char *prefix)
{
	for (guint i = 0; i < page->children->len; i++) {
		const struct xml_element *entry = page->children->pdata[i];
		const char *key =
			str_equal(entry->name, "Contents") ? xml_text(entry, "Key") : NULL;

		if (key && g_str_has_prefix(key, prefix) && !g_str_has_suffix(key, "/") &&
		    path_is_contained(key + strlen(prefix)))
			strings_add(keys, key + strlen(prefix));
	}
}

static GPtrArray *s3_list(struct store *store, const char *folder, GError **error)
{
	struct bucket *bucket = bucket_of(&store->backend);
	g_autoptr(GPtrArray) keys = strings_new();
	g_autofree char *token = NULL;

	for (;;) {
		g_autoptr(XmlElement) page = list_page(bucket, folder, token, error);
		const char *next = xml_text(page, "NextContinuationToken");

		if (!page)
			return NULL;
		add_keys(keys, page, bucket_prefix(bucket));
		if (!str_equal(xml_text(page, "IsTruncated"), "true"))
			return g_steal_pointer(&keys);
		if (!next || str_equal(next, token))
			return or_null(fail(error, ERR_FAILED, "%s: the list of keys breaks off",
					    store->backend.location));
		str_replace(&token, g_strdup(next));
	}
}

static const struct store_ops storing = {
	.write = s3_write,
	.upload = s3_upload_file,
	.stat = s3_stat,
	.remove = s3_remove,
	.list = s3_list,
	.probe = s3_probe_once,
	.clock = s3_clock,
	.remove_by = s3_remove_by,
};

static const struct backend_ops reading = {
	.close = s3_close,
	.client_url = s3_client_url,
	.read = s3_read,
	.download = s3_download,
	.open_file = s3_open_file,
	.search_index = s3_search_index,
	.admits_absence = true,
	.signs_requests = true,
};

struct store *s3_open(const char *url, GError **error)
{
	struct bucket *bucket = bucket_open(url, error);

	if (!bucket)
		return NULL;
	struct s3_store *s3 = g_new(struct s3_store, 1);

	*s3 = (struct s3_store){ { { &reading }, &storing }, bucket };
	return &s3->store;
}
