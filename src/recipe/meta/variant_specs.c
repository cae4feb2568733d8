#include "recipe/meta/variant_specs.h"

#include "base/str.h"
#include "conda/platform.h"
#include "recipe/meta/pitfalls.h"
#include "recipe/meta/reading.h"
#include "recipe/meta/selectors.h"
#include "recipe/meta/yaml_values.h"
#include "recipe/output/variant.h"

#define CONFIG_FILE "conda_build_config.yaml"
#define MOST_KEYS 4096

struct loader {
	struct rendering *rendering;
	GPtrArray *specs;
	struct selector_names names;
};

static void free_spec(gpointer data)
{
	struct variant_spec *spec = data;

	g_free(spec->name);
	json_decref(spec->values);
	json_places_unref(spec->places);
	g_free(spec);
}

/* Takes `values` and `places`. */
static struct variant_spec *add_spec(GPtrArray *specs, const char *name, json_t *values,
				     struct json_places *places)
{
	struct variant_spec *spec = g_new(struct variant_spec, 1);

	*spec = (struct variant_spec){ g_strdup(name), values, places };
	g_ptr_array_add(specs, spec);
	return spec;
}

bool variant_spec_fail(const struct variant_spec *spec, const char *key, GError **error,
		       const char *format, ...)
{
	g_autofree char *message = STR_FORMAT_ARGS(format);

	if (!spec->places)
		return fail(error, ERR_INVALID, "%s: %s", spec->name, message);
	return fail_at(error, json_places_find(spec->places, json_object_get(spec->values, key)),
		       "%s", message);
}

/* Those of conda-build 26 when it runs under Python 3.12. */
static json_t *built_in_values(const char *target)
{
	json_t *values = json_pack(
		"{ss ss ss ss ss ss ss ss ss s[ss] s[ssss] s{s{ss ss} s{ss ss}}}", "python", "3.12",
		"numpy", "1.26", "perl", "5.26.2", "lua", "5", "r_base", "3.5",
		"cpu_optimization_target", "nocona", "cran_mirror", "https://cran.r-project.org",
		"fortran_compiler", "gfortran", "target_platform", target, "ignore_build_only_deps",
		"python", "numpy", "extend_keys", "extend_keys", "pin_run_as_build",
		"ignore_version", "ignore_build_only_deps", "pin_run_as_build", "python", "min_pin",
		"x.x", "max_pin", "x.x", "r-base", "min_pin", "x.x", "max_pin", "x.x");
	const char *c = "gcc", *cxx = "gxx";

	if (platform_is(target, "osx")) {
		c = "clang";
		cxx = "clangxx";
	} else if (platform_is(target, "win")) {
		c = cxx = "vs2017";
	}
	json_set_text(values, "c_compiler", c);
	json_set_text(values, "cxx_compiler", cxx);
	return values;
}

/* CONDA_PY=312 means python 3.12. */
static json_t *values_of_variables(const struct rendering *rendering)
{
	static const char *const variables[][2] = {
		{ "CONDA_PY", "python" }, { "CONDA_NPY", "numpy" }, { "CONDA_PERL", "perl" },
		{ "CONDA_LUA", "lua" },   { "CONDA_R", "r_base" },
	};
	json_t *values = json_object();

	for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
		const char *given = rendering_getenv(rendering, variables[i][0]);

		if (str_empty(given))
			continue;
		g_autofree char *version = strchr(given, '.')
						   ? g_strdup(given)
						   : g_strdup_printf("%c.%s", *given, given + 1);

		json_set_text(values, variables[i][1], version);
	}
	return values;
}

/* A key whose values were all selected away keeps those of an earlier file. */
static void drop_empty(json_t *map)
{
	const char *key;
	json_t *value;
	void *next;

	json_object_foreach_safe(map, next, key, value) {
		drop_empty(value);
		if (!json_string_length(value) && !json_array_size(value) &&
		    !json_object_size(value))
			json_object_del(map, key);
	}
}

static bool check_keys(const struct variant_spec *spec, GError **error)
{
	const char *key;
	json_t *value;

	if (json_object_size(spec->values) > MOST_KEYS)
		return fail(error, ERR_INVALID, "%s has more keys than the limit of %d", spec->name,
			    MOST_KEYS);
	json_object_foreach(spec->values, key, value) {
		if (json_array_size(value) > RENDER_MAX_VARIANTS)
			return variant_spec_fail(spec, key, error,
						 "'%s' has more values than the limit of %d", key,
						 RENDER_MAX_VARIANTS);
		if (!strchr(key, '-'))
			continue;
		variant_spec_fail(spec, key, error, "the variant key '%s' holds a '-'", key);
		return fail_hint(error,
				 "write '_', which also stands for the '-' of a package's name");
	}
	return true;
}

