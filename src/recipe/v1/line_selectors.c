#include "recipe/v1/line_selectors.h"

#include "recipe/expr/builtins.h"
#include "recipe/expr/value.h"
#include "recipe/v1/scope.h"

static json_t *environ_get(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	g_autofree char *name = value_text(call->args[0]);

	return !g_getenv(name) && call->args[1] ? json_incref(call->args[1])
						: json_text(g_getenv(name));
}

/* These selectors are Python, of which real files use this much beyond the shared operators. */
static const struct expr_callable python_functions[] = {
	{ "os.environ.get", environ_get, 1, { "key", "default" } },
	{ "os.getenv", environ_get, 1, { "key", "default" } },
	{ "environ.get", environ_get, 1, { "key", "default" } },
	{ ".startswith", expr_test_affix, 2, { "value", "prefix" } },
	{ ".endswith", expr_test_affix, 2, { "value", "suffix" } },
	{ 0 },
};

/* The text between the brackets of a final `# [...]`, or NULL. */
static char *find_selector(const char *line)
{
	g_autofree char *trimmed = g_strstrip(g_strdup(line));

	if (*trimmed == '#' || !g_str_has_suffix(trimmed, "]"))
		return NULL;
	for (const char *hash = trimmed; (hash = strchr(hash, '#')); hash++) {
		const char *bracket = hash + 1 + strspn(hash + 1, " \t");

		if (*bracket == '[')
			return g_strndup(bracket + 1, strlen(bracket) - 2);
	}
	return NULL;
}

/* As in rattler-build, a selector that cannot be evaluated is false. */
static bool is_selected(struct rendering *rendering, const char *selector, struct location where)
{
	struct scope scope = scope_of_rendering(rendering);
	struct expr_scope expressions = scope_for_expressions(&scope);
	g_autoptr(GError) failure = NULL;

	expressions.functions = python_functions;
	g_autoptr(json_t) value = expr_evaluate(selector, &expressions, &failure);

	if (!value)
		rendering_warn(rendering, where, "%.*s: the line is left out",
			       (int)strcspn(failure->message, "\n"), failure->message);
	return value_is_true(value);
}

struct text_file *line_selectors_apply(struct rendering *rendering, const struct text_file *file,
				       GError **error)
{
	g_autoptr(GString) kept = g_string_sized_new(file->length);
	struct location where = { file, 1, 1 };

	for (const char *at = file->text; *at; at = strchr(at, '\n') + 1, where.line++) {
		g_autofree char *line = g_strndup(at, strcspn(at, "\n"));
		g_autofree char *selector = find_selector(line);
		bool selected = !selector || is_selected(rendering, selector, where);

		g_string_append_c(g_string_append(kept, selected ? line : ""), '\n');
	}
	return text_file_from_bytes(file->path, kept->str, kept->len, error);
}
