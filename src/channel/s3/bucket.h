/* Signed requests to one S3 bucket. Thread-safe. */
#pragma once

#include "base/byte_source.h"
#include "conda/remote_index.h"

struct bucket;

/* Takes s3://BUCKET[/PREFIX], and makes no request. */
struct bucket *bucket_open(const char *url, GError **error);
void bucket_close(struct bucket *bucket);

/* "" or "a/b/" */
const char *bucket_prefix(const struct bucket *bucket);

/* The http(s) URL of a key below the prefix. "" gives the prefix's own. */
char *bucket_url(const struct bucket *bucket, const char *key);

struct bucket_request {
	const char *key;          /* below the prefix; NULL for the bucket itself */
	const char *query;        /* escaped */
	struct http_request http; /* but for its URL and credentials */
	/* If set, a collision with another write is noted here instead of being tried again. */
	bool *collided;
};

/*
 * Fails unless the reply is S3's own and reports success. ERR_NOT_FOUND is an absent key or
 * upload, ERR_CONFLICT a condition that did not hold, and ERR_BUSY a deadline that has passed.
 */
struct http_reply *bucket_send(struct bucket *bucket, const struct bucket_request *request,
			       GError **error);

/* A time that the server's clock has reached, going by a recent reply. False if there is none. */
bool bucket_time(struct bucket *bucket, int64_t *now);

/* For range reads. The bucket must outlive the source. */
struct byte_source *bucket_open_file(struct bucket *bucket, const char *key, GError **error);

/* remote_index_find on the channel in `folder`, which is below the prefix. */
GPtrArray *bucket_search_index(struct bucket *bucket, const char *folder, struct index_query query,
			       GError **error);
