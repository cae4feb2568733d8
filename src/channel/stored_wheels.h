/* The wheels on a label of a store. Each has its METADATA beside it, and a link on a page. */
#pragma once

#include "channel/holdings.h"
#include "channel/listing.h"

/* In each of these, `listing` is the label's folder of wheels. */

/*
 * The projects of the wheels that the holdings name, as a sorted string list. With the folder's
 * `files`, a string list, it is of every project that has a file or a page on the label.
 */
GPtrArray *stored_wheels_projects(const struct listing *listing, const struct holdings *holdings,
				  const GPtrArray *files, GError **error);

char *stored_wheel_metadata_key(const struct listing *listing, const char *file);

/* Writes the metadata from the wheel's own `file`, unless the store has just that. */
bool stored_wheel_describe(const struct listing *listing, const struct set_package *wheel,
			   GError **error);

/*
 * Finds out whether the wheel is there. If only its metadata is missing, that is made again from
 * the stored wheel, unless this is a dry run.
 */
bool stored_wheel_complete(const struct listing *listing, const struct set_package *wheel,
			   bool dry_run, bool *is_there, GError **error);

/*
 * Finds out whether an installer is offered the wheel, and not as yanked. A link to other bytes
 * under its name is ERR_CONFLICT.
 */
bool stored_wheel_is_offered(const struct listing *listing, const struct set_package *wheel,
			     bool *is_offered, GError **error);
