/* Finding out whether a server honours the conditions of a write. */
#pragma once

#include "channel/s3/bucket.h"

/* The file that the probe tries to overwrite. Nothing removes it. */
#define S3_PROBE_KEY "pkgtool/probe"

/* Fails if the server ignores If-None-Match or If-Match. `location` is for the message. */
bool s3_probe(struct bucket *bucket, const char *location, GError **error);
