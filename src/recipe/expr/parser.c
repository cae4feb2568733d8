#include "recipe/expr/parser.h"

#include "base/str.h"

/* Binary operators, from the loosest to the tightest. All group to the left, as in minijinja. */
static const char *const operator_levels[][8] = {
	{ "==", "!=", "<", "<=", ">", ">=", "in" },
	{ "+", "-" },
	{ "~" },
	{ "*", "/", "//", "%" },
	{ "**" },
};

static void free_node(gpointer data)
{
	struct node *node = data;

	g_free(node->name);
	g_free(node->keyword);
	g_free(node->path);
	json_decref(node->literal);
	g_ptr_array_unref(node->children);
	g_free(node);
}

void syntax_free(struct syntax *syntax)
{
	if (syntax)
		g_ptr_array_unref(syntax->nodes);
	g_free(syntax);
}

void parser_stop(struct parser *parser)
{
	if (!parser->fault)
		parser->fault = parser->token.at;
	json_decref(parser->token.literal);
	parser->token = (struct token){ TOKEN_END, "" };
}

static void refuse_size(struct parser *parser, const char *measure, int limit)
{
	if (!parser->error)
		fail(&parser->error, ERR_INVALID, "the expression's %s is over the limit of %d",
		     measure, limit);
	parser_stop(parser);
}

void parser_refuse(struct parser *parser, const char *wanted)
{
	const struct token *token = &parser->token;

	if (!parser->error && token->kind == TOKEN_END)
		fail(&parser->error, ERR_INVALID, "expected %s, but the expression ends", wanted);
	else if (!parser->error)
		fail(&parser->error, ERR_INVALID, "expected %s, not '%.*s'", wanted,
		     (int)token->length, token->at);
	parser_stop(parser);
}

void parser_advance(struct parser *parser)
{
	if (++parser->tokens > EXPR_MAX_TOKENS)
		refuse_size(parser, "length in tokens", EXPR_MAX_TOKENS);
	else if (!token_advance(&parser->token, &parser->error))
		parser_stop(parser);
}

bool parser_accept(struct parser *parser, const char *text)
{
	if (!token_is(&parser->token, text))
		return false;
	parser_advance(parser);
	return true;
}

void parser_expect(struct parser *parser, const char *text)
{
	if (parser_accept(parser, text))
		return;
	g_autofree char *wanted = g_strdup_printf("'%s'", text);

	parser_refuse(parser, wanted);
}

bool parser_next_is(const struct parser *parser, const char *text)
{
	struct token next = parser->token;

	next.literal = NULL;
	bool found = token_advance(&next, NULL) && token_is(&next, text);

	json_decref(next.literal);
	return found;
}

void parser_add(struct parser *parser, struct node *node, struct node *child)
{
	g_ptr_array_add(node->children, child);
	node->height = MAX(node->height, child->height + 1);
	if (node->height > EXPR_MAX_DEPTH)
		refuse_size(parser, "depth", EXPR_MAX_DEPTH);
}

struct node *parser_node(struct parser *parser, enum node_kind kind, struct node *first_child)
{
	struct node *node = g_new(struct node, 1);

	*node = (struct node){ kind, parser->token.at, .children = g_ptr_array_new() };
	g_ptr_array_add(parser->syntax->nodes, node);
	if (first_child)
		parser_add(parser, node, first_child);
	return node;
}

struct node *parser_literal(struct parser *parser, json_t *value)
{
	struct node *node = parser_node(parser, NODE_LITERAL, NULL);

	node->literal = value;
	return node;
}

/* A node that is named after the current token, which it uses up. */
static struct node *take_named(struct parser *parser, enum node_kind kind, struct node *first_child)
{
	struct node *node = parser_node(parser, kind, first_child);

	node->name = g_strndup(parser->token.at, parser->token.length);
	parser_advance(parser);
	return node;
}

struct node *parser_take_word(struct parser *parser, enum node_kind kind, struct node *first_child)
{
	if (parser->token.kind != TOKEN_NAME)
		parser_refuse(parser, "a name");
	return take_named(parser, kind, first_child);
}

/* Follows a rule that may come back to itself, within the limit on depth. */
static struct node *nested(struct parser *parser, struct node *(*rule)(struct parser *))
{
	if (++parser->depth > EXPR_MAX_DEPTH)
		refuse_size(parser, "depth", EXPR_MAX_DEPTH);
	struct node *node = rule(parser);

