/* AWS's credential chain. It asks only endpoints that the user has named or configured. */
#pragma once

#include "base/fs.h"
#include "channel/s3/aws_settings.h"

typedef struct aws_keys {
	char *id, *secret; /* NULL if the chain found nothing */
	char *session_token;
	int64_t expires; /* Unix seconds, or 0 for never */
} AwsKeys;

struct aws_context {
	const struct text_map *profile; /* from aws_profile_read */
	const char *region;
	const char *url; /* s3://BUCKET/PREFIX */
};

/* Fills `keys`, which is empty, from the first source that is configured. */
bool aws_keys_find(const struct aws_context *context, struct aws_keys *keys, GError **error);
void aws_keys_clear(struct aws_keys *keys);
