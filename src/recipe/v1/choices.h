/*
 * One combination of variant values, as a GArray of struct choice. An axis enters it when one of
 * its keys is first read, so an output is rendered once per combination of the keys that it uses,
 * however many others are configured.
 */
#pragma once

#include "recipe/v1/variant_config.h"

struct choice {
	const struct variant_key *axis;
	size_t index;
};

GArray *choices_new(void);

/* The key's value in this combination. Its axis is added, at its first value, if need be. */
json_t *choices_read(GArray *choices, const struct variant_key *key);

/* Moves to the next combination. False after the last. */
bool choices_advance(GArray *choices);

/* Whether no axis that is in both has two different values. */
bool choices_agree(const GArray *a, const GArray *b);

/* Adds the axes of `other` that `choices` lacks. */
void choices_adopt(GArray *choices, const GArray *other);
