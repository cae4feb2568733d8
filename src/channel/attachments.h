/* The logs and metrics that go up beside a set. */
#pragma once

#include "channel/channel.h"
#include "channel/set.h"

/* Maps the name of each file below logs/ and metrics/ of the set's folders to its path. */
json_t *attachments_find(const struct set *set, GError **error);

/* The names that are worth a link: all but the files that a report.html above them presents. */
json_t *attachments_to_link(const json_t *attachments);

bool attachments_upload(struct backend *records, const struct set *set, const json_t *attachments,
			GError **error);
