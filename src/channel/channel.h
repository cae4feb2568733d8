/* An open channel: its back end, and the place where its ledger is kept. */
#pragma once

#include "channel/backend/backend.h"
#include "channel/backend/store.h"
#include "channel/hosted/service.h"

#define LABEL_MAIN "main"
#define LABEL_NIGHTLY "nightly"
#define LABEL_FOLDER "label/"
#define LEDGER_KEY "pkgtool/ledger.json"

struct delivery_method;

typedef struct channel {
	struct backend *backend; /* reads it */
	/* The same back end as what it also is. Both are NULL for a channel that can only be read.
	 */
	struct store *store;
	struct service *service;
	const struct delivery_method *method; /* how sets get there and away, if they can */

	/* Holds the ledger, logs and signatures: `backend` itself, another one, or NULL. */
	struct backend *records;
	struct store *record_store; /* the same, if it can be written */
	bool owns_records;

	char *label; /* the one that the location named (CHANNEL/label/NAME), or NULL */
	const char *name_in_ledger; /* where several channels may share a ledger; else NULL */
	bool has_labels;            /* without, a label is only a note in the ledger */
	bool labels_share_files;    /* a file is stored once, whatever labels it has */
} Channel;

void channel_close(struct channel *channel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Channel, channel_close)

/* ERR_INVALID, with the way to add one, if the channel has no place for a ledger. */
bool channel_need_ledger(const struct channel *channel, GError **error);

/* ERR_INVALID for a channel that can only be read. */
bool channel_need_writable(const struct channel *channel, GError **error);

/* ERR_NO_ANSWER unless the location has a ledger, or an index for noarch or `platform`. */
bool channel_need_existing(const struct channel *channel, const char *platform, GError **error);

/* Has its service create new packages as private. ERR_INVALID for a channel that cannot. */
bool channel_keep_private(struct channel *channel, GError **error);

/* True if both were opened from the same place, however it was spelt. */
bool channels_are_one(const struct channel *a, const struct channel *b);

/* "nightly of ./channel", for messages. */
char *channel_describe(const struct channel *channel, const char *label);

/* ERR_INVALID unless conda clients accept the name. */
bool label_check(const char *label, GError **error);

/*
 * label_check for a label that is to take a set, which must also be one that this channel serves.
 * A ledger may hold other labels, whose sets can still be read and removed.
 */
bool channel_check_new_label(const struct channel *channel, const char *label, GError **error);

/* The back end's key for `path` ("SUBDIR/FILE") on a label. */
char *channel_key(const struct channel *channel, const char *label, const char *path);

/* What to give a conda client to install from a label. */
char *channel_url(const struct channel *channel, const char *label, GError **error);

/*
 * The path of a local file with the content of `path` on a label: the channel's own file in a
 * directory, else a download below `scratch`.
 */
char *channel_fetch(const struct channel *channel, const char *label, const char *path,
		    const char *scratch, GError **error);

/* False also if that cannot be found out. */
bool channel_has_ledger(const struct channel *channel);
