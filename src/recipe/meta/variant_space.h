/* Every variant that a meta.yaml could be rendered for, without listing their product. */
#pragma once

#include "base/json.h"

typedef struct variant_space {
	json_t *fixed; /* the keys that have one value */
	json_t *axes;  /* for each other key or zip group, its rows: objects with a value per key */
} VariantSpace;

/* Joins a list of struct variant_spec by conda-build's rules. */
struct variant_space *variant_space_new(const GPtrArray *specs, GError **error);
void variant_space_free(struct variant_space *space);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VariantSpace, variant_space_free)

/* A noarch recipe is built with one Python. */
void variant_space_keep_newest_python(struct variant_space *space);

/* A new object with the first value of every key. */
json_t *variant_space_first(const struct variant_space *space);

/*
 * A new array of variants: `start` with each combination of the axes that hold one of `keys` and
 * none of `settled`. Both are objects, and the second may be NULL. NULL if there are over `most`.
 */
json_t *variant_space_vary(const struct variant_space *space, const json_t *start,
			   const json_t *keys, const json_t *settled, size_t most);
