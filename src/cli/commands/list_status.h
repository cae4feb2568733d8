/* What `list` says of whole series. Each `series` is a list from health_select. */
#pragma once

#include "channel/health.h"
#include "cli/frame/command.h"

void status_print(const struct channel *channel, const GPtrArray *series, bool follows_table);
json_t *status_to_json(const struct channel *channel, const GPtrArray *series);

/* ERR_FAILED if one has not succeeded within --max-age, or if there is none to ask about. */
bool status_check_age(const struct args *args, const struct channel *channel,
		      const GPtrArray *series, GError **error);
