#include "recipe/meta/script_variables.h"

#include "base/secret_set.h"
#include "base/str.h"
#include "recipe/meta/reading.h"
#include "recipe/output/markers.h"

/* Every script gets them from our environment. */
static const char *const inherited[] = {
	"CFLAGS", "CMAKE_GENERATOR", "CXXFLAGS", "LANG", "LC_ALL", "LDFLAGS", "MAKEFLAGS", NULL,
};

/* The `script_env` of a top-level build cannot change these. */
static const char *const fixed[] = {
	"ARCH",         "BUILD",    "BUILD_PREFIX", "CMAKE_GENERATOR", "CPU_COUNT",  "LD_RUN_PATH",
	"PKG_BUILDNUM", "PKG_NAME", "PKG_VERSION",  "PREFIX",          "RECIPE_DIR", "SHLIB_EXT",
	"SRC_DIR",      NULL,
};

/* Variant keys that are not exported. The channels may hold tokens. */
static const char *const unexported[] = {
	"channel_sources", "channel_targets", "lua", "numpy", "perl", "python", NULL,
};

static const struct {
	const char *name, *key, *separator;
} language_versions[] = {
	{ "CONDA_PY", "python", "" }, { "PY_VER", "python", "." },   { "CONDA_NPY", "numpy", "" },
	{ "NPY_VER", "numpy", "." },  { "CONDA_PERL", "perl", "." }, { "PERL_VER", "perl", "." },
	{ "CONDA_LUA", "lua", "." },  { "LUA_VER", "lua", "." },     { "CONDA_R", "r_base", "." },
	{ "R_VER", "r_base", "." },
};

static char *short_version(const char *value, const char *separator)
{
	g_autofree char *digits = g_strndup(value, strspn(value, "0123456789."));
	g_auto(GStrv) parts = g_strsplit(digits, ".", -1);

	if (!parts[0] || str_empty(parts[1]))
		return g_strdup(parts[0]);
	return g_strconcat(parts[0], separator, parts[1], NULL);
}

static void assume_languages(json_t *defaults, const json_t *variant)
{
	for (size_t i = 0; i < G_N_ELEMENTS(language_versions); i++) {
		g_autofree char *version =
			short_version(json_get_text(variant, language_versions[i].key) ?: "",
				      language_versions[i].separator);

		json_set_text(defaults, language_versions[i].name, version);
	}
	const char *python = json_get_text(defaults, "PY_VER");
	g_autofree char *prefix = marker_of("PREFIX");

	if (!python)
		return;
	json_set_text(defaults, "PY3K", *python == '2' ? "0" : "1");
	json_object_set_new(defaults, "STDLIB_DIR",
			    json_sprintf("%s/lib/python%s", prefix, python));
	json_object_set_new(defaults, "SP_DIR",
			    json_sprintf("%s/lib/python%s/site-packages", prefix, python));
}

static json_t *assumed_values(const struct meta_output *output)
{
	/* conda-build's SYS_ names lead to its own installation. The system stands in for that. */
	json_t *defaults =
		json_pack("{ss ss ss ss ss}", "DIRTY", "", "NPY_DISTUTILS_APPEND_FLAGS", "1",
			  "SYS_PREFIX", "/usr", "SYS_PYTHON", "python3", "CMAKE_GENERATOR",
			  json_get_text(output->variant, "CMAKE_GENERATOR") ?: "Unix Makefiles");

	assume_languages(defaults, output->variant);
	for (const char *const *name = STRV("FEATURE_DEBUG", "FEATURE_NOMKL", "FEATURE_OPT"); *name;
	     name++)
		json_set_text(defaults, strchr(*name, '_') + 1,
			      rendering_getenv(output->rendering, *name));
	return defaults;
}

static void pass(json_t *script, const char *name)
{
	json_t *list = json_object_get(script, name_is_of_secret(name) ? "secrets" : "passed");

	if (!json_has_text(list, name))
		json_array_append_new(list, json_text(name));
}

static bool is_fixed(const struct meta_output *output, const char *name, bool has_value)
{
	if (output->role == META_OUTPUT && has_value)
		return false;
	return g_strv_contains(fixed, name) ||
	       (has_value && json_object_get(output->variant, name));
}

static void add_item(const struct meta_output *output, json_t *script, const json_t *item)
{
	const char *text = json_string_value(item), *equals = strchr(text, '=');
	g_autofree char *name = g_strndup(text, strcspn(text, "="));
	g_autofree char *value = equals ? markers_readable(equals + 1) : NULL;

	if (!str_is_shell_name(name)) {
		rendering_warn(output->rendering, json_places_find(output->places, item),
			       "'%s' cannot be a variable's name, so script_env leaves it out",
			       name);
		return;
	}
	if (is_fixed(output, name, value))
		return;
	/* A credential that a template has copied from our environment is not to be stored. */
	if (!value || (name_is_of_secret(name) && str_equal(value, g_getenv(name))))
		pass(script, name);
	else
		json_set_text(json_object_get(script, "env"), name, value);
}

json_t *script_variables_common(const struct meta_output *output, GError **error)
{
	g_autoptr(json_t) items =
		meta_texts(output->places, meta_get(output->merged, "build/script_env"), error);

	if (!items)
		return NULL;
	json_t *script = json_pack("{s{} s[] s[] so sb sb}", "env", "passed", "secrets", "defaults",
				   assumed_values(output), "secrets_are_optional", true,
				   "python_must_exist", true);

	for (const char *const *name = inherited; *name; name++)
		pass(script, *name);
	for (size_t i = 0; i < json_array_size(items); i++)
		add_item(output, script, json_array_get(items, i));
	return script;
}

/* A run exports the keys that the output uses. A pin's other keys would rerun it for nothing. */
static void export_variant(const struct meta_output *output, json_t *defaults)
{
	const char *key;
	json_t *value;

	json_object_foreach((json_t *)output->variant, key, value) {
		if (g_strv_contains(unexported, key) || !str_is_shell_name(key) ||
		    text_map_get(output->rendering->options->variant_values, key))
			continue;
		if (json_is_boolean(value))
			json_set_text(defaults, key, json_is_true(value) ? "True" : "False");
		else
			json_set_text(defaults, key, json_string_value(value));
	}
}

json_t *script_variables_of_build(const struct meta_output *output, GError **error)
{
	json_t *script = script_variables_common(output, error);
	json_t *env = json_object_get(script, "env");

	if (!script)
		return NULL;
	export_variant(output, json_object_get(script, "defaults"));
	for (const char *const *key = STRV("BUILD", "PKG_CONFIG_PATH"); *key; key++)
		json_set_text(env, *key, json_get_text(output->variant, *key));
	/* A noarch package is built for this platform too. */
	json_set_text(env, "SUBDIR", "$host_platform");
	json_set_text(env, "target_platform", "$host_platform");
	if (output->role == META_OUTPUT) {
		json_set_text(env, "TOP_PKG_NAME", "$PKG_NAME");
		json_set_text(env, "TOP_PKG_VERSION", "$PKG_VERSION");
	}
	return script;
}
