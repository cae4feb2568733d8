#include "conda/record_v3.h"

#include "base/str.h"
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

bool package_record_needs_v3(const struct package_record *record)
{
	return json_get_int(record->stored, "schema_version") >= 3 ||
	       json_object_size(json_object_get(record->stored, EXTRAS_KEY)) ||
	       json_array_size(json_object_get(record->stored, "flags")) ||
	       any_needs_v3(record->depends) || any_needs_v3(record->constrains);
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
