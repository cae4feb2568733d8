#include "base/str.h"
#include "recipe/expr/parser.h"

#define SPACES " \t\n\r\f\v"

static struct node *read_body(struct parser *parser, const struct node *opener,
			      const char *const *enders);

G_GNUC_PRINTF(3, 4)
static void refuse_at(struct parser *parser, const char *at, const char *format, ...)
{
	g_autofree char *message = STR_FORMAT_ARGS(format);

	if (!parser->error) {
		fail(&parser->error, ERR_INVALID, "%s", message);
		parser->fault = at;
	}
	parser_stop(parser);
}

/* Reads the first token inside the tag at `opener`. */
static void open_tag(struct parser *parser, const char *opener)
{
	json_decref(parser->token.literal);
	parser->token = (struct token){ .at = opener + 2 + (opener[2] == '-' || opener[2] == '+'),
					.dialect = EXPR_JINJA };
	parser->tokens = 0;
	parser_advance(parser);
}

/* Goes on after a closer. A `-` before it eats the spaces that follow. */
static void resume(struct parser *parser, const char *closer, bool trims)
{
	parser->rest = closer + 2 + (trims ? strspn(closer + 2, SPACES) : 0);
}

static void close_tag(struct parser *parser, const char *closer)
{
	const char *at = parser->token.at;
	bool has_sign = *at == '-' || (*at == '+' && *closer == '%');

	if (strncmp(at + has_sign, closer, 2) == 0)
		resume(parser, at + has_sign, *at == '-');
	else
		parser_refuse(parser, *closer == '%' ? "'%}'" : "'}}'");
}

static struct node *read_values(struct parser *parser)
{
	return parse_tuple(parser, parse_expression);
}

/* The rest of a tag, then statements up to one of `enders`, which is then the token. */
static struct node *read_branch(struct parser *parser, const struct node *opener,
				const char *const *enders)
{
	parser_accept(parser, ":");
	close_tag(parser, "%}");
	if (++parser->depth > EXPR_MAX_DEPTH / 2)
		refuse_at(parser, opener->at, "statements nest deeper than the limit of %d",
			  EXPR_MAX_DEPTH / 2);
	struct node *body = read_body(parser, opener, enders);

	parser->depth--;
	return body;
}

/* The rest of a tag, then a body and the word that ends it. */
static void add_enclosed(struct parser *parser, struct node *node, const struct node *opener,
			 const char *ender)
{
	parser_add(parser, node, read_branch(parser, opener, STRV(ender)));
	parser_expect(parser, ender);
}

static void read_if(struct parser *parser, struct node *node)
{
	do {
		parser_add(parser, node, read_values(parser));
		parser_add(parser, node, read_branch(parser, node, STRV("endif", "elif", "else")));
	} while (parser_accept(parser, "elif"));
	if (parser_accept(parser, "else"))
		parser_add(parser, node, read_branch(parser, node, STRV("endif")));
	parser_expect(parser, "endif");
}

static void read_for(struct parser *parser, struct node *node)
{
	parser_add(parser, node, parse_target(parser));
	parser_expect(parser, "in");
	parser_add(parser, node, parse_tuple(parser, parse_or));
	parser_add(parser, node,
		   parser_accept(parser, "if") ? parse_expression(parser)
					       : parser_literal(parser, json_true()));
	if (token_is(&parser->token, "recursive"))
		refuse_at(parser, parser->token.at,
			  "recursive loops are not supported; write a macro that calls itself");
	parser_add(parser, node, read_branch(parser, node, STRV("endfor", "else")));
	if (parser_accept(parser, "else"))
		parser_add(parser, node, read_branch(parser, node, STRV("endfor")));
	parser_expect(parser, "endfor");
}

