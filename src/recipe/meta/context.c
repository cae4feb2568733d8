#include "recipe/meta/context.h"

#include "base/parallel.h"
#include "base/str.h"
#include "conda/platform.h"
#include "recipe/expr/value.h"
#include "recipe/meta/clock.h"
#include "recipe/meta/data_files.h"
#include "recipe/meta/late_names.h"
#include "recipe/meta/pin_marks.h"
#include "recipe/meta/reading.h"
#include "recipe/output/markers.h"

/* The hash is known only after rendering, when it replaces this in a build string. */
#define META_HASH_PLACEHOLDER "1234567"
#define VERSION_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-"

char *meta_held_spec(const char *name, const char *value)
{
	bool is_bare = *value && !value[strspn(value, VERSION_CHARACTERS)];

	return g_strconcat(name, *value ? " " : "", value, is_bare ? ".*" : "", NULL);
}

static const char *variant_text(const struct meta_context *context, const char *key)
{
	return json_get_text(context->names.variant, key);
}

static const char *target_of(const struct meta_context *context)
{
	return meta_target(context->rendering, context->names.variant);
}

/* `compiler` and `stdlib`. */
static json_t *call_toolchain(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	const struct meta_context *context = call->data;
	g_autofree char *language = value_text(call->args[0]);
	g_autofree char *key = g_strconcat(language, "_", call->name, NULL);
	g_autofree char *version_key = g_strconcat(key, "_version", NULL);
	g_autofree char *name =
		g_strconcat(variant_text(context, key) ?: language, "_", target_of(context), NULL);
	g_autofree char *spec = meta_held_spec(name, variant_text(context, version_key) ?: "");

	return json_text(spec);
}

static bool has_recent_sysroot(const char *arch)
{
	return g_strv_contains(STRV("aarch64", "ppc64", "ppc64le", "s390x"), arch);
}

static json_t *call_cdt(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	const struct meta_context *context = call->data;
	g_autofree char *spec = value_text(call->args[0]);
	const char *arch = platform_arch(target_of(context));
	bool is_recent = has_recent_sysroot(arch);
	size_t name = strcspn(spec, " ");

	if (!is_recent && !str_equal(arch, "x86_64"))
		arch = "i686";
	return json_sprintf("%.*s-%s-%s%s", (int)name, spec,
			    variant_text(context, "cdt_name") ?: (is_recent ? "cos7" : "cos6"),
			    variant_text(context, "cdt_arch") ?: arch, spec + name);
}

static json_t *call_resolved_packages(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	((struct meta_context *)call->data)->wants_solved = true;
	return json_array();
}

static json_t *refuse_python(const struct expr_call *call, GError **error)
{
	fail(error, ERR_INVALID, "%s is not supported, because it has to run Python", call->name);
	return or_null(fail_hint(error, "read the value with load_file_regex or load_file_data, or "
					"take it from `environ`, which [env] in VERSIONS can set"));
}

static json_t *call_getenv(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	return selector_getenv(&((const struct meta_context *)call->data)->names, call);
}

static json_t *call_load(const struct expr_call *call, GError **error)
{
	struct meta_context *context = call->data;
	struct data_place place = { context->rendering, context->recipe_path, context->sources };

	context->wants_files = true;
	return str_equal(call->name, "load_file_regex") ? data_search_file(&place, call, error)
							: data_load_file(&place, call, error);
}

#define LOAD_PARAMETERS "from_recipe_dir", "recipe_dir", "permit_undefined_jinja"
#define SETUP_PARAMETERS "setup_file", LOAD_PARAMETERS

