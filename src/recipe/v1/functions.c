#include "recipe/v1/functions.h"

#include "base/str.h"
#include "conda/platform.h"
#include "conda/version.h"
#include "conda/version_spec.h"
#include "recipe/expr/value.h"
#include "recipe/output/requirement.h"
#include "recipe/v1/values.h"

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

char *toolchain_spec(struct scope *scope, const char *function, const char *argument,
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

static json_t *call_env_get(const struct expr_call *call, GError **error)
{
	g_autofree char *name = value_text(call->args[0]);

	if (g_getenv(name))
		return json_text(g_getenv(name));
	if (call->given[1])
		return json_incref(call->args[1]);
	fail(error, ERR_INVALID, "the environment variable %s is not set", name);
	return or_null(fail_hint(error, "set it, or write env.get(\"%s\", default=\"...\")", name));
}

static json_t *call_env_exists(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	g_autofree char *name = value_text(call->args[0]);

	return json_boolean(g_getenv(name));
}

const struct expr_callable recipe_functions[] = {
	{ "cdt", call_toolchain, 1, { "name" } },
	{ "compiler", call_toolchain, 1, { "language" } },
	{ "env.exists", call_env_exists, 1, { "name" } },
	{ "env.get", call_env_get, 1, { "name", "default" }, EXPR_SECOND },
	{ "is_linux", call_is_os, 1, { "platform" } },
	{ "is_osx", call_is_os, 1, { "platform" } },
	{ "is_unix", call_is_os, 1, { "platform" } },
	{ "is_win", call_is_os, 1, { "platform" } },
	{ "is_windows", call_is_os, 1, { "platform" } },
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
