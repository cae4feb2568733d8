/* Lists the files of a tree that may hold pins, by their paths alone. */
#pragma once

#include "conda/tag_version.h"
#include "upstream/git/tree.h"
#include "upstream/pin_formats/formats.h"

/* A file that may hold pins. Commits that have it unchanged share it. */
struct pin_candidate {
	char *path;
	char id[COMMIT_DIGITS + 1];
	enum pin_prospect prospect;
	char *subject;   /* what its path is about */
	bool is_generic; /* that names no dependency */
	char *licensed;  /* the nearest folder above it with a licence, not the root; or NULL */
	GPtrArray *pins; /* NULL until it is read */
	size_t bytes;
};

struct pin_folder {
	GPtrArray *candidates; /* at any depth; the lister owns them */
	size_t entries;        /* likewise */
	GPtrArray *copies;     /* likewise: the `vendored` of each folder that has one */
	char *vendored;        /* its name, if it is a copy of another project */
};

/* Lists each folder once, however many commits have it. `repo` must outlive it. */
struct pin_lister *pin_lister_new(struct repo *repo, bool lists_every_file);
void pin_lister_free(struct pin_lister *lister);

/* The lister owns the result. */
const struct pin_folder *pin_lister_root(struct pin_lister *lister, const char *commit,
					 GError **error);
