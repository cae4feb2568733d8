#include "recipe/v1/inheritance.h"

static json_t *section_of(json_t *output, const char *key)
{
	if (!json_object_get(output, key))
		json_object_set_new(output, key, json_object());
	return json_object_get(output, key);
}

/* One level deep, as in rattler-build: an output's own `python` replaces the top level's whole. */
static void inherit_members(json_t *output, const json_t *top, const char *section)
{
	if (json_object_size(json_object_get(top, section)))
		json_object_update_missing(section_of(output, section),
					   json_object_get(top, section));
}

static void prepend_items(json_t *output, json_t *top, const char *section)
{
	json_t *items = json_object_get(top, section);

	if (!items)
		return;
	json_array_extend(items, json_object_get(output, section));
	json_object_set(output, section, items);
}

static void inherit_common(json_t *output, json_t *top)
{
	json_t *package = section_of(output, "package");

	if (!json_object_get(package, "version"))
		json_object_set(package, "version", json_object_get(top, "version"));
	prepend_items(output, top, "source");
	inherit_members(output, top, "extra");
}

/* build.sh is the default only where there is one output that it could belong to. */
static void rule_out_default_script(json_t *build)
{
	json_t *script = json_object_get(build, "script");

	if (!script)
		json_object_set_new(build, "script", json_array());
	else if (json_is_object(script) && !json_object_get(script, "file") &&
		 !json_object_get(script, "content"))
		json_object_set_new(script, "content", json_array());
}

void inherit_into_package(json_t *output, json_t *top, bool staged)
{
	json_t *build = json_object_get(top, "build");

	if (staged) {
		json_object_del(build, "script");
		json_object_del(build, "files");
		json_object_del(build, "merge_build_and_host_envs");
		json_object_del(top, "tests");
	}
	inherit_common(output, top);
	inherit_members(output, top, "build");
	inherit_members(output, top, "about");
	prepend_items(output, top, "tests");
	rule_out_default_script(section_of(output, "build"));
}

void inherit_into_stage(json_t *stage, json_t *top)
{
	json_t *variant = json_object_get(json_object_get(top, "build"), "variant");

	if (!json_object_get(top, "version"))
		json_set_text(top, "version", "0");
	inherit_common(stage, top);
	json_object_set(section_of(stage, "build"), "variant", variant);
}
