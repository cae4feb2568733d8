/* `from` pins follow their pin files as the recipes leave them, after patches and edits. */
#pragma once

#include "recipe/output/output.h"
#include "upstream/source/followed.h"

/*
 * Moves, for this run only, the first pin for which one of the outputs has another entry than its
 * parent's commit. Outputs that are not to be built count too, so that every job of a plan has the
 * same pins. If *moved is set, complete the pins, render again, and call it with a new resolver.
 */
bool patched_pins_follow(struct versions_file *versions, struct source_resolver *resolver,
			 const GPtrArray *outputs, const char *build_root, bool *moved,
			 GError **error);

/* Fails if the sources of a work directory, and what they follow, disagree with this run's pins. */
bool patched_pins_check(const struct versions_file *versions, const GPtrArray *sources,
			const GPtrArray *followed, GError **error);
