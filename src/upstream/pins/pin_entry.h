/* What a parent's tree says of a pin that is `from` it. */
#pragma once

#include "base/error.h"

struct listed_patch {
	char *file;   /* its path in the tree, or as it is written if the tree lacks it */
	GBytes *text; /* NULL if the tree lacks it, like the next */
	char *sha256;
};

/* Reference-counted, and not changed once it is shared. */
typedef struct pin_entry {
	char *parent_commit;
	char *path;         /* of the pin file or submodule */
	char *ref;          /* as written: a hash, a tag or a branch */
	char *url;          /* spelled as in VERSIONS */
	char *commit;       /* what `ref` stands for */
	GPtrArray *patches; /* struct listed_patch */
} PinEntry;

struct pin_entry *pin_entry_new(void);
struct pin_entry *pin_entry_ref(const struct pin_entry *entry);
void pin_entry_unref(struct pin_entry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PinEntry, pin_entry_unref)

/* Takes `text`, which may be NULL. */
void pin_entry_add_patch(struct pin_entry *entry, const char *file, char *text, size_t size);
bool pin_entries_have_same_patches(const struct pin_entry *a, const struct pin_entry *b);

/* The patches' names as a string list. `entry` may be NULL. */
GPtrArray *pin_entry_patch_names(const struct pin_entry *entry);
