#include "recipe/meta/pin_marks.h"

#include "base/str.h"
#include "conda/version.h"
#include "recipe/expr/value.h"

/* After the opener, each of these ends with a `~`. */
enum mark_part {
	PART_FUNCTION,
	PART_NAME,
	PART_LOWER,
	PART_UPPER,
	PART_WORD, /* "range", or for an exact pin "version" or "build" */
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

static char *write_pin(const char *function, const char *name, const char *lower, const char *upper,
		       bool exact)
{
	g_autofree char *mark =
		g_strdup_printf(PIN_MARK_OPENER "%s~%s~%s~%s~", function, name, lower, upper);

	return exact ? g_strdup_printf("%s %sversion~ %sbuild~", name, mark, mark)
		     : g_strdup_printf("%s %srange~", name, mark);
}

static json_t *make_mark(const struct expr_call *call, const char *lower, const char *upper,
			 const json_t *exact)
{
	g_autofree char *name = value_text(call->args[0]);

	/* No package has such a name, so conda-build leaves the text as it is. */
	if (strpbrk(name, " ~"))
		return json_text(name);
	return value_take(write_pin(call->name, name, lower, upper, value_is_true(exact)));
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

static json_t *make_pin(char **parts, bool exact)
{
	json_t *pin = json_pack("{ss}", "name", parts[PART_NAME]);

	if (exact) {
		json_object_set(pin, "exact", json_true());
	} else {
		json_set_text(pin, "lower_bound", *parts[PART_LOWER] ? parts[PART_LOWER] : NULL);
		json_set_text(pin, "upper_bound", *parts[PART_UPPER] ? parts[PART_UPPER] : NULL);
	}
	return json_pack("{so}", parts[PART_FUNCTION], pin);
}

/* Returns where the mark ends, or NULL if it is none. */
static const char *read_parts(const char *opener, char **parts)
{
	const char *at = opener + strlen(PIN_MARK_OPENER);

	for (int i = 0; i < MARK_PARTS; i++) {
		size_t length = strcspn(at, "~");

		if (!at[length])
			return NULL;
		parts[i] = g_strndup(at, length);
		at += length + 1;
	}
	return g_strv_contains(STRV("pin_subpackage", "pin_compatible"), parts[PART_FUNCTION])
		       ? at
		       : NULL;
}

bool pin_mark_find(const char *text, struct pin_mark *mark)
{
	const char *opener = strstr(text, PIN_MARK_OPENER);
	g_auto(GStrv) parts = opener ? g_new0(char *, MARK_PARTS + 1) : NULL;
	const char *end = opener ? read_parts(opener, parts) : NULL;

	if (!end)
		return false;
	bool exact = !str_equal(parts[PART_WORD], "range");
	g_autofree char *whole = write_pin(parts[PART_FUNCTION], parts[PART_NAME],
					   parts[PART_LOWER], parts[PART_UPPER], exact);
	const char *start = opener - MIN(strlen(parts[PART_NAME]) + 1, (size_t)(opener - text));

	if (strncmp(start, whole, strlen(whole)) == 0)
		*mark = (struct pin_mark){ start, start + strlen(whole), PIN_WHOLE };
	else
		*mark = (struct pin_mark){ opener, end,
					   str_equal(parts[PART_WORD], "build") ? PIN_BUILD
										: PIN_VERSION };
	mark->pin = make_pin(parts, exact);
	return true;
}

char *pin_marks_replace(const char *text, char *(*spell)(const struct pin_mark *, const void *data),
			const void *data)
{
	GString *spelled = g_string_new(NULL);

	for (struct pin_mark mark; pin_mark_find(text, &mark); text = mark.end) {
		g_autofree char *words = spell(&mark, data);

		g_string_append(g_string_append_len(spelled, text, mark.start - text), words);
		json_decref(mark.pin);
	}
	return g_string_free(g_string_append(spelled, text), false);
}

static char *spell_name(const struct pin_mark *mark, const void *data G_GNUC_UNUSED)
{
	return g_strdup(json_get_text(json_object_iter_value(json_object_iter(mark->pin)), "name"));
}

char *pin_marks_strip(const char *text)
{
	return pin_marks_replace(text, spell_name, NULL);
}
