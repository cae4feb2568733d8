/*
 * What tells the ledger whether a night has anything new. Like a step's key it has two levels: a
 * digest of what is known beforehand, and the reads, which are the steps' late inputs in the
 * project.
 */
#pragma once

#include "steps/plan.h"
#include "steps/project.h"

/* Build numbers, partitions, dependencies, the machine and the place of the checkout enter neither.
 */
typedef struct input_digests {
	/*
	 * Of commits, recipe files, variants and --env. Partitions must agree on it. Ledgers hold
	 * it for the sets of the first release, so it must keep its value.
	 */
	char *written;
	char *whole; /* of that, each step's inputs from the project, and the rendered recipes */
	GPtrArray *outputs; /* string list: for each output, the part of that which concerns it */
} InputDigests;

bool project_input_digests(struct project *project, struct input_digests *digests, GError **error);
void input_digests_clear(struct input_digests *digests);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(InputDigests, input_digests_clear)

/* For a set's `package_inputs`. It covers its staging outputs too. */
char *input_digest_of_step(const struct input_digests *digests, const struct step *step);

/* A step's reads, as a set stores them. `late` may be NULL. */
struct text_map *input_reads_of(const struct recipe_folder *folder, const struct text_map *late);

/* True if each would be read the same now. Call it after project_input_digests. */
bool input_reads_hold(const struct project *project, const struct text_map *reads);
