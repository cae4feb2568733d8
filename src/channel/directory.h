/* The store that is a folder on this machine. */
#pragma once

#include "channel/backend.h"

/* Gives up durability for speed: writes stay atomic, but are not synced. */
void directory_skip_sync(struct backend *directory);
