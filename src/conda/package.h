/* Reads the metadata of .conda and .tar.bz2 packages. A damaged package is ERR_INVALID. */
#pragma once

#include "base/byte_source.h"
#include "base/json.h"
#include "conda/record.h"

/* The limits for one file that is read from info/, and for all that are read together. */
#define PACKAGE_INFO_FILE_MAX_BYTES JSON_MAX_BYTES
#define PACKAGE_INFO_MAX_BYTES (96 << 20)
#define PACKAGE_LIST_MAX_LINES 250000 /* in the lists that old packages have for paths.json */

/* True if the name ends in .conda or .tar.bz2. */
bool package_has_extension(const char *name);

typedef struct package_id {
	char *name, *version, *build;
} PackageId;

/* Splits the last part of a path or URL, NAME-VERSION-BUILD.EXTENSION. NULL if it is not that. */
struct package_id *package_id_from_file_name(const char *path);
void package_id_free(struct package_id *id);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PackageId, package_id_free)

/* Files of a package's info/ folder, in memory. Their names leave the "info/" out. */
typedef struct package_info {
	char *origin;      /* the package's path or URL */
	GHashTable *files; /* name to GBytes; a NUL follows the content of each */
} PackageInfo;

/*
 * Reads the `wanted` files, such as STRV("index.json", "recipe/meta.yaml"), where they exist. A
 * name that ends in `/` wants a whole folder, and NULL wants everything. `path` is a package file
 * or the folder that one was extracted to. The payload of a .conda is never touched.
 */
struct package_info *package_info_read(const char *path, const char *const *wanted, GError **error);

/* For a .conda, this takes one read of the last 64 KiB and then reads of the info member. */
struct package_info *package_info_read_source(struct byte_source *source, const char *const *wanted,
					      GError **error);

/* One without files. */
struct package_info *package_info_new(const char *origin);
void package_info_free(struct package_info *info);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PackageInfo, package_info_free)

/* A file's content, which `info` owns, or NULL if it is absent. `size` may be NULL. */
const char *package_info_text(const struct package_info *info, const char *name, size_t *size);

/* A new reference. An absent file is ERR_NOT_FOUND. */
json_t *package_info_json(const struct package_info *info, const char *name, GError **error);

/* index.json, whose name, version, build and subdir are checked to be safe in a path. */
struct package_record *package_info_index(const struct package_info *info, GError **error);

/* Reads all of a package file and checks its checksums. */
bool package_check_whole(const char *path, GError **error);

/* Finds, with one small read, a .tar.bz2 that is cut short after its metadata. */
bool package_check_end(const char *path, GError **error);

/* A package file's record for a channel's index: its index.json with its hashes and size. */
struct package_record *package_record_read(const char *path, GError **error);

/* The same, and unless `run_exports` is NULL, also its package_info_exports_entry. */
struct package_record *package_records_read(const char *path, struct package_record **run_exports,
					    GError **error);

/* The package's entry in a subdir's run_exports.json, which has an index's outline. */
struct package_record *package_info_exports_entry(const struct package_info *info);

/* The entry points in link.json, as a string list; or NULL if that file is damaged. */
GPtrArray *package_info_entry_points(const struct package_info *info, GError **error);
