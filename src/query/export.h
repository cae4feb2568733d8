/* What a history gives for each release, as sections of VERSIONS. */
#pragma once

#include "query/query.h"

/*
 * The sections for the final releases that the WHAT in `text` names. NULL names those of the
 * repository of --history, or else of each [history] section in the project's VERSIONS.
 */
char *query_export(struct query *query, const char *text, GError **error);
