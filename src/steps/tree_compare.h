/* How two trees of files differ. */
#pragma once

#include "base/json.h"

/* [{"path", "change"}], where a change is "changed", "added" or "removed". Times do not count. */
json_t *trees_compare(const char *before, const char *after, GError **error);
