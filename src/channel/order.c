#include "channel/order.h"

#include "base/str.h"
#include "conda/match_spec.h"

/* Everything is taken to need the ties, even where its record is not at hand. */
static bool needs_any(const struct set_package *package, const GPtrArray *others)
{
	g_autoptr(GPtrArray) names = json_to_strings(json_object_get(package->record, "depends"));

	for (guint i = 0; i < names->len; i++)
		str_replace((char **)&names->pdata[i],
			    match_spec_name(names->pdata[i]) ?: g_strdup(""));
	for (guint i = 0; !package->is_tie && i < others->len; i++) {
		const struct set_package *other = others->pdata[i];

		if (other->is_tie ||
		    (!str_equal(other->name, package->name) && strings_contain(names, other->name)))
			return true;
	}
	return false;
}

static bool any_needs_any(const GPtrArray *packages, const GPtrArray *others)
{
	for (guint i = 0; i < packages->len; i++)
		if (needs_any(packages->pdata[i], others))
			return true;
	return false;
}

GPtrArray *order_subdirs(const struct set *set)
{
	GPtrArray *subdirs = strings_new();
	g_autoptr(GPtrArray) noarch = g_ptr_array_new();
	g_autoptr(GPtrArray) native = g_ptr_array_new();

	for (guint i = 0; i < set->packages->len; i++) {
		g_autofree char *subdir = set_package_subdir(set->packages->pdata[i]);
		bool is_noarch = str_equal(subdir, "noarch");

		g_ptr_array_add(is_noarch ? noarch : native, set->packages->pdata[i]);
		if (!is_noarch)
			strings_add_unique(subdirs, subdir);
	}
	if (noarch->len) {
		bool last = any_needs_any(noarch, native) && !any_needs_any(native, noarch);

		g_ptr_array_insert(subdirs, last ? -1 : 0, g_strdup("noarch"));
	}
	return subdirs;
}

GPtrArray *order_waves(const struct set *set)
{
	GPtrArray *waves = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GPtrArray) waiting = g_ptr_array_new();

	g_ptr_array_extend(waiting, set->packages, NULL, NULL);
	while (waiting->len) {
		GPtrArray *wave = g_ptr_array_new();

		for (guint i = 0; i < waiting->len; i++)
			if (!needs_any(waiting->pdata[i], waiting))
				g_ptr_array_add(wave, waiting->pdata[i]);
		/* A cycle has no right order. */
		if (!wave->len)
			g_ptr_array_add(wave, waiting->pdata[0]);
		for (guint i = 0; i < wave->len; i++)
			g_ptr_array_remove(waiting, wave->pdata[i]);
		g_ptr_array_add(waves, wave);
	}
	return waves;
}
