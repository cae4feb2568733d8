#include "base/str.h"
#include "recipe/expr/syntax.h"
#include "recipe/expr/value.h"

#define OPENER "${{"

bool is_template(const char *text)
{
	return strstr(text, OPENER) != NULL;
}

/* The first `{% ... %}` statement, which Jinja has and recipes do not, or NULL. */
static const char *find_statement(const char *text)
{
	for (const char *at = text; (at = strstr(at, "{%")); at += 2) {
		const char *word = at + 2 + strspn(at + 2, "-+ \n");
		g_autofree char *keyword = g_strndup(word, strspn(word, G_CSET_a_2_z));

		if (g_strv_contains(STRV("if", "for", "set", "raw", "with", "macro"), keyword))
			return at;
	}
	return NULL;
}

static struct syntax *parse_whole(const char *text, enum expr_dialect dialect, const char **fault,
				  GError **error)
{
	g_autoptr(Syntax) syntax = syntax_parse(text, dialect, fault, error);

	if (!syntax || !*syntax->end)
		return g_steal_pointer(&syntax);
	*fault = syntax->end;
	return or_null(fail(error, ERR_INVALID, "unexpected text after the expression"));
}

/* Reads from an opener, and moves *at past the closer. `-` inside either one eats spaces. */
static struct syntax *parse_embedded(const char **at, const char **fault, GError **error)
{
	const char *start = *at + strlen(OPENER);
	g_autoptr(Syntax) syntax =
		syntax_parse(start + (*start == '-' || *start == '+'), EXPR_V1, fault, error);

	if (!syntax)
		return NULL;
	bool trims = *syntax->end == '-';

	if (strncmp(syntax->end + trims, "}}", 2) != 0) {
		*fault = *syntax->end ? syntax->end : *at;
		return or_null(fail(error, ERR_INVALID, "expected '}}' to end the expression"));
	}
	*at = syntax->end + trims + 2;
	while (trims && g_ascii_isspace(**at))
		++*at;
	return g_steal_pointer(&syntax);
}

json_t *expr_evaluate(const char *expression, struct expr_scope *scope, GError **error)
{
	g_autoptr(Syntax) syntax = parse_whole(expression, scope->dialect, &scope->fault, error);

	return syntax ? node_evaluate(syntax->root, scope, true, error) : NULL;
}

static void trim_before(GString *text, const char *opener)
{
	while (opener[strlen(OPENER)] == '-' && text->len &&
	       g_ascii_isspace(text->str[text->len - 1]))
		g_string_truncate(text, text->len - 1);
}

static bool append_expression(GString *text, const char **at, struct expr_scope *scope,
			      GError **error)
{
	const char *start = *at;

	trim_before(text, start);
	g_autoptr(Syntax) syntax = parse_embedded(at, &scope->fault, error);
	g_autoptr(json_t) value = syntax ? node_evaluate(syntax->root, scope, true, error) : NULL;

	if (!value)
		return false;
	g_autofree char *expanded = value_text(value);

	scope->fault = start;
	return value_check_size((double)g_string_append(text, expanded)->len, error);
}

/* The next opener, or the end of the text. */
static const char *find_opener(const char *text)
{
	while (*text && strncmp(text, OPENER, strlen(OPENER)) != 0)
		text++;
	return text;
}

char *template_expand(const char *template, struct expr_scope *scope, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);

	scope->fault = find_statement(template);
	if (scope->fault) {
		fail(error, ERR_INVALID, "a v1 recipe has no {%% %%} statements");
		return or_null(
			fail_hint(error, "use `context`, `if`/`then` or ${{ a if b else c }}"));
	}
	for (const char *at = template; *at;) {
		const char *opener = find_opener(at);

		g_string_append_len(text, at, opener - at);
		at = opener;
		if (*at && !append_expression(text, &at, scope, error))
			return NULL;
	}
	return g_string_free(g_steal_pointer(&text), false);
}

static bool calls_any(const struct node *node, const char *const *functions)
{
	bool found = node->kind == NODE_FUNCTION && g_strv_contains(functions, node->name);

	for (guint i = 0; !found && i < node->children->len; i++)
		found = calls_any(node_child(node, i), functions);
	return found;
}

/* As an expression again if a later expansion could take a part of the value for syntax. */
static void append_inert(GString *text, const char *value)
{
	if (!strpbrk(value, "${")) {
		g_string_append(text, value);
		return;
	}
	g_string_append(text, OPENER " \"");
	for (const char *c = value; *c; c++) {
		if (*c == '%')
			g_string_append(text, "\\u0025");
		else
			g_string_append_printf(text, "%s%c", strchr("\"\\", *c) ? "\\" : "", *c);
	}
	g_string_append(text, "\" }}");
}

static bool settle_expression(GString *text, const char **at, const char *const *functions,
			      struct expr_scope *scope, GError **error)
{
	const char *start = *at;
	g_autoptr(Syntax) syntax = parse_embedded(at, &scope->fault, error);

	if (!syntax)
		return false;
	if (!calls_any(syntax->root, functions))
		return g_string_append_len(text, start, *at - start) != NULL;
	g_autoptr(GString) value = g_string_new(NULL);

	trim_before(text, start);
	if (!append_expression(value, &start, scope, error))
		return false;
	append_inert(text, value->str);
	return value_check_size((double)text->len, error);
}

char *template_expand_calls(const char *template, const char *const *functions,
			    struct expr_scope *scope, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (const char *at = template; *at;) {
		const char *opener = find_opener(at);

		g_string_append_len(text, at, opener - at);
		at = opener;
		if (*at && !settle_expression(text, &at, functions, scope, error))
			return NULL;
	}
	return g_string_free(g_steal_pointer(&text), false);
}

json_t *template_evaluate(const char *template, struct expr_scope *scope, bool *whole,
			  GError **error)
{
	const char *at = template;
	g_autoptr(Syntax) syntax =
		g_str_has_prefix(at, OPENER) ? parse_embedded(&at, &scope->fault, NULL) : NULL;

	*whole = syntax && !*at;
	if (*whole)
		return node_evaluate(syntax->root, scope, false, error);
	g_autofree char *text = template_expand(template, scope, error);

	return text ? json_text(text) : NULL;
}

static void visit(const struct node *node, const struct expr_visitor *visitor)
{
	const struct node *first = node_child(node, 0);

	if (node->kind == NODE_VARIABLE && visitor->variable)
		visitor->variable(visitor->data, node->name);
	if (node->kind == NODE_FUNCTION && visitor->call && first && json_is_string(first->literal))
		visitor->call(visitor->data, node->name, json_string_value(first->literal));
	for (guint i = 0; i < node->children->len; i++)
		visit(node_child(node, i), visitor);
}

bool expr_scan(const char *expression, struct expr_visitor *visitor, GError **error)
{
	g_autoptr(Syntax) syntax = parse_whole(expression, EXPR_V1, &visitor->fault, error);

	if (syntax)
		visit(syntax->root, visitor);
	return syntax != NULL;
}

bool template_scan(const char *template, struct expr_visitor *visitor, GError **error)
{
	for (const char *at = find_opener(template); *at; at = find_opener(at)) {
		g_autoptr(Syntax) syntax = parse_embedded(&at, &visitor->fault, error);

		if (!syntax)
			return false;
		visit(syntax->root, visitor);
	}
	return true;
}
