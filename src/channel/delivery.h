/* What the reconciler needs of a kind of channel: moving files onto a label and off it again. */
#pragma once

#include "channel/holdings.h"
#include "channel/shelf.h"

/* Arrays of borrowed packages. Those in one wave need only packages of earlier waves. */
GPtrArray *order_waves(const struct set *set);

struct delivery {
	const struct channel *channel;
	const char *label;
	struct set *set;
	int64_t deadline; /* for erasing, on the clock of the ledger's store; 0 for none */
};

/* What became of one subdir's index. */
struct index_report {
	char *label, *subdir;
	unsigned packages;                    /* how many it lists now */
	GPtrArray *added, *updated, *removed; /* string lists of file names */
};

/* What a command asks of every round, and what it remembers from one to the next. */
struct errand {
	const char *label;      /* the command's own, or NULL for all. Faults elsewhere only warn */
	struct set *set;        /* one that it has uploaded to that label, or NULL */
	double index_timeout_s; /* how long a service may take to list that set */
	bool must_erase;        /* a file that cannot be deleted is an error, not a warning */
	bool dry_run;           /* only fills `reports` */
	/* Of struct index_report, or NULL: these subdirs are made afresh from their files. */
	GPtrArray *reports;
	struct shelf *shelf;
	GHashTable *warnings; /* those that were given */
};

/* Warns, unless an earlier round said the same. */
void errand_warn(const struct errand *errand, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* One try at making a label list what one revision of the ledger says. */
struct round {
	const struct channel *channel;
	const char *label;
	const struct errand *errand;
	const struct ledger *ledger;
	struct holdings *holdings; /* of the label */
	GPtrArray *open; /* the entries to carry out; those that cannot be are taken out */

	GHashTable *spared;      /* paths that no set needs, but that stay listed for others */
	GHashTable *unlistable;  /* paths of kept wheels that are gone, or whose set is not whole */
	bool is_unfinished;      /* it needs another round, on a new reading of the ledger */
	bool was_overtaken;      /* because another writer was first */
	bool awaits_pruning;     /* it has more to do once the pruning entries are settled */
	int64_t newest_revision; /* the highest that an index was seen to have */
};

/* True on the command's own label. */
bool round_is_own(const struct round *round);

/* Each of these may be repeated, and does what is left to do. */
struct delivery_method {
	/* Changes nothing. Other bytes under one of the names, ties aside, are ERR_CONFLICT. *done
	 * is true if nothing is left to do. */
	bool (*survey)(const struct delivery *delivery, bool *done, GError **error);
	/* Fails, changing nothing, if the files could not be unlisted. May be NULL. */
	bool (*check_unlist)(const struct delivery *delivery, GError **error);
	/* Finds out whether the file is in place with its bytes. A service is taken at its word. */
	bool (*is_intact)(const struct delivery *delivery, const struct set_package *package,
			  bool *intact, GError **error);

	/* Puts the files in place, unseen where that is possible. The set adopts the channel's copy
	 * of a tie. */
	bool (*upload)(const struct delivery *delivery, GError **error);
	/* Lists and unlists whatever the round's ledger calls for, but for the errand's set on a
	 * service. */
	bool (*align)(struct round *round, GError **error);
	/* Sees to it that a client finds the whole set, for which a service gets `timeout_s`. */
	bool (*show)(const struct delivery *delivery, double timeout_s, GError **error);
	bool (*erase)(const struct delivery *delivery, GError **error);

	bool can_hide; /* it can unlist a file without deleting it */
	bool relabels; /* a file gets to another label by its name, without its bytes */
};

extern const struct delivery_method delivery_to_store, delivery_by_label, delivery_in_order;

typedef bool (*package_work)(const struct delivery *delivery, struct set_package *package,
			     GError **error);

/* Works on several of the packages at once. */
bool delivery_each(const struct delivery *delivery, const GPtrArray *packages, package_work work,
		   GError **error);

/* The SHA-256 of what `label` holds under the package's name, for which the file is read. */
char *delivery_hash_stored(const struct delivery *delivery, const char *label,
			   const struct set_package *package, GError **error);

/* False if a server's account of a file rules out that it is the package. */
bool delivery_could_be(const struct set_package *package, const struct object_info *info);

/* The paths that the label's index does not list, as a string list. ERR_CONFLICT, which names
 * `place`, if it has other bytes under one of the set's names. */
GPtrArray *delivery_find_unlisted(const struct delivery *delivery, const char *place,
				  GError **error);

bool fail_unlisted(const char *place, const GPtrArray *paths, GError **error);

/* Puts the package's name before an error that is already set. */
bool fail_upload(const struct set_package *package, GError **error);

/* A set of strings that it owns. */
GHashTable *string_set_new(void);

/* Notes in a string set the ties that a record needs, or all records of an index but those of the
 * files in `except`, a string set or NULL. */
void ties_add_of_record(GHashTable *ties, const struct package_record *record);
void ties_add_needed(GHashTable *ties, const struct repodata *repodata, GHashTable *except);
bool ties_contain(GHashTable *ties, const struct set_package *tie);
