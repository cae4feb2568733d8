#include "recipe/expr/lexer.h"

#include "base/str.h"

static size_t word_length(const char *text)
{
	size_t length = 0;

	while (g_ascii_isalnum(text[length]) || text[length] == '_')
		length++;
	return length;
}

/* `\x41` or `\u0041`. Returns the digits used, or 0 if they are no character. */
static size_t append_code_point(GString *text, const char *digits, size_t count)
{
	g_autofree char *hex = g_strndup(digits, count);
	gunichar code = str_is_hex(hex, count) ? g_ascii_strtoull(hex, NULL, 16) : 0;

	if (!code || !g_unichar_validate(code))
		return 0;
	g_string_append_unichar(text, code);
	return count;
}

/* `at` follows a backslash. Returns the bytes used; an unknown escape stays as written. */
static size_t append_escape(GString *text, const char *at)
{
	static const char letters[] = "nrtbf\\\"'/", meanings[] = "\n\r\t\b\f\\\"'/";
	const char *known = *at ? strchr(letters, *at) : NULL;
	size_t digits = 0;

	if (known) {
		g_string_append_c(text, meanings[known - letters]);
		return 1;
	}
	if (*at == 'x' || *at == 'u')
		digits = append_code_point(text, at + 1, *at == 'x' ? 2 : 4);
	if (digits)
		return digits + 1;
	g_string_append_c(text, '\\');
	return 0;
}

/* The escapes in which Python differs. */
static size_t append_python_escape(GString *text, const char *at)
{
	size_t octal = 0, digits = *at == 'U' ? append_code_point(text, at + 1, 8) : 0;
	gunichar code = *at == 'a' ? '\a' : *at == 'v' ? '\v' : 0;

	for (; octal < 3 && at[octal] >= '0' && at[octal] <= '7'; octal++)
		code = code * 8 + (at[octal] - '0');
	if (code)
		g_string_append_unichar(text, code);
	if (code || digits || *at == '\n')
		return MAX(octal, digits + 1);
	return append_escape(text, *at == '/' ? "" : at);
}

static bool read_string(struct token *token, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const char *c = token->at + 1;

	for (; *c != *token->at; c++) {
		if (!*c)
			return fail(error, ERR_INVALID, "the string is not closed");
		if (*c == '\\')
			c += (token->dialect ? append_python_escape : append_escape)(text, c + 1);
		else
			g_string_append_c(text, *c);
	}
	token->length = c + 1 - token->at;
	token->literal = json_text(text->str);
	return true;
}

static json_t *parse_number(const char *text)
{
	const char *prefixes = "box", *prefix = NULL;
	gint64 integer;
	char *end;

	if (text[0] == '0' && text[1])
		prefix = strchr(prefixes, g_ascii_tolower(text[1]));
	unsigned base = prefix ? (unsigned[]){ 2, 8, 16 }[prefix - prefixes] : 10;

	if (g_ascii_string_to_signed(prefix ? text + 2 : text, base, 0, G_MAXINT64, &integer, NULL))
		return json_integer(integer);
	double real = g_ascii_strtod(text, &end);

	return !prefix && !*end && strpbrk(text, ".eE") ? json_real(real) : NULL;
}

/* After a dot, as in `list.0.1`, a number is an index and has no fraction. */
static bool read_number(struct token *token, bool after_dot, GError **error)
{
	const char *end = token->at + word_length(token->at);

	if (!after_dot && *end == '.' && g_ascii_isdigit(end[1]))
		end += 1 + word_length(end + 1);
	if (g_ascii_tolower(end[-1]) == 'e' && (*end == '-' || *end == '+') && token->at[1] != 'x')
		end += 1 + word_length(end + 1);
	token->length = end - token->at;
	g_autoptr(GString) digits = g_string_new_len(token->at, token->length);

	g_string_replace(digits, "_", "", 0);
	token->literal = parse_number(digits->str);
	return token->literal || fail(error, ERR_INVALID, "'%s' is not a number", digits->str);
}

static bool read_symbol(struct token *token, GError **error)
{
	static const char *const pairs[] = { "==", "!=", "<=", ">=", "//", "**" };

	token->kind = TOKEN_SYMBOL;
	token->length = 2;
	for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
		if (strncmp(token->at, pairs[i], 2) == 0)
			return true;
	token->length = 1;
	if (strchr("+-*/%~<>=|.,:()[]{}", *token->at))
		return true;
	g_autofree char *character = g_utf8_make_valid(
		token->at, strnlen(token->at, g_utf8_next_char(token->at) - token->at));

	fail(error, ERR_INVALID, "unexpected '%s' in an expression", character);
	if (strchr("&!", *token->at))
		return fail_hint(error, "the logical operators are `and`, `or` and `not`");
	return false;
}

/* The `-` of `-}}` belongs to the delimiter. */
static bool at_end(const char *at, enum expr_dialect dialect)
{
	if (dialect == EXPR_JINJA && strncmp(at + (*at == '-' || *at == '+'), "%}", 2) == 0)
		return true;
	return !*at || strncmp(at, "-}}", 3) == 0;
}

bool token_advance(struct token *token, GError **error)
{
	bool after_dot = token_is(token, ".");
	const char *at = token->at + token->length;

	json_decref(token->literal);
	while (g_ascii_isspace(*at))
		at++;
	*token = (struct token){ TOKEN_LITERAL, at, .dialect = token->dialect };
	if (*at == '"' || *at == '\'')
		return read_string(token, error);
	if (g_ascii_isdigit(*at))
		return read_number(token, after_dot, error);
	token->length = word_length(at);
	token->kind = token->length ? TOKEN_NAME : TOKEN_END;
	return token->length || at_end(at, token->dialect) || read_symbol(token, error);
}
