#include "recipe/output/wheel_patterns.h"

#include "base/json_places.h"
#include "base/report.h"
#include "base/str.h"

static json_t *setting_of(const struct output *output)
{
	return json_object_get(json_object_get(output->recipe->extra, "pkgtool"), "wheels");
}

/* A selector that does not hold leaves null. */
static bool check_pattern(const struct output *output, const json_t *value, GError **error)
{
	struct location where = json_places_find(output->recipe->places, value);

	if (!value || json_is_null(value))
		return true;
	if (!json_is_string(value))
		return fail_at(error, where,
			       "wheels takes a glob such as dist/*.whl, a list of globs, or a map "
			       "from an output's name to either");
	if (path_is_contained(json_string_value(value)))
		return true;
	fail_at(error, where, "'%s' is not within the work directory", json_string_value(value));
	return fail_hint(error, "have the script leave its wheels there, such as in dist/");
}

static bool check_patterns(const struct output *output, const json_t *value, GError **error)
{
	for (size_t i = 0; i < json_array_size(value); i++)
		if (!check_pattern(output, json_array_get(value, i), error))
			return false;
	return json_is_array(value) || check_pattern(output, value, error);
}

bool wheel_patterns_check(const struct output *output, GError **error)
{
	json_t *setting = setting_of(output), *value;
	const char *name;

	json_object_foreach(setting, name, value)
		if (!check_patterns(output, value, error))
			return false;
	return json_is_object(setting) || check_patterns(output, setting, error);
}

static void add_patterns(GPtrArray *patterns, const json_t *value)
{
	const char *text = json_string_value(value);

	for (size_t i = 0; i < json_array_size(value); i++)
		add_patterns(patterns, json_array_get(value, i));
	if (text)
		strings_add_unique(patterns, g_str_has_prefix(text, "./") ? text + 2 : text);
}

GPtrArray *wheel_patterns_of(const struct output *output)
{
	GPtrArray *patterns = strings_new();

	if (output->is_staging)
		return patterns;
	add_patterns(patterns, setting_of(output));
	for (const struct output *maker = output; maker; maker = maker->staging)
		add_patterns(patterns, json_object_get(setting_of(maker), maker->name));
	return patterns;
}

void wheel_patterns_warn(const GPtrArray *outputs)
{
	g_autoptr(GPtrArray) known = strings_new();
	const char *name;
	json_t *value;

	for (guint i = 0; i < outputs->len; i++)
		strings_add_unique(known, ((const struct output *)outputs->pdata[i])->name);
	for (guint i = 0; i < outputs->len; i++) {
		const struct output *output = outputs->pdata[i];

		json_object_foreach(setting_of(output), name, value) {
			if (strings_contain(known, name))
				continue;
			strings_add(known, name);
			report_warning("%s: extra.pkgtool.wheels names '%s', which is no output of "
				       "this build",
				       output->recipe_name, name);
		}
	}
}
