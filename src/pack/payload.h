/* A payload: what a script added to its prefix, made fit to be installed anywhere. */
#pragma once

#include "base/fs.h"
#include "pack/member.h"

typedef struct payload {
	char *prefix;              /* the placeholder; NULL if no member holds it */
	GPtrArray *members;        /* sorted by path */
	GPtrArray *entry_points;   /* string list for info/link.json; NULL unless noarch Python */
	GPtrArray *left_out;       /* string list: new paths that build.files did not select */
	GPtrArray *warnings;       /* string list: whole sentences, each with the way forward */
	char *build_prefix, *work; /* folders that no member should name; may be NULL */
	bool finds_classic_placeholder; /* in a text file that does not hold the prefix */
	TempDir *scratch;               /* holds the files that are not read from the prefix */
} Payload;

/*
 * The payload of a package that package_write made, extracted under `scratch_parent`. Written
 * again, it gives the same bytes as the original would. `without` lists paths or folders to leave
 * out, such as the request's extra files, and may be NULL.
 */
struct payload *payload_from_package(const char *package_path, const char *const *without,
				     const char *scratch_parent, GError **error);
void payload_free(struct payload *payload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Payload, payload_free)

/* A path, in an existing folder, for a changed or new copy of the file at `relative`. */
char *payload_scratch_path(const struct payload *payload, const char *relative, GError **error);

/* Gives a file other content, leaving the one in the prefix alone. */
bool payload_replace_content(const struct payload *payload, struct member *member,
			     const char *content, size_t size, GError **error);

/* Warns of each pattern to include that matches no member. `key` is its place below `build`. */
void payload_check_choice(struct payload *payload, struct globs globs, const char *key);

/* The same for a setting, which outputs may share: it may be meant for a path that is left out. */
void payload_check_patterns(struct payload *payload, struct globs globs, const char *key);

/* An empty one, with its scratch folder. */
struct payload *payload_new(const char *scratch_parent, GError **error);
