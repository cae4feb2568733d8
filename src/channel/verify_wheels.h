/* The examination of a label's wheels and its simple index. */
#pragma once

#include "channel/audit.h"

/* `files` is the string list of the wheels that lie in the audit's folder, where that is known. */
bool verify_wheels(struct audit *audit, const GPtrArray *files, GError **error);
