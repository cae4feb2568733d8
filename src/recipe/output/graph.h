/* The last phase of rendering: which outputs of a run need which, and an order to build them in. */
#pragma once

#include "recipe/output/output.h"

/* Gives every output its edges, subpackages and index, and sorts the list. Refuses cycles. The
 * edges are paid for from `budget`, as with expr_spend. */
bool graph_link(GPtrArray *outputs, size_t *budget, GError **error);

/* Records `target` as the sibling that `output`'s pins of that name mean. */
void graph_note_subpackage(struct output *output, const struct output *target);

/* `path` is a string list of names, of which the last needs `name`, an earlier one. */
bool graph_fail_cycle(GError **error, struct location where, const GPtrArray *path,
		      const char *name);
