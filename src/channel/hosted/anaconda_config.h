/* The configuration files of anaconda-client, which say what server a token is for. */
#pragma once

#include "base/error.h"

#define ANACONDA_PUBLIC_API "https://api.anaconda.org"

/*
 * The URL of the API that `anaconda` would use here. A file that cannot be read is an error, since
 * the token of a private server would otherwise go to the public one.
 */
char *anaconda_configured_api(GError **error);
