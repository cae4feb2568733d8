#include "recipe/meta/data_files.h"

#include "base/str.h"
#include "base/toml.h"
#include "base/yaml/yaml.h"
#include "recipe/expr/evaluator.h"
#include "recipe/expr/value.h"
#include "recipe/output/markers.h"

static struct text_file *read_from_sources(const struct data_place *place, const char *path,
					   GError **error)
{
	const struct source_probe *probe = &place->rendering->options->probe;

	if (!probe->read)
		return or_null(fail(error, ERR_INVALID, "sources cannot be read here"));
	g_autofree char *text =
		probe->read(probe->data, place->sources, place->recipe_path, path, error);

	if (text)
		return text_file_from_bytes(path, text, strlen(text), error);
	/* In an expression, ERR_NOT_FOUND would mean an undefined variable. */
	fail_as(error, ERR_INVALID);
	return or_null(fail_hint(error, "the path starts at the work directory, or with "
					"from_recipe_dir=True at the recipe's folder"));
}

/* The path is the first argument of both functions, and from_recipe_dir the third. */
static struct text_file *find_file(const struct data_place *place, const struct expr_call *call,
				   GError **error)
{
	g_autofree char *written = value_text(call->args[0]);
	g_autofree char *in_recipe = marker_within(written, "RECIPE_DIR");
	g_autofree char *in_sources = marker_within(written, "SRC_DIR");
	const char *path = in_recipe ?: in_sources ?: written;

	if (in_sources ||
	    (!in_recipe && !value_is_true(call->args[2]) && !g_path_is_absolute(path)))
		return place->sources ? read_from_sources(place, path, error) : NULL;
	g_autofree char *absolute = g_canonicalize_filename(path, place->rendering->recipe_dir);

	return text_file_load(absolute, error);
}

/* Reading counts against the template's limit, or a loop could take hours. */
static struct text_file *read_file(const struct data_place *place, const struct expr_call *call,
				   GError **error)
{
	g_autoptr(TextFile) file = find_file(place, call, error);

	return file && evaluator_spend(call->evaluator, file->length) ? g_steal_pointer(&file)
								      : NULL;
}

static json_t *parse_data(const struct text_file *file, const char *format, GError **error)
{
	if (g_ascii_strcasecmp(format, "toml") == 0)
		return toml_parse(file, error);
	if (g_ascii_strcasecmp(format, "json") == 0)
		return json_parse(file->text, file->length, file->path, error)
			       ?: or_null(fail_as(error, ERR_INVALID));
	if (g_ascii_strcasecmp(format, "yaml") == 0 || g_ascii_strcasecmp(format, "yml") == 0)
		return yaml_parse_json(file->text, file->length, file->path, error);
	fail(error, ERR_INVALID, "%s: unknown format '%s'", file->path, format);
	return or_null(fail_hint(error, "give fmt='json', 'toml' or 'yaml'"));
}

json_t *data_load_file(const struct data_place *place, const struct expr_call *call, GError **error)
{
	g_autoptr(TextFile) file = read_file(place, call, error);

	if (!file)
		return NULL;
	const char *dot = strrchr(file->path, '.');

	return parse_data(file, json_string_value(call->args[1]) ?: (dot ? dot + 1 : ""), error);
}

json_t *data_load_text(const struct expr_call *call, GError **error)
{
	g_autofree char *text = value_text(call->args[0]);
	g_autoptr(TextFile) file = text_file_from_bytes(call->name, text, strlen(text), error);

	return file ? parse_data(file, json_string_value(call->args[1]) ?: "", error) : NULL;
}

static json_t *group_value(const GMatchInfo *found, int number)
{
	int start = -1, end = -1;

	g_match_info_fetch_pos(found, number, &start, &end);
	return start < 0 ? json_null()
			 : json_stringn(g_match_info_get_string(found) + start, end - start);
}

static json_t *match_value(const GRegex *regex, const GMatchInfo *found)
{
	json_t *match = json_pack("{ss}", "string", g_match_info_get_string(found));

	for (int i = 0; i <= g_regex_get_capture_count(regex); i++) {
		g_autofree char *number = g_strdup_printf("%d", i);

		json_object_set_new(match, number, group_value(found, i));
	}
	for (const char *at = g_regex_get_pattern(regex); (at = strstr(at, "(?P<"));) {
		at += strlen("(?P<");
		g_autofree char *name = g_strndup(at, strcspn(at, ">"));
		int number = g_regex_get_string_number(regex, name);

		if (number > 0)
			json_object_set_new(match, name, group_value(found, number));
	}
	return match;
}

json_t *data_search_file(const struct data_place *place, const struct expr_call *call,
			 GError **error)
{
	g_autofree char *pattern = value_text(call->args[1]);
	g_autoptr(GError) failure = NULL;
	g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, &failure);
	g_autoptr(TextFile) file = regex ? read_file(place, call, error) : NULL;
	g_autoptr(GMatchInfo) found = NULL;

	if (file && g_regex_match_full(regex, file->text, -1, 0, 0, &found, &failure))
		return match_value(regex, found);
	if (failure)
		return or_null(fail(error, ERR_INVALID, "%s", failure->message));
	return file ? json_null() : NULL;
}

static bool check_match(const json_t *match, GError **error)
{
	if (json_object_get(match, "0"))
		return true;
	fail(error, ERR_INVALID, "%s has no groups", value_type(match));
	return fail_hint(error, "check that the pattern of load_file_regex matches");
}

json_t *data_match_group(const struct expr_call *call, GError **error)
{
	g_autoptr(json_t) groups = json_array();

	if (!check_match(call->args[0], error))
		return NULL;
	for (size_t i = 0; i < MAX(json_array_size(call->rest), 1); i++) {
		const json_t *given = json_array_get(call->rest, i);
		g_autofree char *key = given ? value_text(given) : g_strdup("0");

		if (json_array_append(groups, json_object_get(call->args[0], key)) < 0)
			return or_null(fail(error, ERR_INVALID, "there is no group '%.80s'", key));
	}
	return json_incref(json_array_size(groups) > 1 ? groups : json_array_get(groups, 0));
}

json_t *data_match_groups(const struct expr_call *call, GError **error)
{
	g_autoptr(json_t) numbered = json_array();
	g_autoptr(json_t) named = json_object();
	const char *key;
	json_t *group;

	if (!check_match(call->args[0], error))
		return NULL;
	json_object_foreach(call->args[0], key, group) {
		if (g_ascii_isdigit(*key) && *key != '0')
			json_array_append(numbered, group);
		else if (*key != '0' && !str_equal(key, "string"))
			json_object_set(named, key, group);
	}
	return json_incref(str_equal(call->name, ".groups") ? numbered : named);
}
