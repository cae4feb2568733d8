/* Writing one S3 object, in one request or in parts. */
#pragma once

#include "channel/backend/backend.h"
#include "channel/backend/store.h"
#include "channel/s3/bucket.h"

/* Holds an object's SHA-256, under the name that rattler uses too. */
#define S3_SHA256_HEADER "x-amz-meta-package-sha256"

bool s3_upload(struct bucket *bucket, const char *key, const struct http_piece *content,
	       const struct write_options *options, struct task *task, GError **error);
