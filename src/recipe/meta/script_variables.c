#include "recipe/meta/script_variables.h"

#include "base/given_values.h"
#include "base/secret_set.h"
#include "base/str.h"
#include "recipe/meta/context.h"
#include "recipe/meta/late_names.h"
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

static void assume_languages(json_t *defaults, const json_t *variant)
{
	context_add_languages(defaults, variant);
	for (const char *const *name = STRV("STDLIB_DIR", "SP_DIR"); *name; name++) {
		g_autofree char *marker = marker_of(*name);
		g_autofree char *path = meta_path_from_prefix(marker, variant);

		json_set_text(defaults, *name, path);
	}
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

/* The shell of a top-level build expands the variables in a value. Elsewhere a value is text. */
static void assign(json_t *script, const char *name, const char *value)
{
	g_autofree char *expanding = markers_readable(value);

	json_set_text(json_object_get(script, "env"), name,
		      json_get_bool(script, "env_is_literal") ? value : expanding);
}

static void assign_alias(json_t *script, const char *name, const char *other)
{
	g_autofree char *marker = marker_of(other);

	assign(script, name, marker);
}

static void add_item(const struct meta_output *output, json_t *script, const json_t *item)
{
	const char *text = json_string_value(item), *equals = strchr(text, '=');
	const char *value = equals ? equals + 1 : NULL;
	g_autofree char *name = g_strndup(text, strcspn(text, "="));

	if (!str_is_shell_name(name)) {
		rendering_warn(output->rendering, json_places_find(output->places, item),
			       "'%s' cannot be a variable's name, so script_env leaves it out",
			       name);
		return;
	}
	if (is_fixed(output, name, value))
		return;
	/* A credential that a template has copied from our environment is not to be stored. */
	if (!value || (name_is_of_secret(name) &&
		       str_equal(value, rendering_getenv(output->rendering, name))))
		pass(script, name);
	else
		assign(script, name, value);
}

static bool is_assigned_to_secret(const struct meta_output *output, const char *value)
{
	g_autoptr(json_t) items = meta_items(meta_get(output->merged, "build/script_env"));

	for (size_t i = 0; i < json_array_size(items); i++) {
		g_auto(GStrv) parts =
			g_strsplit(json_string_value(json_array_get(items, i)) ?: "", "=", 2);

		if (parts[0] && str_equal(parts[1], value) && name_is_of_secret(parts[0]))
			return true;
	}
	return false;
}

/* A credential that a template has written into the output is a secret like one that is passed. */
static void add_copied_secrets(const struct meta_output *output, json_t *script)
{
	g_autoptr(GPtrArray) names = strings_new();
	const char *name;
	json_t *member;

	json_object_foreach(output->rendering->environment, name, member) {
		const char *value = json_string_value(member);

		if (strlen(value) >= SECRET_MIN_LENGTH && given_values_have(value) &&
		    (name_is_of_secret(name) ? json_find_text(output->merged, value) != NULL
					     : is_assigned_to_secret(output, value)))
			strings_add(names, name);
	}
	strings_sort(names);
	json_object_set_new(script, "secrets", json_from_strings(names));
}

static json_t *begin_script(const struct meta_output *output, bool env_is_literal)
{
	g_autoptr(GPtrArray) passed = strings_new();

	strings_add_all(passed, inherited);
	json_t *script =
		json_pack("{s{} so so sb sb sb}", "env", "passed", json_from_strings(passed),
			  "defaults", assumed_values(output), "secrets_are_optional", true,
			  "python_must_exist", true, "env_is_literal", env_is_literal);

	add_copied_secrets(output, script);
	return script;
}

/* Takes `script`, and returns it unless `script_env` has a fault. */
static json_t *add_script_env(const struct meta_output *output, json_t *script, GError **error)
{
	g_autoptr(json_t) owned = script;
	g_autoptr(json_t) items =
		meta_texts(output->places, meta_get(output->merged, "build/script_env"), error);

	for (size_t i = 0; i < json_array_size(items); i++)
		add_item(output, script, json_array_get(items, i));
	return items ? g_steal_pointer(&owned) : NULL;
}

json_t *script_variables_of_test(const struct meta_output *output, GError **error)
{
	json_t *script = begin_script(output, true);

	for (const char *const *name = STRV("BUILD_PREFIX", "CONDA_DEFAULT_ENV"); *name; name++)
		assign_alias(script, *name, "PREFIX");
	return add_script_env(output, script, error);
}

/* A run exports the keys that the output uses. A pin's other keys would rerun it for nothing. */
static void export_variant(const struct meta_output *output, json_t *defaults)
{
	const char *key;
	json_t *value;

	json_object_foreach((json_t *)output->variant, key, value) {
		if (g_strv_contains(unexported, key) || !str_is_shell_name(key) ||
		    name_is_of_secret(key) ||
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
	json_t *script = begin_script(output, output->role == META_OUTPUT);

	export_variant(output, json_object_get(script, "defaults"));
	for (const char *const *key = STRV("BUILD", "PKG_CONFIG_PATH"); *key; key++)
		if (json_get_text(output->variant, *key))
			assign(script, *key, json_get_text(output->variant, *key));
	assign_alias(script, "CONDA_DEFAULT_ENV", "BUILD_PREFIX");
	/* A noarch package is built for this platform too. */
	assign_alias(script, "SUBDIR", "host_platform");
	assign_alias(script, "target_platform", "host_platform");
	if (output->role == META_STAGE)
		assign(script, "PKG_NAME", output->top_name);
	/* Despite their names, these are the output's own in conda-build. */
	if (output->role == META_OUTPUT) {
		assign_alias(script, "TOP_PKG_NAME", "PKG_NAME");
		assign_alias(script, "TOP_PKG_VERSION", "PKG_VERSION");
	}
	return add_script_env(output, script, error);
}
