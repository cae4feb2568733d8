/* The two settings that hold for a whole run. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/*
 * An area of the cache ($PKGTOOL_CACHE, else $XDG_CACHE_HOME/pkgtool) as an absolute path, or its
 * root for NULL. It may not exist yet. The caller frees the path.
 */
char *settings_cache_dir(const char *area);

/* True if --offline forbids the network. */
bool settings_offline(void);
void settings_set_offline(bool offline);
