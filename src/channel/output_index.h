/* The index of an output directory, which is itself a channel, but need not survive a crash. */
#pragma once

#include "base/fs.h"

/* A table from "SUBDIR/FILE" to its struct package_record, or to NULL. It owns both. */
GHashTable *output_changes_new(void);

/* A record replaces any that is listed, and NULL unlists the file. noarch/repodata.json is created
 * even with no changes. Wheels have no index here, and are passed over. Safe between processes. */
bool output_index_update(const char *folder, GHashTable *changes, GError **error);
