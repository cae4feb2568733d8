/* A channel's record of every set that it ever held, with the commits. It outlives pruning. */
#pragma once

#include "channel/channel.h"
#include "channel/set.h"

#define LEDGER_FORMAT 1
#define LEDGER_KEY "pkgtool/ledger.json"
#define LEDGER_MAX_BYTES (256 << 20)

/* Each change is recorded before it starts and after it ends, so that a rerun can finish it. */
enum entry_state {
	ENTRY_PUBLISHING,
	ENTRY_PUBLISHED,
	ENTRY_WITHDRAWING,
	ENTRY_WITHDRAWN,
	ENTRY_PRUNING,
	ENTRY_PRUNED,
};

#define STATE_BIT(state) (1u << (state))
/* Those whose packages belong in the index, and those whose files are kept. */
#define STATES_LISTED (STATE_BIT(ENTRY_PUBLISHING) | STATE_BIT(ENTRY_PUBLISHED))
#define STATES_KEPT (STATES_LISTED | STATE_BIT(ENTRY_WITHDRAWING) | STATE_BIT(ENTRY_WITHDRAWN))

/* One set on one label. A promoted set has an entry for each. The strings belong to `json`. */
struct ledger_entry {
	struct set *set; /* without steps */
	const char *label;
	const char *channel; /* for a hosted service, which one; else NULL */
	enum entry_state state;
	int64_t published_at, changed_at; /* Unix seconds */
	const char *reason;               /* why it was withdrawn, or NULL */
	const json_t *attachments;        /* names below ledger_set_folder; may be NULL */
	json_t *json;                     /* as stored */
};

typedef struct ledger {
	GPtrArray *entries; /* of struct ledger_entry, oldest first */
	char *channel;      /* the hosted service that it was read for, or NULL */
	json_t *json;       /* as stored */
} Ledger;

/* A channel with no ledger yet, or no place for one, gives an empty ledger. */
struct ledger *ledger_read(const struct channel *channel, GError **error);

/* The text is untrusted. `name` is for errors. */
struct ledger *ledger_parse(const char *text, size_t size, const char *name, GError **error);
void ledger_free(struct ledger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_free)

/* "published", "withdrawn", ... */
const char *entry_state_name(enum entry_state state);

/* The key prefix, ending in a slash, of a set's logs and metrics. */
char *ledger_set_folder(const char *id);

/* True for an entry of this channel on `label`, or on any label for NULL. */
bool ledger_entry_is_on(const struct ledger *ledger, const struct ledger_entry *entry,
			const char *label);

/* The entry of a set on a label, or NULL. */
struct ledger_entry *ledger_find(const struct ledger *ledger, const char *label, const char *id);

/* The sets of one project on one label and platform. */
struct series {
	const char *name, *label, *platform;
};

bool ledger_entry_in_series(const struct ledger *ledger, const struct ledger_entry *entry,
			    const struct series *series);

/* The newest complete set that is published, or NULL. */
const struct ledger_entry *ledger_newest_complete(const struct ledger *ledger,
						  const struct series *series);

/* A complete or withdrawn set built from these inputs, which makes tonight old news; or NULL. */
const struct ledger_entry *ledger_find_built(const struct ledger *ledger,
					     const struct series *series, const char *input_digest);

/*
 * A set from these inputs whose publishing was interrupted, or NULL. To finish it, build with its
 * packages' build numbers and publish again. If that gives another id, the build is not
 * reproducible and needs a new number.
 */
const struct ledger_entry *ledger_find_interrupted(const struct ledger *ledger,
						   const struct series *series,
						   const char *input_digest);

/* The package that took "SUBDIR/FILE", on any label and in any state, or NULL. Ties take none. */
const struct set_package *ledger_find_taken(const struct ledger *ledger, const char *path);

/* The highest build number that this name and version ever had, or -1. */
int64_t ledger_highest_build_number(const struct ledger *ledger, const char *name,
				    const char *version);

/* True if a set in one of `states` on the label (NULL for any) holds the package or is tied by it.
 */
bool ledger_needs(const struct ledger *ledger, const char *label, unsigned states,
		  const struct set_package *package);

/* True if the set is in one of `states` on any label, `except` (may be NULL) aside. */
bool ledger_holds_set(const struct ledger *ledger, const char *id, unsigned states,
		      const struct ledger_entry *except);

/* What a user's SET stands for. */
struct set_choice {
	const char *word;   /* an id or its first digits, a version, or "latest" */
	const char *label;  /* NULL looks on every label */
	const char *series; /* may be NULL */
};

/* The one entry that is meant, among those in `states`. None or several is ERR_NO_ANSWER. */
struct ledger_entry *ledger_choose(const struct ledger *ledger, const struct set_choice *choice,
				   unsigned states, GError **error);

/* The entry as commands print it: the set's fields, with label, state and times. */
json_t *ledger_entry_to_json(const struct ledger_entry *entry);
