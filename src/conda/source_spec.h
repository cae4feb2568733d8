/* One entry of a recipe's `source`, in the form that packages record it. */
#pragma once

#include "base/glob.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/text_file.h"

enum source_kind {
	SOURCE_GIT,
	SOURCE_URL,
	SOURCE_PATH,
};

enum source_lfs {
	LFS_NEVER,
	LFS_ALWAYS,
	LFS_IF_USED, /* by the commit, and git-lfs is installed */
};

/* What becomes of a single file. */
enum source_unpacking {
	UNPACK_ARCHIVES, /* but none that has a file_name */
	UNPACK_ALWAYS,   /* with a file_name, the file is kept as well */
	UNPACK_NEVER,
};

/* Where its parts were written. One that is absent has the entry's place. */
struct source_places {
	struct location address, rev, expected_commit, file_name, target_directory, attestation;
	struct location *patches; /* one for each */
};

/* Reference-counted and immutable. Any text may be NULL. */
typedef struct source_spec {
	enum source_kind kind;
	const char *address; /* the repository, the first mirror or the path, as written */
	GPtrArray *mirrors;  /* string list, for SOURCE_URL */
	const char *rev, *expected_commit;
	enum source_lfs lfs;
	bool submodules;
	bool is_checkout;                  /* see upstream/source/own_checkout.h */
	bool sets_git_variables;           /* GIT_FULL_HASH and its like describe this source */
	const char *checksums[HASH_KINDS]; /* of a download */
	const char *content_checksums[HASH_KINDS]; /* of its folder, before the patches */
	GPtrArray *content_skips;                  /* string list: the paths that those leave out */
	enum source_unpacking unpacking;
	bool hoists; /* an archive's lone top-level folder is dropped */
	bool has_attestation;
	const char *file_name, *target_directory;
	bool use_gitignore;
	struct globs filter;
	GPtrArray *patches; /* string list */
	char *identity;     /* equal for entries that say the same */
	struct source_places where;

	json_t *stored; /* holds the text above */
	struct json_places *places;
} SourceSpec;

/* Takes any JSON. `places` may be NULL. */
struct source_spec *source_spec_from_json(json_t *json, struct json_places *places);

/* A copy with another address or rev. NULL keeps either as it is. */
struct source_spec *source_spec_moved(const struct source_spec *spec, const char *address,
				      const char *rev);
struct source_spec *source_spec_ref(const struct source_spec *spec);
void source_spec_unref(struct source_spec *spec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceSpec, source_spec_unref)

/* A list that holds a reference to each of its struct source_spec elements. */
GPtrArray *source_specs_new(void);

/* True if its `filter` has any pattern. */
bool source_spec_is_filtered(const struct source_spec *spec);

/* Its entry in `finalized_sources`: for git, at `commit`. */
json_t *source_spec_finalized(const struct source_spec *spec, const char *commit);

/* An empty checksum is rendered as zeros. It stands for one that the author has yet to learn. */
bool checksum_is_blank(const char *checksum);

/* ERR_INVALID, with both values, unless the checksum at the recipe's `key` is `actual`. */
bool checksum_compare(const char *key, const char *expected, const char *actual, GError **error);

/* True for a `url` that is a path on this machine: it starts with /, ./, ../ or ~/. */
bool source_url_is_path(const char *url);