	parser->depth--;
	return node;
}

static struct node *read_conditional(struct parser *parser);

struct node *parse_expression(struct parser *parser)
{
	return nested(parser, read_conditional);
}

static bool at_tuple_end(const struct token *token)
{
	return token->kind == TOKEN_END || token_is(token, "}") || token_is(token, ")") ||
	       token_is(token, "=") || token_is(token, "in");
}

struct node *parse_tuple(struct parser *parser, struct node *(*item)(struct parser *))
{
	struct node *first = item(parser);

	if (!token_is(&parser->token, ","))
		return first;
	struct node *tuple = parser_node(parser, NODE_TUPLE, first);

	tuple->at = first->at;
	while (parser_accept(parser, ",") && !at_tuple_end(&parser->token))
		parser_add(parser, tuple, item(parser));
	return tuple;
}

static struct node *read_target_item(struct parser *parser)
{
	if (!parser_accept(parser, "("))
		return parser_take_word(parser, NODE_VARIABLE, NULL);
	struct node *node = nested(parser, parse_target);

	parser_expect(parser, ")");
	return node;
}

struct node *parse_target(struct parser *parser)
{
	return parse_tuple(parser, read_target_item);
}

static struct node *read_argument(struct parser *parser)
{
	char *keyword = NULL;

	if (parser->token.dialect &&
	    (token_is(&parser->token, "*") || token_is(&parser->token, "**"))) {
		keyword = g_strndup(parser->token.at, parser->token.length);
		parser_advance(parser);
	} else if (parser->token.kind == TOKEN_NAME && parser_next_is(parser, "=")) {
		keyword = g_strndup(parser->token.at, parser->token.length);
		parser_advance(parser);
		parser_expect(parser, "=");
	}
	struct node *argument = parse_expression(parser);

	argument->keyword = keyword;
	return argument;
}

/* Items with commas between them, and perhaps one after, up to `closer`. */
static struct node *read_items(struct parser *parser, struct node *node, const char *closer)
{
	bool is_call =
		node->kind != NODE_LIST && node->kind != NODE_TUPLE && node->kind != NODE_MAP;

	while (!token_is(&parser->token, closer)) {
		parser_add(parser, node,
			   is_call ? read_argument(parser) : parse_expression(parser));
		if (node->kind == NODE_MAP) {
			parser_expect(parser, ":");
			parser_add(parser, node, parse_expression(parser));
		}
		if (!parser_accept(parser, ","))
			break;
	}
	parser_expect(parser, closer);
	return node;
}

static struct node *read_parenthesised(struct parser *parser)
{
	enum node_kind kind = parser->token.dialect ? NODE_TUPLE : NODE_LIST;

	if (parser_accept(parser, ")"))
		return parser_node(parser, kind, NULL);
	struct node *node = parse_expression(parser);

	if (parser_accept(parser, ","))
		return read_items(parser, parser_node(parser, kind, node), ")");
	parser_expect(parser, ")");
	return node;
}

/* Adjacent strings are one. */
static struct node *read_literal(struct parser *parser)
{
	struct node *node = parser_literal(parser, g_steal_pointer(&parser->token.literal));
	g_autoptr(GString) text = g_string_new(json_string_value(node->literal));

	parser_advance(parser);
	for (; json_is_string(node->literal) && json_is_string(parser->token.literal);
	     parser_advance(parser))
		g_string_append(text, json_string_value(parser->token.literal));
	if (json_is_string(node->literal))
		json_string_set(node->literal, text->str);
	return node;
}

static struct node *read_primary(struct parser *parser)
{
	if (parser->token.kind == TOKEN_LITERAL)
		return read_literal(parser);
	if (parser->token.dialect == EXPR_PYTHON && g_ascii_islower(*parser->token.at))
		return parser_take_word(parser, NODE_VARIABLE, NULL);
	if (parser_accept(parser, "true") || parser_accept(parser, "True"))
		return parser_literal(parser, json_true());
	if (parser_accept(parser, "false") || parser_accept(parser, "False"))
		return parser_literal(parser, json_false());
	if (parser_accept(parser, "none") || parser_accept(parser, "None"))
		return parser_literal(parser, json_null());
	if (parser->token.kind == TOKEN_NAME)
		return take_named(parser, NODE_VARIABLE, NULL);
	if (parser_accept(parser, "("))
		return read_parenthesised(parser);
	if (parser_accept(parser, "["))
		return read_items(parser, parser_node(parser, NODE_LIST, NULL), "]");
	if (parser_accept(parser, "{"))
		return read_items(parser, parser_node(parser, NODE_MAP, NULL), "}");
	parser_refuse(parser, "a value");
	return parser_literal(parser, json_null());
}

