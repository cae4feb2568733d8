/*
 * The items of a rendered requirement list: a match spec as a string, {"pin_subpackage": PIN} or
 * {"pin_compatible": PIN}, where PIN is {name, lower_bound?, upper_bound?, exact?, build?}.
 */
#pragma once

#include "recipe/output/output.h"

enum dependency_kind {
	DEPENDENCY_SPEC,
	DEPENDENCY_PIN_SUBPACKAGE,
	DEPENDENCY_PIN_COMPATIBLE,
};

enum dependency_kind dependency_kind(const json_t *item);

/* The PIN of an item, or NULL for a plain spec. */
const json_t *dependency_pin(const json_t *item);

/* The name of the package that an item asks for. */
char *dependency_name(const json_t *item);

/* The match spec that a PIN gives for a package of this version and build string. */
char *dependency_apply_pin(const json_t *pin, const char *version, const char *build);

/*
 * The match spec of one of `output`'s items, or NULL for a pin_compatible, which needs a solved
 * environment and dependency_apply_pin. With `use_variant`, which is for build and host lists, a
 * bare name takes its variant's value.
 */
char *dependency_spec(const struct output *output, const json_t *item, bool use_variant);

/* `name` held to a variant's value, of which 1.5 means 1.5.*. */
char *dependency_with_variant(const char *name, const json_t *value);

/* A requirement list of an output, and what an item there that names a sibling makes of it. */
struct dependency_list {
	const char *path; /* for output_get */
	unsigned kinds;   /* of enum edge_kind */
};

/* Every list under `requirements` that can hold a pin. Ends with a zeroed entry. */
extern const struct dependency_list dependency_lists[];
