/* The sources that a package's recipe lists, and which of them is the package's own. */
#pragma once

#include "base/archive_url.h"
#include "base/json.h"

enum listed_kind {
	LISTED_ARCHIVE, /* any download */
	LISTED_GIT,
	LISTED_PATH,
};

struct listed_source {
	enum listed_kind kind;
	char *location; /* without credentials; of several mirrors, the one that tells most */
	char *name;     /* of its repository, else of its file without the version */
	char *rev;      /* what a git source asks for, or NULL */
	char *folder;   /* its place in the work directory; "" for the top */
	struct archive_url *forge; /* what an archive's URL names, or NULL */
	GPtrArray *patches;        /* string list */
	bool is_own;               /* else it is vendored, or only serves the build */
};

typedef struct built_from {
	GPtrArray *sources;   /* struct listed_source */
	enum listed_kind own; /* the kind of its own sources; LISTED_GIT if it has none */
	/* Where the recipe came from, which says nothing of upstream. Either may be NULL. */
	char *feedstock_url, *feedstock_commit;
	int64_t built_at; /* in Unix seconds; 0 if that is not known */
} BuiltFrom;

/*
 * `sources` is an array of a rendered recipe's sources, in either syntax. `extra` is about.json's,
 * and may be NULL.
 *
 * A recipe does not say which source is the package's own. It is the one with the package's name,
 * else the one that has more of two signs: it is not put inside another, and its address has the
 * version. Of equals, those of one kind count: that of a checkout at the top, else the first one's.
 */
struct built_from *built_from_new(const char *name, const char *version, const json_t *sources,
				  const json_t *extra);
void built_from_free(struct built_from *built);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuiltFrom, built_from_free)

/* A new reference to an array: a recipe may give one item in place of a list. */
json_t *recipe_list(json_t *value);
