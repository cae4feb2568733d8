/* Git's names as text: commits, and the conda versions that tags and descriptions stand for. */
#pragma once

#include "base/error.h"

/* What stands for the tag where there is none. */
#define NO_TAG "untagged"

typedef struct description {
	char *tag; /* NULL if there is none */
	unsigned distance;
	char *hash; /* NULL for a bare tag */
} Description;

/* Reads what repo_describe or `git describe` gives. NULL if it is neither. */
struct description *description_parse(const char *text);

void description_free(struct description *description);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Description, description_free)

/* "24.06.01", "24.06.01.post5", "24.09.00.dev236" or "0.0.0.dev12" */
char *description_version(const struct description *description);

/* The conda version in a tag ("24.06.01" for v24.06.01), or NULL if it holds none. */
char *tag_version(const char *tag);

/* What comes before the version, in a tag that holds one. */
char *tag_prefix(const char *tag);

/* True if the tag holds a version that is no dev, alpha, beta or release candidate. */
bool tag_is_final(const char *tag);

/* True for b1234, with three digits or more. */
bool tag_is_build_number(const char *tag);

#define COMMIT_DIGITS 40

/* Fewer hex digits are more likely a tag, such as 2024, than the start of a commit. */
#define SHORTEST_HASH 7

/* True for hexadecimal digits that are enough to stand for a commit. */
bool may_be_hash(const char *text);

#define MIN_COMMIT_DIGITS 4

/* How many digits of a commit we show. */
#define SHORT_COMMIT "%.10s"