/* Filters, then the body whose text they are for. */
static struct node *read_captured(struct parser *parser, const struct node *opener,
				  const char *ender, bool begins_with_filter)
{
	struct node *capture = parser_node(parser, NODE_CAPTURE, NULL);
	struct node *value = begins_with_filter ? parse_filter(parser, capture) : capture;

	while (parser_accept(parser, "|"))
		value = parse_filter(parser, value);
	add_enclosed(parser, capture, opener, ender);
	return value;
}

static void read_set(struct parser *parser, struct node *node)
{
	struct node *target = parse_target(parser);

	if (target->kind == NODE_VARIABLE && parser_accept(parser, "."))
		target = parser_take_word(parser, NODE_INDEX, target);
	parser_add(parser, node, target);
	parser_add(parser, node,
		   parser_accept(parser, "=") ? read_values(parser)
					      : read_captured(parser, node, "endset", false));
}

static void read_filter(struct parser *parser, struct node *node)
{
	parser_add(parser, node, read_captured(parser, node, "endfilter", true));
}

static void read_value(struct parser *parser, struct node *node)
{
	parser_add(parser, node, read_values(parser));
}

static void read_with(struct parser *parser, struct node *node)
{
	for (bool more = parser->token.kind != TOKEN_END; more; more = parser_accept(parser, ",")) {
		struct node *assignment = parser_node(parser, NODE_SET, parse_target(parser));

		parser_expect(parser, "=");
		parser_add(parser, assignment, parse_expression(parser));
		parser_add(parser, node, assignment);
	}
	add_enclosed(parser, node, node, "endwith");
}

/* What follows the opening parenthesis. */
static void read_parameters(struct parser *parser, struct node *macro)
{
	while (!token_is(&parser->token, ")")) {
		struct node *parameter = parser_take_word(parser, NODE_VARIABLE, NULL);

		if (parser_accept(parser, "="))
			parser_add(parser, parameter, parse_expression(parser));
		parser_add(parser, macro, parameter);
		if (!parser_accept(parser, ","))
			break;
	}
	parser_expect(parser, ")");
}

static void read_macro(struct parser *parser, struct node *node)
{
	struct node *target = parser_take_word(parser, NODE_VARIABLE, NULL);
	struct node *macro = parser_node(parser, NODE_MACRO, NULL);

	macro->name = g_strdup(target->name);
	parser_expect(parser, "(");
	read_parameters(parser, macro);
	add_enclosed(parser, macro, node, "endmacro");
	parser_add(parser, node, target);
	parser_add(parser, node, macro);
}

/* The body becomes a macro that is passed as `caller`. */
static void read_call(struct parser *parser, struct node *node)
{
	struct node *caller = parser_node(parser, NODE_MACRO, NULL);

	caller->name = g_strdup("caller");
	caller->keyword = g_strdup("caller");
	if (parser_accept(parser, "("))
		read_parameters(parser, caller);
	struct node *call = parse_expression(parser);

	if (call->kind != NODE_FUNCTION)
		refuse_at(parser, call->at, "expected the call of a macro");
	add_enclosed(parser, caller, node, "endcall");
	parser_add(parser, call, caller);
	parser_add(parser, node, call);
}

static void read_block(struct parser *parser, struct node *node)
{
	const char *name = parser_take_word(parser, NODE_VARIABLE, NULL)->name;

	node->isolated = !parser_accept(parser, "scoped");
	add_enclosed(parser, node, node, "endblock");
	if (*name)
		parser_accept(parser, name);
	str_replace(&node->name, g_strdup(name));
}

static bool at_context(const struct parser *parser)
{
	return (token_is(&parser->token, "with") || token_is(&parser->token, "without")) &&
	       parser_next_is(parser, "context");
}

static void read_context(struct parser *parser, struct node *node, bool isolated)
{
	node->isolated = at_context(parser) ? token_is(&parser->token, "without") : isolated;
	if (at_context(parser)) {
		parser_advance(parser);
		parser_advance(parser);
	}
}