static const struct expr_callable functions[] = {
	{ "cdt", call_cdt, 1, { "package_name" } },
	{ "compiler", call_toolchain, 1, { "language" } },
	{ "datetime.date.today", clock_now },
	{ "datetime.datetime.fromtimestamp", clock_at, 1, { "timestamp", "tz" } },
	{ "datetime.datetime.now", clock_now, 0, { "tz" } },
	{ "datetime.datetime.today", clock_now },
	{ "datetime.datetime.utcfromtimestamp", clock_at, 1, { "timestamp" } },
	{ "datetime.datetime.utcnow", clock_now },
	{ "load_file_data", call_load, 1, { "filename", "fmt", LOAD_PARAMETERS } },
	{ "load_file_regex", call_load, 2, { "load_file", "regex_pattern", LOAD_PARAMETERS } },
	{ "load_setup_py_data", refuse_python, 0, { SETUP_PARAMETERS } },
	{ "load_setuptools", refuse_python, 0, { SETUP_PARAMETERS } },
	{ "load_str_data", data_load_text, 2, { "string", "fmt" } },
	{ "os.getenv", call_getenv, 1, { "key", "default" } },
	{ "pin_compatible", pin_mark_compatible, 1, { PIN_COMPATIBLE_PARAMETERS } },
	{ "pin_subpackage", pin_mark_subpackage, 1, { PIN_SUBPACKAGE_PARAMETERS } },
	{ "resolved_packages", call_resolved_packages, 1, { "env" } },
	{ "stdlib", call_toolchain, 1, { "language" } },
	{ "time.gmtime", clock_at, 0, { "seconds" } },
	{ "time.localtime", clock_at, 0, { "seconds" } },
	{ "time.strftime", clock_format, 1, { "format", "time" } },
	{ "time.time", clock_seconds },
	{ ".group", data_match_group, 1, { "match" }, .variadic = true },
	{ ".groupdict", data_match_groups, 1, { "match" } },
	{ ".groups", data_match_groups, 1, { "match" } },
	{ ".isoformat", clock_format_iso, 1, { "time" } },
	{ ".strftime", clock_format_method, 2, { "time", "format" } },
	{ 0 },
};

static void add_platform(json_t *variables, const struct meta_context *context)
{
	const char *target = target_of(context), *arch = platform_arch(target);

	json_set_text(variables, "ARCH", strchr(target, '-') ? strchr(target, '-') + 1 : target);
	json_set_text(variables, "SUBDIR", target);
	json_set_text(variables, "build_platform",
		      meta_builder(context->rendering, context->names.variant));
	json_set_text(variables, "SHLIB_EXT", platform_library_suffix(target));
	if (platform_is(target, "linux"))
		json_object_set_new(variables, "BUILD",
				    json_sprintf("%s-conda_cos%d-linux-gnu", arch,
						 has_recent_sysroot(arch) ? 7 : 6));
}

void context_add_languages(json_t *variables, const json_t *variant)
{
	static const struct {
		const char *name, *key, *separator;
	} versions[] = {
		{ "CONDA_PY", "python", "" },  { "PY_VER", "python", "." },
		{ "CONDA_NPY", "numpy", "" },  { "NPY_VER", "numpy", "." },
		{ "CONDA_PERL", "perl", "." }, { "PERL_VER", "perl", "." },
		{ "CONDA_LUA", "lua", "." },   { "LUA_VER", "lua", "." },
		{ "CONDA_R", "r_base", "." },  { "R_VER", "r_base", "." },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(versions); i++) {
		g_autofree char *version = meta_short_version(
			json_get_text(variant, versions[i].key), 2, versions[i].separator);

		json_set_text(variables, versions[i].name, version);
	}
	json_set_text(variables, "PY3K", *json_get_text(variables, "PY_VER") == '2' ? "0" : "1");
}

json_t *context_package(const struct meta_context *context, const json_t *top)
{
	json_t *variables = json_object();
	const struct render_options *options = context->rendering->options;
	g_autofree char *number =
		options->override_build_number
			? g_strdup_printf("%" G_GINT64_FORMAT, options->build_number)
			: g_strdup(json_string_value(meta_get(top, "build/number")) ?: "0");

	json_set_text(variables, "PKG_NAME",
		      json_string_value(meta_get(top, "package/name")) ?: "");
	json_set_text(variables, "PKG_VERSION",
		      json_string_value(meta_get(top, "package/version")) ?: "");
	json_set_text(variables, "PKG_BUILDNUM", number);
	return variables;
}

json_t *context_output(const struct meta_context *context, const json_t *of_top,
		       const json_t *entry)
{
	json_t *variables = json_copy((json_t *)of_top);

	json_set_text(variables, "PKG_NAME", json_get_text(entry, "name"));
	json_set_text(variables, "PKG_VERSION", json_get_text(entry, "version"));
	if (!context->rendering->options->override_build_number)
		json_set_text(variables, "PKG_BUILDNUM",
			      json_string_value(meta_get(entry, "build/number")
							?: meta_get(entry, "number")));
	return variables;
}

