/* From a prefix to a payload: which paths belong to the package, and what is done to them. */
#pragma once

#include "pack/payload.h"
#include "recipe/output/packing.h"
#include "run/supervisor/supervise.h"

/* The set of the relative paths of the files and links that are in a prefix now. */
GHashTable *payload_snapshot(const char *prefix, GError **error);

/* The files and links that `snapshot` lacks, as a sorted string list. */
GPtrArray *payload_new_paths(const char *prefix, GHashTable *snapshot, GError **error);

struct payload_request {
	const char *name;     /* the package's */
	const char *prefix;   /* absolute, as the script knew it */
	GHashTable *snapshot; /* from before the script, and before a staging output's files came */
	const struct packing *packing;
	const char *recipe_folder;  /* to warn of link scripts left there; may be NULL */
	const char *scratch_parent; /* outside the prefix; NULL for $TMPDIR */
	unsigned threads;           /* 0 for one per core */
	struct run_settings run;    /* for the prefix's Python, which compiles bytecode */
};

/*
 * Applies all of request->packing. Files in the prefix may be changed, and must stay there until
 * the package is written.
 */
struct payload *payload_collect(const struct payload_request *request, GError **error);
