/* An open channel: its back end, and the place where its ledger is kept. */
#pragma once

#include "channel/backend/backend.h"

#define LABEL_MAIN "main"
#define LABEL_NIGHTLY "nightly"

typedef struct channel {
	struct backend *backend;
	/* Holds the ledger, logs and signatures: `backend` itself, another store, or NULL. */
	struct backend *records;
	/* The label that the location named (CHANNEL/label/NAME), or NULL. */
	char *label;
	bool owns_records;
} Channel;

/*
 * `location` is a path or URL; a bare conda name must have been turned into a URL. `ledger` may be
 * NULL, or names the directory or bucket that holds a hosted service's ledger.
 */
struct channel *channel_open(const char *location, const char *ledger, GError **error);

/*
 * The same, but a service with no `ledger` gets that of a [nightly] section with this channel.
 * `versions` names the VERSIONS file; for NULL it is searched for.
 */
struct channel *channel_open_in_project(const char *location, const char *ledger,
					const char *versions, GError **error);

/*
 * Another channel of a service, which shares the ledger and must be closed first. `name` is its
 * URL, or replaces the last part of `location`, from which `channel` was opened.
 */
struct channel *channel_open_sibling(const struct channel *channel, const char *location,
				     const char *name, GError **error);
void channel_close(struct channel *channel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Channel, channel_close)

/* ERR_INVALID, with the way to add one, if the channel has no place for a ledger. */
bool channel_need_ledger(const struct channel *channel, GError **error);

/* ERR_INVALID for a channel that can only be read. */
bool channel_need_writable(const struct channel *channel, GError **error);

/* ERR_NO_ANSWER unless there is a ledger or an index at the location. */
bool channel_need_existing(const struct channel *channel, GError **error);

/* False for a service with no labels of its own. There, a label is only a note in the ledger. */
bool channel_has_labels(const struct channel *channel);

/* "nightly of ./channel", for messages. */
char *channel_describe(const struct channel *channel, const char *label);

/* ERR_INVALID unless conda clients accept the name. */
bool label_check(const char *label, GError **error);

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
