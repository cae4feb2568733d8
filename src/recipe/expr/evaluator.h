/* The state of one evaluation, and the rules that its parts share. */
#pragma once

#include "recipe/expr/syntax.h"

struct macro;

/*
 * A rule returns NULL both for a failure, which sets `error`, and for an undefined value, which
 * only `default`, a few tests and `match` accept, unless the evaluation is lenient.
 */
typedef struct evaluator {
	struct expr_scope *scope;
	const struct node *undefined; /* what gave the last undefined value */
	GError *error;
	unsigned depth;

	/* Not in EXPR_V1. */
	bool lenient, has_mutated;
	struct frame *frame; /* the template's own names */
	json_t *borrowed;    /* copies of the scope's lists and maps, by name */
	GHashTable *marks;   /* what JSON does not say about a value */

	/* Only in a template: its state, and the values that need statements run. */
	struct renderer *renderer;
	json_t *(*statement_value)(struct evaluator *evaluator, const struct node *node);
	json_t *(*call_macro)(struct evaluator *evaluator, const struct macro *macro,
			      const GArray *arguments);
} Evaluator;

void evaluator_clear(struct evaluator *evaluator);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Evaluator, evaluator_clear)

/* Fails because of the last undefined value. */
void evaluator_refuse_undefined(struct evaluator *evaluator);

/*
 * What the last undefined value is where one is needed: "" for a missing `else`, or else NULL,
 * with an error unless the evaluation is lenient.
 */
json_t *evaluator_use_undefined(struct evaluator *evaluator);

/* Gives an error that has no place yet that of the node. */
void evaluator_blame(struct evaluator *evaluator, const struct node *node);

/* Counts a level of recursion, even if it fails. The caller takes it from `depth` again. */
bool evaluator_descend(struct evaluator *evaluator);
bool evaluator_spend(struct evaluator *evaluator, size_t bytes);

/* Checks a value's size and depth, and pays for it; only for the time if it `exists` anyway. */
bool evaluator_weigh(struct evaluator *evaluator, const json_t *value, bool exists);

/* For a value that other expressions may have changed since it was evaluated. */
bool evaluator_weigh_again(struct evaluator *evaluator, const json_t *value);
