/* What is remembered of a step from run to run: its cache entries, and its last run here. */
#pragma once

#include "conda/record.h"
#include "recipe/output/output.h"
#include "steps/cache/step_cache.h"

/* The files of a cache entry, beside a package. */
#define KEPT_LOG "script.log"
#define KEPT_HOST_RECORDS "host-records.tar.zst" /* the host prefix's conda-meta */
#define KEPT_HOST_PROVENANCE "host-provenance.tar.zst"
#define KEPT_LICENSES "licenses.tar.zst"
#define KEPT_TEST_FILES "test-files.tar.zst" /* those that go into info/test */
#define KEPT_STAGED_FILES "staged-files.tar.zst"
#define KEPT_STAGED_WORK "staged-work.tar.zst"
#define KEPT_WHEEL_SUFFIX ".draft" /* after a wheel's name; see pack/wheel_write.h */

/* The value of a cache entry. Any member may be NULL. */
typedef struct step_record {
	GPtrArray *staged; /* string list: the files that a staging output installed */

	struct package_record *package;
	char *file;            /* the package's, within the entry */
	char *metadata_digest; /* of the struct metadata that it was written with */
	char *payload_sha256, *installed_sha256;
	GPtrArray *left_out; /* string list: new paths that build.files did not select */
	GPtrArray *wheels;   /* string list: the file names of the wheels that its script made */
	GPtrArray *staged_wheels;    /* likewise, of those that it took from its staging output */
	GPtrArray *wheels_for_heirs; /* of a staging output: the paths of all that it made */
	GPtrArray *warnings;         /* string list: those that only a run of the script can give */
} StepRecord;

void step_record_free(struct step_record *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StepRecord, step_record_free)

/* As step_cache_take and step_cache_store. An entry that is not a whole record is a miss. */
struct step_record *step_record_fetch(struct step_cache *cache, const char *key, const char *folder,
				      GError **error);
void step_record_store(struct step_cache *cache, const char *key, const struct step_record *record,
		       const char *folder);

/*
 * The names of the late inputs that runs with this first key have used: a string list for each,
 * the newest first. Only a few are kept, so that a lookup stays short.
 */
GPtrArray *late_names_fetch(struct step_cache *cache, const char *first_key);
void late_names_add(struct step_cache *cache, const char *first_key, const GPtrArray *names);

/* What a step was given and what it used when it last ran: for --explain and the scheduler. */
struct last_run {
	char *path;
	struct text_map *inputs; /* NULL if it has not run here */
	uint64_t peak_resident_bytes;
};

struct last_run *last_run_read(const struct output *output, const char *workspace_name);
void last_run_free(struct last_run *last);

/* Replaces it on disk. A peak of 0 keeps the last one. As a mere hint, it may fail in silence. */
void last_run_write(const struct last_run *last, const struct text_map *inputs,
		    uint64_t peak_resident_bytes);

/* True if an input whose name starts with `prefix` is not as it was. False without a last run. */
bool last_run_differs(const struct last_run *last, const struct text_map *inputs,
		      const char *prefix);

/* Why a step with these inputs is not cached: "patch fix.patch changed". */
char *last_run_explain(const struct last_run *last, const struct text_map *inputs);
