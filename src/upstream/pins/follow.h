/* Pins that are `from` another: what the parent's tree says goes. */
#pragma once

#include "upstream/pins/pin_file.h"
#include "upstream/pins/settle.h"

/* Sets the pin's entry, URL and commit to what its parent's commit pins. */
bool pin_follow_parent(struct pin_work *work, struct pin *pin, GError **error);

/* Sets the pin's entry, and leaves its commit alone. */
bool pin_read_parent(struct pin_work *work, struct pin *pin, GError **error);

/* The same, and fails if the pin's commit, unless this run chose it, is not the entry's. */
bool pin_check_parent(struct pin_work *work, struct pin *pin, GError **error);

/*
 * The entry in a changed copy of the parent's commit. `copy` need not have its `repo` and `commit`.
 * It changes no pin, and may run on any thread.
 */
struct pin_entry *pin_read_copy(const struct versions_file *file, const struct pin *pin,
				struct pin_tree copy, GError **error);
