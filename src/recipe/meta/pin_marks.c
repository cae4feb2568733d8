#include "recipe/meta/pin_marks.h"

#include "base/str.h"
#include "conda/version.h"
#include "recipe/expr/value.h"

#define OPENER " ~pin~"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-"

/* After the opener, each of these ends with a `~`. */
enum mark_part {
	PART_FUNCTION,
	PART_LOWER,
	PART_UPPER,
	PART_EXACT,
	MARK_PARTS,
};

/* "" for a bound that is turned off. Only the number of a pattern's parts counts. */
static char *read_pattern(const json_t *given, const char *preset)
{
	if (!given)
		return g_strdup(preset);
	if (!value_is_true(given))
		return g_strdup("");
	g_autofree char *text = value_text(given);
	GString *pattern = g_string_new("x");

	for (const char *dot = text; (dot = strchr(dot, '.')); dot++)
		g_string_append(pattern, ".x");
	return g_string_free(pattern, false);
}

static json_t *make_mark(const struct expr_call *call, const char *lower, const char *upper,
			 const json_t *exact)
{
	g_autofree char *name = value_text(call->args[0]);

	/* No package has such a name, so conda-build leaves the text as it is. */
	if (strchr(name, ' '))
		return json_text(name);
	return json_sprintf("%s" OPENER "%s~%s~%s~%s~", name, call->name, lower, upper,
			    value_is_true(exact) ? "exact" : "");
}

json_t *pin_mark_subpackage(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	g_autofree char *lower = read_pattern(call->args[1], "x.x.x.x.x.x");
	g_autofree char *upper = read_pattern(call->args[2], "x");

	return make_mark(call, lower, upper, call->args[3]);
}

static bool read_version(const json_t *given, char **version, GError **error)
{
	*version = value_is_true(given) ? value_text(given) : NULL;
	return !*version || version_is_valid(*version) ||
	       fail(error, ERR_INVALID, "a pin's bound must be a version such as 1.2, not '%s'",
		    *version);
}

static void apply_pattern(char **pattern, const char *version,
			  char *(*derive)(const char *, unsigned))
{
	if (**pattern)
		str_replace(pattern, derive(version, (strlen(*pattern) + 1) / 2));
}

/* A lower bound takes the place of the solved version, also for the upper pattern. */
json_t *pin_mark_compatible(const struct expr_call *call, GError **error)
{
	g_autofree char *lower = read_pattern(call->args[3], "x.x.x.x.x.x");
	g_autofree char *upper = read_pattern(call->args[4], "x");
	g_autofree char *lowest = NULL, *highest = NULL;

	if (!read_version(call->args[1], &lowest, error) ||
	    !read_version(call->args[2], &highest, error))
		return NULL;
	if (highest)
		return make_mark(call, lowest ?: (*lower ? "x.x.x.x.x.x" : ""), highest,
				 call->args[6]);
	if (lowest) {
		apply_pattern(&lower, lowest, version_lower_bound_by_parts);
		apply_pattern(&upper, lowest, version_upper_bound_by_parts);
	}
	return make_mark(call, lower, upper, call->args[6]);
}

static json_t *make_pin(const char *name, char **parts)
{
	json_t *pin = json_pack("{ss}", "name", name);

	if (*parts[PART_EXACT]) {
		json_object_set(pin, "exact", json_true());
	} else {
		json_set_text(pin, "lower_bound", *parts[PART_LOWER] ? parts[PART_LOWER] : NULL);
		json_set_text(pin, "upper_bound", *parts[PART_UPPER] ? parts[PART_UPPER] : NULL);
	}
	return json_pack("{so}", parts[PART_FUNCTION], pin);
}

bool pin_mark_find(const char *text, struct pin_mark *mark)
{
	const char *opener = strstr(text, OPENER);

	if (!opener)
		return false;
	g_auto(GStrv) parts = g_strsplit(opener + strlen(OPENER), "~", MARK_PARTS + 1);

	if (g_strv_length(parts) <= MARK_PARTS ||
	    !g_strv_contains(STRV("pin_subpackage", "pin_compatible"), parts[PART_FUNCTION]))
		return false;
	mark->start = opener;
	while (mark->start > text && strchr(NAME_CHARACTERS, mark->start[-1]))
		mark->start--;
	g_autofree char *name = g_strndup(mark->start, opener - mark->start);

	mark->end = opener + strlen(opener) - strlen(parts[MARK_PARTS]);
	mark->pin = make_pin(name, parts);
	return true;
}

char *pin_marks_strip(const char *text)
{
	GString *plain = g_string_new(NULL);

	for (struct pin_mark mark; pin_mark_find(text, &mark); text = mark.end) {
		g_string_append_len(plain, text, strstr(text, OPENER) - text);
		json_decref(mark.pin);
	}
	return g_string_free(g_string_append(plain, text), false);
}

bool pin_marks_within(const json_t *value)
{
	return json_holds_text(value, OPENER);
}
