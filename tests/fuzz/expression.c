/* Any text expands or fails with a place within it, and what expands also passes the syntax check.
 */
#include "recipe/v1/scope.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *template = g_utf8_make_valid(size ? (const char *)data : "", size);
	g_autoptr(json_t) context = json_pack("{ss si s[si]}", "v", "1.2.é", "n", 3, "l", "a", 1);
	size_t budget = 1 << 20;
	struct scope scope = { "linux-64", "linux-64", &budget, .context = context };
	struct expr_scope expressions = scope_for_expressions(&scope);
	g_autoptr(GError) error = NULL;
	g_autofree char *text = template_expand(template, &expressions, &error);

	if (text ? error || !template_scan(template, &(struct expr_visitor){ 0 }, NULL)
		 : !error || expressions.fault < template ||
			    expressions.fault > strchr(template, '\0'))
		abort();
	return 0;
}
