#include "channel/s3/s3_upload.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/hash.h"
#include "base/http/url.h"
#include "base/http/xml.h"
#include "base/parallel.h"
#include "base/str.h"
#include "channel/s3/bucket.h"

#define MULTIPART_FROM_BYTES (64 << 20)
#define MIN_PART_BYTES (16 << 20)
#define MAX_PARTS 10000
#define PARTS_AT_ONCE 4
#define MAX_MULTIPART_TRIES 3
#define HASH_BUFFER_BYTES (256 << 10)

struct upload {
	struct bucket *bucket;
	const char *key;
	const struct http_piece *content;
	const struct write_options *options;
	struct task *task;
	/* Only in parts. */
	const char *id_query; /* "uploadId=..." */
	uint64_t part_size;
	char **etags;
	_Atomic uint64_t sent;
	bool collided; /* the last POST did, with another write to the key */
};

static const char *content_type(const char *key)
{
	static const char *const types[][2] = {
		{ ".json", "application/json" },
		{ ".html", "text/html; charset=utf-8" },
		{ "/", "text/html; charset=utf-8" }, /* a page under the name of its folder */
		{ ".whl", "application/zip" },
		{ ".metadata", "text/plain; charset=utf-8" },
		{ ".log", "text/plain; charset=utf-8" },
		{ ".csv", "text/csv; charset=utf-8" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
		if (g_str_has_suffix(key, types[i][0]))
			return types[i][1];
	return "application/octet-stream";
}

static void add_description(GPtrArray *headers, const struct upload *upload)
{
	strings_addf(headers, "Content-Type: %s", content_type(upload->key));
	strings_addf(headers, "Cache-Control: public, max-age=%s",
		     upload->options->immutable ? "31536000, immutable" : "0");
	if (upload->options->sha256)
		strings_addf(headers, S3_SHA256_HEADER ": %s", upload->options->sha256);
}

static void add_condition(GPtrArray *headers, const struct write_options *options)
{
	if (options->condition == WRITE_IF_ABSENT)
		strings_add(headers, "If-None-Match: *");
	else if (options->condition == WRITE_IF_UNCHANGED)
		strings_addf(headers, "If-Match: %s", options->version);
}

/* Feeds the piece to `first` and, unless it is NULL, to `second`. */
static bool feed_piece(const struct http_piece *piece, struct hasher *first, struct hasher *second,
		       GError **error)
{
	AUTO_CLOSE int fd = piece->path ? open(piece->path, O_RDONLY | O_CLOEXEC) : -1;
	g_autofree char *buffer = piece->path ? g_malloc(HASH_BUFFER_BYTES) : NULL;

	for (uint64_t done = 0; done < piece->size;) {
		size_t size = MIN(piece->size - done, HASH_BUFFER_BYTES);
		const char *bytes = buffer ? buffer : (const char *)piece->data + done;

		if (buffer && (fd < 0 || pread(fd, buffer, size, (off_t)(piece->offset + done)) !=
						 (ssize_t)size))
			return fail_errno(error, "cannot read %s", piece->path);
		hasher_add(first, bytes, size);
		if (second)
			hasher_add(second, bytes, size);
		done += size;
	}
	return true;
}

/* A bucket with Object Lock wants this header, although the signature covers the body already. */
static void add_checksum(GPtrArray *headers, struct hasher *md5)
{
	g_autofree char *base64 = hasher_finish_base64(md5);

	strings_addf(headers, "Content-MD5: %s", base64);
}

/* Returns the ETag of what was stored. The server checks the bytes against their signed hash. */
static char *put(const struct upload *upload, struct bucket_request request, GPtrArray *headers,
		 GError **error)
{
	g_autoptr(Hasher) md5 = hasher_new(HASH_MD5);
	g_autoptr(Hasher) sha256 = request.http.body_sha256 ? NULL : hasher_new(HASH_SHA256);

	if (!feed_piece(request.http.body, md5, sha256, error))
		return NULL;
	g_autofree char *digest =
		sha256 ? hasher_finish(sha256) : g_strdup(request.http.body_sha256);

	add_checksum(headers, md5);
	request.key = upload->key;
	request.http.method = "PUT";
	request.http.headers = strings_vector(headers);
	request.http.body_sha256 = digest;
	request.http.body_pieces = 1;
	g_autoptr(HttpReply) reply = bucket_send(upload->bucket, &request, error);

	if (!reply)
		return NULL;
	const char *etag = http_reply_header(reply, "etag");

	return etag ? g_strdup(etag)
		    : or_null(fail(error, ERR_FAILED,
				   "%s: the reply has no ETag, so it is not S3's", reply->request));
}

static bool upload_whole(const struct upload *upload, GError **error)
{
	g_autoptr(GPtrArray) headers = strings_new();

	add_description(headers, upload);
	add_condition(headers, upload->options);
	struct bucket_request request = {
		.http = { .body_sha256 = upload->options->sha256,
			  .body = upload->content,
			  .task = upload->task },
	};
	g_autofree char *etag = put(upload, request, headers, error);

	return etag != NULL;
}

static bool upload_part(size_t index, void *data, GError **error)
{
	struct upload *upload = data;
	uint64_t offset = index * upload->part_size;
	struct http_piece part = { .path = upload->content->path,
				   .offset = offset,
				   .size = MIN(upload->part_size, upload->content->size - offset) };
	g_autofree char *query = g_strdup_printf("partNumber=%zu&%s", index + 1, upload->id_query);
	g_autoptr(GPtrArray) headers = strings_new();

	upload->etags[index] =
		put(upload, (struct bucket_request){ .query = query, .http.body = &part }, headers,
		    error);
	task_progress(upload->task, atomic_fetch_add(&upload->sent, part.size) + part.size);
	return upload->etags[index] != NULL;
}

/* Sends a POST, whose reply must be an element named `root`. */
static struct xml_element *post(struct upload *upload, const char *query, const GPtrArray *headers,
				const char *body, const char *root, GError **error)
{
	g_autofree char *sha256 = hash_text(HASH_SHA256, body);
	struct bucket_request request = {
		upload->key,
		query,
		{ .method = "POST",
		  .body_sha256 = sha256,
		  .headers = strings_vector(headers),
		  .body = &(struct http_piece){ body, .size = strlen(body) },
		  .body_pieces = 1 },
		&upload->collided,
	};
	g_autoptr(HttpReply) reply = bucket_send(upload->bucket, &request, error);
	struct xml_element *result = reply ? xml_parse(reply->body, root) : NULL;

	if (reply && !result)
		fail(error, ERR_FAILED, "%s: the reply is not S3's %s", reply->request, root);
	return result;
}

static char *begin_parts(struct upload *upload, GError **error)
{
	g_autoptr(GPtrArray) headers = strings_new();

	add_description(headers, upload);
	g_autoptr(XmlElement) result =
		post(upload, "uploads=", headers, "", "InitiateMultipartUploadResult", error);
	const char *id = xml_text(result, "UploadId");

	if (!id)
		return or_null(result && fail(error, ERR_FAILED, "S3 gave no id for uploading %s",
					      upload->key));
	g_autofree char *escaped = url_escape(id);

	return g_strconcat("uploadId=", escaped, NULL);
}

static bool join_parts(struct upload *upload, GError **error)
{
	g_autoptr(GString) list = g_string_new("<CompleteMultipartUpload>");
	g_autoptr(GPtrArray) headers = strings_new();

	for (size_t i = 0; upload->etags[i]; i++) {
		g_autofree char *part = g_markup_printf_escaped(
			"<Part><PartNumber>%zu</PartNumber><ETag>%s</ETag></Part>", i + 1,
			upload->etags[i]);

		g_string_append(list, part);
	}
	g_string_append(list, "</CompleteMultipartUpload>");
	add_condition(headers, upload->options);
	g_autoptr(XmlElement) result = post(upload, upload->id_query, headers, list->str,
					    "CompleteMultipartUploadResult", error);

	return result != NULL;
}

static void abandon_parts(const struct upload *upload)
{
	struct bucket_request request = { upload->key, upload->id_query, .http.method = "DELETE" };

	http_reply_free(bucket_send(upload->bucket, &request, NULL));
}

static bool try_in_parts(struct upload *upload, GError **error)
{
	g_autofree char *id_query = begin_parts(upload, error);

	if (!id_query)
		return false;
	upload->id_query = id_query;
	upload->sent = 0;
	upload->part_size = MAX(MIN_PART_BYTES, upload->content->size / MAX_PARTS + 1);
	size_t count = (upload->content->size - 1) / upload->part_size + 1;

	upload->etags = g_new0(char *, count + 1);
	bool done = parallel_for(count, PARTS_AT_ONCE, upload_part, upload, error) &&
		    join_parts(upload, error);

	if (!done)
		abandon_parts(upload);
	for (size_t i = 0; i < count; i++)
		g_free(upload->etags[i]);
	g_free(upload->etags);
	return done;
}

/* After a collision AWS will not join the same parts again, so they must all be sent anew. */
static bool upload_in_parts(struct upload *upload, GError **error)
{
	for (int tries = 1;; tries++) {
		g_autoptr(GError) cause = NULL;

		upload->collided = false;
		if (try_in_parts(upload, &cause))
			return true;
		if (!upload->collided || tries == MAX_MULTIPART_TRIES)
			return fail_with(error, &cause);
		report_info("%s; starting the upload again", cause->message);
	}
}

bool s3_upload(struct bucket *bucket, const char *key, const struct http_piece *content,
	       const struct write_options *options, struct task *task, GError **error)
{
	struct upload upload = { bucket, key, content, options, task };
	g_autoptr(GError) cause = NULL;

	task_phase(task, "uploading", content->size);
	if (content->path && content->size >= MULTIPART_FROM_BYTES
		    ? upload_in_parts(&upload, &cause)
		    : upload_whole(&upload, &cause))
		return true;
	/* The key to be swapped is gone, or a completion whose reply was lost has used the parts.
	 */
	if (error_is(cause, ERR_NOT_FOUND))
		fail_as(&cause, options->condition == WRITE_ALWAYS ? ERR_FAILED : ERR_CONFLICT);
	return fail_with(error, &cause);
}