static void read_include(struct parser *parser, struct node *node)
{
	parser_add(parser, node, parse_expression(parser));
	node->may_be_absent = parser_accept(parser, "ignore");
	if (node->may_be_absent)
		parser_expect(parser, "missing");
	read_context(parser, node, false);
}

static struct node *read_module(struct parser *parser)
{
	struct node *module = parser_node(parser, NODE_MODULE, NULL);

	parser_add(parser, module, parse_expression(parser));
	return module;
}

static void read_import(struct parser *parser, struct node *node)
{
	struct node *module = read_module(parser);

	parser_expect(parser, "as");
	parser_add(parser, node, parser_take_word(parser, NODE_VARIABLE, NULL));
	parser_add(parser, node, module);
	read_context(parser, module, true);
}

static void read_from(struct parser *parser, struct node *node)
{
	struct node *module = read_module(parser);

	parser_add(parser, node, module);
	parser_expect(parser, "import");
	do {
		struct node *name = parser_take_word(parser, NODE_VARIABLE, NULL);
		struct node *alias = parser_accept(parser, "as")
					     ? parser_take_word(parser, NODE_VARIABLE, NULL)
					     : name;

		alias->keyword = g_strdup(name->name);
		parser_add(parser, node, alias);
	} while (parser_accept(parser, ",") && !at_context(parser));
	read_context(parser, module, true);
}

/* The text from the last tag up to `end`, less the spaces that a `-` there eats. */
static void add_text(struct parser *parser, struct node *body, const char *end)
{
	if (!*end && end > parser->rest && end[-1] == '\n')
		end--;
	else if (*end && end[2] == '-')
		while (end > parser->rest && g_ascii_isspace(end[-1]))
			end--;
	if (end == parser->rest)
		return;
	struct node *text = parser_node(parser, NODE_TEXT, NULL);

	text->at = parser->rest;
	text->length = end - parser->rest;
	parser_add(parser, body, text);
}

static bool is_raw_end(const char *opener)
{
	const char *word = opener + 2 + (opener[2] == '-' || opener[2] == '+');

	word += strspn(word, SPACES);
	if (strncmp(word, "endraw", strlen("endraw")) != 0)
		return false;
	word += strlen("endraw");
	word += strspn(word, SPACES);
	return strncmp(word + (*word == '-' || *word == '+'), "%}", 2) == 0;
}

static void read_raw(struct parser *parser, struct node *node)
{
	close_tag(parser, "%}");
	const char *end = parser->error ? NULL : strstr(parser->rest, "{%");

	while (end && !is_raw_end(end))
		end = strstr(end + 2, "{%");
	if (!end) {
		refuse_at(parser, node->at, "'raw' has no {%% endraw %%}");
		return;
	}
	add_text(parser, node, end);
	open_tag(parser, end);
	parser_advance(parser);
}

static const struct statement {
	const char *word;
	enum node_kind kind;
	void (*read)(struct parser *parser, struct node *node);
} statements[] = {
	{ "set", NODE_SET, read_set },          { "if", NODE_IF, read_if },
	{ "for", NODE_FOR, read_for },          { "block", NODE_BLOCK, read_block },
	{ "call", NODE_OUTPUT, read_call },     { "extends", NODE_EXTENDS, read_value },
	{ "filter", NODE_OUTPUT, read_filter }, { "from", NODE_IMPORT, read_from },
	{ "import", NODE_SET, read_import },    { "include", NODE_INCLUDE, read_include },
	{ "macro", NODE_SET, read_macro },      { "print", NODE_OUTPUT, read_value },
	{ "raw", NODE_BODY, read_raw },         { "with", NODE_WITH, read_with },
};

