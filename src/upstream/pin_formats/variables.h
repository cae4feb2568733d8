/*
 * The variables of one file, for every format that has them. Nothing is run, so a variable has a
 * list of the values that it may have, and PIN_UNKNOWN stands for what the file does not say.
 * Each list here is a string list that is never empty.
 */
#pragma once

#include "upstream/pin_formats/tree_pin.h"

typedef struct pin_variables PinVariables;

enum pin_syntax {
	PIN_SYNTAX_CMAKE,  /* ${NAME} */
	PIN_SYNTAX_SHELL,  /* also $NAME, $(NAME) and ${NAME:-DEFAULT} */
	PIN_SYNTAX_BRACES, /* {NAME}, and {} for the variables 0, 1 and so on */
};

/* A scope that falls back on `outer`, which may be NULL and must outlive it. */
struct pin_variables *pin_variables_new(struct pin_variables *outer);
void pin_variables_free(struct pin_variables *variables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PinVariables, pin_variables_free)

/* After an assignment that is `conditional`, the earlier values are still possible. */
void pin_variables_set(struct pin_variables *variables, const char *name, const GPtrArray *values,
		       bool conditional);

/* What this very scope has, borrowed; or NULL. */
const GPtrArray *pin_variables_own(const struct pin_variables *variables, const char *name);

GPtrArray *pin_variables_get(struct pin_variables *variables, const char *name);
GPtrArray *pin_variables_expand(struct pin_variables *variables, const char *text,
				enum pin_syntax syntax);

/* Counts `values` against what one file may read. False once that is used up. */
bool pin_variables_may_read(struct pin_variables *variables, const GPtrArray *values);

/* Each of `left` followed by each of `right`. */
GPtrArray *pin_values_join(const GPtrArray *left, const GPtrArray *right);

/* A list of one. */
GPtrArray *pin_values_of(const char *text);

/* The value, if there is just one and it is known; else NULL. `values` may be NULL. */
const char *pin_values_only(const GPtrArray *values);
