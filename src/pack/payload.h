/* A payload: what a script added to its prefix, made fit to be installed anywhere. */
#pragma once

#include "base/fs.h"
#include "pack/member.h"
#include "run/supervisor/supervise.h"

/* The set of the relative paths of the files and links that are in a prefix now. */
GHashTable *payload_snapshot(const char *prefix, GError **error);

/* The files and links that `snapshot` lacks, as a sorted string list. */
GPtrArray *payload_new_paths(const char *prefix, GHashTable *snapshot, GError **error);

typedef struct payload {
	char *prefix;        /* the placeholder; NULL if no member holds it */
	GPtrArray *members;  /* sorted by path */
	json_t *link;        /* info/link.json, or NULL */
	GPtrArray *left_out; /* string list: new paths that build.files did not select */
	TempDir *scratch;    /* holds the files that are not read from the prefix */
} Payload;

struct payload_request {
	const char *name;           /* the package's */
	const char *prefix;         /* absolute, as the script knew it */
	GHashTable *snapshot;       /* from before the script, and before a stage's files came */
	const json_t *build;        /* the rendered recipe's `build` section */
	const char *recipe_folder;  /* to warn of link scripts left there; may be NULL */
	const char *scratch_parent; /* outside the prefix; NULL for $TMPDIR */
	unsigned threads;           /* 0 for one per core */
	struct run_settings run;    /* for the prefix's Python, which compiles bytecode */
};

/*
 * Applies files, always_include_files, always_copy_files, noarch, python, dynamic_linking,
 * post_process and prefix_detection. Files in the prefix may be changed, and must stay there until
 * the package is written.
 */
struct payload *payload_collect(const struct payload_request *request, GError **error);

/*
 * The payload of a package that package_write made, extracted under `scratch_parent`. Written
 * again, it gives the same bytes as the original would. `without` lists paths or folders to leave
 * out, such as the request's extra files, and may be NULL.
 */
struct payload *payload_from_package(const char *package_path, const char *const *without,
				     const char *scratch_parent, GError **error);
void payload_free(struct payload *payload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Payload, payload_free)
