/* Collects what the files of a tree say of its dependencies. pin_choice.h picks among that. */
#pragma once

#include "upstream/pins/pin_file.h"

typedef struct pin_findings {
	GPtrArray *pins;       /* of `struct tree_pin`, which the reader or `submodules` owns */
	GPtrArray *submodules; /* their pins */
	GPtrArray *unread;     /* string list: the files that a partial clone lacks */
	bool lacks_build_file; /* one of those could have a pin of the best standing */
	guint unlisted;        /* how many of `pins` are */
	size_t bytes;          /* of the files that were read */
} PinFindings;

void pin_findings_free(struct pin_findings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PinFindings, pin_findings_free)

struct repo *pin_reader_repo(const struct pin_reader *reader);

/* What its resolver gives, or NULL. */
char *pin_reader_resolve(const struct pin_reader *reader, const char *url, const char *tag);

/* Makes a new reader try small files of every name too, which is slow. */
void pin_reader_try_every_file(struct pin_reader *reader);

/*
 * With a `name`, small files that are named after something else are left out. A reader that has
 * read a tree with a `folder` serves no other.
 */
struct pin_findings *pin_scan(struct pin_reader *reader, const struct pin_tree *tree,
			      const char *name, GError **error);

/* With nothing in `pins` yet. */
struct pin_findings *pin_findings_of_submodules(const struct pin_tree *tree, GError **error);
