/* The syntax tree of an expression or of a whole template. */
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

	/* Not in EXPR_V1. */
	NODE_TUPLE, /* items */
	NODE_CHAIN, /* comparisons; all but the first lack their left side */

	/* Values that only statements make. */
	NODE_CAPTURE, /* body */
	NODE_MACRO,   /* name; parameters, each a variable with perhaps a default, then the body */
	NODE_MODULE,  /* the template's name */

	NODE_BODY,    /* statements */
	NODE_TEXT,    /* length */
	NODE_OUTPUT,  /* value */
	NODE_SET,     /* target, value */
	NODE_IF,      /* condition, body, condition, body... and perhaps a last body */
	NODE_FOR,     /* target, sequence, condition, body and perhaps another for `else` */
	NODE_WITH,    /* assignments, then the body */
	NODE_INCLUDE, /* the template's name */
	NODE_IMPORT,  /* module, then variables, whose keyword is their name in the module */
	NODE_EXTENDS, /* the template's name */
	NODE_BLOCK,   /* like a macro */
};

struct node {
	enum node_kind kind;
	const char *at; /* in the parsed text */
	char *name;
	char *keyword; /* of an argument that is passed by name; "*" and "**" spread one */
	char *path;    /* of a method call on names alone: "os.environ.get" */
	json_t *literal;
	GPtrArray *children;
	unsigned height;
	size_t length;          /* of a text, or of a body's source */
	bool isolated : 1;      /* an included or imported template sees only the globals */
	bool may_be_absent : 1; /* `ignore missing` */
};

typedef struct syntax {
	struct node *root;
	GPtrArray *nodes; /* owns them all */
	const char *end;  /* the first token that is no part of the expression */
} Syntax;

/* Reads the longest expression at `text`. On failure, *fault is the place. */
struct syntax *syntax_parse(const char *text, enum expr_dialect dialect, const char **fault,
			    GError **error);

/* Reads a whole Jinja template. The root is a NODE_BODY. */
struct syntax *syntax_parse_template(const char *text, const char **fault, GError **error);
void syntax_free(struct syntax *syntax);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Syntax, syntax_free)

static inline struct node *node_child(const struct node *node, guint index)
{
	return index < node->children->len ? node->children->pdata[index] : NULL;
}

/* Its value. With `blank`, a false conditional without `else` is "" and not an error. */
json_t *node_evaluate(const struct node *node, struct expr_scope *scope, bool blank,
		      GError **error);
