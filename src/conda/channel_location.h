/* What a channel, as a user typed it, stands for: a folder on this machine, or a URL. */
#pragma once

#include "base/fs.h"

/* A text such as `nightlies` or `owner/dev` may be a folder or a conda channel's name. */
enum channel_use {
	CHANNEL_TO_WRITE,   /* it is a folder */
	CHANNEL_TO_INSPECT, /* a name unless it exists, or holds a slash outside NAME/label/LABEL */
	CHANNEL_TO_SEARCH,  /* a name unless it exists */
	CHANNEL_TO_SOLVE,   /* a name unless it holds an index or labels */
};

typedef struct channel_location {
	char *folder; /* absolute; NULL unless the channel is on this machine */
	char *url; /* may hold credentials; NULL for a path, and for a name that the solver places
		    */
	bool is_name;
} ChannelLocation;

/* Creates and requests nothing. A malformed file URL is ERR_INVALID, and a name that cannot be
 * placed ERR_NO_ANSWER. */
struct channel_location *channel_locate(const char *text, enum channel_use use, GError **error);
void channel_location_free(struct channel_location *location);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ChannelLocation, channel_location_free)

/* True if the folder has a repodata.json in this subdir, or in any for NULL. */
bool channel_folder_has_index(const char *folder, const char *subdir);
bool channel_folder_has_labels(const char *folder);
