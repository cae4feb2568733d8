/* The keys of a meta.yaml that say how files and requirements become a package. */
#include "base/fs.h"
#include "base/hash.h"
#include "base/str.h"
#include "conda/entry_point.h"
#include "recipe/meta/late_names.h"
#include "recipe/meta/reading.h"
#include "recipe/meta/sections.h"
#include "recipe/output/markers.h"

struct translation {
	const struct meta_output *output;
	const json_t *written; /* the output's `build` */
	json_t *build;         /* the rendered one */
};

/* A list of `build`, and where it goes. */
static const struct list_key {
	const char *key, *path;
	const char *style; /* of its globs, or NULL for a plain list */
} list_keys[] = {
	{ "always_include_files", "always_include_files", "shell" },
	{ "no_link", "always_copy_files", "whole" },
	{ "entry_points", "python/entry_points" },
	{ "skip_compile_pyc", "python/skip_pyc_compilation", "whole" },
	{ "rpaths", "dynamic_linking/rpaths" },
	{ "binary_relocation", "dynamic_linking/binary_relocation", "shell" },
	{ "missing_dso_whitelist", "dynamic_linking/missing_dso_allowlist" },
	{ "missing_dso_allowlist", "dynamic_linking/missing_dso_allowlist" },
	{ "overlinking_ignore_patterns", "dynamic_linking/unchecked", "whole" },
	{ "ignore_prefix_files", "prefix_detection/ignore", "shell" },
	{ "has_prefix_files", "prefix_detection/force_file_type/text", "shell" },
	{ "binary_has_prefix_files", "prefix_detection/force_file_type/binary", "shell" },
};

/* Takes `value`, and makes the objects on the way. */
static void put(json_t *map, const char *path, json_t *value)
{
	const char *slash = strchr(path, '/');
	g_autofree char *key = g_strndup(path, strcspn(path, "/"));

	if (slash)
		put(json_object_member(map, key), slash + 1, value);
	else
		json_object_set_new(map, key, value);
}

static void turn_on(json_t *map, const char *const *paths)
{
	for (; *paths; paths++)
		put(map, *paths, json_true());
}

static bool is_set(const struct translation *job, const char *key)
{
	return meta_is_set(meta_get(job->written, key));
}

static struct location place_of(const struct translation *job, const json_t *value)
{
	return json_places_find(job->output->places, value);
}

/* Like meta_texts, for paths in the prefix, which may start with it. */
static json_t *paths_of(const struct translation *job, const json_t *value, GError **error)
{
	g_autofree char *prefix = marker_of("PREFIX");
	json_t *paths = meta_texts(job->output->places, value, error);

	for (size_t i = json_array_size(paths); i-- > 0;) {
		const char *written = json_string_value(json_array_get(paths, i));
		g_autofree char *whole = meta_path_from_prefix(written, job->output->variant);
		g_autofree char *path = markers_readable(path_within(whole, prefix) ?: whole);

		if (!*written)
			json_array_remove(paths, i);
		else if (!str_equal(path, written))
			json_array_set_new(paths, i, json_string(path));
	}
	return paths;
}

static bool translate_list(const struct translation *job, const struct list_key *list,
			   GError **error)
{
	const json_t *value = meta_get(job->written, list->key);

	if (json_is_boolean(value) || !meta_is_set(value))
		return true;
	json_t *items = paths_of(job, value, error);

	if (!items)
		return false;
	json_array_extend(items, meta_get(job->build, list->path));
	put(job->build, list->path,
	    list->style ? json_pack("{so ss}", "include", items, "style", list->style) : items);
	return true;
}

static bool translate_noarch(const struct translation *job, GError **error)
{
	json_t *noarch = meta_get(job->written, "noarch");
	const char *kind = is_set(job, "noarch_python") ? "python" : json_string_value(noarch);

	if (!is_set(job, "noarch_python") && !meta_is_set(noarch))
		return true;
	if (!json_is_true(noarch) && !str_equal(kind, "python") && !str_equal(kind, "generic")) {
		fail_at(error, place_of(job, noarch), "build/noarch must be python or generic");
		return fail_hint(error, "leave it out for a package of one platform");
	}
	json_set_text(job->build, "noarch", kind ?: "generic");
	put(job->build, "index/arch", json_null());
	put(job->build, "index/platform", json_null());
	if (!kind)
		put(job->build, "index/noarch", json_true());
	return true;
}

