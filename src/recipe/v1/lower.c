#include "recipe/v1/lower.h"
#include "base/json_places.h"
#include "base/str.h"
#include "conda/match_spec.h"
#include "conda/source_spec.h"
#include "recipe/v1/lower_packing.h"
#include "recipe/v1/scope.h"

static const char *const requirement_paths[REQUIREMENT_LISTS] = {
	[REQUIRES_BUILD] = "build",
	[REQUIRES_HOST] = "host",
	[REQUIRES_RUN] = "run",
	[REQUIRES_CONSTRAINTS] = "run_constraints",
	[REQUIRES_EXTRAS] = "extras",
	[EXPORTS_NOARCH] = "run_exports.noarch",
	[EXPORTS_STRONG] = "run_exports.strong",
	[EXPORTS_STRONG_CONSTRAINTS] = "run_exports.strong_constraints",
	[EXPORTS_WEAK] = "run_exports.weak",
	[EXPORTS_WEAK_CONSTRAINTS] = "run_exports.weak_constraints",
};

static const char *const contents_keys[CONTENTS_SECTIONS] = {
	[CONTENTS_FILES] = "files",
	[CONTENTS_BIN] = "bin",
	[CONTENTS_INCLUDE] = "include",
	[CONTENTS_LIB] = "lib",
	[CONTENTS_SITE_PACKAGES] = "site_packages",
};

static const struct {
	const char *key;
	enum test_kind kind;
} test_kinds[] = {
	{ "downstream", TEST_DOWNSTREAM },
	{ "perl", TEST_IMPORTS },
	{ "r", TEST_IMPORTS },
	{ "ruby", TEST_IMPORTS },
	{ "package_contents", TEST_CONTENTS },
	{ "programs", TEST_PROGRAMS },
	{ "script", TEST_SCRIPT },
	{ "python", TEST_IMPORTS },
};

struct scope scope_of_output(const struct output *output, size_t *budget)
{
	return (struct scope){ .target_platform = output->host_platform,
			       .build_platform = output->build_platform,
			       .budget = budget,
			       .env = output->env,
			       .context = json_object_get(output->rendered, "context"),
			       .used = output->used };
}

char *expand_late(const struct output *output, struct written_text text, const json_t *late,
		  GError **error)
{
	size_t budget = EXPR_BUDGET_BYTES;
	struct scope scope = scope_of_output(output, &budget);

	scope.late = late;
	scope.is_script = true;
	scope.assume_late = !late;
	return scope_expand(&scope,
			    &(struct yaml_node){ .where = text.where, .text = (char *)text.text },
			    error);
}

static char *expand_script(const struct output *output, struct written_text script,
			   const struct text_map *late, GError **error)
{
	g_autoptr(json_t) values = late ? json_object() : NULL;

	/* Paths need not be UTF-8. */
	for (guint i = 0; late && i < late->pairs->len; i++) {
		const struct text_pair *variable = late->pairs->pdata[i];

		json_object_set_new(values, variable->key, json_string_nocheck(variable->value));
	}
	return expand_late(output, script, values, error);
}

static struct requirement lower_requirement(struct recipe *recipe, const json_t *item)
{
	const json_t *sibling = json_object_get(item, "pin_subpackage");
	const json_t *pin = sibling ?: json_object_get(item, "pin_compatible");
	const char *text = (pin ? json_get_text(pin, "name") : json_string_value(item)) ?: "";
	char *name = pin ? g_ascii_strdown(text, -1) : match_spec_name(text);
	enum requirement_kind pin_kind =
		sibling ? REQUIREMENT_PIN_SUBPACKAGE : REQUIREMENT_PIN_COMPATIBLE;

