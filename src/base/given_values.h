/*
 * Values that reach a recipe from outside it: by env.get, --env or --variant. Nobody wrote them as
 * content, so one in a credential's place in a URL is a secret, whatever it looks like. Safe from
 * any thread.
 */
#pragma once

#include "base/url_credentials.h"

/* `value` may be a secret, a URL or a part of either. */
void given_values_add(const char *value);

/* Whether its secret is a given value, or has a given key in it. */
bool given_values_supply(const struct url_credential *credential);

/* The values that the credential was put together from, as a string list. */
GPtrArray *given_values_in(const struct url_credential *credential);

bool given_values_have(const char *text);
