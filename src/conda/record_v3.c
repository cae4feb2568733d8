#include "conda/record_v3.h"

#include "base/str.h"
#include "conda/condition.h"
#include "conda/match_spec.h"

#define EXTRAS_KEY "extra_depends"

static bool any_needs_v3(const GPtrArray *specs)
{
	for (guint i = 0; i < specs->len; i++) {
		const char *text = specs->pdata[i];
		g_autoptr(MatchSpec) spec =
			strchr(text, '[') ? match_spec_parse_listed(text, NULL) : NULL;

		if (spec && match_spec_needs_v3(spec))
			return true;
	}
	return false;
}

bool record_text_may_need_v3(const char *text)
{
	for (const char *const *word = STRV("schema_version", "extra", "flags", "when"); *word;
	     word++)
		if (strstr(text, *word))
			return true;
	return false;
}

bool package_record_needs_v3(const struct package_record *record)
{
	return json_get_int(record->stored, "schema_version") >= 3 ||
	       json_object_size(json_object_get(record->stored, EXTRAS_KEY)) ||
	       json_array_size(json_object_get(record->stored, "flags")) ||
	       any_needs_v3(record->depends) || any_needs_v3(record->constrains);
}

static bool check_spec(const char *text, GError **error)
{
	g_autoptr(MatchSpec) spec = match_spec_parse_listed(text, error);
	g_autofree char *spelled = spec ? match_spec_format_v3(spec) : NULL;

	if (!spec || (spec->when && !condition_check(spec->when, error)))
		return false;
	return (spelled && !strchr(spec->name, '*')) ||
	       fail(error, ERR_INVALID,
		    "'%s' may have only an exact name, version, build, build_number, when, extras "
		    "and flags",
		    text);
}

static bool check_flag(const char *text, GError **error)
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

bool package_record_check_v3(const struct package_record *record, GError **error)
{
	json_t *groups = json_object_get(record->stored, EXTRAS_KEY), *specs;
	const char *group;

	if (groups && !json_is_null(groups) && !json_is_object(groups))
		return fail(error, ERR_INVALID, "\"" EXTRAS_KEY "\" is not an object");
	json_object_foreach(groups, group, specs) {
		if (!g_regex_match_simple(MATCH_SPEC_EXTRA_PATTERN, group, G_REGEX_DOLLAR_ENDONLY,
					  0))
			return fail(error, ERR_INVALID,
				    "the extra '%s' does not match " MATCH_SPEC_EXTRA_PATTERN,
				    group);
		if (!check_list(groups, group, check_spec, error))
			return false;
	}
	return check_list(record->stored, "depends", check_spec, error) &&
	       check_list(record->stored, "constrains", check_spec, error) &&
	       check_list(record->stored, "flags", check_flag, error);
}

GPtrArray *package_record_extra_depends(const struct package_record *record)
{
	json_t *groups = json_object_get(record->stored, EXTRAS_KEY), *specs;
	GPtrArray *all = strings_new();
	const char *group;

	json_object_foreach(groups, group, specs)
		g_ptr_array_extend_and_steal(all, json_to_strings(specs));
	return all;
}

static void respell(json_t *specs)
{
	for (size_t i = 0; i < json_array_size(specs); i++) {
		const char *text = json_string_value(json_array_get(specs, i));
		g_autoptr(MatchSpec) spec = text ? match_spec_parse_listed(text, NULL) : NULL;
		g_autofree char *spelled = spec ? match_spec_format_v3(spec) : NULL;

		if (spelled)
			json_array_set_new(specs, i, json_text(spelled));
	}
}

struct package_record *package_record_for_v3(const struct package_record *record)
{
	g_autoptr(json_t) json = json_deep_copy(record->stored);
	json_t *groups = json_object_get(json, EXTRAS_KEY), *specs;
	const char *group;

	respell(json_object_get(json, "depends"));
	respell(json_object_get(json, "constrains"));
	json_object_foreach(groups, group, specs)
		respell(specs);
	return package_record_from_json(json);
}
