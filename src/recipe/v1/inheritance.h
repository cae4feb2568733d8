/* What an output takes from the top level of its recipe. Both are rendered; `top` is used up. */
#pragma once

#include "base/json.h"

/* A `staged` output inherits from a stage, which has the top level's sources in its place. */
void inherit_into_package(json_t *output, json_t *top, bool staged);
void inherit_into_stage(json_t *stage, json_t *top);
