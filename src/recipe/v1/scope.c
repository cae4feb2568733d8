#include "recipe/v1/scope.h"

#include "base/given_values.h"
#include "base/str.h"
#include "conda/late_path.h"
#include "conda/platform.h"
#include "conda/version.h"
#include "conda/version_spec.h"
#include "recipe/expr/value.h"
#include "recipe/output/requirement.h"
#include "recipe/output/variant.h"
#include "recipe/v1/choices.h"
#include "recipe/v1/outside.h"
#include "recipe/v1/values.h"
#include "recipe/v1/variant_config.h"

static const char *default_compiler(const char *platform, const char *language)
{
	bool is_c = str_equal(language, "c");

	if (str_equal(language, "fortran"))
		return "gfortran";
	if (!is_c && !str_equal(language, "cxx"))
		return language;
	if (platform_is(platform, "win"))
		return "vs2017";
	if (platform_is(platform, "emscripten"))
		return "emscripten";
	if (platform_is(platform, "osx"))
		return is_c ? "clang" : "clangxx";
	return is_c ? "gcc" : "gxx";
}

static G_GNUC_PRINTF(2, 3) json_t *scope_read_keyf(struct scope *scope, const char *format, ...)
{
	g_autofree char *name = STR_FORMAT_ARGS(format);

	return scope_read_key(scope, name);
}

/* `kind` is "compiler" or "stdlib". */
static char *language_spec(struct scope *scope, const char *kind, const char *language,
			   GError **error)
{
	const json_t *package = scope_read_keyf(scope, "%s_%s", language, kind);
	const json_t *version = scope_read_keyf(scope, "%s_%s_version", language, kind);

	scope_read_key(scope, "CONDA_BUILD_SYSROOT");
	if (!package && str_equal(kind, "stdlib")) {
		fail(error, ERR_INVALID, "stdlib('%s') needs the variant key %s_stdlib", language,
		     language);
		return or_null(fail_hint(error, "for C on Linux, put `c_stdlib: [sysroot]` and "
						"`c_stdlib_version: [\"2.17\"]` in variants.yaml"));
	}
	g_autofree char *base =
		package ? value_text(package)
			: g_strdup(default_compiler(scope->target_platform, language));
	g_autofree char *name = g_strconcat(base, "_", scope->target_platform, NULL);

	g_autofree char *text = version ? value_text(version) : NULL;

	return text ? requirement_with_variant(name, text) : g_steal_pointer(&name);
}

static char *cdt_spec(struct scope *scope, const char *package)
{
	const char *arch = platform_arch(scope->target_platform);
	bool is_recent = g_strv_contains(STRV("aarch64", "ppc64", "ppc64le", "s390x"), arch);
	const json_t *name = scope_read_key(scope, "cdt_name");
	g_autofree char *distribution =
		name ? value_text(name) : g_strdup(is_recent ? "cos7" : "cos6");

	return g_strjoin("-", package, distribution, str_equal(arch, "x86") ? "i686" : arch, NULL);
}

/* The result of `compiler`, `stdlib` or `cdt`. NULL, without an error, for any other function. */
static char *toolchain_spec(struct scope *scope, const char *function, const char *argument,
			    GError **error)
{
	if (str_equal(function, "compiler") || str_equal(function, "stdlib"))
		return language_spec(scope, function, argument, error);
	return str_equal(function, "cdt") ? cdt_spec(scope, argument) : NULL;
}

static json_t *call_toolchain(const struct expr_call *call, GError **error)
{
	g_autofree char *argument = value_text(call->args[0]);
	g_autofree char *spec = toolchain_spec(call->data, call->name, argument, error);

	return spec ? json_text(spec) : NULL;
}

static bool set_bound(json_t *pin, const char *key, const json_t *given, const char *preset,
		      GError **error)
{
	if (json_is_null(given))
		return true;
	g_autofree char *text = given ? value_text(given) : g_strdup(preset);
	g_autofree char *bound = version_normalise(text);

	if (!version_is_valid(bound))
		return fail(error, ERR_INVALID,
			    "%s must be like 'x.x', a version or None, not '%s'", key, text);
	json_set_text(pin, key, bound);
	return true;
}

/* A pin passes through templates as its JSON text, which a requirement list reads back. */
static json_t *call_pin(const struct expr_call *call, GError **error)
{
	g_autofree char *name = value_text(call->args[0]);
	g_autofree char *build = value_is_true(call->args[4]) ? value_text(call->args[4]) : NULL;
	const json_t *lower = call->args[1], *upper = call->args[2];
	g_autoptr(json_t) pin = json_pack("{ss}", "name", name);

	if (!check_package_name(name, error))
		return NULL;
	if (value_is_true(call->args[3])) {
		if (value_is_true(lower) || value_is_true(upper) || build)
			return or_null(
				fail(error, ERR_INVALID, "an exact pin takes no bounds or build"));
		json_object_set(pin, "exact", json_true());
	} else if (!set_bound(pin, "lower_bound", lower, "x.x.x.x.x.x", error) ||
		   !set_bound(pin, "upper_bound", upper, "x", error)) {
		return NULL;
	}
	json_set_text(pin, "build", build);
	g_autoptr(json_t) item = json_pack("{sO}", call->name, pin);
	g_autofree char *text = json_compact(item);

	return json_string(text);
}

