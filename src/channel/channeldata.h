/* channeldata.json, the summary by name that conda-index can leave at a label's root. */
#pragma once

#include "channel/listing.h"

/* If there is one, brings its names, versions and subdirs into line with one subdir's index. */
bool channeldata_refresh(const struct listing *listing, GError **error);
