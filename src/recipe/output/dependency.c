#include "recipe/output/dependency.h"

#include "base/str.h"
#include "conda/match_spec.h"
#include "conda/version.h"
#include "recipe/expr/value.h"
#include "recipe/v1/variant_config.h"

const struct dependency_list dependency_lists[] = {
	{ "requirements.build", EDGE_BUILD },
	{ "requirements.host", EDGE_HOST },
	{ "requirements.run", EDGE_RUN },
	{ "requirements.run_constraints" },
	{ "requirements.run_exports.noarch", EDGE_EXPORTED },
	{ "requirements.run_exports.strong", EDGE_EXPORTED },
	{ "requirements.run_exports.strong_constraints" },
	{ "requirements.run_exports.weak", EDGE_EXPORTED },
	{ "requirements.run_exports.weak_constraints" },
	{ 0 },
};

enum dependency_kind dependency_kind(const json_t *item)
{
	if (json_object_get(item, "pin_subpackage"))
		return DEPENDENCY_PIN_SUBPACKAGE;
	return json_object_get(item, "pin_compatible") ? DEPENDENCY_PIN_COMPATIBLE
						       : DEPENDENCY_SPEC;
}

const json_t *dependency_pin(const json_t *item)
{
	const json_t *pin = json_object_get(item, "pin_subpackage");

	return pin ? pin : json_object_get(item, "pin_compatible");
}

static const char *text_or_empty(const char *text)
{
	return text ? text : "";
}

char *dependency_name(const json_t *item)
{
	char *name = json_is_string(item) ? match_spec_name(json_string_value(item)) : NULL;

	return name ? name
		    : g_ascii_strdown(text_or_empty(json_get_text(dependency_pin(item), "name")),
				      -1);
}

/* A bound is a version, or an expression such as x.x that `derive` applies to the version. */
static void add_bound(GPtrArray *clauses, const char *relation, const char *bound,
		      const char *version, char *(*derive)(const char *, unsigned))
{
	if (str_empty(bound))
		return;
	bool is_expression = *bound == 'x' && !bound[strspn(bound, "x.")];
	g_autofree char *derived = is_expression ? derive(version, (strlen(bound) + 1) / 2) : NULL;

	strings_addf(clauses, "%s%s", relation, derived ? derived : bound);
}

char *dependency_apply_pin(const json_t *pin, const char *version, const char *build)
{
	g_autofree char *name = g_ascii_strdown(text_or_empty(json_get_text(pin, "name")), -1);
	g_autofree char *normal = version_normalise(text_or_empty(version));
	g_autoptr(GPtrArray) clauses = strings_new();
	const char *wanted_build = json_get_text(pin, "build");

	if (json_get_bool(pin, "exact"))
		return g_strdup_printf("%s ==%s %s", name, normal, text_or_empty(build));
	add_bound(clauses, ">=", json_get_text(pin, "lower_bound"), normal, version_truncate);
	add_bound(clauses, "<", json_get_text(pin, "upper_bound"), normal, version_upper_bound);
	if (!clauses->len && !wanted_build)
		return g_steal_pointer(&name);
	g_autofree char *range = clauses->len ? strings_join(clauses, ",") : g_strdup("*");

	return g_strjoin(" ", name, range, wanted_build, NULL);
}

char *dependency_with_variant(const char *name, const json_t *value)
{
	g_autofree char *text = value_text(value);
	bool bare = *text && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".")];

	return g_strconcat(name, bare ? " =" : " ", text, NULL);
}

static char *spec_with_variant(const char *text, const json_t *variant)
{
	g_autofree char *key = variant_key_normalise(text);
	const json_t *value = json_object_get(variant, key);
	g_autofree char *held = value ? dependency_with_variant(text, value) : NULL;
	g_autoptr(MatchSpec) spec = held ? match_spec_parse(held, NULL) : NULL;

	return spec ? match_spec_format(spec) : g_strdup(text);
}

char *dependency_spec(const struct output *output, const json_t *item, bool use_variant)
{
	if (json_is_string(item))
		return spec_with_variant(json_string_value(item),
					 use_variant ? output->variant : NULL);
	if (dependency_kind(item) == DEPENDENCY_PIN_COMPATIBLE)
		return NULL;
	g_autofree char *name = dependency_name(item);
	const json_t *sibling = json_object_get(output->subpackages, name);

	if (!sibling)
		return g_steal_pointer(&name);
	return dependency_apply_pin(dependency_pin(item), json_get_text(sibling, "version"),
				    json_get_text(sibling, "build_string"));
}
