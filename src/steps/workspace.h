/* The locked folder that a step runs in. Its path repeats from run to run. */
#pragma once

#include "base/lock.h"
#include "env/variables.h"

typedef struct workspace {
	char *folder, *work, *prefix, *build_prefix;
	bool keep; /* leave the folder behind */
	struct lock *lock;
} Workspace;

/* `given` (may be NULL), else $PKGTOOL_BUILD_ROOT, else a folder of the user's own; absolute. */
char *workspace_root(const char *given);

/* Creates the root. The default one is refused unless it is ours and private. */
bool workspace_prepare_root(const char *root, GError **error);

/* Waits for the folder's lock, and empties it. */
struct workspace *workspace_open(const char *root, const char *name, GError **error);
void workspace_close(struct workspace *workspace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workspace, workspace_close)

struct script_folders workspace_folders(const struct workspace *workspace);
