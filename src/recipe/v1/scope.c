#include "recipe/v1/scope.h"

#include "base/str.h"
#include "conda/platform.h"
#include "recipe/expr/value.h"
#include "recipe/output/variant.h"
#include "recipe/v1/choices.h"
#include "recipe/v1/functions.h"

struct scope scope_of_rendering(struct rendering *rendering)
{
	return (struct scope){ rendering->target_platform, rendering->build_platform,
			       &rendering->budget };
}

static json_t *read_key(struct scope *scope, const char *name, bool counts)
{
	if (!scope->config)
		return json_object_get(scope->used, name);
	const struct variant_key *key = g_hash_table_lookup(scope->config->keys, name);
	json_t *value = key ? choices_read(scope->choices, key) : NULL;

	if (value && counts)
		json_object_set(scope->used, name, value);
	return value;
}

json_t *scope_read_key(struct scope *scope, const char *name)
{
	g_autofree char *key = variant_key_normalise(name);

	return read_key(scope, key, !json_object_get(scope->context, key));
}

json_t *scope_read_keyf(struct scope *scope, const char *format, ...)
{
	g_autofree char *name = STR_FORMAT_ARGS(format);

	return scope_read_key(scope, name);
}

void scope_use_key(struct scope *scope, const char *name)
{
	g_autofree char *key = variant_key_normalise(name);

	read_key(scope, key, true);
}

/* `linux`, `x86_64` or `linux64`: whether the target is such a platform. NULL for other names. */
static json_t *platform_flag(const char *target, const char *name)
{
	bool known = str_equal(name, "unix") || str_equal(name, "sparc64");

	if (platform_is(target, name) || str_equal(platform_arch(target), name))
		return json_true();
	for (const char *const *platform = platform_names; *platform; platform++) {
		size_t os = strcspn(*platform, "-");

		if ((*platform)[os] && strncmp(*platform, name, os) == 0 &&
		    str_equal(*platform + os + 1, name + os))
			return json_boolean(str_equal(*platform, target));
		known |= platform_is(*platform, name) || str_equal(platform_arch(*platform), name);
	}
	return known ? json_false() : NULL;
}

static json_t *platform_variable(struct scope *scope, const char *name)
{
	if (str_equal(name, "target_platform") || str_equal(name, "host_platform"))
		return json_string(scope->target_platform);
	if (!str_equal(name, "build_platform"))
		return platform_flag(scope->target_platform, name);
	if (scope->config)
		json_set_text(scope->used, name, scope->build_platform);
	return json_string(scope->build_platform);
}

static json_t *look_up(void *data, const char *name)
{
	struct scope *scope = data;
	json_t *value = json_incref(json_object_get(scope->late, name));

	if (!value)
		value = json_incref(json_object_get(scope->context, name));
	if (!value)
		value = platform_variable(scope, name);
	if (!value)
		value = json_incref(scope_read_key(scope, name));
	if (!value && scope->assume_late && !strpbrk(name, G_CSET_a_2_z))
		value = json_string("1");
	return value;
}

struct expr_scope scope_for_expressions(struct scope *scope)
{
	return (struct expr_scope){ look_up, recipe_functions, scope, scope->budget };
}

static void use_variable(void *scope, const char *name)
{
	json_decref(look_up(scope, name));
}

static void use_call(void *scope, const char *function, const char *argument)
{
	g_free(toolchain_spec(scope, function, argument, NULL));
}

static void use_mentioned(struct expr_visitor *visitor, const struct yaml_node *node)
{
	const struct yaml_node *condition = yaml_get(node, "if");

	if (node->text)
		template_scan(node->text, visitor, NULL);
	if (condition && condition->text)
		expr_scan(condition->text, visitor, NULL);
	for (size_t i = 0; i < node->count; i++)
		use_mentioned(visitor, node->items[i]);
}

void scope_use_mentioned(struct scope *scope, const struct yaml_node *node)
{
	use_mentioned(&(struct expr_visitor){ use_variable, use_call, scope }, node);
}

static char *nearest_variable(const struct scope *scope, const char *name)
{
	g_autoptr(GPtrArray) names = json_sorted_keys(scope->context);
	g_autoptr(GList) keys = scope->config ? g_hash_table_get_keys(scope->config->keys) : NULL;

	for (const GList *key = keys; key; key = key->next)
		strings_add(names, key->data);
	for (const char *const *builtin =
		     STRV("target_platform", "build_platform", "linux", "unix");
	     *builtin; builtin++)
		strings_add(names, *builtin);
	strings_sort(names);
	return g_strdup(str_nearest(name, strings_vector(names)));
}

bool scope_fail(const struct scope *scope, GError **error, struct location start, const char *text,
		const char *fault)
{
	if (error && error_is(*error, ERR_NOT_FOUND)) {
		g_autofree char *name = g_strndup(
			fault, strspn(fault, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"));
		g_autofree char *nearest = nearest_variable(scope, name);

		if (nearest)
			fail_hint(error, "did you mean '%s'?", nearest);
		else
			fail_hint(error,
				  "define it in `context`, in a variant file, with --variant, or "
				  "by a pin in VERSIONS");
	}
	return fail_invalid_at(error, locate_fault(start, text, fault));
}

char *scope_expand(struct scope *scope, const struct yaml_node *node, GError **error)
{
	if (!is_template(node->text) && !scope->is_script)
		return g_strdup(node->text);
	struct expr_scope expressions = scope_for_expressions(scope);
	char *text = template_expand(node->text, &expressions, error);

	if (!text)
		scope_fail(scope, error, node->where, node->text, expressions.fault);
	return text;
}

static json_t *evaluate_condition(const char *text, struct expr_scope *expressions, GError **error)
{
	if (!is_template(text))
		return expr_evaluate(text, expressions, error);
	g_autofree char *expanded = template_expand(text, expressions, error);

	if (!expanded)
		return NULL;
	json_t *value =
		*g_strstrip(expanded) ? expr_evaluate(expanded, expressions, error) : json_false();

	expressions->fault = text;
	return value;
}

bool scope_condition(struct scope *scope, const struct yaml_node *node, bool *holds, GError **error)
{
	struct expr_scope expressions = scope_for_expressions(scope);

	if (node->kind != YAML_TEXT)
		return fail_at(error, node->where, "expected a condition");
	g_autoptr(json_t) value = evaluate_condition(node->text, &expressions, error);

	*holds = value_is_true(value);
	return value || scope_fail(scope, error, node->where, node->text, expressions.fault);
}

bool is_selector(const struct yaml_node *node)
{
	return yaml_get(node, "if") != NULL;
}

static bool select_into(struct scope *scope, const struct yaml_node *node, GPtrArray *items,
			GError **error)
{
	bool holds;

	if (!node || (node->plain && !*node->text))
		return true;
	if (is_selector(node))
		return scope_condition(scope, yaml_get(node, "if"), &holds, error) &&
		       select_into(scope, yaml_get(node, holds ? "then" : "else"), items, error);
	if (node->kind != YAML_LIST)
		g_ptr_array_add(items, (gpointer)node);
	for (size_t i = 0; node->kind == YAML_LIST && i < node->count; i++)
		if (!select_into(scope, node->items[i], items, error))
			return false;
	return true;
}

GPtrArray *scope_select(struct scope *scope, const struct yaml_node *list, GError **error)
{
	g_autoptr(GPtrArray) items = g_ptr_array_new();

	return select_into(scope, list, items, error) ? g_steal_pointer(&items) : NULL;
}
