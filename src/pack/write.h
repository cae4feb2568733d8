/* Writes a .conda package. The same request gives the same bytes, whatever the thread count. */
#pragma once

#include "base/hash.h"
#include "base/report.h"
#include "conda/record.h"
#include "pack/payload.h"
#include "recipe/output/packing.h"

/* zstd's levels. */
#define PACKAGE_LEVEL_MIN (-7)
#define PACKAGE_LEVEL_MAX 22

struct package_request {
	const char *folder;                 /* NAME-VERSION-BUILD.conda appears here, atomically */
	const struct package_record *index; /* index.json, complete */
	const struct payload *payload;      /* may be NULL */
	const GPtrArray *extra_files;       /* members to install beside the payload; may be NULL */
	const GPtrArray *info_files; /* members "info/…" but index, paths, link; may be NULL */
	struct archive_packing style;
	int64_t timestamp;          /* of the archives' entries, in seconds */
	int level;                  /* 0 to choose by the content */
	unsigned threads;           /* 0 for one per core */
	const char *const *secrets; /* "NAME=value": no file may hold a value; may be NULL */
	struct task *task;          /* gets the phase and its bytes; may be NULL */
};

typedef struct written_package {
	char *path;
	struct file_digests digests;
	struct package_record *record; /* for repodata */
	GPtrArray *paths;              /* of struct package_path */
	GPtrArray *warnings;           /* string list: of the paths that its files embed */
	char *payload_sha256;   /* of the payload's paths, modes and content, without extra files */
	char *installed_sha256; /* the same with them */
} WrittenPackage;

/* Reads each file once, hashing it and looking for the prefix while it is compressed. */
struct written_package *package_write(const struct package_request *request, GError **error);
void written_package_free(struct written_package *package);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WrittenPackage, written_package_free)
