#include "recipe/meta/variant_space.h"

#include "base/str.h"
#include "conda/version.h"
#include "recipe/meta/reading.h"
#include "recipe/meta/selectors.h"
#include "recipe/meta/variant_specs.h"

#define ZIP_KEYS "zip_keys"

struct combiner {
	json_t *extended; /* the names of the keys that specs add to, and do not replace */
	json_t *groups;   /* by each zipped key, the names of its group */
	json_t *values;   /* by key, a list */
	struct variant_space *space;
};

static bool array_holds(const json_t *array, const json_t *value)
{
	for (size_t i = 0; i < json_array_size(array); i++)
		if (json_equal(json_array_get(array, i), value))
			return true;
	return false;
}

static void append_missing(json_t *array, const json_t *more)
{
	g_autoptr(json_t) items = meta_items(more);

	for (size_t i = 0; i < json_array_size(items); i++)
		if (!array_holds(array, json_array_get(items, i)))
			json_array_append(array, json_array_get(items, i));
}

static bool same_members(const json_t *a, const json_t *b)
{
	bool same = json_array_size(a) == json_array_size(b);

	for (size_t i = 0; same && i < json_array_size(a); i++)
		same = array_holds(b, json_array_get(a, i));
	return same;
}

static bool add_group(struct combiner *combiner, const struct variant_spec *spec,
		      const json_t *written, GError **error)
{
	g_autoptr(json_t) group = json_array();

	append_missing(group, json_is_array(written) ? written : NULL);
	for (size_t i = 0; i < json_array_size(group); i++) {
		const char *key = json_string_value(json_array_get(group, i));
		const json_t *earlier = key ? json_object_get(combiner->groups, key) : NULL;

		if (!key)
			return variant_spec_fail(spec, ZIP_KEYS, error,
						 ZIP_KEYS " must be a list of lists of keys");
		if (earlier && !same_members(earlier, group)) {
			variant_spec_fail(spec, ZIP_KEYS, error,
					  "'%s' is in two groups of " ZIP_KEYS, key);
			return fail_hint(error, "join them; the groups of all files count");
		}
		json_object_set(combiner->groups, key, group);
	}
	return true;
}

static bool add_groups(struct combiner *combiner, const struct variant_spec *spec, GError **error)
{
	g_autoptr(json_t) groups = meta_items(json_object_get(spec->values, ZIP_KEYS));

	if (json_string_length(json_array_get(groups, 0)))
		return add_group(combiner, spec, groups, error);
	for (size_t i = 0; i < json_array_size(groups); i++)
		if (!add_group(combiner, spec, json_array_get(groups, i), error))
			return false;
	return true;
}

static void extend(json_t *fixed, const char *key, json_t *more)
{
	if (json_is_object(more)) {
		json_object_update(json_object_member(fixed, key), more);
		return;
	}
	if (!json_is_array(json_object_get(fixed, key)))
		json_object_set_new(fixed, key, json_array());
	append_missing(json_object_get(fixed, key), more);
}

static size_t count_values(const json_t *value)
{
	return json_is_array(value) ? json_array_size(value) : value != NULL;
}

/* A key of the group for which `values` has another number of values than `count`, or NULL. */
static const char *find_uneven(const json_t *group, const json_t *values, size_t count)
{
	for (size_t i = 0; i < json_array_size(group); i++) {
		const char *key = json_string_value(json_array_get(group, i));
		const json_t *other = json_object_get(values, key);

		if (other && count_values(other) != count)
			return key;
	}
	return NULL;
}

static const char *find_missing(const json_t *group, const json_t *values)
{
	for (size_t i = 0; i < json_array_size(group); i++)
		if (!json_object_get(values, json_string_value(json_array_get(group, i))))
			return json_string_value(json_array_get(group, i));
	return NULL;
}

/* Values for only a part of a group must be as many as before, or else select from its rows. */
static bool check_selection(const struct combiner *combiner, const struct variant_spec *spec,
			    const char *key, const json_t *items, GError **error)
{
	const json_t *group = json_object_get(combiner->groups, key);

	for (size_t i = 0; i < json_array_size(items); i++) {
		g_autofree char *text = json_as_text(json_array_get(items, i));

		if (array_holds(json_object_get(combiner->values, key), json_array_get(items, i)))
			continue;
		variant_spec_fail(spec, key, error,
				  "'%s' is zipped with '%s', which has no value for %s", key,
				  find_missing(group, spec->values), text);
		return fail_hint(error, "give values to every key of that group of " ZIP_KEYS);
	}
	return true;
}

