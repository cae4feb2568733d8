/* The user's AWS settings, from variables and from the profile in AWS's two files. */
#pragma once

#include "base/text_map.h"

/* $AWS_PROFILE, or "default". */
const char *aws_profile_name(void);

/*
 * The profile's settings by lower-case name, with those of its `services` section. A nested one is
 * "OUTER.INNER". A profile or section that is named but absent is an error.
 */
struct text_map *aws_profile_read(GError **error);

/* The first of the variables that is set, else the profile's `key`, else NULL. */
char *aws_setting(const struct text_map *profile, const char *const *variables, const char *key);

enum aws_service {
	AWS_S3,
	AWS_STS,
};

/* The URL that the user has put in place of Amazon's own, or NULL. */
char *aws_endpoint(const struct text_map *profile, enum aws_service service);

/* Amazon's own host for the service. */
char *aws_host(enum aws_service service, const char *region);

/* The file of authorities to trust for AWS's services, or NULL for the usual ones. */
char *aws_ca_bundle(const struct text_map *profile);
