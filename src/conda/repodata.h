/* One subdir's repodata.json. What is not changed keeps its text, so unknown keys survive. */
#pragma once

#include "base/json.h"

#define REPODATA_FILE "repodata.json"
#define REPODATA_MAX_BYTES ((size_t)2 << 30)
#define REPODATA_NEWEST_VERSION 2

typedef struct repodata Repodata;

/* Takes a reference to `text`, which is untrusted. NULL or no bytes give an empty index. */
struct repodata *repodata_parse(GBytes *text, const char *subdir, const char *name, GError **error);
void repodata_free(struct repodata *repodata);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Repodata, repodata_free)

/* The listed file names, as a sorted string list. */
GPtrArray *repodata_files(const struct repodata *repodata);
bool repodata_has(const struct repodata *repodata, const char *file);

/* A new reference to a file's record, or NULL. */
json_t *repodata_get(const struct repodata *repodata, const char *file);

/* The value of a top-level key other than the two lists of packages, or NULL. */
json_t *repodata_get_extra(const struct repodata *repodata, const char *key);

/* Lists a file, replacing any record that it had. A NULL record unlists it. */
void repodata_set(struct repodata *repodata, const char *file, const json_t *record);

/* True once repodata_set has made a difference. */
bool repodata_changed(const struct repodata *repodata);

/* Sorted by file name; each record starts a line. */
GBytes *repodata_to_bytes(const struct repodata *repodata);
