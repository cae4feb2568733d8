#include "steps/any_machine.h"

#include "base/str.h"
#include "conda/version.h"

/* Each solve can bring to light a need that the one before hid. */
#define MOST_SOLVES 4

/* In a solver's explanation: a virtual package, and the version that it must at least have. */
#define VIRTUAL_NEED "\\b__([a-z][a-z0-9_]*)(?: ?(>|[>=~]?=)? ?([0-9]+(?:\\.[0-9]+)*)(?: (\\w+))?)?"

bool spec_is_virtual(const char *spec)
{
	return g_str_has_prefix(spec, "__");
}

bool record_is_for_other_system(const struct package_record *record)
{
	for (guint i = 0; i < record->depends->len; i++) {
		g_autofree char *name = match_spec_name(record->depends->pdata[i]);

		if (str_equal(name, "__win") || str_equal(name, "__osx"))
			return true;
	}
	return false;
}

static json_t *real_specs(const GPtrArray *specs)
{
	json_t *real = json_array();

	for (guint i = 0; i < specs->len; i++)
		if (!spec_is_virtual(specs->pdata[i]))
			json_array_append_new(real, json_text(specs->pdata[i]));
	return real;
}

struct package_record *record_for_any_machine(const struct package_record *record)
{
	g_autoptr(json_t) json = json_copy(record->stored);

	json_object_set_new(json, "depends", real_specs(record->depends));
	json_object_set_new(json, "constrains", real_specs(record->constrains));
	return package_record_from_json(json);
}

/* The value of CONDA_OVERRIDE_NAME that meets a VIRTUAL_NEED, or NULL if none is called for. */
static char *value_for(const GMatchInfo *need, const char *name)
{
	g_autofree char *relation = g_match_info_fetch(need, 2);
	g_autofree char *least = g_match_info_fetch(need, 3);

	if (str_equal(name, "archspec"))
		return g_match_info_fetch(need, 4);
	if (!g_strv_contains(STRV("cuda", "glibc", "linux"), name))
		return NULL;
	if (str_empty(least))
		return str_equal(name, "cuda") ? g_strdup("0") : NULL;
	g_autofree char *version = g_strconcat(least, str_equal(relation, ">") ? ".99" : "", NULL);
	g_autofree char *text = g_strdup_printf("__%s >=%s", name, version);
	g_autoptr(MatchSpec) spec = match_spec_parse(text, NULL);

	return !spec || virtual_package_matches(spec) ? NULL : g_steal_pointer(&version);
}

/* Raises the versions in `machine` to those that the explanation asks for. False if none rose. */
static bool meet_needs(struct text_map *machine, const char *explanation)
{
	g_autoptr(GRegex) pattern = g_regex_new(VIRTUAL_NEED, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) need = NULL;
	bool rose = false;

	for (g_regex_match(pattern, explanation, 0, &need); g_match_info_matches(need);
	     g_match_info_next(need, NULL)) {
		g_autofree char *name = g_match_info_fetch(need, 1);
		g_autofree char *value = value_for(need, name);
		const char *before = text_map_get(machine, name);

		if (str_empty(value) || (before && version_compare(value, before) <= 0))
			continue;
		text_map_set(machine, name, value);
		rose = true;
	}
	return rose;
}

static GPtrArray *overrides_of(const struct text_map *machine)
{
	GPtrArray *overrides = strings_new();

	for (guint i = 0; i < machine->pairs->len; i++) {
		const struct text_pair *pair = machine->pairs->pdata[i];
		g_autofree char *name = g_ascii_strup(pair->key, -1);

		strings_addf(overrides, "CONDA_OVERRIDE_%s=%s", name, pair->value);
	}
	return overrides;
}

/* No variable makes a solver believe in one that it does not know, such as a plug-in's. */
static bool blames_unknown_virtual(const char *explanation)
{
	return g_regex_match_simple(
		"(nothing provides|─) __(?!(cuda|glibc|linux|archspec|unix|win|osx)\\b)",
		explanation, G_REGEX_RAW, 0);
}

bool solve_for_some_machine(struct solver *solver, const char *name, struct package_sources sources,
			    struct environment **solution, GError **error)
{
	g_autoptr(TextMap) machine = text_map_new();
	g_autoptr(GPtrArray) specs = strings_new();

	strings_add(specs, name);
	for (int solves = 1;; solves++) {
		g_autoptr(GPtrArray) overrides = overrides_of(machine);
		g_autoptr(GError) failure = NULL;

		sources.overrides = strings_vector(overrides);
		*solution = solver_solve(solver, specs, &sources, &failure);
		if (*solution)
			return true;
		if (solves == MOST_SOLVES || !meet_needs(machine, failure->message))
			return blames_unknown_virtual(failure->message) ||
			       fail_with(error, &failure);
	}
}

bool solves_on_some_machine(struct solver *solver, const char *name, struct package_sources sources,
			    GError **error)
{
	g_autoptr(Environment) solution = NULL;

	return solve_for_some_machine(solver, name, sources, &solution, error);
}
