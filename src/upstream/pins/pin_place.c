#include "upstream/pins/pin_place.h"

#include "base/repo_url.h"
#include "base/str.h"

static bool pin_is_at(const struct tree_pin *pin, const char *path)
{
	return str_equal(pin->path, path);
}

static bool pin_has_key(const struct tree_pin *pin, const char *key)
{
	return (pin->key && pin_names_equal(pin->key, key)) || tree_pin_is_named(pin, key);
}

static bool pin_has_ref(const struct tree_pin *pin, const char *ref)
{
	return str_equal(pin->ref, ref);
}

/* Narrows `pins` to those that pass, if there are any. */
static bool prefer(GPtrArray **pins, pin_test test, const char *text)
{
	g_autoptr(GPtrArray) passing = pins_passing(*pins, test, text);

	if (!passing->len)
		return false;
	g_ptr_array_unref(*pins);
	*pins = g_steal_pointer(&passing);
	return true;
}

/* The pin that `values` has, if any; or the file's own pins with that value, which tell more. */
static GPtrArray *pins_with_value(const GPtrArray *pins, const GPtrArray *values)
{
	struct tree_pin *value = values->len ? values->pdata[0] : NULL;
	GPtrArray *found = pins_passing(pins, pin_has_ref, value ? value->ref : NULL);

	if (value && !found->len)
		g_ptr_array_add(found, value);
	return found;
}

/* What the user means in a file with these pins. `values` owns any that is found beyond them. */
static GPtrArray *meant_in_file(const struct pin_question *question, const GPtrArray *pins,
				const struct pin_text *values, const char *key)
{
	g_autoptr(GPtrArray) found = pins_passing(pins, key ? pin_has_key : pin_is_any, key);

	if (found->len && (key || !question->name))
		return g_steal_pointer(&found);
	if (key) {
		pin_format_parse_key(values, key);
		return pins_with_value(pins, values->pins);
	}
	g_autoptr(GPtrArray) classic = pins_passing(pins, pin_is_classic, NULL);

	if (classic->len || (found->len && prefer(&found, tree_pin_is_named, question->name)))
		return g_steal_pointer(&found);
	pin_format_parse_any_hash(values);
	return values->pins->len ? pins_with_value(pins, values->pins) : g_steal_pointer(&found);
}

/* A place with one pin, or with a key, is about whatever is asked for. */
static struct tree_pin *choose_at_place(const struct pin_question *question, const GPtrArray *pins,
					const char *place, GError **error)
{
	g_autoptr(GPtrArray) named = pins_passing(pins, pin_is_any, NULL);
	const char *name = question->name;

	if (name && !prefer(&named, tree_pin_is_named, name)) {
		g_autoptr(GPtrArray) fitting = pins_deciding(pins, question->tree->repo, name);
		g_autoptr(TreePin) only =
			named->len ? pins_take_agreed(question, named, NULL) : NULL;

		if (fitting->len)
			return pins_take_agreed(question, fitting, error);
		if (!strchr(place, ':') && named->len > 1 && !(only && only->commit))
			return or_null(pin_fail_unpinned(question, named, place, error));
	}
	g_autoptr(GPtrArray) best = pins_of_best_standing(named);

	return best->len ? pins_take_agreed(question, best, error)
			 : or_null(pin_fail_unpinned(question, best, place, error));
}

static struct tree_pin *choose_in_file(const struct pin_question *question, const GPtrArray *pins,
				       const struct pin_text *file, const char *place,
				       GError **error)
{
	const char *colon = strchr(place, ':');
	g_autoptr(GPtrArray) values = tree_pins_new();
	g_autoptr(GPtrArray) meant =
		meant_in_file(question, pins, &(struct pin_text){ file->path, file->text, values },
			      colon && colon[1] ? colon + 1 : NULL);

	return choose_at_place(question, meant, place, error);
}

/* True if the file fetches `name` at a revision that it does not give, and `pin` is another's. */
static bool is_beside_open_pin(const GPtrArray *pins, const struct tree_pin *pin, const char *name)
{
	if (!name || !pin->url || tree_pin_is_named(pin, name))
		return false;
	for (guint i = 0; i < pins->len; i++) {
		const struct tree_pin *open = pins->pdata[i];

		if (!open->ref && open->url && tree_pin_is_named(open, name) &&
		    !repo_url_alike(open->url, pin->url))
			return true;
	}
	return false;
}

static struct tree_pin *find_in_file(const struct pin_question *question, const char *path,
				     const char *place, GError **error)
{
	g_autofree char *text =
		pin_tree_read(question->tree, path, PIN_FILE_MAX_BYTES, NULL, error);
	g_autoptr(GPtrArray) pins = tree_pins_new();
	const struct pin_text file = { path, text, pins };

	if (!text)
		return or_null(fail_as(error, ERR_NO_ANSWER));
	pin_format_parse(&file);
	g_autoptr(GPtrArray) classic = pins_passing(pins, pin_is_classic, NULL);
	g_autoptr(TreePin) before = question->prefers_classic
					    ? choose_in_file(question, classic, &file, place, NULL)
					    : NULL;
	g_autoptr(TreePin) pin = choose_in_file(question, pins, &file, place, before ? NULL : error)
					 ?: g_steal_pointer(&before);

	if (!pin)
		return NULL;
	if (!strchr(place, ':') && is_beside_open_pin(pins, pin, question->name))
		return or_null(pin_fail_unpinned(question, pins, place, error));
	if (!pin->url && !question->prefers_classic)
		pin->url = g_strdup(pins_url_for(pins, pin));
	return g_steal_pointer(&pin);
}

struct tree_pin *pin_find_at_place(const struct pin_question *question, const char *place,
				   GError **error)
{
	const char *start = g_str_has_prefix(place, "./") ? place + 2 : place;
	g_autofree char *path = g_strndup(start, strcspn(start, ":"));
	g_autoptr(PinFindings) findings = pin_findings_of_submodules(question->tree, error);

	if (!findings)
		return NULL;
	if (g_str_has_suffix(path, "/"))
		path[strlen(path) - 1] = '\0';
	if (str_equal(path, ".gitmodules"))
		return choose_at_place(question, findings->submodules, place, error);
	g_autoptr(GPtrArray) here = pins_passing(findings->submodules, pin_is_at, path);

	return here->len ? choose_at_place(question, here, place, error)
			 : find_in_file(question, path, place, error);
}
