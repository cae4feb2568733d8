/* The state of one evaluation, and the rules that its parts share. */
#pragma once

#include "recipe/expr/syntax.h"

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
	struct frame *frame;       /* the template's own names */
	json_t *borrowed;          /* copies of the scope's lists and maps, by name */
	GHashTable *marks;         /* what JSON does not say about a value */
	struct renderer *renderer; /* while statements run */
} Evaluator;

void evaluator_clear(struct evaluator *evaluator);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Evaluator, evaluator_clear)

json_t *evaluate_optional(struct evaluator *evaluator, const struct node *node);
json_t *evaluate_call(struct evaluator *evaluator, const struct node *node);

/* What the last undefined value is where one is needed: "" for a missing `else`, or else NULL,
 * with an error unless the evaluation is lenient. The three after it apply this. */
json_t *evaluator_use_undefined(struct evaluator *evaluator);
json_t *evaluate(struct evaluator *evaluator, const struct node *node);
bool evaluate_truth(struct evaluator *evaluator, const struct node *node);
json_t *evaluate_sequence(struct evaluator *evaluator, const struct node *node);

/* Gives an error that has no place yet that of the node. */
void evaluator_blame(struct evaluator *evaluator, const struct node *node);

/* Counts a level of recursion, even if it fails. The caller takes it from `depth` again. */
bool evaluator_descend(struct evaluator *evaluator);
bool evaluator_spend(struct evaluator *evaluator, size_t bytes);

/* Checks a value's size and depth, and pays for it; only for the time if it `exists` anyway. */
bool evaluator_weigh(struct evaluator *evaluator, const json_t *value, bool exists);

/* For a value that other expressions may have changed since it was evaluated. */
bool evaluator_weigh_again(struct evaluator *evaluator, const json_t *value);

struct binding {
	json_t *value;                /* NULL if undefined */
	const struct node *undefined; /* then perhaps what made it so */
};

/* A scope of names. Reference-counted, since a macro keeps the one that it was defined in. */
struct frame {
	struct frame *parent; /* whose names it sees */
	struct frame *caller; /* which is current again after it */
	GHashTable *names;    /* of struct binding; NULL while there is none */
};

void frame_enter(struct evaluator *evaluator, struct frame *parent);
void frame_leave(struct evaluator *evaluator);
void frame_unref(struct frame *frame);
const struct binding *frame_find(const struct frame *frame, const char *name);

/* The name must outlive the frame. The value gains a reference. */
void frame_bind(struct frame *frame, const char *name, struct binding binding);

/* To a name, a tuple of targets or a namespace's member. NULL is the last undefined value. */
bool evaluator_assign(struct evaluator *evaluator, const struct node *target, json_t *value);

/* The evaluated arguments of a call are an array of these, the subject first. */
struct argument {
	char *keyword;
	struct binding binding;
};

GArray *arguments_new(void);
void arguments_add(GArray *arguments, const char *keyword, struct binding binding);

/* Adds a list's items by position, or a map's by name. */
void arguments_spread(GArray *arguments, const json_t *values);

static inline const struct argument *argument_at(const GArray *arguments, guint index)
{
	return &g_array_index(arguments, struct argument, index);
}

/* One of Jinja's filters (NODE_FILTER) or tests (NODE_TEST). */
json_t *call_named(struct evaluator *evaluator, enum node_kind kind, const char *name,
		   const GArray *arguments);
json_t *call_method(struct evaluator *evaluator, const char *name, const GArray *arguments);

/* One of the scope's functions as a value, or NULL. */
json_t *function_value(struct evaluator *evaluator, const char *name);

/* The values that need statements run. */
struct macro;
json_t *statement_value(struct evaluator *evaluator, const struct node *node);
json_t *macro_call(struct evaluator *evaluator, const struct macro *macro, const GArray *arguments);