static struct node *read_bound(struct parser *parser)
{
	if (token_is(&parser->token, ":") || token_is(&parser->token, "]"))
		return parser_literal(parser, json_null());
	return parse_expression(parser);
}

static struct node *read_subscript(struct parser *parser, struct node *subject)
{
	struct node *node = parser_node(parser, NODE_INDEX, subject);

	parser_add(parser, node, read_bound(parser));
	while (node->children->len < 4 && parser_accept(parser, ":")) {
		node->kind = NODE_SLICE;
		parser_add(parser, node, read_bound(parser));
	}
	parser_expect(parser, "]");
	return node;
}

/* `env` and `os` only qualify the names of functions. `git` may also be a variable. */
static bool is_namespace(const struct node *node, bool is_call)
{
	return node->kind == NODE_VARIABLE &&
	       (g_strv_contains(STRV("env", "os", "os.environ", "environ"), node->name) ||
		(is_call && str_equal(node->name, "git")));
}

/* "a.b" for a variable with members, else NULL. */
static char *dotted_path(const struct node *node)
{
	if (node->kind == NODE_VARIABLE)
		return g_strdup(node->name);
	g_autofree char *start =
		node->kind == NODE_INDEX && node->name ? dotted_path(node_child(node, 0)) : NULL;

	return start ? g_strconcat(start, ".", node->name, NULL) : NULL;
}

static struct node *read_member(struct parser *parser, struct node *subject)
{
	if (json_is_integer(parser->token.literal)) {
		struct node *node = parser_node(parser, NODE_INDEX, subject);

		parser_add(parser, node, read_literal(parser));
		return node;
	}
	struct node *node = parser_take_word(parser, NODE_INDEX, subject);

	if (!parser->token.dialect && is_namespace(subject, token_is(&parser->token, "("))) {
		str_replace(&subject->name, g_strconcat(subject->name, ".", node->name, NULL));
		return subject;
	}
	if (!parser_accept(parser, "(")) {
		parser_add(parser, node, parser_literal(parser, json_text(node->name)));
		return node;
	}
	node->path = parser->token.dialect ? dotted_path(node) : NULL;
	node->kind = NODE_FUNCTION;
	str_replace(&node->name, g_strconcat(".", node->name, NULL));
	return read_items(parser, node, ")");
}

static struct node *read_suffixes(struct parser *parser, struct node *node)
{
	for (;;) {
		if (parser_accept(parser, ".")) {
			node = read_member(parser, node);
		} else if (parser_accept(parser, "[")) {
			node = read_subscript(parser, node);
		} else if (node->kind == NODE_VARIABLE && parser_accept(parser, "(")) {
			node->kind = NODE_FUNCTION;
			read_items(parser, node, ")");
		} else {
			return node;
		}
	}
}

static struct node *read_signed(struct parser *parser)
{
	if (!token_is(&parser->token, "-") &&
	    !(parser->token.dialect && token_is(&parser->token, "+")))
		return read_suffixes(parser, read_primary(parser));
	struct node *node =
		take_named(parser, NODE_OPERATOR, parser_literal(parser, json_integer(0)));

	parser_add(parser, node, nested(parser, read_signed));
	return node;
}

/* A test's one argument needs no parentheses: `x is startingwith "a"`. */
static bool at_bare_argument(const struct token *token)
{
	g_autofree char *word = g_strndup(token->at, token->length);

	if (token->dialect == EXPR_PYTHON)
		return false;
	return token->kind == TOKEN_LITERAL || token_is(token, "[") ||
	       (token->kind == TOKEN_NAME &&
		!g_strv_contains(STRV("and", "or", "if", "else", "is", "in", "not"), word));
}

static struct node *read_test(struct parser *parser, struct node *subject)
{
	bool negated = parser_accept(parser, "not");
	struct node *node = parser_take_word(parser, NODE_TEST, subject);

	if (parser_accept(parser, "("))
		read_items(parser, node, ")");
	else if (at_bare_argument(&parser->token))
		parser_add(parser, node, read_signed(parser));
	return negated ? parser_node(parser, NODE_NOT, node) : node;
}