static bool translate_python(const struct translation *job, GError **error)
{
	const json_t *entry_points = meta_get(job->build, "python/entry_points");
	const char *site_packages = json_get_text(job->written, "python_site_packages_path");

	for (size_t i = 0; i < json_array_size(entry_points); i++) {
		const json_t *text = json_array_get(entry_points, i);
		g_autoptr(GError) fault = NULL;
		g_autoptr(EntryPoint) entry = entry_point_parse(json_string_value(text), &fault);

		if (!entry)
			return fail_at(error, place_of(job, text), "%s", fault->message);
	}
	if (is_set(job, "python_version_independent"))
		put(job->build, "python/version_independent", json_true());
	if (!str_empty(site_packages))
		put(job->build, "python/site_packages_path", json_string(site_packages));
	put(job->build, "python/installer", json_string("conda"));
	turn_on(job->build, STRV("python/plain_launchers", "python/drop_all_bytecode"));
	return true;
}

/* A list of files in which to replace the prefix ends the search for others of that kind. */
static void translate_prefix(const struct translation *job)
{
	const json_t *detects = meta_get(job->written, "detect_binary_files_with_prefix");

	if (json_is_true(meta_get(job->written, "ignore_prefix_files")))
		put(job->build, "prefix_detection/ignore", json_true());
	if (detects ? !meta_is_set(detects) : is_set(job, "binary_has_prefix_files"))
		put(job->build, "prefix_detection/ignore_binary_files", json_true());
	if (is_set(job, "has_prefix_files"))
		put(job->build, "prefix_detection/ignore_text_files", json_true());
	put(job->build, "prefix_detection/classic_placeholder", json_true());
}

static void translate_linking(const struct translation *job)
{
	json_t *linking = json_object_member(job->build, "dynamic_linking");

	if (json_is_false(meta_get(job->written, "binary_relocation")))
		put(linking, "binary_relocation", json_false());
	if (is_set(job, "error_overlinking"))
		json_set_text(linking, "overlinking_behavior", "error");
	if (is_set(job, "error_overdepending"))
		json_set_text(linking, "overdepending_behavior", "error");
	turn_on(linking, STRV("relocate_noarch", "rpaths_last", "pad_with_x"));
}

static bool translate_features(const struct translation *job, GError **error)
{
	for (const char *const *key = STRV("track_features", "features"); *key; key++) {
		if (!is_set(job, *key))
			continue;
		g_autoptr(json_t) items =
			meta_texts(job->output->places, meta_get(job->written, *key), error);
		g_autoptr(GPtrArray) names = json_to_strings(items);
		g_autofree char *text = strings_join(names, " ");

		if (!items)
			return false;
		json_set_text(json_object_member(job->build, "index"), *key, *text ? text : NULL);
	}
	for (const char *const *key =
		     STRV("provides_features", "requires_features", "preferred_env");
	     *key; key++)
		if (is_set(job, *key))
			json_object_set(json_object_member(job->build, "index"), *key,
					meta_get(job->written, *key));
	return true;
}

static bool translate_files(const struct translation *job, GError **error)
{
	const json_t *files = meta_get(job->output->entry, "files");
	bool is_list = !json_is_object(files);

	if (!meta_is_set(files))
		return true;
	g_autoptr(json_t) include =
		paths_of(job, is_list ? files : meta_get(files, "include"), error);
	g_autoptr(json_t) exclude =
		include ? paths_of(job, meta_get(files, "exclude"), error) : NULL;

	if (!exclude)
		return false;
	/* Selectors may have left nothing to include, which does not mean everything. */
	if (!json_array_size(include))
		json_array_append_new(exclude, json_string("."));
	put(job->build, "files",
	    json_pack("{sO sO ss}", "include", include, "exclude", exclude, "style", "shell"));
	if (is_list)
		put(job->build, "payload/take_host_files", json_true());
	return true;
}

static char *link_script_source(const struct translation *job, const char *action)
{
	const struct meta_output *output = job->output;
	const char *named = json_get_text(job->written, action);

	if (str_equal(output->name, output->top_name))
		return g_strconcat(action, ".sh", NULL);
	return str_empty(named) ? g_strdup_printf("%s-%s.sh", output->name, action)
				: g_strconcat(named, ".sh", NULL);
}

