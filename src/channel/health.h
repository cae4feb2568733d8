/* How each series of a channel is doing, from its sets and its nights' traces. */
#pragma once

#include "channel/trace.h"

#define HEALTH_NO_NAME "an unknown series"

struct series_health {
	struct series series;
	const struct ledger_entry *last_set; /* see trace_find_last_success */
	const struct ledger_entry *newest;   /* that is published, or NULL */
	int64_t succeeded_at;  /* with that set, or a later quiet night; 0 for never */
	GPtrArray *failures;   /* of struct trace: those since then, newest first */
	int64_t failure_count; /* with those that are no longer kept */
	bool is_release;       /* it is on main or was promoted, and no night is known to feed it */
};

typedef struct health {
	GPtrArray *series; /* of struct series_health: those with a kept set, or a failure */
	GPtrArray *traces;
} Health;

/* It borrows from the ledger. */
struct health *health_read(const struct ledger *ledger);
void health_free(struct health *health);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Health, health_free)

/*
 * The borrowed series that may have this name and label, either of which may be NULL. Releases are
 * not due at any time, so they are among them only if nothing else is.
 */
GPtrArray *health_select(const struct health *health, const char *name, const char *label);

/* "2 nights have failed since", or NULL if none has. */
char *health_describe_failures(const struct series_health *one);
