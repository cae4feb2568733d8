/* Messages name a setting as a recipe.yaml does. Other recipes have it under another key. */
#pragma once

#include "recipe/output/packing.h"

/* The message with each such name as the recipe of `packing` would spell it. */
char *setting_names_respell(const struct packing *packing, const char *message);

/* The same for an error's message. Returns false. */
bool setting_names_respell_error(const struct packing *packing, GError **error);
