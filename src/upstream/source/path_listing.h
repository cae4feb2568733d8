/* Which files a path source has, and what was in them when it was resolved. */
#pragma once

#include "upstream/source/committed.h"
#include "upstream/source/source.h"

struct listed {
	char *relative;   /* empty if the source is a single file */
	struct stat info; /* of what the copy gets */
	char *link;       /* the target, if the original is a link */

	/* A file's SHA-256. A link has that of its file, if the file is read from outside the copy.
	 */
	char *sha256;
	char *blob_id;    /* git's name for the same bytes */
	mode_t file_mode; /* of that file */
};

static inline struct listed *listed_at(const struct source *source, size_t index)
{
	return &g_array_index(source->listing, struct listed, index);
}

/* A .git is copied, but not hashed: git rewrites it without any change to the source. */
bool path_is_git_data(const char *relative);

/* Sets source->listing. `committed` may be NULL. `ignored` is the resolver's list. */
bool path_listing_make(struct source *source, const struct committed *committed,
		       const GPtrArray *ignored, GError **error);

/* A borrowed path at which the listing is not the commit, or NULL. */
const char *path_listing_difference(const struct source *source, struct committed *committed,
				    const GPtrArray *ignored);
