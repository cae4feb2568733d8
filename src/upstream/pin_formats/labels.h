/* Pins that a variable's name announces, such as ENGINE_COMMIT, in any format. */
#pragma once

#include "upstream/pin_formats/tree_pin.h"

/* The assignments of one file, which must outlive it. */
typedef struct pin_labels PinLabels;

struct pin_labels *pin_labels_new(const struct pin_text *file);
void pin_labels_free(struct pin_labels *labels);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PinLabels, pin_labels_free)

/* `values` is a string list of those that it may be given here. */
void pin_labels_note(struct pin_labels *labels, const char *label, const GPtrArray *values);

/* Notes a repository that the file clones. */
void pin_labels_note_clone(struct pin_labels *labels, const char *url);

/* Adds the pins among what was noted. Those that the file's URLs make must be there already. */
void pin_labels_add_pins(struct pin_labels *labels);

/* Adds a `checks_download` mention of each variable that the file verifies a download with. */
void pin_labels_add_checks(struct pin_labels *labels);

/* True if the label, or the use that the file makes of it, says that `hash` is of a download. */
bool pin_labels_is_checksum(struct pin_labels *labels, const char *label, const char *hash);

/* The dependency that a label is about: "luv" for LUV_URL. NULL if it names none, as FETCH_HEAD. */
char *pin_label_dependency(const char *label);

/* True if the label says, with nothing beside it, that its hash is a commit. */
bool pin_label_says_commit(const char *label);

/* True if the text can be a tag, a branch or a short hash. */
bool pin_ref_is_plausible(const char *text);
