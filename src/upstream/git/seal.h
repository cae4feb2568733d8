/*
 * A mirror's seal: the list of its files, with their digests, as pkgtool last left them. Neither
 * git nor libgit2 notices every damage, such as a lost tag, so nothing reads a mirror that differs.
 */
#pragma once

#include "base/fs.h"

/* In a mirror, but outside its seal, since they hold their own checksums. */
#define MIRROR_LFS "lfs"
#define MIRROR_FETCHED_TAGS "fetched-tags"

enum seal_state {
	SEAL_INTACT,
	SEAL_UNTIDY, /* all that it lists is sound, but files were added or their times changed */
	SEAL_BROKEN,
	SEAL_NEVER_MADE, /* by a pkgtool from before seals */
};

enum seal_effort {
	SEAL_QUICK, /* trusts an object file whose size, times and inode are unchanged */
	SEAL_READ_ALL,
};

/* Only reads. The answer is SEAL_BROKEN too if we were asked to stop. */
enum seal_state seal_check(const char *mirror, enum seal_effort effort);

/* The next two need the mirror's exclusive lock. */

/* Makes an untidy mirror intact. That undoes whatever an interrupted fetch has added. */
bool seal_restore(const char *mirror, GError **error);

/* Seals the mirror as it is, after removing what git does not need. */
bool seal_write(const char *mirror, GError **error);

/* For a mirror that has proved unsound although it is as it was sealed. */
void seal_withdraw(const char *mirror);
