#include "recipe/meta/selectors.h"

#include "base/given_values.h"
#include "base/str.h"
#include "conda/platform.h"
#include "recipe/expr/jinja.h"
#include "recipe/expr/value.h"

void meta_note_given(const struct rendering *rendering, const struct text_file *template)
{
	const char *name;
	json_t *value;

	json_object_foreach(rendering->environment, name, value)
		if (strlen(name) > 1 && strstr(template->text, name))
			given_values_add(json_string_value(value));
}

const char *meta_target(const struct rendering *rendering, const json_t *variant)
{
	const char *target = json_get_text(variant, "target_platform");

	return !target || str_equal(target, "noarch") ? rendering->target_platform : target;
}

const char *meta_builder(const struct rendering *rendering, const json_t *variant)
{
	return rendering->options->is_native ? meta_target(rendering, variant)
					     : rendering->build_platform;
}

char *meta_short_version(const char *value, guint count, const char *separator)
{
	GString *kept = g_string_new(NULL);

	for (const char *at = value ?: ""; *at && *at != ' '; at++) {
		if (*at != '.')
			g_string_append_c(kept, *at);
		else if (--count)
			g_string_append(kept, separator);
		else
			break;
	}
	return g_string_free(kept, false);
}

static json_t *platform_flag(const char *target, const char *name)
{
	static const char *const bits[][2] = {
		{ "linux32", "linux-32" },
		{ "linux64", "linux-64" },
		{ "win32", "win-32" },
		{ "win64", "win-64" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(bits); i++)
		if (str_equal(name, bits[i][0]))
			return json_boolean(str_equal(target, bits[i][1]));
	if (str_equal(name, "x86"))
		return json_boolean(g_str_has_prefix(platform_arch(target), "x86"));
	if (str_equal(name, "arm"))
		return json_boolean(g_str_has_prefix(target, "linux-arm"));
	if (str_equal(name, "unix"))
		return json_boolean(platform_is(target, name));
	for (const char *const *known = platform_names; *known; known++)
		if (platform_is(*known, name) || str_equal(platform_arch(*known), name))
			return json_boolean(platform_is(target, name) ||
					    str_equal(platform_arch(target), name));
	return NULL;
}

/* 312 for "3.12.* *_cpython". */
static json_int_t version_number(const json_t *variant, const char *key)
{
	g_autofree char *digits = meta_short_version(json_get_text(variant, key), 2, "");

	return g_ascii_strtoll(digits, NULL, 10);
}

static json_t *python_flag(const json_t *variant, const char *name)
{
	if (!g_strv_contains(
		    STRV("py", "py2k", "py3k", "py26", "py27", "py33", "py34", "py35", "py36"),
		    name))
		return NULL;
	json_int_t version = version_number(variant, "python");

	if (str_equal(name, "py"))
		return json_integer(version);
	if (g_str_has_suffix(name, "k"))
		return json_boolean(*(json_get_text(variant, "python") ?: "") == name[2]);
	return json_boolean(version == g_ascii_strtoll(name + 2, NULL, 10));
}

static json_t *language_value(const struct selector_names *names, const char *name)
{
	const json_t *variant = names->variant;

	if (str_equal(name, "np"))
		return json_integer(version_number(variant, "numpy"));
	if (str_equal(name, "pl") || str_equal(name, "lua"))
		return json_incref(json_object_get(variant, *name == 'p' ? "perl" : "lua"));
	if (str_equal(name, "luajit"))
		return json_boolean(*(json_get_text(variant, "lua") ?: "") == '2');
	if (str_equal(name, "nomkl"))
		return json_boolean(str_equal(
			json_get_text(names->rendering->environment, "FEATURE_NOMKL"), "1"));
	return python_flag(variant, name);
}

/* In a selector, unlike in a template, "1" is a number and "false" is false. */
static json_t *typed_variant_value(json_t *value)
{
	const char *text = json_string_value(value) ?: "";
	gint64 number;

	if (g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, &number, NULL))
		return json_integer(number);
	if (g_ascii_strcasecmp(text, "true") == 0)
		return json_true();
	return g_ascii_strcasecmp(text, "false") == 0 ? json_false() : json_incref(value);
}

json_t *selector_value(const struct selector_names *names, const char *name)
{
	json_t *environment = names->rendering->environment;

	if (str_equal(name, "environ"))
		return json_incref(environment);
	if (str_equal(name, "os"))
		return json_pack("{sO ss ss}", "environ", environment, "sep", "/", "pathsep", ":");
	if (str_equal(name, "build_platform"))
		return json_string(meta_builder(names->rendering, names->variant));
	json_t *value = json_incref(json_object_get(environment, name));

	if (!value)
		value = platform_flag(meta_target(names->rendering, names->variant), name);
	if (!value)
		value = language_value(names, name);
	return value ?: typed_variant_value(json_object_get(names->variant, name));
}

static json_t *look_up(void *names, const char *name)
{
	return selector_value(names, name);
}

json_t *selector_getenv(const struct selector_names *names, const struct expr_call *call)
{
	g_autofree char *name = value_text(call->args[0]);

	return json_incref(json_object_get(names->rendering->environment, name) ?: call->args[1] ?: json_null());
}

static json_t *call_getenv(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	return selector_getenv(call->data, call);
}

struct text_file *meta_select(const struct selector_names *names, const struct text_file *file,
			      GError **error)
{
	static const struct expr_callable functions[] = {
		{ "os.getenv", call_getenv, 1, { "key", "default" } },
		{ 0 },
	};
	size_t budget = EXPR_BUDGET_BYTES;
	struct expr_scope scope = { look_up, functions, (void *)names, &budget };

	return selectors_apply(file, &scope, error);
}
