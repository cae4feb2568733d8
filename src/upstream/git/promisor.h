/* How a repository on this machine says that it is a partial clone. */
#pragma once

#include "upstream/git/mirror.h"

/* Sets the handle's `is_partial`, `lacks_trees` and `promisors` from what `clone` says. */
void promisors_read(struct repo *repo, const struct repo *clone);

/*
 * Writes a git configuration file with what the clone's own says about reaching servers, such as a
 * CI job's token. False if there is none, or the clone is another user's: those settings can name
 * programs.
 */
bool promisors_write_access(const struct repo *clone, const char *path);
