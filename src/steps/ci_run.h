/* The CI run that this process is part of. */
#pragma once

#include "base/json.h"

/* {"engine", "id", "url"}, as a set has it, or NULL outside CI. */
json_t *ci_run_describe(void);
