/* How a night ended, and telling those who were not watching: in the ledger, and in a summary. */
#pragma once

#include "channel/trace.h"

enum night_verdict {
	NIGHT_FAILED,
	NIGHT_NOTHING_NEW,
	NIGHT_PUBLISHED, /* it counts as a success only if the set is complete */
};

/* Any pointer but `faults` may be NULL. */
typedef struct ending {
	enum night_verdict verdict;
	const struct channel *channel;
	struct series series;
	const struct set *set; /* tonight's, or the one that makes tonight old news */
	const GError *error;

	/* It owns these. */
	GPtrArray *faults;
	char *commits;         /* those of the pins, in words, if they were resolved */
	char *publish_command; /* what would publish tonight's build after all */
} Ending;

void ending_clear(struct ending *ending);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ending, ending_clear)

/* Why the night is no success, or NULL if it is one. */
char *ending_cause(const struct ending *ending);

/*
 * Leaves the night's trace, if its channel has a ledger that can be written. The night's own result
 * matters more, so a fault here is only a warning.
 */
void ending_leave_trace(const struct ending *ending);
