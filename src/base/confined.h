/* Reaches paths that came from a package or archive without ever leaving a folder. */
#pragma once

#include "base/fs.h"

/* For one thread at a time. */
typedef struct confined Confined;

/* With `create`, this folder and those below it are made as they are needed. */
struct confined *confined_open(const char *root, bool create, GError **error);
void confined_free(struct confined *confined);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Confined, confined_free)

/* The arguments for openat() and its kin. `name` may be a link, which must not be followed. */
struct place {
	int folder; /* valid until the next call */
	const char *name;
};

/* ERR_INVALID if `relative` is absolute, holds `..`, or passes a link that leads out. */
bool confined_locate(struct confined *confined, const char *relative, struct place *place,
		     GError **error);

/* Makes the folder and those above it. It must have been opened with `create`. */
bool confined_make_folder(struct confined *confined, const char *relative, GError **error);

/* Replaces whatever file or link is there by an empty file, open for writing. -1 on failure. */
int confined_create(struct confined *confined, const char *relative, mode_t mode, GError **error);

/* Replaces whatever file or link is there. The target itself may be anywhere. */
bool confined_symlink(struct confined *confined, const char *relative, const char *target,
		      GError **error);

/* `root`/`relative` with its links resolved. ERR_INVALID if that leaves `root`, by `..`, a leading
 * `/` or a link. The path need not exist. */
char *confined_resolve(const char *root, const char *relative, GError **error);

/* The same, but a link as the last component is not followed. */
char *confined_resolve_name(const char *root, const char *relative, GError **error);
