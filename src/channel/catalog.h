/* Every conda package of a channel with what it needs of the others, on all labels. It is no
 * solver: it looks at one dependency at a time, and only at names that the channel has. */
#pragma once

#include "channel/holdings.h"
#include "conda/match_spec.h"

/* How much use a package is, from least to most. */
enum standing {
	STANDING_GONE,      /* its file is */
	STANDING_HELD_BACK, /* it is there, but not listed */
	STANDING_BROKEN,    /* listed, but it needs a package that the channel offers no more */
	STANDING_DOUBTFUL,  /* it needs a build of one of the ledger's names that never came */
	STANDING_SOUND,
};

/* One file on one label. An index that is about to be repaired counts as repaired. */
struct item {
	const char *label, *subdir;
	char *file;
	struct package_record *record; /* the index's, else the file's, else the ledger's */
	const struct holding *holding; /* NULL for another tool's package */
	enum standing standing;        /* a listed one is sound until it is judged */
	bool is_judged;
	/* Of struct match_spec, once they are asked for. */
	GPtrArray *depends, *constrains, *extras;
};

typedef struct catalog {
	GPtrArray *items;
	GPtrArray *labels, *subdirs; /* string lists */
	GHashTable *holdings;        /* by label */
	GHashTable *by_holding;
	/* From a name, or a tie's "NAME BUILD", to an array of items by version and then age. */
	GHashTable *offers;
} Catalog;

/* Reads the indexes, and the metadata of kept files that they lack. The ledger must outlive it. */
struct catalog *catalog_read(const struct channel *channel, const struct ledger *ledger,
			     GError **error);
void catalog_free(struct catalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalog, catalog_free)

/* The label whose index serves a label of the ledger. A service without labels has only one. */
const char *catalog_label(const struct catalog *catalog, const char *label);

/* The items, borrowed, for the conda packages of an entry that is not pruned. */
GPtrArray *catalog_items_of(const struct catalog *catalog, const struct ledger_entry *entry);

bool catalog_is_for_platform(const struct item *item, const char *platform);

/* One dependency of one package, on one platform. */
struct need {
	const struct catalog *catalog;
	struct item *item;
	const struct match_spec *spec;
	const char *platform;
	bool is_certain; /* else it is for an extra, or its condition may not hold */
	bool is_for_tie;
	void *data;
};

/* Visits the needs whose names the channel has. A noarch package has them on every platform. */
void catalog_each_need(const struct catalog *catalog, struct item *item,
		       void (*visit)(const struct need *need), void *data);

typedef bool (*offer_test)(const struct need *need, struct item *offer);

/* The newest package that passes the test and meets the need, or NULL. */
struct item *catalog_find_offer(const struct need *need, offer_test test);

/* The packages, oldest first, that have the name which is needed. There is at least one. */
const GPtrArray *catalog_namesakes(const struct need *need);
