/* What the grammars of expressions and of statements share. */
#pragma once

#include "recipe/expr/lexer.h"
#include "recipe/expr/syntax.h"

/*
 * After the first error the token stays at the end, so that every rule runs out by itself and
 * none has to check for failure.
 */
struct parser {
	struct token token;
	struct syntax *syntax;
	unsigned depth, tokens;
	GError *error;
	const char *fault;
	const char *rest; /* of a template, after the last tag */
};

/* The tree that a rule reads from the text. No token is read before the rule begins. */
struct syntax *parser_run(struct node *(*rule)(struct parser *), const char *text,
			  enum expr_dialect dialect, const char **fault, GError **error);

void parser_stop(struct parser *parser);
void parser_advance(struct parser *parser);
bool parser_accept(struct parser *parser, const char *text);
void parser_expect(struct parser *parser, const char *text);
void parser_refuse(struct parser *parser, const char *wanted);
bool parser_next_is(const struct parser *parser, const char *text);
void parser_add(struct parser *parser, struct node *node, struct node *child);
struct node *parser_node(struct parser *parser, enum node_kind kind, struct node *first_child);
struct node *parser_literal(struct parser *parser, json_t *value);

/* A node that is named after the current token, which must be a name. */
struct node *parser_take_word(struct parser *parser, enum node_kind kind, struct node *first_child);

struct node *parse_expression(struct parser *parser);

/* An expression that stops before `if`. */
struct node *parse_or(struct parser *parser);

/* One item, or a tuple of those with commas between them. */
struct node *parse_tuple(struct parser *parser, struct node *(*item)(struct parser *));

/* The names that a value is assigned to. */
struct node *parse_target(struct parser *parser);

/* What follows a `|`. */
struct node *parse_filter(struct parser *parser, struct node *subject);
