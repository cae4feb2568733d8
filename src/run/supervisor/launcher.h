/* Getting a child its environment and folder through a launcher that may clear them. */
#pragma once

#include "base/fs.h"

/* What is executed for a request. */
struct child_start {
	GPtrArray *argv; /* string list */
	GStrv env;
	char *receipt; /* where the entry script says how far it got; NULL without a launcher */
};

/*
 * Turns `launch` into `WORDS... /bin/sh ENTRY program args...`. The entry script is written to the
 * private folder `scratch`, so that no value is on a command line. The launcher sees our
 * environment as well as the child's.
 */
bool launcher_wrap(struct child_start *launch, const GPtrArray *words, const char *folder,
		   const char *scratch, GError **error);

enum launch_progress {
	LAUNCH_NOT_ENTERED, /* the launcher never ran the entry script */
	LAUNCH_NO_FOLDER,
	LAUNCH_NO_PROGRAM,
	LAUNCH_ENTERED,
};

/* Only meaningful once the launcher has ended. */
enum launch_progress launcher_progress(const struct child_start *launch);
void launch_clear(struct child_start *launch);