	return (struct requirement){
		.kind = pin ? pin_kind : REQUIREMENT_SPEC,
		.name = recipe_own(recipe, name, g_free) ?: "",
		.text = text,
		.where = json_places_find(recipe->places, item),
		.is_classic = recipe->rules.classic_specs,
		.lower_bound = json_get_text(pin, "lower_bound"),
		.upper_bound = json_get_text(pin, "upper_bound"),
		.build = json_get_text(pin, "build"),
		.exact = json_get_bool(pin, "exact"),
	};
}

static void add_requirements(struct recipe *recipe, GPtrArray *list, const json_t *items,
			     const char *extra)
{
	for (size_t i = 0; i < json_array_size(items); i++) {
		struct requirement item = lower_requirement(recipe, json_array_get(items, i));

		item.extra = extra;
		g_ptr_array_add(list, g_memdup2(&item, sizeof(item)));
	}
}

/* `value` is a list, or a map with one for each extra. */
static const GPtrArray *lower_requirements(struct recipe *recipe, json_t *value)
{
	GPtrArray *list = recipe_new_list(recipe);
	const char *extra;
	json_t *items;

	add_requirements(recipe, list, value, NULL);
	json_object_foreach(value, extra, items)
		add_requirements(recipe, list, items, extra);
	return list;
}

static void add_lines(const struct recipe *recipe, GPtrArray *lines, const json_t *content)
{
	struct written_text line = { json_string_value(content),
				     json_places_find(recipe->places, content) };

	if (line.text)
		g_ptr_array_add(lines, g_memdup2(&line, sizeof(line)));
	for (size_t i = 0; i < json_array_size(content); i++)
		add_lines(recipe, lines, json_array_get(content, i));
}

static struct script_spec lower_script(struct recipe *recipe, const json_t *value)
{
	const struct script *written =
		recipe_own(recipe, script_parse(value), (GDestroyNotify)script_free);
	const json_t *content = json_is_object(value) ? json_object_get(value, "content") : value;
	const json_t *file = json_object_get(value, "file");
	GPtrArray *lines = recipe_new_list(recipe);

	add_lines(recipe, lines, content);
	return (struct script_spec){
		.written = written,
		.file = json_string_value(file),
		.may_name_file =
			json_is_string(value) && written->text && !strchr(written->text, '\n'),
		.is_absent = !content && !file,
		.lines = lines,
		.where = json_places_find(recipe->places, value),
		.file_where = json_places_find(recipe->places, file),
		.interpreter_where = json_places_find(
			recipe->places, json_object_get(value, "interpreter") ?: value),
	};
}

static void lower_build(struct recipe *recipe, json_t *build)
{
	recipe->merges_environments = json_get_bool(build, "merge_build_and_host_envs");
	recipe->script = lower_script(recipe, json_object_get(build, "script"));
	recipe->expand = expand_script;
	recipe->leaves_staged_files = json_get_bool(build, "leaves_staged_files");
	recipe->packing = lower_packing(recipe, build);
	recipe->packing_identity = recipe_own(recipe, packing_identity(build), json_release);
	recipe->flags = lower_strings(recipe, json_object_get(build, "flags"));
	recipe->index_members = json_object_get(build, "index");
	recipe->is_not_stored = json_is_false(json_object_get(build, "include_recipe"));
	recipe->is_template = json_get_bool(build, "recipe_is_template");
	recipe->down_prioritize =
		json_integer_value(rendered_get(build, "variant.down_prioritize_variant"));
}

static struct contents_test lower_contents(struct recipe *recipe, const json_t *checks)
{
	struct contents_test test = { .strict = json_get_bool(checks, "strict") };

	for (size_t i = 0; i < CONTENTS_SECTIONS; i++) {
		const json_t *section = json_object_get(checks, contents_keys[i]);

		test.present[i] =
			lower_strings(recipe, json_object_get(section, "exists") ?: section);
		test.absent[i] = lower_strings(recipe, json_object_get(section, "not_exists"));
	}
	return test;
}

