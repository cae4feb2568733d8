/* From a location, as a user typed it, to the back end for it. Nothing is created. */
#pragma once

#include "channel/channel.h"

/* `location` is a path or URL; see conda/channel_location.h for a bare conda name. `ledger` may be
 * NULL, or names the directory or bucket that holds a hosted service's ledger. */
struct channel *channel_open(const char *location, const char *ledger, GError **error);

/* The same, but a service with no `ledger` gets that of a [nightly] section with this channel.
 * `versions` names the VERSIONS file; for NULL it is searched for. */
struct channel *channel_open_in_project(const char *location, const char *ledger,
					const char *versions, GError **error);

/* Another channel of a service, which shares the ledger and must be closed first. `name` is its
 * URL, or replaces the last part of `location`, from which `channel` was opened. */
struct channel *channel_open_sibling(const struct channel *channel, const char *location,
				     const char *name, GError **error);

/* A directory or bucket that is no channel. Any other location is ERR_INVALID. */
struct store *store_open(const char *location, GError **error);
