#include "upstream/pin_formats/starlark_tokens.h"

#include "base/str.h"

static const char *skip_blanks(const char *at, int *indent)
{
	for (;; at++) {
		if (*at == '#')
			at += strcspn(at, "\n");
		if (*at == '\\' && at[1] == '\n')
			at++;
		else if (*at == '\n')
			*indent = 0;
		else if (!g_ascii_isspace(*at))
			return at;
		else if (*indent >= 0)
			++*indent;
	}
}

static void read_string(struct starlark_token *token, const char *quote)
{
	token->kind = STARLARK_STRING;
	token->is_long = quote[1] == *quote && quote[2] == *quote;
	size_t width = token->is_long ? 3 : 1;
	const char *at = token->text = quote + width;

	while (*at && strncmp(at, quote, width) != 0 && (token->is_long || *at != '\n'))
		at += at[0] == '\\' && at[1] ? 2 : 1;
	token->length = at - token->text;
	token->end = *at == *quote ? at + width : at;
}

static struct starlark_token token_at(const char *at, int indent)
{
	at = skip_blanks(at, &indent);
	struct starlark_token token = { .text = at, .indent = indent };
	const char *quote = at + (*at && strchr("rfb", *at));

	if (*quote == '"' || *quote == '\'') {
		token.is_formatted = *at == 'f';
		read_string(&token, quote);
		return token;
	}
	while (g_ascii_isalnum(at[token.length]) || at[token.length] == '_')
		token.length++;
	token.kind = token.length ? STARLARK_NAME : *at ? STARLARK_SIGN : STARLARK_END;
	if (token.kind == STARLARK_SIGN)
		token.length = strchr("=!<>+", *at) && at[1] == '=' ? 2 : 1;
	token.end = at + token.length;
	return token;
}

struct starlark_token starlark_first(const char *text)
{
	return token_at(text, 0);
}

struct starlark_token starlark_next(const struct starlark_token *token)
{
	return token_at(token->end, -1);
}

bool starlark_is(const struct starlark_token *token, const char *text)
{
	return token->kind != STARLARK_STRING && *token->text == *text &&
	       strncmp(token->text, text, token->length) == 0 && !text[token->length];
}
