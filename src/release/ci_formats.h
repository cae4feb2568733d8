/* A CI plan as `plan` prints it. docs/nightlies.md describes each format. */
#pragma once

#include "release/ci_plan.h"

json_t *ci_plan_json(const struct ci_plan *plan);

/* A value for a GitHub Actions `strategy.matrix`. */
json_t *ci_plan_github(const struct ci_plan *plan);

/* A GitLab child pipeline, as a value to write as YAML. */
json_t *ci_plan_gitlab(const struct ci_plan *plan);
