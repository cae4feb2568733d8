/* The syntax tree of an expression. */
#pragma once

#include "recipe/expr/expr.h"

enum node_kind {
	NODE_LITERAL,
	NODE_VARIABLE,  /* name */
	NODE_LIST,      /* items */
	NODE_MAP,       /* key, value, key, value... */
	NODE_NOT,       /* operand */
	NODE_LOGIC,     /* name is `and` or `or`; left, right */
	NODE_OPERATOR,  /* name; left, right */
	NODE_CONDITION, /* value, condition and perhaps an alternative */
	NODE_INDEX,     /* subject, index */
	NODE_SLICE,     /* subject, start, stop, step */
	NODE_FUNCTION,  /* name; arguments */
	NODE_FILTER,    /* name; subject, arguments */
	NODE_TEST,      /* likewise */
};

struct node {
	enum node_kind kind;
	const char *at; /* in the parsed text */
	char *name;
	char *keyword; /* of an argument that is passed by name */
	json_t *literal;
	GPtrArray *children;
	unsigned height;
};

typedef struct syntax {
	struct node *root;
	GPtrArray *nodes; /* owns them all */
	const char *end;  /* the first token that is no part of the expression */
} Syntax;

/* Reads the longest expression at `text`. On failure, *fault is the place. */
struct syntax *syntax_parse(const char *text, const char **fault, GError **error);
void syntax_free(struct syntax *syntax);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Syntax, syntax_free)

static inline struct node *node_child(const struct node *node, guint index)
{
	return index < node->children->len ? node->children->pdata[index] : NULL;
}

/* Its value. With `blank`, a false conditional without `else` is "" and not an error. */
json_t *node_evaluate(const struct node *node, struct expr_scope *scope, bool blank,
		      GError **error);
