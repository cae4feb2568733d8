/* The tokens of an expression. */
#pragma once

#include "recipe/expr/expr.h"

enum token_kind {
	TOKEN_END,
	TOKEN_NAME,
	TOKEN_LITERAL,
	TOKEN_SYMBOL,
};

struct token {
	enum token_kind kind;
	const char *at;
	size_t length;
	json_t *literal; /* owned */
	enum expr_dialect dialect;
};

/* Replaces *token with the one after it. To begin, give a zeroed token whose `at` is the text. */
bool token_advance(struct token *token, GError **error);

/* Whether it is this symbol or word. */
static inline bool token_is(const struct token *token, const char *text)
{
	return *token->at == *text && token->kind != TOKEN_LITERAL &&
	       token->length == strlen(text) && memcmp(token->at, text, token->length) == 0;
}
