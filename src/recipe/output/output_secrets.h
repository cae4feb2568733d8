/* The secrets of a recipe. Its outputs share a context and files, so each could store any. */
#pragma once

#include "recipe/output/output.h"

/*
 * The outputs from `first` on are all those of one recipe. Gives them one set, with the values of
 * their `secrets` and the credentials of the URLs in their variants, fields and scripts. Their
 * names, versions and build strings are spared. All of that joins secrets_met().
 */
void outputs_share_secrets(const GPtrArray *outputs, guint first);
