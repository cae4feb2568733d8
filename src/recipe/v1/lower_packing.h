/* The parts of a rendered recipe that describe the package, as opposed to making its files. */
#pragma once

#include "recipe/output/recipe.h"

struct packing lower_packing(struct recipe *recipe, const json_t *build);

/* A new object that changes whenever that packing does. */
json_t *packing_identity(json_t *build);

struct about lower_about(struct recipe *recipe, const json_t *about);

/* All but `held_to_host`, whose items are lowered by these rules. */
struct requirement_rules lower_requirement_rules(const json_t *requirements);
