/* The variant keys that count for an output of a meta.yaml. Each result is a part of the variant.
 */
#pragma once

#include "recipe/meta/outputs.h"

json_t *used_keys_of_item(const struct meta_document *document, const struct meta_recipe *recipe,
			  const struct meta_item *item);

/* Those that any part of the recipe mentions. */
json_t *used_keys_anywhere(const struct meta_document *document, const struct meta_recipe *recipe);

/* The item's part of a recipe's text. */
char *meta_item_text(const struct meta_item *item, const char *text);

/* False for the top level and for the output of its name, which share their text. */
bool meta_item_is_apart(const struct meta_item *item);
