/* Advisory file locks. They exclude threads as well as processes, and die with their holder. */
#pragma once

#include "base/fs.h"

#define LOCK_WAIT_FOREVER (-1.0)

enum lock_mode {
	LOCK_EXCLUSIVE,
	LOCK_SHARED,
};

typedef struct lock Lock;

/*
 * Creates the file and its folder if need be. A wait of over a second is reported; one of over
 * `max_wait_s` is ERR_BUSY. A holder may delete the file: waiters then lock its successor.
 */
struct lock *lock_take(const char *path, enum lock_mode mode, double max_wait_s, GError **error);
void lock_release(struct lock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lock, lock_release)

/* False if the file that was opened has since been removed or replaced, so its lock is void. */
bool lock_is_still_named(int fd, const char *path);