static const GPtrArray *lower_test_needs(struct recipe *recipe, const json_t *item)
{
	json_t *downstream = json_object_get(item, "downstream");
	g_autoptr(json_t) alone =
		json_string_length(downstream) ? json_pack("[O]", downstream) : NULL;

	return lower_requirements(recipe, alone ?: rendered_get(item, "requirements.run"));
}

static const GPtrArray *lower_programs(struct recipe *recipe, json_t *members)
{
	GPtrArray *programs = recipe_new_list(recipe);
	const char *name;
	json_t *parts;

	json_object_foreach(members, name, parts) {
		const json_t *file = json_object_get(parts, "file");
		struct test_program program = { name, json_string_value(file),
						json_get_text(parts, "content"),
						json_places_find(recipe->places, file) };

		g_ptr_array_add(programs, g_memdup2(&program, sizeof(program)));
	}
	return programs;
}

static struct recipe_test lower_test(struct recipe *recipe, const json_t *item)
{
	size_t kind = 0;

	while (kind + 1 < G_N_ELEMENTS(test_kinds) && !json_object_get(item, test_kinds[kind].key))
		kind++;
	return (struct recipe_test){
		.kind = test_kinds[kind].kind,
		.where = json_places_find(recipe->places, item),
		.stored = item,
		.script = lower_script(recipe, json_object_get(item, "script")
						       ?: json_object_get(item, "variables")),
		.programs = lower_programs(recipe, json_object_get(item, "programs")),
		.build_needs = lower_requirements(recipe, rendered_get(item, "requirements.build")),
		.run_needs = lower_test_needs(recipe, item),
		.source_files = lower_globs(recipe, item, "files.source"),
		.recipe_files = lower_globs(recipe, item, "files.recipe"),
		.contents = lower_contents(recipe, json_object_get(item, "package_contents")),
	};
}

static const GPtrArray *lower_tests(struct recipe *recipe, const json_t *items)
{
	GPtrArray *tests = recipe_new_list(recipe);

	for (size_t i = 0; i < json_array_size(items); i++) {
		struct recipe_test test = lower_test(recipe, json_array_get(items, i));

		g_ptr_array_add(tests, g_memdup2(&test, sizeof(test)));
	}
	return tests;
}

static void lower_needs(struct recipe *recipe, const json_t *requirements)
{
	const json_t *ignored = json_object_get(requirements, "ignore_run_exports");

	recipe->rules = lower_requirement_rules(requirements);
	recipe->rules.held_to_host =
		lower_requirements(recipe, json_object_get(requirements, "held_to_host"));
	for (size_t list = 0; list < REQUIREMENT_LISTS; list++)
		recipe->requirements[list] = lower_requirements(
			recipe, rendered_get(requirements, requirement_paths[list]));
	recipe->ignored_exports =
		lower_owned(recipe, json_to_strings(json_object_get(ignored, "by_name")));
	recipe->ignored_exporters =
		lower_owned(recipe, json_to_strings(json_object_get(ignored, "from_package")));
}

struct recipe *recipe_lower(json_t *rendered, struct json_places *places)
{
	struct recipe *recipe = recipe_new();
	const json_t *sources = json_object_get(rendered, "source");

	recipe_own(recipe, json_incref(rendered), json_release);
	if (places)
		recipe->places = recipe_own(recipe, json_places_ref(places),
					    (GDestroyNotify)json_places_unref);
	recipe->where = json_places_find(places, NULL);
	recipe->version_where = json_places_find(places, rendered_get(rendered, "package.version"));
	for (size_t i = 0; i < json_array_size(sources); i++)
		g_ptr_array_add(recipe->sources,
				source_spec_from_json(json_array_get(sources, i), places));
	lower_needs(recipe, json_object_get(rendered, "requirements"));
	lower_build(recipe, json_object_get(rendered, "build"));
	recipe->tests = lower_tests(recipe, json_object_get(rendered, "tests"));
	recipe->about = lower_about(recipe, json_object_get(rendered, "about"));
	recipe->extra = json_object_get(rendered, "extra");
	return recipe;
}
