/* The value of a node. */
#pragma once

#include "recipe/expr/evaluator.h"

json_t *evaluate_optional(struct evaluator *evaluator, const struct node *node);

/* These apply evaluator_use_undefined. */
json_t *evaluate(struct evaluator *evaluator, const struct node *node);
bool evaluate_truth(struct evaluator *evaluator, const struct node *node);
json_t *evaluate_sequence(struct evaluator *evaluator, const struct node *node);
