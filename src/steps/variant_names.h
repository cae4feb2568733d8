/* Names for a project's variants that last from night to night, and what --variant left out. */
#pragma once

#include "channel/set.h"
#include "steps/project.h"

typedef struct variant_names {
	/*
	 * String list, in the order of the project's outputs: "rt cuda=12 python=3.12". It is empty
	 * for a rebuild, which cannot tell a pin's keys from the others.
	 */
	GPtrArray *of_outputs;
	bool is_narrowed;
	GPtrArray *left_out, *given; /* as in struct set */
} VariantNames;

/* The project is rendered. */
bool variant_names_find(const struct project *project, struct variant_names *names, GError **error);
void variant_names_clear(struct variant_names *names);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VariantNames, variant_names_clear)
