/* What `publish` does with the sets of several series. */
#pragma once

#include "cli/commands/channel_options.h"

/*
 * Publishes each of `sets` in turn, once all have passed the gates, and prints what was done. They
 * come from sets_gather. Returns how many went up, which is fewer than all after an error.
 */
guint publish_and_print(const struct args *args, const struct channel *channel,
			const GPtrArray *sets, const struct publish_options *options,
			GError **error);
