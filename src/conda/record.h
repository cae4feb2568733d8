/* A package's record, as index.json, a channel's index, a solver and conda-meta all hold it. */
#pragma once

#include "base/hash.h"
#include "base/json.h"

/* Reference-counted and immutable. What a record does not say is NULL, 0 or an empty list. */
typedef struct package_record {
	const char *name, *version, *build;
	int64_t build_number;
	const char *subdir;
	const char *noarch;              /* "generic" or "python" */
	GPtrArray *depends, *constrains; /* string lists */
	unsigned tracked_features;
	int64_t timestamp; /* milliseconds, or seconds from an old client */
	const char *license, *license_family;
	const char *site_packages; /* where a python package keeps them (CEP 17) */

	/* Of the package's file. */
	const char *sha256, *md5;
	uint64_t size;
	const char *file_name, *url, *channel;

	json_t *stored; /* all of it, with the keys that pkgtool does not know; it owns the strings
			 */
} PackageRecord;

/* Shares `json`, which must not change any more. NULL unless it is an object. */
struct package_record *package_record_from_json(const json_t *json);

/* A record that says only this much of a package's file. */
struct package_record *package_record_new(const char *name, const char *version, const char *build,
					  int64_t build_number, const char *sha256, uint64_t size);

/* Both accept NULL. */
struct package_record *package_record_ref(const struct package_record *record);
void package_record_unref(struct package_record *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PackageRecord, package_record_unref)

/* A list that owns its records. */
GPtrArray *package_records_new(void);

/* Between such lists and arrays. What is not an object is left out. */
GPtrArray *package_records_from_json(const json_t *array);
json_t *package_records_to_json(const GPtrArray *records);

/* True if it has a name, a version and a build string. It may be NULL. */
bool package_record_is_named(const struct package_record *record);

/* True if they agree in those three. */
bool package_records_name_one_build(const struct package_record *a, const struct package_record *b);

/* True if they agree in every key. Either may be NULL, which equals nothing. */
bool package_records_equal(const struct package_record *a, const struct package_record *b);

/* True if their strongest common hash agrees. Either may be NULL. */
bool package_records_same_bytes(const struct package_record *a, const struct package_record *b);

/* "NAME-VERSION-BUILD" */
char *package_record_stem(const struct package_record *record);

/* Its SHA-256, else its MD5, else NULL. */
const char *package_record_checksum(const struct package_record *record);

/* The text of any key that holds a string or an integer, or NULL. */
char *package_record_field(const struct package_record *record, const char *key, bool *is_number);

/* Each of these returns a changed copy. */
struct package_record *package_record_with_digests(const struct package_record *record,
						   const struct file_digests *digests);
struct package_record *package_record_with_size(const struct package_record *record, uint64_t size);
struct package_record *package_record_with_depends(const struct package_record *record,
						   const GPtrArray *depends);

/* A NULL `url` or `file_name` takes it away. */
struct package_record *package_record_with_place(const struct package_record *record,
						 const char *url, const char *file_name);

/* Adds the keys that only `other` has. */
struct package_record *package_record_with_rest_of(const struct package_record *record,
						   const struct package_record *other);

/* Its timestamp in seconds, in whichever unit a client kept it. */
int64_t package_record_seconds(const struct package_record *record);

/* Keeps what every solver reports alike, and says that the package is at `url`, less any
 * credentials. `url` may be NULL. */
struct package_record *package_record_public(const struct package_record *record, const char *url);
