/* From a prefix to a payload: which paths belong to the package, and what is done to them. */
#pragma once

#include "pack/payload.h"
#include "pack/snapshot.h"
#include "recipe/output/packing.h"
#include "run/supervisor/supervise.h"

/* What is known of the script's run. All zero if there is nothing. */
struct script_facts {
	int64_t activation_start, activation_end; /* see activation_period */
	const char *files_list;  /* a file in which it may have listed the paths to package */
	const GPtrArray *staged; /* sorted string list: the paths that it inherited */
	bool leaves_staged;      /* those are in the snapshot, and are not for this package */
	const char *build_prefix, *work;
};

struct payload_request {
	const char *name;     /* the package's */
	const char *prefix;   /* absolute, as the script knew it */
	GHashTable *snapshot; /* from before the script, and before a staging output's files came */
	const struct packing *packing;
	const char *recipe_dir;     /* which has packing->added_scripts */
	const char *scratch_parent; /* outside the prefix; NULL for $TMPDIR */
	unsigned threads;           /* 0 for one per core */
	struct run_settings run;    /* for the prefix's Python, which compiles bytecode */
	bool is_cross; /* the prefix's Python cannot run, so that of script.build_prefix stands in
			*/
	struct script_facts script;
};

/*
 * For a staging output: what its script installed, as a sorted string list. Adds to `warnings`. The
 * bytecode of host's modules is not among it, since an inheritor with another host could not tell.
 */
GPtrArray *payload_staged_paths(const struct payload_request *request, GPtrArray *warnings,
				GError **error);

/*
 * Applies all of request->packing. Files in the prefix may be changed, and must stay there until
 * the package is written.
 */
struct payload *payload_collect(const struct payload_request *request, GError **error);
