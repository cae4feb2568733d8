/* The index of an output directory, which is itself a channel, but need not survive a crash. */
#pragma once

#include "base/json.h"

/*
 * `changes` maps "SUBDIR/FILE" to its record, which replaces any that is listed, or to null, which
 * unlists it. noarch/repodata.json is created even with no changes. Safe between processes.
 */
bool output_index_update(const char *folder, const json_t *changes, GError **error);