/* A key that is not configured matches anything, so that recipes render without variants. */
static json_t *call_match(const struct expr_call *call, GError **error)
{
	g_autofree char *written = value_text(call->args[1]);
	g_autofree char *spec = version_spec_normalise(written, NULL, error);

	if (!spec)
		return or_null(fail_context(error, "invalid version specifier '%s'", written));
	if (!call->args[0] || json_is_null(call->args[0]))
		return json_true();
	g_autofree char *version = g_strstrip(value_text(call->args[0]));
	size_t length = strcspn(version, " ");

	while (length && strchr(".*", version[length - 1]))
		length--;
	version[length] = '\0';
	return json_boolean(version_spec_matches(spec, version));
}

static json_t *call_is_os(const struct expr_call *call, GError **error)
{
	g_autofree char *platform = value_text(call->args[0]);
	const char *os = call->name + strlen("is_");

	if (!platform_is_known(platform))
		return or_null(fail(error, ERR_INVALID, "'%s' is not a platform", platform));
	return json_boolean(platform_is(platform, str_equal(os, "windows") ? "win" : os));
}

static const char *variable_of(const struct expr_call *call, const char *name)
{
	const struct scope *scope = call->data;

	return scope->rendering ? rendering_getenv(scope->rendering, name) : text_map_get(scope->env, name) ?: g_getenv(name);
}

static json_t *call_env_get(const struct expr_call *call, GError **error)
{
	g_autofree char *name = value_text(call->args[0]);
	const char *value = variable_of(call, name);

	given_values_add(value);
	if (value)
		return json_text(value);
	if (call->given[1])
		return json_incref(call->args[1]);
	fail(error, ERR_INVALID, "the environment variable %s is not set", name);
	return or_null(fail_hint(
		error,
		"set it, as under [env] in VERSIONS, or write env.get(\"%s\", default=\"...\")",
		name));
}

static json_t *call_env_exists(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	g_autofree char *name = value_text(call->args[0]);

	return json_boolean(variable_of(call, name));
}

static json_t *call_outside(const struct expr_call *call, GError **error)
{
	const struct scope *scope = call->data;
	g_autofree char *argument = value_text(call->args[0]);

	if (!scope->rendering)
		return or_null(fail(error, ERR_INVALID, "%s can only be used while rendering",
				    call->name));
	if (str_equal(call->name, "load_from_file"))
		return outside_load(scope->rendering, argument, error);
	return outside_ask_git(scope->rendering, call->name, argument, error);
}

const struct expr_callable recipe_functions[] = {
	{ "cdt", call_toolchain, 1, { "name" } },
	{ "compiler", call_toolchain, 1, { "language" } },
	{ "env.exists", call_env_exists, 1, { "name" } },
	{ "env.get", call_env_get, 1, { "name", "default" }, EXPR_SECOND },
	{ "git.head_rev", call_outside, 1, { "url" } },
	{ "git.latest_tag", call_outside, 1, { "url" } },
	{ "git.latest_tag_rev", call_outside, 1, { "url" } },
	{ "is_linux", call_is_os, 1, { "platform" } },
	{ "is_osx", call_is_os, 1, { "platform" } },
	{ "is_unix", call_is_os, 1, { "platform" } },
	{ "is_win", call_is_os, 1, { "platform" } },
	{ "is_windows", call_is_os, 1, { "platform" } },
	{ "load_from_file", call_outside, 1, { "path" } },
	{ "match", call_match, 2, { "version", "spec" }, EXPR_FIRST },
	{ "pin_compatible",
	  call_pin,
	  1,
	  { "name", "lower_bound", "upper_bound", "exact", "build" } },
	{ "pin_subpackage",
	  call_pin,
	  1,
	  { "name", "lower_bound", "upper_bound", "exact", "build" } },
	{ "stdlib", call_toolchain, 1, { "language" } },
	{ 0 },
};

struct scope scope_of_rendering(struct rendering *rendering)
{
	return (struct scope){ rendering->target_platform, rendering->build_platform,
			       &rendering->budget, rendering };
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
	if (!value && str_equal(name, "SHLIB_EXT"))
		value = json_string(platform_library_suffix(scope->target_platform));
	if (!value && scope->is_late_path)
		value = json_string(late_path_placeholder(name));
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

char *scope_expand_outside(struct scope *scope, const struct yaml_node *node, GError **error)
{
	struct expr_scope expressions = scope_for_expressions(scope);
	char *text = template_expand_calls(node->text, OUTSIDE_FUNCTIONS, &expressions, error);

	if (text)
		return text;
	if (error && error_is(*error, ERR_NOT_FOUND))
		fail_hint(error, "an expression that reads a file or a repository is expanded "
				 "before the build's own variables exist");
	return or_null(scope_fail(scope, error, node->where, node->text, expressions.fault));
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
