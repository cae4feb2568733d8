/* Finds, by content, where a project's tree pins its dependencies. */
#pragma once

#include "upstream/git/mirror.h"
#include "upstream/git/repo.h"

/* A larger file is not searched for pins. */
#define PIN_FILE_MAX_BYTES (4 << 20)

/* One dependency, as one file of a tree pins it. */
typedef struct tree_pin {
	char *name;         /* as the file calls it */
	char *url;          /* as written, so a submodule's may be relative; NULL if not given */
	char *ref;          /* as written: a hash, a tag or a branch */
	char *commit;       /* `ref` in lower case if it is a full hash, else NULL */
	char *path;         /* of the file or submodule */
	char *key;          /* where in the file, as KEY spells it; NULL if the file is the pin */
	GPtrArray *patches; /* string list: the patches that the file lists */
} TreePin;

void tree_pin_free(struct tree_pin *pin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TreePin, tree_pin_free)

/* Compares the names of dependencies, without regard to case, `-` or `_`. */
bool pin_names_equal(const char *a, const char *b);

/*
 * The pin of dependency `name` in the tree of `commit`; its repository's base name counts as a
 * name too. `place` is "PATH" or "PATH:KEY", or NULL to search the whole tree; if it holds a
 * single pin, that one is taken whatever its name. `name` may be NULL if there is only one pin to
 * find. No pin is ERR_NOT_FOUND, and pins that disagree are ERR_NO_ANSWER.
 */
struct tree_pin *pin_file_find(struct repo *repo, const char *commit, const char *name,
			       const char *place, GError **error);

/* The names of the dependencies that the tree of `commit` pins, as a string list. */
GPtrArray *pin_file_names(struct repo *repo, const char *commit, GError **error);
