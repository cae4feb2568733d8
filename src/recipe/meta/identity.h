/* An output's hash and build string, equal to those that conda-build renders. */
#pragma once

#include "recipe/meta/outputs.h"

struct meta_identity {
	char *hash_input;
	char *hash; /* of that, even if the build string has none */
	char *build_string;
};

/*
 * `rendered` has the item's build number and requirements. It gains a host requirement where the
 * build string names a language's version that the recipe leaves open.
 */
bool meta_identity_make(const struct meta_recipe *recipe, const struct meta_item *item,
			const json_t *used, json_t *rendered, struct meta_identity *identity,
			GError **error);

void meta_identity_clear(struct meta_identity *identity);
