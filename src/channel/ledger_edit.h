/* Changing a ledger. */
#pragma once

#include "channel/ledger.h"

/* Makes its change to the ledger. It is called again, on a newer one, if another writer won. */
typedef bool (*ledger_editor)(struct ledger *ledger, void *data, GError **error);

/* The caller holds the lock of the channel's records. */
bool ledger_update(const struct channel *channel, ledger_editor edit, void *data, GError **error);

/* Adds the set as the newest on a label, in place of any entry that it had there. */
struct ledger_entry *ledger_append(struct ledger *ledger, const struct set *set, const char *label,
				   GError **error);
void ledger_entry_set_state(struct ledger_entry *entry, enum entry_state state);

/* NULL removes either. */
void ledger_entry_set_reason(struct ledger_entry *entry, const char *reason);
void ledger_entry_set_attachments(struct ledger_entry *entry, const json_t *attachments);

/* Moves the entries of these sets (a string list of ids) on a label from one state to the next. */
bool ledger_advance(const struct channel *channel, const char *label, const GPtrArray *ids,
		    enum entry_state from, enum entry_state to, GError **error);
