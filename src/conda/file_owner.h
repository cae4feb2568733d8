/* Which package put a file where it is. */
#pragma once

#include "conda/record.h"

typedef struct file_owner {
	/* A conda package in an environment, */
	char *prefix;
	struct package_record *record;
	/* or else an installed wheel's .dist-info, or the folder that a package was extracted to.
	 */
	char *location;
} FileOwner;

/*
 * The owner of the file that `path` leads to, in the nearest environment around it. ERR_NOT_FOUND
 * if no package lists it. ERR_NO_ANSWER if it is no longer what was installed, or several own it.
 */
struct file_owner *file_owner_find(const char *path, GError **error);
void file_owner_free(struct file_owner *owner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileOwner, file_owner_free)
