/* What keeps a bad set out of a channel. */
#pragma once

#include "channel/ledger.h"

/* The option, without its dashes, that overrides a gate. */
#define GATE_INCOMPLETE_OPTION "allow-incomplete"
#define GATE_MIXED_COMMITS_OPTION "allow-mixed-commits"
#define GATE_DIRTY_OPTION "allow-dirty"
#define GATE_OLDER_OPTION "allow-older"
#define GATE_DROPPED_OPTION "allow-dropped"
#define GATE_FAILED_TESTS_OPTION "allow-failed-tests"
#define GATE_UNTESTED_OPTION "allow-untested"

/* One error that names every gate which is closed to the set, each with its override. */
bool gates_check(const struct ledger *ledger, const struct set *set, const char *label,
		 unsigned open_gates, GError **error);

/* For a set that ends a night: as in `nightly`, only optional steps may have failed. */
bool gates_check_night(const struct set *set, GError **error);

/* Warns of failed tests in a set that the label has already, where no gate can stop it. */
void gates_report_late_failures(const struct ledger *ledger, const struct set *set,
				const char *label);

/* Adds to a string list the option that overrides each gate which is closed to the set. */
void gates_add_overrides(const struct ledger *ledger, const struct set *set, const char *label,
			 GPtrArray *words);

/* ERR_CONFLICT if the ledger gave one of the set's names to other bytes. It has no override. */
bool gates_check_names(const struct ledger *ledger, const struct set *set, GError **error);

/* ERR_CONFLICT: `place` has other bytes, with this hash (if known), under the package's name. */
bool fail_name_taken(const struct set_package *package, const char *place, const char *sha256,
		     GError **error);

/* The checks that are made before the first byte goes up. */
enum gate {
	GATE_INCOMPLETE = 1 << 0,    /* an output failed or was left out */
	GATE_MIXED_COMMITS = 1 << 1, /* one upstream at two commits */
	GATE_DIRTY = 1 << 2,         /* a source with uncommitted changes */
	GATE_OLDER = 1 << 3,         /* a nightly that sorts below its series' newest */
	GATE_DROPPED = 1 << 4,       /* a package of the series' newest complete set is absent */
	GATE_FAILED_TESTS = 1 << 5,  /* a package failed its tests */
	GATE_UNTESTED = 1 << 6,      /* the set requires tests, and some were not run */
};
