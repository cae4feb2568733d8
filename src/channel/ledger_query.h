/* The questions that a ledger answers. */
#pragma once

#include "channel/ledger.h"

/* The sets of one project on one label that have any of these platforms. */
struct series {
	const char *name, *label;
	const char *const *platforms;
};

/* It borrows from the entry. */
struct series ledger_entry_series(const struct ledger_entry *entry);

/* False if the two differ in what both know: a NULL name, or no platforms, agrees with any. */
bool series_may_be(const struct series *a, const struct series *b);

bool ledger_entry_in_series(const struct ledger *ledger, const struct ledger_entry *entry,
			    const struct series *series);

/* The newest complete set that is published, or NULL. */
const struct ledger_entry *ledger_newest_complete(const struct ledger *ledger,
						  const struct series *series);

/* What a series has had before tonight. At most one is set. */
struct precedent {
	/* Its newest listed set or a withdrawn one, from tonight's inputs: tonight is old news. */
	const struct ledger_entry *built;
	/* Its newest listed set, from any inputs, if it lacks an output that tonight may add. */
	const struct ledger_entry *incomplete;
	/*
	 * A set from tonight's inputs whose publishing was cut short. To finish it, build with its
	 * packages' build numbers and publish again. If that gives another id, the build is not
	 * reproducible and needs a new number.
	 */
	const struct ledger_entry *interrupted;
};

typedef bool (*entry_test)(const struct ledger_entry *entry, const void *data);

struct precedent ledger_find_precedent(const struct ledger *ledger, const struct series *series,
				       entry_test has_same_inputs, const void *data);

/* The package that took "SUBDIR/FILE", on any label and in any state, or NULL. Ties take none. */
const struct set_package *ledger_find_taken(const struct ledger *ledger, const char *path);

/* The highest build number that this name and version ever had, or -1. */
int64_t ledger_highest_build_number(const struct ledger *ledger, const char *name,
				    const char *version);

/* True if a package of this subdir, name and version ever had the number, whatever its hash. */
bool ledger_has_build_number(const struct ledger *ledger, const char *subdir, const char *name,
			     const char *version, int64_t number);

/* The highest number in the build tag of any wheel that it ever had, or -1 if it had none. */
int64_t ledger_highest_wheel_number(const struct ledger *ledger);

/* The labels that have a set which is not pruned, as a string list. */
GPtrArray *ledger_labels(const struct ledger *ledger);

/* noarch, and then every subdir that a set on the label (NULL for any) ever had. */
GPtrArray *ledger_subdirs(const struct ledger *ledger, const char *label);

/* What a user's SET stands for. */
struct set_choice {
	const char *word;   /* an id or its first digits, a version, or "latest" */
	const char *label;  /* NULL looks on every label */
	const char *series; /* may be NULL */
};

/* The one entry that is meant, among those in `states`. None or several is ERR_NO_ANSWER. */
struct ledger_entry *ledger_choose(const struct ledger *ledger, const struct set_choice *choice,
				   unsigned states, GError **error);