static bool set_values(struct combiner *combiner, const struct variant_spec *spec, const char *key,
		       GError **error)
{
	const json_t *group = json_object_get(combiner->groups, key);
	g_autoptr(json_t) items = meta_items(json_object_get(spec->values, key));
	size_t count = json_array_size(items);
	const char *uneven = find_uneven(group, spec->values, count);
	bool is_whole = !find_missing(group, spec->values);

	if (is_whole && uneven) {
		variant_spec_fail(spec, key, error,
				  ZIP_KEYS ": '%s' has %zu values, but '%s' has %zu", key, count,
				  uneven, count_values(json_object_get(spec->values, uneven)));
		return fail_hint(error, "give each key of a group as many values as the others");
	}
	if (!is_whole && json_object_get(combiner->values, key) &&
	    (uneven || find_uneven(group, combiner->values, count)))
		return check_selection(combiner, spec, key, items, error);
	return json_object_set(combiner->values, key, items) == 0;
}

static bool add_values(struct combiner *combiner, const struct variant_spec *spec, GError **error)
{
	const char *key;
	json_t *value;

	json_object_foreach(spec->values, key, value) {
		if (json_has_text(combiner->extended, key))
			extend(combiner->space->fixed, key, value);
		else if (!str_equal(key, ZIP_KEYS) && !set_values(combiner, spec, key, error))
			return false;
	}
	return true;
}

static json_t *make_rows(const json_t *group, const json_t *values, size_t count)
{
	json_t *rows = json_array();

	for (size_t i = 0; i < count; i++) {
		g_autoptr(json_t) row = json_object();

		for (size_t j = 0; j < json_array_size(group); j++) {
			const char *key = json_string_value(json_array_get(group, j));

			json_object_set(row, key, json_array_get(json_object_get(values, key), i));
		}
		if (!array_holds(rows, row))
			json_array_append(rows, row);
	}
	return rows;
}

static bool check_group(const json_t *group, const char *key, const json_t *values, GError **error)
{
	const char *missing = find_missing(group, values);
	const char *uneven = find_uneven(group, values, count_values(json_object_get(values, key)));

	if (!missing && !uneven)
		return true;
	if (missing)
		fail(error, ERR_INVALID, ZIP_KEYS " names '%s', which has no values", missing);
	else
		fail(error, ERR_INVALID,
		     ZIP_KEYS ": '%s' and '%s' differ in their number of values", key, uneven);
	return fail_hint(error, "give each key of a group as many values as the others");
}

static bool make_axes(struct combiner *combiner, GError **error)
{
	struct variant_space *space = combiner->space;
	const char *key;
	json_t *values;

	json_object_foreach(combiner->values, key, values) {
		g_autoptr(json_t) group = json_incref(json_object_get(combiner->groups, key))
						  ?: json_pack("[s]", key);

		if (!check_group(group, key, combiner->values, error))
			return false;
		if (!str_equal(key, json_string_value(json_array_get(group, 0))))
			continue;
		g_autoptr(json_t) rows =
			make_rows(group, combiner->values, json_array_size(values));

		if (json_array_size(rows) > 1)
			json_array_append(space->axes, rows);
		else
			json_object_update(space->fixed, json_array_get(rows, 0));
	}
	return true;
}

/* Keeps the rows in which `key` has one of these values, unless that leaves none. */
static void narrow(struct variant_space *space, const char *key, const json_t *wanted)
{
	g_autoptr(json_t) values = meta_items(wanted);

	for (size_t i = 0; i < json_array_size(space->axes); i++) {
		const json_t *rows = json_array_get(space->axes, i);
		g_autoptr(json_t) kept = json_array();

		for (size_t j = 0; j < json_array_size(rows); j++)
			if (array_holds(values, json_object_get(json_array_get(rows, j), key)))
				json_array_append(kept, json_array_get(rows, j));
		if (json_array_size(kept))
			json_array_set(space->axes, i, kept);
	}
}

