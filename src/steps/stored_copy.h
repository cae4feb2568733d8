/*
 * The copies of its recipe, variant and tests that a package carries. They lose credentials, and
 * nothing else. Which those are follows from the step's recipe and from base/given_values.h, never
 * from what else the run has met.
 */
#pragma once

#include "steps/state.h"

typedef struct stored_copies StoredCopies;

/*
 * What is added goes to `members`, which holds the recipe's files. Those are cleaned now. Under
 * --no-include-recipe they are removed, and no other copy of the recipe is added.
 */
struct stored_copies *stored_copies_new(const struct build *build, const struct step_state *state,
					GPtrArray *members);
void stored_copies_free(struct stored_copies *copies);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoredCopies, stored_copies_free)

/* As YAML or as JSON, by the path's extension. */
void stored_copies_add(struct stored_copies *copies, const char *path, const json_t *value);

/* The same for a value that is already written out. Its layout stays unless it loses something. */
void stored_copies_add_text(struct stored_copies *copies, const char *path, const char *text);

/* The same for plain text, from a map of paths to texts. */
void stored_copies_add_files(struct stored_copies *copies, const struct text_map *files);

/* Names the copies that lost a credential, if any did, and the commands that will lack it. */
void stored_copies_warn(const struct stored_copies *copies);
