#include "recipe/meta/requirements.h"

#include "base/str.h"
#include "conda/match_spec.h"
#include "recipe/meta/context.h"
#include "recipe/meta/pin_marks.h"
#include "recipe/meta/reading.h"
#include "recipe/v1/values.h"

/* What follows a pin is the build that it asks for. */
static json_t *read_pin(const char *text, const struct pin_mark *mark, GError **error)
{
	json_t *pin = json_object_iter_value(json_object_iter(mark->pin));
	g_autofree char *build = g_strstrip(g_strdup(mark->end));

	if (mark->word != PIN_WHOLE || mark->start != text ||
	    (*build && (*mark->end != ' ' || strpbrk(build, " ~"))))
		return or_null(fail(error, ERR_INVALID,
				    "a pin must be the whole of a requirement, but for a build"));
	json_set_text(pin, "build", *build ? build : NULL);
	return check_package_name(json_get_text(pin, "name"), error) ? json_incref(mark->pin)
								     : NULL;
}

/* A word of a sibling's pin, in a spec that the recipe puts together, is filled in later. */
static char *spell_stand_in(const struct pin_mark *mark, const void *data G_GNUC_UNUSED)
{
	return g_strdup(json_object_get(mark->pin, "pin_subpackage") && mark->word != PIN_WHOLE
				? "0"
				: PIN_MARK_OPENER);
}

static json_t *read_spec(const char *text, GError **error)
{
	g_autofree char *plain = pin_marks_replace(text, spell_stand_in, NULL);
	struct pin_mark mark;

	if (strstr(plain, PIN_MARK_OPENER) && pin_mark_find(text, &mark)) {
		json_t *pin = read_pin(text, &mark, error);

		json_decref(mark.pin);
		return pin;
	}
	g_autoptr(MatchSpec) spec = match_spec_parse(plain, error);

	return spec && check_package_name(spec->name, error) ? json_string(text) : NULL;
}

/* `name x.x` takes the variant's version in any list, and a bare name only where `holds_bare`. */
static char *with_variant(const char *text, const json_t *variant, bool holds_bare)
{
	g_autofree char *name = g_strndup(text, strcspn(text, " "));
	const char *rest = text + strlen(name) + strspn(text + strlen(name), " ");
	g_autofree char *key = g_strdelimit(g_strdup(name), "-", '_');
	const char *value = json_get_text(variant, key);

	return value && (*rest ? str_equal(rest, "x.x") : holds_bare) ? meta_held_spec(name, value)
								      : g_strdup(text);
}

/* conda passes over pip's extras, as in `dask[array] >=2` from a pyproject.toml. */
static void drop_extras(char *text)
{
	char *open = text + strcspn(text, "[ ");
	const char *close = *open == '[' ? open + strcspn(open, "=]") : "";

	if (*close == ']')
		memmove(open, close + 1, strlen(close + 1) + 1);
}

static json_t *read_list(const struct meta_output *output, const json_t *value, bool holds_bare,
			 GError **error)
{
	g_autoptr(json_t) texts = meta_texts(output->places, value, error);
	g_autoptr(json_t) list = texts ? json_array() : NULL;

	for (size_t i = 0; i < json_array_size(texts); i++) {
		const json_t *written = json_array_get(texts, i);
		g_autofree char *text =
			with_variant(json_string_value(written), output->variant, holds_bare);

		if (!*g_strstrip(text))
			continue;
		drop_extras(text);
		json_t *item = read_spec(text, error);

		if (!item)
			return or_null(
				fail_invalid_at(error, json_places_find(output->places, written)));
		json_array_append_new(list, meta_placed(output->places, item, written));
	}
	return g_steal_pointer(&list);
}

json_t *translate_specs(const struct meta_output *output, const json_t *value, GError **error)
{
	return read_list(output, value, false, error);
}

char *meta_spec_name(const json_t *item)
{
	const json_t *pin = json_object_iter_value(json_object_iter((json_t *)item));
	g_autofree char *spec =
		pin_marks_replace(json_string_value(item) ?: "", spell_stand_in, NULL);

	return pin ? g_strdup(json_get_text(pin, "name")) : match_spec_name(spec);
}