/* The last spec that names a zipped key selects among its group's rows. */
static void select_rows(const struct combiner *combiner, const GPtrArray *specs)
{
	g_autoptr(json_t) seen = json_object();

	for (guint i = specs->len - 1; i > 0; i--) {
		json_t *values = ((const struct variant_spec *)specs->pdata[i])->values, *wanted;
		const char *key;

		json_object_foreach(values, key, wanted)
			if (json_object_get(combiner->groups, key) && !json_object_get(seen, key))
				narrow(combiner->space, key, wanted);
		json_object_update(seen, values);
	}
}

void variant_space_free(struct variant_space *space)
{
	if (!space)
		return;
	json_decref(space->fixed);
	json_decref(space->axes);
	g_free(space);
}

struct variant_space *variant_space_new(const GPtrArray *specs, GError **error)
{
	g_autoptr(VariantSpace) space = g_new(struct variant_space, 1);
	g_autoptr(json_t) extended = json_array();
	g_autoptr(json_t) groups = json_object();
	g_autoptr(json_t) values = json_object();
	struct combiner combiner = { extended, groups, values, space };

	*space = (struct variant_space){ json_object(), json_array() };
	for (guint i = 0; i < specs->len; i++) {
		const struct variant_spec *spec = specs->pdata[i];

		append_missing(extended, json_object_get(spec->values, "extend_keys"));
		if (!add_groups(&combiner, spec, error))
			return NULL;
	}
	for (guint i = 0; i < specs->len; i++)
		if (!add_values(&combiner, specs->pdata[i], error))
			return NULL;
	if (!make_axes(&combiner, error))
		return NULL;
	select_rows(&combiner, specs);
	return g_steal_pointer(&space);
}

static bool is_newer(const json_t *value, const json_t *than)
{
	g_autofree char *version = meta_short_version(json_string_value(value), 2, ".");
	g_autofree char *other = meta_short_version(json_string_value(than), 2, ".");

	return !than || version_compare(version, other) > 0;
}

void variant_space_keep_newest_python(struct variant_space *space)
{
	const json_t *newest = NULL;

	for (size_t i = 0; i < json_array_size(space->axes); i++) {
		const json_t *rows = json_array_get(space->axes, i);

		for (size_t j = 0; j < json_array_size(rows); j++) {
			const json_t *python = json_object_get(json_array_get(rows, j), "python");

			if (python && is_newer(python, newest))
				newest = python;
		}
	}
	narrow(space, "python", newest);
}

json_t *variant_space_first(const struct variant_space *space)
{
	json_t *variant = json_copy(space->fixed);

	for (size_t i = 0; i < json_array_size(space->axes); i++)
		json_object_update(variant, json_array_get(json_array_get(space->axes, i), 0));
	return variant;
}

static bool axis_holds_any(const json_t *rows, const json_t *keys)
{
	const char *key;
	json_t *value;

	json_object_foreach(json_array_get(rows, 0), key, value)
		if (json_object_get(keys, key))
			return true;
	return false;
}

static json_t *cross(const json_t *variants, const json_t *rows)
{
	json_t *crossed = json_array();

	for (size_t i = 0; i < json_array_size(variants); i++) {
		for (size_t j = 0; j < json_array_size(rows); j++) {
			json_t *variant = json_copy(json_array_get(variants, i));

			json_object_update(variant, json_array_get(rows, j));
			json_array_append_new(crossed, variant);
		}
	}
	return crossed;
}

json_t *variant_space_vary(const struct variant_space *space, const json_t *start,
			   const json_t *keys, const json_t *settled, size_t most)
{
	g_autoptr(json_t) variants = json_pack("[O]", start);

	for (size_t i = 0; i < json_array_size(space->axes); i++) {
		const json_t *rows = json_array_get(space->axes, i);

		if (!axis_holds_any(rows, keys) || axis_holds_any(rows, settled))
			continue;
		if (json_array_size(variants) * json_array_size(rows) > most)
			return NULL;
		g_autoptr(json_t) before = variants;

		variants = cross(before, rows);
	}
	return g_steal_pointer(&variants);
}