static bool add_text(struct loader *loader, const struct text_file *file,
		     const struct text_file *selected, GError **error)
{
	struct json_places *places = json_places_new((struct location){ file, 1, 1 });
	json_t *values = meta_yaml_texts(selected, places, error);
	const struct variant_spec *spec = add_spec(loader->specs, file->path, values, places);

	if (!values)
		return false;
	if (!json_is_object(values) && meta_is_set(values))
		return fail_at(error, json_places_find(places, values),
			       "variants are a map from each key to a list of values");
	drop_empty(values);
	return check_keys(spec, error);
}

static bool add_file(struct loader *loader, const char *path, GError **error)
{
	g_autoptr(TextFile) file = text_file_load(path, error);
	g_autoptr(TextFile) selected = file ? meta_select(&loader->names, file, error) : NULL;

	if (file)
		meta_warn_of_lists(loader->rendering, file);
	return selected && add_text(loader, file, selected, error);
}

static bool add_files(struct loader *loader, const char *recipe_dir, GError **error)
{
	const struct render_options *options = loader->rendering->options;
	const char *const *folders = STRV(g_get_home_dir(), ".", recipe_dir);

	for (; *folders && !options->ignore_recipe_variants; folders++) {
		g_autofree char *path = path_join(*folders, CONFIG_FILE);

		if (fs_is_file(path) && !add_file(loader, path, error))
			return false;
	}
	for (const char *const *path = options->variant_files; path && *path; path++)
		if (!add_file(loader, *path, error))
			return false;
	return true;
}

/* A variant key hides the variable of its name, so a file's default would beat a pin in [env]. */
static void add_given_variables(struct loader *loader)
{
	const struct text_map *given = loader->rendering->options->env;
	json_t *values = json_object();

	for (guint i = 1; given && i < loader->specs->len; i++) {
		const struct variant_spec *spec = loader->specs->pdata[i];
		const char *key;
		json_t *value;

		json_object_foreach(spec->values, key, value)
			json_set_text(values, key, text_map_get(given, key));
	}
	add_spec(loader->specs, "[env] or --env", values, NULL);
}

static void add_pins(struct loader *loader)
{
	const struct text_map *pinned = loader->rendering->options->variant_values;

	for (guint i = 1; i < loader->specs->len; i++) {
		const struct variant_spec *spec = loader->specs->pdata[i];
		const char *key;
		json_t *value;

		json_object_foreach(spec->values, key, value) {
			g_autoptr(json_t) items = meta_items(value);

			rendering_warn_if_pinned(loader->rendering, key, items,
						 json_places_find(spec->places, value));
		}
	}
	if (pinned)
		add_spec(loader->specs, "VERSIONS", json_from_text_map(pinned), NULL);
}

static bool add_options(struct loader *loader, GError **error)
{
	const struct render_options *options = loader->rendering->options;
	json_t *overrides = variant_overrides_read(options->variant_overrides, error);
	const char *text = options->variant_text;

	if (!overrides)
		return false;
	if (options->target_platforms && *options->target_platforms)
		json_set_text(overrides, "target_platform", loader->rendering->target_platform);
	g_autoptr(TextFile) file =
		text ? text_file_from_bytes("--variants", text, strlen(text), error) : NULL;
	bool added = !text || (file && add_text(loader, file, file, error));

	if (added)
		add_pins(loader);
	add_spec(loader->specs, "--variant", overrides, NULL);
	return added;
}

GPtrArray *variant_specs_load(struct rendering *rendering, const char *recipe_dir, GError **error)
{
	g_autoptr(GPtrArray) specs = g_ptr_array_new_with_free_func(free_spec);
	g_autoptr(json_t) languages = values_of_variables(rendering);
	g_autoptr(json_t) known = built_in_values(rendering->target_platform);
	struct loader loader = { rendering, specs, { rendering, known } };

	add_spec(specs, "the built-in variants", json_copy(known), NULL);
	json_object_update(known, languages);
	if (!add_files(&loader, recipe_dir, error))
		return NULL;
	add_given_variables(&loader);
	add_spec(specs, "CONDA_PY or its like", json_incref(languages), NULL);
	return add_options(&loader, error) ? g_steal_pointer(&specs) : NULL;
}
