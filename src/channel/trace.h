/*
 * What a ledger remembers of a series' nights beside their sets: the last one that succeeded, and
 * those that have failed since. No package or index depends on it.
 */
#pragma once

#include "channel/faults.h"
#include "channel/ledger_query.h"

#define TRACE_FOLDER "pkgtool/failures/"
#define TRACE_REPORT "night.log" /* in a failure's folder: all its messages, uncut */
#define TRACE_MOST_FAULTS 10

/* A night that failed early may not know its series' name, or its platforms: any then matches. */
struct trace {
	struct series series;
	const char *id;      /* of a failure, and never used again; NULL for a success */
	const char *cause;   /* why it failed */
	const char *commits; /* those that it tried to build, in words; may be NULL */
	const char *ci_url;  /* may be NULL */
	GPtrArray *faults;   /* NULL for a success */

	/* The ledger gives these. */
	int64_t at;           /* Unix seconds */
	int64_t number;       /* 1 for the first failure since a success */
	int64_t faults_count; /* with those past TRACE_MOST_FAULTS, which are not kept */
	GPtrArray *platforms; /* holds those of `series` */
};

/*
 * This channel's traces, oldest first, but for failures that a complete set has followed. The list
 * owns them, and they borrow from the ledger.
 */
GPtrArray *traces_read(const struct ledger *ledger);

/* The newest set that went up complete, whatever became of it later, or NULL. */
const struct ledger_entry *trace_find_last_success(const struct ledger *ledger,
						   const struct series *series);

/* The key of one of a failure's logs. */
char *trace_log_key(const struct trace *trace, const char *log);

/* False for a ledger that never had a trace. */
bool traces_are_kept(const struct ledger *ledger);

/* True if a failure of any channel that shares the ledger has this key among its logs. */
bool traces_need_key(const struct ledger *ledger, const char *key);

/* The rest edit the ledger. */

/* A success takes the place of all earlier traces of its series. Only so many failures are kept. */
void traces_add(struct ledger *ledger, const struct trace *trace);

/* Drops the failures that a complete set has followed. */
void traces_drop_overtaken(struct ledger *ledger);

/* Drops the series' failures that are at least this old. */
void traces_drop_older(struct ledger *ledger, const struct series *series, double age_s);
