/* The store that is a folder on this machine. */
#pragma once

#include "channel/backend/backend.h"

/* For a build's output directory: writes are not synced, and others write without the lock. */
void directory_use_for_output(struct backend *directory);
