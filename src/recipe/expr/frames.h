/* The names that a template sets. */
#pragma once

#include "recipe/expr/evaluator.h"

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
