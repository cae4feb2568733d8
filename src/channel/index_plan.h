/* What must change in the indexes of one label of a store, for them to agree with the ledger. */
#pragma once

#include "channel/delivery.h"

struct index_plan {
	struct listing listing;    /* it owns its subdir's name */
	struct repodata *repodata; /* as it was read */
	char *version;             /* for a conditional write; NULL if there is no index */
	const GPtrArray *files;    /* all that lie in the subdir, if it is made afresh; else NULL */
	struct index_report *report; /* if the errand wants one */
	bool is_damaged, is_blank;   /* the file is there, but cannot be read or has lost all */
	bool must_exist;
	bool was_written;

	GHashTable *to_list;   /* from a file's name to its record */
	GHashTable *to_unlist; /* a string set */
	int64_t fence;         /* the newest revision among the unsettled entries that touch it */
	bool has_arrival;      /* one of those is to be listed */
};

/*
 * A list of struct index_plan, with noarch first. It writes nothing, and leaves out the ties that
 * no shown set holds. If it marks the round as unfinished, the plans must not be used.
 */
GPtrArray *index_plans_make(struct round *round, GError **error);

/* The plan for a subdir, or for a path in one, or NULL. */
struct index_plan *index_plan_find(const GPtrArray *plans, const char *path);

/* False for a damaged index that the command is not to rebuild. */
bool index_plan_is_used(const struct index_plan *plan);

bool index_plan_will_list(const struct index_plan *plan, const char *file);

/* Has a file listed with the record that was read from it. While the bytes are the same, keys that
 * someone added to its old record stay. */
void index_plan_record(const struct round *round, struct index_plan *plan, const char *file,
		       const struct package_record *read);
