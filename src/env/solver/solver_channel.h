/* A channel to solve against: how a solver spells it, and how we tell that it has changed. */
#pragma once

#include "base/fs.h"

typedef struct solver_channel {
	char *text;     /* for the solver; it may hold credentials */
	char *folder;   /* absolute, if the channel is on this machine */
	char *url;      /* NULL for a name that only the solver can place */
	char *platform; /* whose packages, beside noarch ones, are wanted of it */
	GMutex mutex;
	bool was_asked;
	char *remote_state;
} SolverChannel;

/* A folder without an index is ERR_INVALID. */
struct solver_channel *solver_channel_new(const char *text, const char *platform, GError **error);
void solver_channel_free(struct solver_channel *channel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SolverChannel, solver_channel_free)

/*
 * Text that changes when its indexes do, or NULL if we cannot tell. A server is asked once per
 * run; a name that only the solver can place always gives "".
 */
char *solver_channel_state(struct solver_channel *channel);

/* Its packages as owned struct env_package, or NULL unless it is a folder of moderate size. */
GPtrArray *solver_channel_packages(const struct solver_channel *channel);

/* A quick look: false if none of those packages is listed under "v3". */
bool solver_channel_lists_v3(const struct solver_channel *channel);

/* Makes `folder` a channel that lists `locals`, without their files, and returns its URL. */
char *solver_channel_write(const char *folder, const char *platform, const GPtrArray *locals,
			   GError **error);
