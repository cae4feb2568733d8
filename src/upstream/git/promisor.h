/* How a repository on this machine says that it is a partial clone. */
#pragma once

#include "upstream/git/mirror.h"

/* Sets the handle's `is_partial`, `lacks_trees` and `promisors` from what `clone` says. */
void promisors_read(struct repo *repo, const struct repo *clone);