struct node *parse_filter(struct parser *parser, struct node *subject)
{
	struct node *node = parser_take_word(parser, NODE_FILTER, subject);

	return parser_accept(parser, "(") ? read_items(parser, node, ")") : node;
}

static struct node *read_filtered(struct parser *parser)
{
	struct node *node = read_signed(parser);

	for (;;) {
		if (parser_accept(parser, "is")) {
			node = read_test(parser, node);
		} else if (parser->token.dialect != EXPR_PYTHON && parser_accept(parser, "|")) {
			node = parse_filter(parser, node);
		} else {
			return node;
		}
	}
}

static bool at_operator(const struct parser *parser, size_t level)
{
	for (const char *const *symbol = operator_levels[level]; *symbol; symbol++)
		if (token_is(&parser->token, *symbol))
			return true;
	return false;
}

static struct node *read_operators(struct parser *parser, size_t level)
{
	if (level == G_N_ELEMENTS(operator_levels))
		return read_filtered(parser);
	struct node *node = read_operators(parser, level + 1);

	for (;;) {
		bool negated = !level && token_is(&parser->token, "not") &&
			       parser_next_is(parser, "in") && parser_accept(parser, "not");

		if (!at_operator(parser, level))
			return node;
		node = take_named(parser, NODE_OPERATOR, node);
		parser_add(parser, node, read_operators(parser, level + 1));
		if (negated)
			node = parser_node(parser, NODE_NOT, node);
	}
}

/* Python's `a < b < c` is `a < b and b < c`. */
static struct node *read_comparisons(struct parser *parser)
{
	struct node *left = read_operators(parser, 1), *chain = NULL;

	for (;;) {
		bool negated = token_is(&parser->token, "not") && parser_next_is(parser, "in") &&
			       parser_accept(parser, "not");

		if (!at_operator(parser, 0))
			return chain ? chain : left;
		struct node *link = take_named(parser, NODE_OPERATOR, chain ? NULL : left);

		if (negated)
			str_replace(&link->name, g_strdup("not in"));
		parser_add(parser, link, read_operators(parser, 1));
		chain = chain ? chain : parser_node(parser, NODE_CHAIN, NULL);
		chain->at = link->at;
		parser_add(parser, chain, link);
	}
}

static struct node *read_not(struct parser *parser)
{
	if (parser_accept(parser, "not"))
		return parser_node(parser, NODE_NOT, nested(parser, read_not));
	return parser->token.dialect ? read_comparisons(parser) : read_operators(parser, 0);
}

static struct node *read_logic(struct parser *parser, const char *word,
			       struct node *(*operand)(struct parser *))
{
	struct node *node = operand(parser);

	while (token_is(&parser->token, word)) {
		node = take_named(parser, NODE_LOGIC, node);
		parser_add(parser, node, operand(parser));
	}
	return node;
}

static struct node *read_and(struct parser *parser)
{
	return read_logic(parser, "and", read_not);
}

struct node *parse_or(struct parser *parser)
{
	return read_logic(parser, "or", read_and);
}

static struct node *read_conditional(struct parser *parser)
{
	struct node *node = parse_or(parser);

	while (token_is(&parser->token, "if")) {
		node = take_named(parser, NODE_CONDITION, node);
		parser_add(parser, node, parse_or(parser));
		if (parser_accept(parser, "else"))
			parser_add(parser, node, parse_expression(parser));
	}
	return node;
}

struct syntax *parser_run(struct node *(*rule)(struct parser *), const char *text,
			  enum expr_dialect dialect, const char **fault, GError **error)
{
	g_autoptr(Syntax) syntax = g_new0(struct syntax, 1);
	struct parser parser = { .token = { .at = text, .dialect = dialect }, .syntax = syntax };

	syntax->nodes = g_ptr_array_new_with_free_func(free_node);
	syntax->root = rule(&parser);
	syntax->end = parser.token.at;
	json_decref(parser.token.literal);
	if (!parser.error)
		return g_steal_pointer(&syntax);
	*fault = parser.fault;
	return or_null(fail_with(error, &parser.error));
}

static struct node *read_root(struct parser *parser)
{
	parser_advance(parser);
	return parser->token.dialect ? parse_tuple(parser, parse_expression)
				     : parse_expression(parser);
}

struct syntax *syntax_parse(const char *text, enum expr_dialect dialect, const char **fault,
			    GError **error)
{
	return parser_run(read_root, text, dialect, fault, error);
}