/* The digest puts a script into the step's key, wherever it lies. */
static bool translate_link_scripts(const struct translation *job, GError **error)
{
	g_autoptr(json_t) scripts = json_array();

	for (const char *const *action = STRV("pre-link", "post-link", "pre-unlink"); *action;
	     action++) {
		g_autofree char *source = link_script_source(job, *action);
		g_autofree char *file = path_join(job->output->rendering->recipe_dir, source);
		g_autofree char *path =
			g_strdup_printf("bin/.%s-%s.sh", job->output->name, *action);

		if (!fs_is_file(file)) {
			if (is_set(job, *action) &&
			    !str_equal(job->output->name, job->output->top_name))
				rendering_warn(job->output->rendering,
					       place_of(job, meta_get(job->written, *action)),
					       "there is no %s beside the recipe; name the script "
					       "without its .sh",
					       source);
			continue;
		}
		g_autofree char *digest = hash_file(HASH_SHA256, file, error);

		if (!digest)
			return false;
		json_array_append_new(scripts, json_pack("{ss ss ss}", "path", path, "source",
							 source, "sha256", digest));
	}
	if (json_array_size(scripts))
		put(job->build, "payload/added_scripts", json_incref(scripts));
	return true;
}

static void translate_payload(const struct translation *job)
{
	put(job->build, "payload/dropped",
	    json_pack("[ssssssss]", "conda-meta", "**/.git", "*.DS_Store*", "*.la", "*.pyo",
		      "*.conda_trash", "*.conda_trash_[0-9]*", "share/info/dir"));
	turn_on(job->build,
		STRV("payload/executable_bin", "payload/prefix_shebangs", "payload/direct_links",
		     "payload/group_writable", "payload/sort_as_text", "payload/describe_noarch",
		     "flat_keys", "recipe_is_template"));
	if (json_is_false(meta_get(job->written, "include_recipe")))
		put(job->build, "include_recipe", json_false());
}

/* `bounds` is {min_pin, max_pin}, or one pattern for both. A null turns a bound off. */
static const char *held_bound(const json_t *bounds, const char *key, const char *preset)
{
	return json_object_get(bounds, key) ? json_get_text(bounds, key)
					    : json_string_value(bounds) ?: preset;
}

static bool runs_with_numpy_as_built(const struct meta_output *output)
{
	g_autoptr(json_t) run = meta_items(meta_get(output->merged, "requirements/run"));

	for (size_t i = 0; i < json_array_size(run); i++) {
		const char *spec = json_string_value(json_array_get(run, i)) ?: "";

		if (g_str_has_prefix(spec, "numpy") &&
		    g_regex_match_simple("^numpy\\s+x\\.x$", spec, 0, 0))
			return true;
	}
	return false;
}

/* pin_run_as_build, and its old form `numpy x.x`. */
static json_t *held_pins(const struct translation *job)
{
	g_autoptr(json_t) pins = json_object();
	json_t *held = json_array();

	json_object_update(pins, json_object_get(job->output->variant, "pin_run_as_build"));
	if (runs_with_numpy_as_built(job->output))
		json_set_text(pins, "numpy", "x.x");
	if (is_set(job, "noarch") || is_set(job, "python_version_independent"))
		json_object_del(pins, "python");
	g_autoptr(GPtrArray) names = json_sorted_keys(pins);

	for (guint i = 0; i < names->len; i++) {
		const json_t *bounds = json_object_get(pins, names->pdata[i]);

		json_array_append_new(held,
				      json_pack("{s{ss ss* ss*}}", "pin_compatible", "name",
						names->pdata[i], "lower_bound",
						held_bound(bounds, "min_pin", "x.x.x.x.x.x"),
						"upper_bound", held_bound(bounds, "max_pin", "x")));
	}
	return held;
}

bool translate_packing(const struct meta_output *output, json_t *rendered, GError **error)
{
	const struct translation job = { output, meta_get(output->merged, "build"),
					 json_object_get(rendered, "build") };
	json_t *requirements = json_object_get(rendered, "requirements");

	turn_on(json_object_member(requirements, "rules"),
		STRV("classic_specs", "build_is_host", "exports_chain", "optional_pins"));
	translate_payload(&job);
	if (output->role == META_STAGE)
		return true;
	put(requirements, "held_to_host", held_pins(&job));
	for (size_t i = 0; i < G_N_ELEMENTS(list_keys); i++)
		if (!translate_list(&job, &list_keys[i], error))
			return false;
	if (is_set(&job, "pin_depends"))
		rendering_warn(
			output->rendering, place_of(&job, meta_get(job.written, "pin_depends")),
			"build/pin_depends has no effect; to hold a dependency to one build, write "
			"pin_compatible(name, exact=True)");
	translate_prefix(&job);
	translate_linking(&job);
	return translate_noarch(&job, error) && translate_python(&job, error) &&
	       translate_features(&job, error) && translate_files(&job, error) &&
	       translate_link_scripts(&job, error);
}
