/* The user's AWS profile, from the shared credentials and config files. */
#pragma once

#include "base/json.h"

/* $AWS_PROFILE, or "default". */
const char *aws_profile_name(void);

/* The profile's settings by lower-case name. A named one that is in neither file is an error. */
json_t *aws_profile_read(GError **error);
