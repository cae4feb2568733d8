/* The user's conda configuration: which channels to use, and where a named channel lives. */
#pragma once

#include "base/json.h"

/*
 * The channels of $CONDA_CHANNELS and of every condarc and mambarc, the most specific first, as
 * a string list. It is empty if none is configured.
 */
GPtrArray *condarc_channels(GError **error);

/* The settings that decide where channels live and what a solve picks, merged from every file. */
json_t *condarc_settings(GError **error);

/*
 * The URL of a bare name such as `conda-forge` or `owner/label/dev`, without a final slash: from
 * custom_channels or channel_alias, else from the installed solver's own default. With neither,
 * ERR_NO_ANSWER. It may hold a password or token.
 */
char *condarc_channel_url(const char *name, GError **error);

/* The same from `settings` alone, or NULL if they leave it to the solver's default. */
char *condarc_configured_url(const json_t *settings, const char *name);