void context_assign(const struct meta_context *context, const json_t *top)
{
	g_autoptr(json_t) items = meta_items(meta_get(top, "build/script_env"));

	for (size_t i = 0; i < json_array_size(items); i++) {
		g_auto(GStrv) parts =
			g_strsplit(json_string_value(json_array_get(items, i)) ?: "", "=", 2);

		if (parts[0] && parts[1] && !json_object_get(context->variables, parts[0]))
			json_set_text(context->variables, parts[0], parts[1]);
	}
}

static void add_variant(json_t *variables, const json_t *variant)
{
	const char *key;
	json_t *value;

	json_object_foreach((json_t *)variant, key, value)
		if (!g_strv_contains(STRV("python", "numpy", "perl", "lua"), key))
			json_object_set(variables, key, value);
}

/* A template that calculates with CPU_COUNT cannot wait for a step's part of the cores. */
static void add_cpu_count(json_t *variables, const struct rendering *rendering,
			  const char *template)
{
	if (!strstr(template, "CPU_COUNT") ||
	    !g_regex_match_simple("CPU_COUNT[^}\\n]*\\|\\s*(int|float)\\b", template, 0, 0))
		return;
	g_autofree char *cores = g_strdup_printf("%u", parallel_cores());
	const char *given = rendering_getenv(rendering, "CPU_COUNT");

	json_set_text(variables, "CPU_COUNT", str_empty(given) ? cores : given);
}

json_t *context_variables(const struct meta_context *context, const struct text_file *template)
{
	json_t *variables = json_copy(context->rendering->environment);

	json_set_text(variables, "CONDA_BUILD", "1");
	json_set_text(variables, "CONDA_BUILD_STATE", "RENDER");
	json_set_text(variables, "PKG_HASH", META_HASH_PLACEHOLDER);
	json_set_text(variables, "PKG_BUILD_STRING",
		      "placeholder"); /* even in conda-build's builds */
	add_platform(variables, context);
	context_add_languages(variables, context->names.variant);
	for (const char *const *name = meta_late_names; *name; name++) {
		g_autofree char *marker = marker_of(*name);

		json_set_text(variables, *name, marker);
	}
	add_cpu_count(variables, context->rendering, template->text);
	add_variant(variables, context->names.variant);
	return variables;
}

static json_t *look_up(void *data, const char *name)
{
	const struct meta_context *context = data;

	if (str_equal(name, "environ"))
		return json_incref(context->variables);
	if (str_equal(name, "datetime"))
		return clock_module();
	return json_incref(json_object_get(context->names.variant, name)
				   ?: json_object_get(context->variables, name))
		       ?: selector_value(&context->names, name);
}

bool context_names_git(const struct text_file *template)
{
	for (const char *at = template->text; (at = strstr(at, "GIT_")); at++) {
		bool starts_word = at == template->text || !strchr(G_CSET_A_2_Z "_", at[-1]);

		for (const char *const *name =
			     STRV("GIT_DESCRIBE", "GIT_FULL_HASH", "GIT_BUILD_STR");
		     *name; name++)
			if (starts_word && g_str_has_prefix(at, *name))
				return true;
	}
	return false;
}

static struct text_file *load_template(void *data, const char *name, GError **error)
{
	struct meta_context *context = data;
	g_autofree char *path = path_join(context->rendering->recipe_dir, name);

	if (!path_is_contained(name))
		return or_null(fail(error, ERR_INVALID,
				    "the template '%s' must be within the recipe's folder", name));
	if (!fs_is_file(path))
		return or_null(fail(error, ERR_NOT_FOUND, "there is no template '%s'", name));
	g_autoptr(TextFile) file = text_file_load(path, error);

	if (!file)
		return NULL;
	meta_note_given(context->rendering, file);
	context->wants_git |= context_names_git(file);
	return meta_select(&context->names, file, error);
}

struct jinja_scope context_scope(struct meta_context *context, size_t *budget)
{
	return (struct jinja_scope){ .expressions = { look_up, functions, context, budget },
				     .load = load_template };
}
