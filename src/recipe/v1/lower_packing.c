#include "recipe/v1/lower_packing.h"

#include "base/fs.h"
#include "base/str.h"
#include "recipe/v1/lower_values.h"

static const GPtrArray *lower_edits(struct recipe *recipe, const json_t *items)
{
	GPtrArray *edits = recipe_new_list(recipe);

	for (size_t i = 0; i < json_array_size(items); i++) {
		const json_t *item = json_array_get(items, i);
		struct file_edit edit = { lower_globs(recipe, item, "files"),
					  json_get_text(item, "regex") ?: "",
					  json_get_text(item, "replacement") ?: "" };

		g_ptr_array_add(edits, g_memdup2(&edit, sizeof(edit)));
	}
	return edits;
}

static const GPtrArray *lower_added_scripts(struct recipe *recipe, const json_t *items)
{
	GPtrArray *scripts = recipe_new_list(recipe);

	for (size_t i = 0; i < json_array_size(items); i++) {
		const json_t *item = json_array_get(items, i);
		struct added_script script = { json_get_text(item, "path") ?: "",
					       json_get_text(item, "source") ?: "" };

		if (path_is_contained(script.path))
			g_ptr_array_add(scripts, g_memdup2(&script, sizeof(script)));
	}
	return scripts;
}

static enum link_policy lower_policy(const char *behavior)
{
	if (str_equal(behavior, "ignore"))
		return LINK_POLICY_IGNORE;
	return str_equal(behavior, "error") ? LINK_POLICY_ERROR : LINK_POLICY_DEFAULT;
}

static struct link_packing lower_linking(struct recipe *recipe, const json_t *linking)
{
	return (struct link_packing){
		.rpaths = lower_strings(recipe, json_object_get(linking, "rpaths")),
		.relocates_nothing = json_is_false(json_object_get(linking, "binary_relocation")),
		.relocates_noarch = json_get_bool(linking, "relocate_noarch"),
		.rpaths_last = json_get_bool(linking, "rpaths_last"),
		.rpath_padding = json_get_bool(linking, "pad_with_x") ? 'X' : '\0',
		.unchecked = lower_globs(recipe, linking, "unchecked"),
		.relocated = lower_globs(recipe, linking, "binary_relocation"),
		.may_be_missing = lower_globs(recipe, linking, "missing_dso_allowlist"),
		.kept_rpaths = lower_globs(recipe, linking, "rpath_allowlist"),
		.overlinking = lower_policy(json_get_text(linking, "overlinking_behavior")),
		.overdepending = lower_policy(json_get_text(linking, "overdepending_behavior")),
	};
}

static enum noarch_kind lower_noarch(const char *noarch)
{
	if (!noarch)
		return NOARCH_NONE;
	return str_equal(noarch, "python") ? NOARCH_PYTHON : NOARCH_GENERIC;
}

struct packing lower_packing(struct recipe *recipe, const json_t *build)
{
	const json_t *python = json_object_get(build, "python");
	const json_t *detection = json_object_get(build, "prefix_detection");
	const json_t *payload = json_object_get(build, "payload");

	return (struct packing){
		.noarch = lower_noarch(json_get_text(build, "noarch")),
		.files = lower_globs(recipe, build, "files"),
		.always_included = lower_globs(recipe, build, "always_include_files"),
		.always_copied = lower_globs(recipe, build, "always_copy_files"),
		.edits = lower_edits(recipe, json_object_get(build, "post_process")),
		.added_scripts =
			lower_added_scripts(recipe, json_object_get(payload, "added_scripts")),
		.choice.takes_host_files = json_get_bool(payload, "take_host_files"),
		.choice.dropped = lower_globs(recipe, payload, "dropped"),
		.tidy.executable_bin = json_get_bool(payload, "executable_bin"),
		.tidy.prefix_shebangs = json_get_bool(payload, "prefix_shebangs"),
		.tidy.direct_links = json_get_bool(payload, "direct_links"),
		.archive.group_writable = json_get_bool(payload, "group_writable"),
		.archive.sorts_as_text = json_get_bool(payload, "sort_as_text"),
		.archive.describes_noarch = json_get_bool(payload, "describe_noarch"),
		.python.installer = json_get_text(python, "installer"),
		.python.plain_launchers = json_get_bool(python, "plain_launchers"),
		.python.drops_all_bytecode = json_get_bool(python, "drop_all_bytecode"),
		.python.entry_points =
			lower_strings(recipe, json_object_get(python, "entry_points")),
		.python.uncompiled = lower_globs(recipe, python, "skip_pyc_compilation"),
		.python.version_independent = json_get_bool(python, "version_independent"),
		.python.site_packages = json_get_text(python, "site_packages_path"),
		.linking = lower_linking(recipe, json_object_get(build, "dynamic_linking")),
		.prefix.ignores_all = json_get_bool(detection, "ignore"),
		.prefix.ignores_binaries = json_get_bool(detection, "ignore_binary_files"),
		.prefix.ignores_texts = json_get_bool(detection, "ignore_text_files"),
		.prefix.finds_classic_placeholder = json_get_bool(detection, "classic_placeholder"),
		.prefix.ignored = lower_globs(recipe, detection, "ignore"),
		.prefix.as_text = lower_globs(recipe, detection, "force_file_type.text"),
		.prefix.as_binary = lower_globs(recipe, detection, "force_file_type.binary"),
		.has_flat_keys = json_get_bool(build, "flat_keys"),
	};
}

json_t *packing_identity(json_t *build)
{
	json_t *settings = json_object();

	json_object_update(settings, build);
	for (const char *const *key = STRV("script", "number", "string", "variant", "flags",
					   "index", "include_recipe");
	     *key; key++)
		json_object_del(settings, *key);
	return settings;
}

struct about lower_about(struct recipe *recipe, const json_t *about)
{
	return (struct about){
		.homepage = json_get_text(about, "homepage"),
		.repository = json_get_text(about, "repository"),
		.documentation = json_get_text(about, "documentation"),
		.license = json_get_text(about, "license"),
		.license_family = json_get_text(about, "license_family"),
		.summary = json_get_text(about, "summary"),
		.description = json_get_text(about, "description"),
		.license_files = lower_globs(recipe, about, "license_file"),
		.prefers_source_licenses = json_get_bool(about, "prefer_source_licenses"),
		.icon = json_get_text(about, "icon"),
		.others = json_object_get(about, "others"),
	};
}

struct requirement_rules lower_requirement_rules(const json_t *requirements)
{
	const json_t *rules = json_object_get(requirements, "rules");

	return (struct requirement_rules){
		.classic_specs = json_get_bool(rules, "classic_specs"),
		.build_is_host = json_get_bool(rules, "build_is_host"),
		.exports_chain = json_get_bool(rules, "exports_chain"),
		.optional_pins = json_get_bool(rules, "optional_pins"),
	};
}
