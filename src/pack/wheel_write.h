/*
 * From the wheel that a build tool left to the one that is published, in two passes. The first is
 * costly and gives a draft, which is cached. The second adds what may change from run to run. The
 * bytes of both follow from the members' names, content and executable bits alone.
 */
#pragma once

#include "conda/wheel.h"

struct wheel_draft_request {
	const char *platform;       /* that the wheel must fit; see wheel_fits_platform */
	const char *const *secrets; /* as pack/secrets.h takes them */
	GPtrArray *warnings;        /* string list, which is added to */
};

/* Checks the wheel at `from` whole, and writes its draft. */
bool wheel_write_draft(const char *from, const char *draft,
		       const struct wheel_draft_request *request, GError **error);

struct wheel_stamp {
	int64_t number; /* leads the build tag; a wheel without one gets none for 0 */
	const struct provenance *provenance; /* all but its name, version and build are taken */
};

/* Writes the wheel into `folder`, and returns its path. `file_name` is the tool's name for it. */
char *wheel_write_final(const char *draft, const char *file_name, const struct wheel_stamp *stamp,
			const char *folder, GError **error);
