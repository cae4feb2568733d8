/* Notes which files and folders any process of this machine reads, through inotify. */
#pragma once

#include "base/error.h"

typedef struct read_watch ReadWatch;

struct read_watch *read_watch_new(void);
void read_watch_free(struct read_watch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReadWatch, read_watch_free)

/*
 * Watches a folder and what lies directly in it, and follows a link at `folder`. False if there is
 * no use in going deeper: it is watched already, it cannot be read, or the watch has failed.
 */
bool read_watch_add(struct read_watch *watch, const char *folder);

/* Forgets what was read so far, and starts to take notes. No folder can be added after this. */
void read_watch_start(struct read_watch *watch);

/*
 * The paths that were read since the start, as a sorted string list. A file that was only written
 * is not among them. NULL if some may be missing, because a limit of the kernel's was reached.
 */
GPtrArray *read_watch_finish(struct read_watch *watch);