/* An output's lists may name the output itself, and a stage's any output that is cut from it. */
static bool is_own(const struct meta_output *output, const char *name)
{
	if (output->role == META_STAGE)
		return meta_find_output(output->top, name) != NULL;
	return output->role == META_OUTPUT && !str_equal(name, output->top_name) &&
	       str_equal(name, output->name);
}

static void drop_own(const struct meta_output *output, json_t *list)
{
	for (size_t i = json_array_size(list); output->role != META_WHOLE && i--;) {
		g_autofree char *name = meta_spec_name(json_array_get(list, i));

		if (is_own(output, name))
			json_array_remove(list, i);
	}
}

/* Takes `list`, and leaves an empty one out. */
static bool set_list(json_t *map, const char *key, json_t *list)
{
	if (json_array_size(list))
		json_object_set(map, key, list);
	json_decref(list);
	return list != NULL;
}

static bool add_needs(const struct meta_output *output, const char *key, json_t *requirements,
		      GError **error)
{
	const json_t *written = meta_get(json_object_get(output->merged, "requirements"), key);
	json_t *list = read_list(output, written, !str_equal(key, "run"), error);

	drop_own(output, list);
	return set_list(requirements, key, list);
}

bool meta_requires_sibling(const struct meta_output *output, const json_t *requirements)
{
	for (const char *const *key = STRV("host", "run"); *key; key++) {
		const json_t *list = json_object_get(requirements, *key);

		for (size_t i = 0; i < json_array_size(list); i++) {
			g_autofree char *name = meta_spec_name(json_array_get(list, i));

			if (meta_find_output(output->top, name))
				return true;
		}
	}
	return false;
}

static bool add_run_exports(const struct meta_output *output, json_t *requirements, GError **error)
{
	static const char *const kinds[][2] = {
		{ "weak", "weak" },
		{ "strong", "strong" },
		{ "noarch", "noarch" },
		{ "weak_constrains", "weak_constraints" },
		{ "strong_constrains", "strong_constraints" },
	};
	json_t *written = meta_get(output->merged, "build/run_exports");
	g_autoptr(json_t) by_kind = json_is_object(written) ? json_incref(written)
							    : json_pack("{sO*}", "weak", written);
	g_autoptr(json_t) exports = json_object();

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (!set_list(exports, kinds[i][1],
			      translate_specs(output, meta_get(by_kind, kinds[i][0]), error)))
			return false;
	if (json_object_size(exports))
		json_object_set(requirements, "run_exports", exports);
	return true;
}

/* conda-build settles all of a recipe's outputs before it builds one, so none exports to another.
 */
static json_t *read_ignored_exporters(const struct meta_output *output, const json_t *requirements,
				      GError **error)
{
	json_t *names = meta_texts(
		output->places, meta_get(output->merged, "build/ignore_run_exports_from"), error);

	for (const char *const *key = STRV("build", "host"); names && *key; key++) {
		const json_t *list = json_object_get(requirements, *key);

		for (size_t i = 0; i < json_array_size(list); i++) {
			g_autofree char *name = meta_spec_name(json_array_get(list, i));

			if (meta_find_output(output->top, name) && !json_has_text(names, name))
				json_array_append_new(names, json_string(name));
		}
	}
	return names;
}

static bool add_ignored(const struct meta_output *output, json_t *requirements, GError **error)
{
	g_autoptr(json_t) ignored = json_object();

	if (!set_list(ignored, "by_name",
		      meta_texts(output->places,
				 meta_get(output->merged, "build/ignore_run_exports"), error)) ||
	    !set_list(ignored, "from_package", read_ignored_exporters(output, requirements, error)))
		return false;
	if (json_object_size(ignored))
		json_object_set(requirements, "ignore_run_exports", ignored);
	return true;
}

bool translate_requirements(const struct meta_output *output, json_t *rendered, GError **error)
{
	json_t *requirements = json_object_get(rendered, "requirements");
	const json_t *constraints = meta_get(output->merged, "requirements/run_constrained");

	if (!add_needs(output, "build", requirements, error) ||
	    !add_needs(output, "host", requirements, error) ||
	    !add_ignored(output, requirements, error))
		return false;
	return output->role == META_STAGE ||
	       (add_needs(output, "run", requirements, error) &&
		set_list(requirements, "run_constraints",
			 translate_specs(output, constraints, error)) &&
		add_run_exports(output, requirements, error));
}
