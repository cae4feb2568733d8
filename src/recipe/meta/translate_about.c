/* The `about` and `app` sections of a meta.yaml. */
#include "base/fs.h"
#include "base/str.h"
#include "conda/late_path.h"
#include "recipe/meta/late_names.h"
#include "recipe/meta/reading.h"
#include "recipe/meta/sections.h"
#include "recipe/output/markers.h"

struct renamed {
	const char *path, *key;
};

static const struct renamed about_texts[] = {
	{ "about/home", "homepage" },
	{ "about/dev_url", "repository" },
	{ "about/doc_url", "documentation" },
	{ "about/license", "license" },
	{ "about/license_family", "license_family" },
	{ "about/summary", "summary" },
	{ "about/description", "description" },
	{ "app/icon", "icon" },
};

static const struct renamed app_members[] = {
	{ "app/entry", "app_entry" },       { "app/type", "app_type" },
	{ "app/cli_opts", "app_cli_opts" }, { "app/own_environment", "app_own_environment" },
	{ "app/summary", "summary" },
};

/* A list, such as several home pages, stays one in about.json. The index needs a text. */
static void add_text(json_t *about, const struct renamed *name, json_t *value)
{
	g_autoptr(GPtrArray) items = json_to_strings(value);
	g_autofree char *joined = strings_join(items, ", ");
	const char *text = json_string_value(value) ?: joined;

	if (*text)
		json_set_text(about, name->key, text);
	if (value && !json_is_string(value))
		json_object_set(json_object_member(about, "others"), strchr(name->path, '/') + 1,
				value);
}

static json_t *license_path(const struct meta_output *output, const json_t *written, GError **error)
{
	g_autofree char *whole = meta_path_from_prefix(json_string_value(written), output->variant);
	g_autoptr(GString) path = g_string_new(whole);

	for (const char *const *name = meta_late_names; *name; name++) {
		g_autofree char *marker = marker_of(*name);
		const char *placeholder = late_path_placeholder(*name);

		if (!placeholder && strstr(path->str, marker)) {
			fail_at(error, json_places_find(output->places, written),
				"a license_file cannot start from %s", *name);
			return or_null(
				fail_hint(error, "start it from PREFIX, SRC_DIR or RECIPE_DIR"));
		}
		g_string_replace(path, marker, placeholder ?: "", 0);
	}
	return meta_placed(output->places, json_text(path->str), written);
}

static bool add_licenses(const struct meta_output *output, json_t *about, GError **error)
{
	g_autoptr(json_t) written =
		meta_texts(output->places, meta_get(output->merged, "about/license_file"), error);
	g_autoptr(json_t) paths = json_array();

	for (size_t i = 0; i < json_array_size(written); i++)
		if (meta_is_set(json_array_get(written, i)) &&
		    json_array_append_new(
			    paths, license_path(output, json_array_get(written, i), error)) < 0)
			return false;
	if (json_array_size(paths))
		json_object_update_new(about, json_pack("{sO sb}", "license_file", paths,
							"prefer_source_licenses", true));
	return written != NULL;
}

static void add_app(const struct meta_output *output, json_t *build)
{
	if (!meta_is_set(meta_get(output->merged, "app/entry")))
		return;
	json_t *index = json_object_member(build, "index");

	json_set_text(index, "type", "app");
	for (size_t i = 0; i < G_N_ELEMENTS(app_members); i++)
		if (meta_is_set(meta_get(output->merged, app_members[i].path)))
			json_object_set(index, app_members[i].key,
					meta_get(output->merged, app_members[i].path));
}

/* No run fills in what only describes a package, so there a marker becomes $NAME. */
static void make_readable(json_t *map, const char *key)
{
	if (!json_object_get(map, key))
		return;
	g_autofree char *marked = json_compact(json_object_get(map, key));
	g_autofree char *text = markers_readable(marked);

	if (!str_equal(text, marked))
		json_object_set_new(map, key, json_parse(text, strlen(text), key, NULL));
}

bool translate_about(const struct meta_output *output, json_t *rendered, GError **error)
{
	json_t *about = json_object_member(rendered, "about");
	const json_t *written = meta_get(output->merged, "about");
	const json_t *message = meta_get(written, "prelink_message");

	for (size_t i = 0; i < G_N_ELEMENTS(about_texts); i++)
		add_text(about, &about_texts[i], meta_get(output->merged, about_texts[i].path));
	for (const char *const *key =
		     STRV("doc_source_url", "license_url", "identifiers", "keywords", "tags");
	     *key; key++)
		if (meta_is_set(meta_get(written, *key)))
			json_object_set(json_object_member(about, "others"), *key,
					meta_get(written, *key));
	if (meta_is_set(message))
		rendering_warn(output->rendering, json_places_find(output->places, message),
			       "about/prelink_message is not packaged; to tell users something, "
			       "have a post-link.sh append it to $PREFIX/.messages.txt");
	add_app(output, json_object_get(rendered, "build"));
	make_readable(json_object_get(rendered, "build"), "index");
	make_readable(rendered, "about");
	make_readable(rendered, "extra");
	return add_licenses(output, json_object_get(rendered, "about"), error);
}