static void refuse_statement(struct parser *parser, const struct node *opener, const char *ender)
{
	g_autofree char *word = g_strndup(parser->token.at, parser->token.length);
	g_autoptr(GPtrArray) words = strings_new();

	if (parser->token.kind != TOKEN_NAME) {
		parser_refuse(parser, "a statement");
		return;
	}
	bool closes =
		g_str_has_prefix(word, "end") || str_equal(word, "else") || str_equal(word, "elif");

	refuse_at(parser, parser->token.at, "%s '%s'", closes ? "unexpected" : "unknown statement",
		  word);
	for (size_t i = 0; i < G_N_ELEMENTS(statements); i++)
		strings_add(words, statements[i].word);
	strings_add(words, "elif");
	const char *nearest = closes ? NULL : str_nearest(word, strings_vector(words));

	if (str_equal(word, "do"))
		fail_hint(&parser->error, "write {%% set _ = ... %%}");
	else if (nearest)
		fail_hint(&parser->error, "did you mean '%s'?", nearest);
	else if (opener)
		fail_hint(&parser->error, "the '%s' before it ends with {%% %s %%}", opener->name,
			  ender);
}

static bool read_statement(struct parser *parser, struct node *body)
{
	for (size_t i = 0; i < G_N_ELEMENTS(statements); i++) {
		if (!token_is(&parser->token, statements[i].word))
			continue;
		struct node *node = parser_take_word(parser, statements[i].kind, NULL);

		statements[i].read(parser, node);
		close_tag(parser, "%}");
		parser_add(parser, body, node);
		return true;
	}
	return false;
}

static void read_output(struct parser *parser, struct node *body, const char *opener)
{
	open_tag(parser, opener);
	struct node *node = parser_node(parser, NODE_OUTPUT, read_values(parser));

	node->at = opener;
	if (!*parser->token.at)
		refuse_at(parser, opener, "expected '}}' to end the expression");
	close_tag(parser, "}}");
	parser_add(parser, body, node);
}

static void skip_comment(struct parser *parser, const char *opener)
{
	const char *start = opener + 2 + (opener[2] == '-'), *closer = strstr(start, "#}");

	if (closer) {
		resume(parser, closer, closer > start && closer[-1] == '-');
		return;
	}
	refuse_at(parser, opener, "the comment has no '#}'");
	fail_hint(&parser->error, "to keep '{#' as text, write {{ '{#' }}");
}

/* The next `{{`, `{%` or `{#`, or the end of the text. */
static const char *find_opener(const char *text)
{
	while (*(text = strchrnul(text, '{')) && !(text[1] && strchr("{%#", text[1])))
		text++;
	return text;
}

static bool at_one_of(const struct parser *parser, const char *const *words)
{
	while (words && *words && !token_is(&parser->token, *words))
		words++;
	return words && *words;
}

static struct node *read_body(struct parser *parser, const struct node *opener,
			      const char *const *enders)
{
	struct node *body = parser_node(parser, NODE_BODY, NULL);

	body->at = parser->rest;
	while (!parser->error) {
		const char *tag = find_opener(parser->rest);

		add_text(parser, body, tag);
		body->length = tag - body->at;
		if (!*tag && opener)
			refuse_at(parser, opener->at, "'%s' has no {%% %s %%}", opener->name,
				  *enders);
		if (!*tag || parser->error)
			break;
		if (parser->syntax->nodes->len > EXPR_MAX_NODES) {
			refuse_at(parser, tag, "the template has more parts than the limit of %d",
				  EXPR_MAX_NODES);
		} else if (tag[1] == '#') {
			skip_comment(parser, tag);
		} else if (tag[1] == '{') {
			read_output(parser, body, tag);
		} else {
			open_tag(parser, tag);
			if (at_one_of(parser, enders))
				break;
			if (!read_statement(parser, body))
				refuse_statement(parser, opener, opener ? *enders : NULL);
		}
	}
	return body;
}

static struct node *read_template(struct parser *parser)
{
	parser->rest = parser->token.at;
	return read_body(parser, NULL, NULL);
}

struct syntax *syntax_parse_template(const char *text, const char **fault, GError **error)
{
	return parser_run(read_template, text, EXPR_JINJA, fault, error);
}
