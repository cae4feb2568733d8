/* One subdir's repodata.json. What is not changed keeps its text, so unknown keys survive. */
#pragma once

#include "conda/record.h"

#define REPODATA_FILE "repodata.json"
#define REPODATA_MAX_BYTES ((size_t)2 << 30)
#define REPODATA_NEWEST_VERSION 2

#define REPODATA_TAR_SECTION "packages"
#define REPODATA_CONDA_SECTION "packages.conda"
#define REPODATA_V3 "v3" /* holds a section for each extension (CEP 48) */
#define REPODATA_V3_SUMMARY_KEY "repodata_revisions" /* in "info" */

typedef struct repodata Repodata;

/* `text` is untrusted. NULL or no bytes give an empty index. */
struct repodata *repodata_parse(GBytes *text, const char *subdir, const char *name, GError **error);

void repodata_free(struct repodata *repodata);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Repodata, repodata_free)

/* True if it was absent, had no bytes, or had not even an empty list of packages. */
bool repodata_is_blank(const struct repodata *repodata);

/* The listed file names, as a sorted string list. These functions work over all sections, but pass
 * over what is under "v3" in another format than .conda or .tar.bz2. */
GPtrArray *repodata_files(const struct repodata *repodata);
bool repodata_has(const struct repodata *repodata, const char *file);

/* A new reference to a file's record, or NULL. */
struct package_record *repodata_get(const struct repodata *repodata, const char *file);

/*
 * Lists a file once, in the section that its record needs, replacing any record that it had. A NULL
 * record unlists it. True if that made a difference. Under "v3" specs are respelled, so what
 * repodata_get then gives need not equal `record`.
 */
bool repodata_set(struct repodata *repodata, const char *file, const struct package_record *record);

/* The same for a channel: a file gets the time now as its indexed_timestamp (CEP 47), unless it is
 * listed with the same bytes already. */
bool repodata_list(struct repodata *repodata, const char *file,
		   const struct package_record *record);

/* True if the file is listed twice, or outside "v3" though it belongs there. Setting it mends that.
 */
bool repodata_is_misplaced(const struct repodata *repodata, const char *file);

/* One record as the index holds it. The strings last as long as the index. */
struct repodata_entry {
	const char *section; /* "packages" or "packages.conda"; under "v3", an extension */
	bool is_v3;
	const char *key; /* the file name; under "v3", without the extension */
	const char *text;
};

/* Every record of every section and format, as an array of struct repodata_entry. */
GArray *repodata_entries(const struct repodata *repodata);

/* Both return new references, or NULL. The second is quick, as it parses only that member. */
json_t *repodata_entry_json(const struct repodata_entry *entry);
json_t *repodata_entry_member(const struct repodata_entry *entry, const char *key);

/* A new object with the members of "info". */
json_t *repodata_info(const struct repodata *repodata);

/* The revision of the ledger that the index was last brought into line with, or 0. */
#define REPODATA_REVISION_KEY "pkgtool_revision" /* in "info" */
int64_t repodata_revision(const struct repodata *repodata);
void repodata_set_revision(struct repodata *repodata, int64_t revision);

/* True once repodata_set has made a difference. */
bool repodata_changed(const struct repodata *repodata);

/* Sorted by file name; each record starts a line. */
GBytes *repodata_to_bytes(const struct repodata *repodata);

/* Says whether to keep the record of a file. */
typedef bool (*repodata_filter)(const char *file, const void *data);

/* Reads a plain or zstd index file of any size, and keeps only the wanted records. */
struct repodata *repodata_search(const char *path, const char *name, repodata_filter wanted,
				 const void *data, GError **error);

/* The file names under "removed", which clients must not be offered, as a string list. */
GPtrArray *repodata_removed(const struct repodata *repodata);

/* Where the index says that its files are (CEP 15), or NULL if they lie beside it. */
char *repodata_base_url(const struct repodata *repodata);
