#include "recipe/output/requirement.h"

#include "base/str.h"
#include "conda/classic_spec.h"
#include "conda/match_spec.h"
#include "conda/version.h"
#include "recipe/output/variant.h"

static bool is_expression(const char *bound)
{
	return bound && *bound == 'x' && !bound[strspn(bound, "x.")];
}

/* A bound is a version, or an expression such as x.x that `derive` applies to the version. */
static void add_bound(GPtrArray *clauses, const char *relation, const char *bound,
		      const char *version, char *(*derive)(const char *, unsigned))
{
	if (str_empty(bound))
		return;
	g_autofree char *derived =
		is_expression(bound) ? derive(version, (strlen(bound) + 1) / 2) : NULL;

	strings_addf(clauses, "%s%s", relation, derived ? derived : bound);
}

bool output_requires(const struct output *output, enum requirement_list list, const char *name)
{
	const GPtrArray *items = output->recipe->requirements[list];

	for (guint i = 0; i < items->len; i++)
		if (str_equal(((const struct requirement *)items->pdata[i])->name, name))
			return true;
	return output->staging && output_requires(output->staging, list, name);
}

bool requirement_is_exact_sibling(const struct requirement *item)
{
	return item->kind == REQUIREMENT_PIN_SUBPACKAGE && item->exact;
}

static bool is_literal(const char *bound)
{
	return !str_empty(bound) && !is_expression(bound);
}

/* A lower bound that is written out replaces the version, and an upper one leaves it uncut. */
static void add_classic_bounds(GPtrArray *clauses, const struct requirement *pin,
			       const char *version)
{
	const char *base = is_literal(pin->lower_bound) ? pin->lower_bound : version;

	if (is_literal(pin->upper_bound))
		strings_addf(clauses, ">=%s", base);
	else
		add_bound(clauses, ">=", pin->lower_bound, base, version_lower_bound_by_parts);
	add_bound(clauses, "<", pin->upper_bound, base, version_upper_bound_by_parts);
}

char *requirement_apply_pin(const struct requirement *pin, const char *version, const char *build)
{
	g_autofree char *normal =
		pin->is_classic ? g_strdup(version ?: "") : version_normalise(version ?: "");
	g_autoptr(GPtrArray) clauses = strings_new();

	if (pin->exact)
		return g_strconcat(pin->name, pin->is_classic ? " " : " ==", normal, " ", build,
				   NULL);
	if (pin->is_classic) {
		add_classic_bounds(clauses, pin, normal);
	} else {
		add_bound(clauses, ">=", pin->lower_bound, normal, version_lower_bound);
		add_bound(clauses, "<", pin->upper_bound, normal, version_upper_bound);
	}
	if (!clauses->len && !pin->build)
		return g_strdup(pin->name);
	g_autofree char *range = clauses->len ? strings_join(clauses, ",") : g_strdup("*");

	return g_strjoin(" ", pin->name, range, pin->build, NULL);
}

char *requirement_pin_fault(const struct requirement *pin, const char *version, const char *build)
{
	g_autofree char *text = requirement_apply_pin(pin, version, build);
	g_autoptr(MatchSpec) spec = match_spec_parse(text, NULL);

	if (!spec || match_spec_matches(spec, pin->name, version, build))
		return NULL;
	return g_strdup_printf("the pin '%s' excludes %s %s %s, which it was made from; change its "
			       "bounds or build, or use a pattern such as 'x.x'",
			       text, pin->name, version, build);
}

char *requirement_with_variant(const char *name, const char *value)
{
	bool bare = *value && !value[strspn(value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".")];

	return g_strconcat(name, bare ? " =" : " ", value, NULL);
}

static char *spec_with_variant(const char *text, const struct output *output)
{
	g_autofree char *value = variant_value(output, text);
	g_autofree char *held = value ? requirement_with_variant(text, value) : NULL;
	g_autoptr(MatchSpec) spec = held ? match_spec_parse(held, NULL) : NULL;

	return spec ? match_spec_format(spec) : g_strdup(text);
}

char *requirement_spec(const struct output *output, const struct requirement *item,
		       bool use_variant)
{
	if (item->kind == REQUIREMENT_SPEC && item->is_classic)
		return classic_spec_widen(item->text);
	if (item->kind == REQUIREMENT_SPEC)
		return use_variant ? spec_with_variant(item->text, output) : g_strdup(item->text);
	if (item->kind == REQUIREMENT_PIN_COMPATIBLE)
		return NULL;
	const struct subpackage *sibling = output_subpackage(output, item->name);

	return sibling ? requirement_apply_pin(item, sibling->version, sibling->build_string)
		       : g_strdup(item->name);
}
