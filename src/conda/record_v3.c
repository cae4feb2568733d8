#include "conda/record_v3.h"

#include "base/str.h"
#include "conda/condition.h"
#include "conda/match_spec.h"

bool record_text_may_need_v3(const char *text)
{
	return str_contains_any(text, STRV("schema_version", "extra", "flags", "when"));
}

bool package_record_needs_v3(const struct package_record *record)
{
	return json_get_int(record->stored, "schema_version") >= 3 ||
	       json_object_size(json_object_get(record->stored, RECORD_EXTRAS)) ||
	       json_array_size(json_object_get(record->stored, "flags")) ||
	       match_specs_need_v3(record->depends) || match_specs_need_v3(record->constrains);
}

static bool check_spec(const char *text, GError **error)
{
	g_autoptr(MatchSpec) spec = match_spec_parse(text, error);
	g_autofree char *spelled = spec ? match_spec_format_v3(spec) : NULL;

	if (!spec || (spec->when && !condition_check(spec->when, error)))
		return false;
	return (spelled && !strchr(spec->name, '*')) ||
	       fail(error, ERR_INVALID,
		    "'%s' may have only an exact name, version, build, build_number, when, extras "
		    "and flags",
		    text);
}

bool package_flag_check(const char *text, GError **error)
{
	return g_regex_match_simple("^[a-z0-9_]+(:[a-z0-9_]+)?$", text, G_REGEX_DOLLAR_ENDONLY,
				    0) ||
	       fail(error, ERR_INVALID, "the flag '%s' is not a lower-case word or key:value",
		    text);
}

static bool check_list(const json_t *object, const char *key,
		       bool (*check)(const char *text, GError **error), GError **error)
{
	const json_t *list = json_object_get(object, key);
	g_autoptr(GPtrArray) texts = json_to_strings(list);

	if (list && !json_is_null(list) &&
	    (!json_is_array(list) || texts->len != json_array_size(list)))
		return fail(error, ERR_INVALID, "\"%s\" is not a list of strings", key);
	for (guint i = 0; i < texts->len; i++)
		if (!check(texts->pdata[i], error))
			return false;
	return true;
}

bool package_extra_check(const char *name, GError **error)
{
	return g_regex_match_simple(MATCH_SPEC_EXTRA_PATTERN, name, G_REGEX_DOLLAR_ENDONLY, 0) ||
	       fail(error, ERR_INVALID, "the extra '%s' does not match " MATCH_SPEC_EXTRA_PATTERN,
		    name);
}

bool package_record_check_v3(const struct package_record *record, GError **error)
{
	json_t *groups = json_object_get(record->stored, RECORD_EXTRAS), *specs;
	const char *group;

	if (groups && !json_is_null(groups) && !json_is_object(groups))
		return fail(error, ERR_INVALID, "\"" RECORD_EXTRAS "\" is not an object");
	json_object_foreach(groups, group, specs)
		if (!package_extra_check(group, error) ||
		    !check_list(groups, group, check_spec, error))
			return false;
	return check_list(record->stored, "depends", check_spec, error) &&
	       check_list(record->stored, "constrains", check_spec, error) &&
	       check_list(record->stored, "flags", package_flag_check, error);
}

GPtrArray *package_record_extra_depends(const struct package_record *record, const GPtrArray *names)
{
	json_t *groups = json_object_get(record->stored, RECORD_EXTRAS), *specs;
	GPtrArray *all = strings_new();
	const char *group;

	json_object_foreach(groups, group, specs)
		if (!names || strings_contain(names, group))
			g_ptr_array_extend_and_steal(all, json_to_strings(specs));
	return all;
}

static void respell(json_t *specs)
{
	for (size_t i = 0; i < json_array_size(specs); i++) {
		const char *text = json_string_value(json_array_get(specs, i));
		g_autoptr(MatchSpec) spec = text ? match_spec_parse(text, NULL) : NULL;
		g_autofree char *spelled = spec ? match_spec_format_v3(spec) : NULL;

		if (spelled)
			json_array_set_new(specs, i, json_text(spelled));
	}
}

struct package_record *package_record_for_v3(const struct package_record *record)
{
	g_autoptr(json_t) json = json_deep_copy(record->stored);
	json_t *groups = json_object_get(json, RECORD_EXTRAS), *specs;
	const char *group;

	respell(json_object_get(json, "depends"));
	respell(json_object_get(json, "constrains"));
	json_object_foreach(groups, group, specs)
		respell(specs);
	return package_record_from_json(json);
}

struct package_record *package_record_without_v3(const struct package_record *record)
{
	if (!package_record_needs_v3(record))
		return package_record_ref(record);
	g_autoptr(json_t) json = json_copy(record->stored);
	g_autoptr(GPtrArray) depends = match_specs_without_v3(record->depends);
	g_autoptr(GPtrArray) constrains = match_specs_without_v3(record->constrains);

	for (const char *const *key = STRV("schema_version", "flags", RECORD_EXTRAS); *key; key++)
		json_object_del(json, *key);
	json_object_set_new(json, "depends", json_from_strings(depends));
	json_object_set_new(json, "constrains", json_from_strings(constrains));
	return package_record_from_json(json);
}
