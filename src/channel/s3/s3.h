/* The store for S3 and its compatibles. */
#pragma once

#include "channel/backend/store.h"

/* Takes s3://BUCKET[/PREFIX], and makes no request. A malformed URL is ERR_INVALID. */
struct store *s3_open(const char *url, GError **error);
