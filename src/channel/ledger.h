/* A channel's record of every set that it ever held, with the commits. It outlives pruning. */
#pragma once

#include "channel/channel.h"
#include "channel/set.h"

#define LEDGER_FORMAT SET_FORMAT /* a ledger has the highest format of its entries */
#define LEDGER_MAX_BYTES (256 << 20)

/* A command decides on a state that ends in -ing. The reconciler carries it out, and settles it. */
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
#define STATES_UNSETTLED                                                                           \
	(STATE_BIT(ENTRY_PUBLISHING) | STATE_BIT(ENTRY_WITHDRAWING) | STATE_BIT(ENTRY_PRUNING))

/* One set on one label. A promoted set has an entry for each. The strings belong to `json`. */
struct ledger_entry {
	struct set *set; /* without steps */
	const char *label;
	const char *channel; /* for a hosted service, which one; else NULL */
	enum entry_state state;
	int64_t published_at, changed_at; /* Unix seconds */
	const char *reason;               /* why it was withdrawn, or NULL */
	GPtrArray *attachments;           /* string list: names below ledger_set_folder */
	int64_t revision;                 /* the ledger's, when this entry last changed */
	bool is_uploading;   /* its files have not all been seen in place, so it cannot be listed */
	int64_t erase_until; /* until then, on the store's clock, a delete of its files may arrive
			      */
	bool is_changed;     /* since it was read */
	json_t *json;        /* as stored */
};

typedef struct ledger {
	GPtrArray *entries; /* of struct ledger_entry, oldest first */
	char *channel;      /* the hosted service that it was read for, or NULL */
	int64_t revision;   /* rises with every write */
	bool is_changed;    /* makes ledger_update write even if no entry is changed */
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

/* The entry as commands print it: the set's fields, with label, state and times. */
json_t *ledger_entry_to_json(const struct ledger_entry *entry);

/* Makes its change to the ledger. It is called again, on a newer one, if another writer won. */
typedef bool (*ledger_editor)(struct ledger *ledger, void *data, GError **error);

/* Returns the ledger as it then is. The caller holds the lock of the channel's records. */
struct ledger *ledger_update(const struct channel *channel, ledger_editor edit, void *data,
			     GError **error);

/* Adds the set, as uploading, as the newest on a label, in place of any entry that it had there. */
struct ledger_entry *ledger_append(struct ledger *ledger, const struct set *set, const char *label,
				   GError **error);
void ledger_entry_set_state(struct ledger_entry *entry, enum entry_state state);

/* NULL removes either. */
void ledger_entry_set_reason(struct ledger_entry *entry, const char *reason);
void ledger_entry_set_attachments(struct ledger_entry *entry, const GPtrArray *attachments);

/* Gives the entry's own copy of this package its `declared` sources. */
void ledger_entry_declare(struct ledger *ledger, struct ledger_entry *entry,
			  const struct set_package *package);

/* Stores the result that the tests of one of the entry's own packages now have. */
void ledger_entry_store_tests(struct ledger *ledger, struct ledger_entry *entry,
			      const struct set_package *package);

/* Makes the entry wait for its files again, or says that they are there, with these ties. */
void ledger_entry_set_uploading(struct ledger_entry *entry);
void ledger_entry_set_uploaded(struct ledger_entry *entry, const struct set *set);

/* Never moves the time back. It is no new decision, so the entry keeps its revision. */
void ledger_entry_allow_erasing(struct ledger *ledger, struct ledger_entry *entry, int64_t until);

/* True if the index is to list the entry's packages. */
bool ledger_entry_is_shown(const struct ledger_entry *entry);

/* True for an entry of this channel on `label`, or on any label for NULL. */
bool ledger_entry_is_on(const struct ledger *ledger, const struct ledger_entry *entry,
			const char *label);

/* The entry of a set on a label, or NULL. */
struct ledger_entry *ledger_find(const struct ledger *ledger, const char *label, const char *id);

/* The entry that stands for the same set, label and channel as one of another reading, or NULL. */
const struct ledger_entry *ledger_find_like(const struct ledger *ledger,
					    const struct ledger_entry *other);

/* A list that owns its struct ledger_entry elements. */
GPtrArray *ledger_entries_new(void);

/* Appends a copy of an entry that differs only in its state. */
void ledger_entries_add_copy(GPtrArray *entries, const struct ledger_entry *entry,
			     enum entry_state state);

/* An array of the entries as ledger_entry_to_json gives them. NULL gives an empty one. */
json_t *ledger_entries_to_json(const GPtrArray *entries);
