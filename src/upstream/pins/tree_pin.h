/* A dependency as one file of a project's tree pins it, and the names that such files give it. */
#pragma once

#include "base/error.h"
#include "base/text_map.h"

typedef struct tree_pin {
	char *name;         /* as the file calls it */
	char *url;          /* as written, so a submodule's may be relative; NULL if not given */
	char *ref;          /* as written: a hash, a tag or a branch */
	char *commit;       /* `ref` in lower case if it is a full hash, else NULL */
	char *path;         /* of the file or submodule */
	char *key;          /* where in the file, as KEY spells it; NULL if the file is the pin */
	GPtrArray *patches; /* string list: the patches that the file lists */
	struct text_map *patch_texts; /* of those that are written out in it */

	/* How the search came by it. */
	bool by_words; /* the name that was asked for fits only by its words */
	bool nameless; /* it names no dependency, but is the tree's only pin */
	GPtrArray *
		unread; /* string list: files that a partial clone lacks, and that may pin it too */
} TreePin;

/* A file of a tree, and the `struct tree_pin` array that its pins are added to. */
struct pin_text {
	const char *path;
	const char *text;
	GPtrArray *pins;
};

void tree_pin_free(struct tree_pin *pin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TreePin, tree_pin_free)

GPtrArray *tree_pins_new(void);

/* Returns the new pin, which the array owns. `url` and `key` may be NULL. */
struct tree_pin *pin_text_add(const struct pin_text *file, const char *name, const char *url,
			      const char *ref, const char *key);

/* What a label is about: "legion" for LEGION_GIT_TAG. Empty if it is only such filler. */
char *pin_label_subject(const char *label);

/* The same for a file: "legion" for ci/legion-commit.txt and for deps/legion/VERSION. */
char *pin_path_subject(const char *path);

/* Compares the names of dependencies, without regard to case, `-` or `_`. */
bool pin_names_equal(const char *a, const char *b);

/* The same for a string list. `name` may be NULL. */
bool pin_names_contain(const GPtrArray *names, const char *name);
