/* Warnings of what conda-build takes in silence, and a recipe's author can hardly have meant. */
#pragma once

#include "recipe/output/rendering.h"

/* Each `key: [a, b]`, which looks like a list and loses its values. */
void meta_warn_of_lists(struct rendering *rendering, const struct text_file *file);

/* Each variable that is read without a default and is not `set`. It may explain another fault. */
void meta_warn_of_unset(struct rendering *rendering, const struct text_file *file,
			const json_t *set);
