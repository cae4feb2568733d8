#include "recipe/output/settings.h"

#include "base/json_places.h"
#include "base/str.h"
#include "recipe/output/wheel_patterns.h"

static const char *const known_keys[] = { "optional",
					  "optional_if",
					  "memory_limit",
					  "timeout",
					  "max_file_size",
					  "max_package_size",
					  "network",
					  "test_retries",
					  "wheels",
					  "foreign_files",
					  NULL };

static bool check_keys(const struct output *output, json_t *section, GError **error)
{
	const char *key;
	json_t *value;

	if (section && !json_is_object(section))
		return fail_at(error, json_places_find(output->recipe->places, section),
			       "extra.pkgtool must be a map");
	json_object_foreach(section, key, value) {
		if (g_strv_contains(known_keys, key))
			continue;
		const char *near = str_nearest(key, known_keys);
		g_autofree char *all = g_strjoinv(", ", (char **)known_keys);

		fail_at(error, json_places_find(output->recipe->places, value),
			"unknown key '%s' in extra.pkgtool", key);
		return near ? fail_hint(error, "did you mean '%s'?", near)
			    : fail_hint(error, "the keys are %s", all);
	}
	return true;
}

static bool read_size(const struct output *output, const json_t *section, const char *key,
		      uint64_t *bytes, GError **error)
{
	const json_t *value = json_object_get(section, key);
	g_autofree char *text = value ? json_as_text(value) : NULL;

	return !value || str_parse_size(text, bytes) ||
	       fail_at(error, json_places_find(output->recipe->places, value),
		       "%s takes a size such as 512M or 2G", key);
}

static bool read_timeout(const struct output *output, const json_t *value, double *seconds,
			 GError **error)
{
	g_autofree char *text = value ? json_as_text(value) : NULL;

	return !value || str_parse_duration(text, seconds) ||
	       fail_at(error, json_places_find(output->recipe->places, value),
		       "timeout takes a time such as 90 or 10m");
}

static bool read_retries(const struct output *output, const json_t *value, int *retries,
			 GError **error)
{
	g_autofree char *text = value ? json_as_text(value) : g_strdup("0");
	guint64 count;

	if (!g_ascii_string_to_unsigned(text, 10, 0, MOST_TEST_RETRIES, &count, NULL))
		return fail_at(error, json_places_find(output->recipe->places, value),
			       "test_retries takes a number from 0 to %d", MOST_TEST_RETRIES);
	*retries = (int)count;
	return true;
}

static bool read_optional(const struct output *output, const json_t *value, bool *optional,
			  GError **error)
{
	*optional = json_is_true(value) || json_has_text(value, output->name) ||
		    str_equal(json_string_value(value), output->name);
	return !value || json_is_array(value) || json_is_string(value) || json_is_boolean(value) ||
	       fail_at(error, json_places_find(output->recipe->places, value),
		       "optional takes a list of output names");
}

/* A list can single out a staging output, which has no `extra` of its own. */
static bool read_network(const struct output *output, const json_t *value, bool *network,
			 GError **error)
{
	*network = json_is_true(value) || json_has_text(value, output->name);
	return !value || json_is_boolean(value) || json_is_array(value) ||
	       fail_at(error, json_places_find(output->recipe->places, value),
		       "network takes true, false or a list of output names");
}

static bool read_foreign_files(const struct output *output, const json_t *value,
			       const json_t **patterns, GError **error)
{
	bool is_valid = !value || json_is_array(value);

	for (size_t i = 0; i < json_array_size(value); i++)
		is_valid &= json_is_string(json_array_get(value, i));
	*patterns = value;
	return is_valid || fail_at(error, json_places_find(output->recipe->places, value),
				   "foreign_files takes a list of patterns");
}

bool output_settings_read(const struct output *output, struct output_settings *settings,
			  GError **error)
{
	json_t *section = json_object_get(output->recipe->extra, "pkgtool");

	*settings = (struct output_settings){ 0 };
	return check_keys(output, section, error) && wheel_patterns_check(output, error) &&
	       read_optional(output, json_object_get(section, "optional"), &settings->optional,
			     error) &&
	       read_network(output, json_object_get(section, "network"), &settings->network,
			    error) &&
	       read_retries(output, json_object_get(section, "test_retries"),
			    &settings->test_retries, error) &&
	       read_foreign_files(output, json_object_get(section, "foreign_files"),
				  &settings->foreign_files, error) &&
	       read_timeout(output, json_object_get(section, "timeout"), &settings->timeout_s,
			    error) &&
	       read_size(output, section, "memory_limit", &settings->memory_limit, error) &&
	       read_size(output, section, "max_file_size", &settings->max_file_size, error) &&
	       read_size(output, section, "max_package_size", &settings->max_package_size, error);
}
