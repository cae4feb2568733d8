/* Hiding secret values in text, also when it arrives in pieces. */
#pragma once

#include "base/secret_set.h"

/*
 * Moves text from `pending` to `masked`. If `more` may follow, an end that could be the start of a
 * secret stays behind. `secrets` may be NULL.
 */
void secrets_mask_stream(const char *const *secrets, GString *pending, GString *masked, bool more);

/* A copy without the secrets, or what redact_message takes. NULL gives NULL. */
char *secrets_mask(const char *const *secrets, const char *text);
