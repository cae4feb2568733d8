#include "run/metrics/compare.h"

#include <math.h>

static json_t *compare_figure(const json_t *before, const json_t *after, const char *name)
{
	double old = figure_value(before, name), new = figure_value(after, name);
	double change = round((new - old) / fabs(old) * 1000) / 10;

	if (isnan(old) && isnan(new))
		return NULL;
	return json_pack("{sO* sO* so*}", "before", json_object_get(before, name), "after",
			 json_object_get(after, name), "change_percent",
			 isfinite(change) ? json_real(change) : NULL);
}

/* Either row may be NULL. */
static json_t *compare_rows(const json_t *before, const json_t *after)
{
	const json_t *either = before ? before : after;
	json_t *changes = json_object();

	for (const struct figure *figure = figures; figure->name; figure++) {
		json_t *change = compare_figure(before, after, figure->name);

		if (change)
			json_object_set_new(changes, figure->name, change);
	}
	return json_pack("{ss* ss* ss* so}", "stage", json_get_text(either, "stage"), "folder",
			 json_get_text(either, "folder"), "only_in",
			 before && after ? NULL : (before ? "before" : "after"), "figures",
			 changes);
}

static const char *key_of(const json_t *row)
{
	const char *folder = json_get_text(row, "folder");

	return folder ? folder : "";
}

json_t *summaries_compare(const struct summary *before, const struct summary *after)
{
	g_autoptr(json_t) unmatched = json_object();
	json_t *comparison = json_array(), *row;
	const char *key;
	size_t i;

	json_array_foreach(after->rows, i, row)
		json_object_set(unmatched, key_of(row), row);
	json_array_foreach(before->rows, i, row) {
		json_array_append_new(comparison,
				      compare_rows(row, json_object_get(unmatched, key_of(row))));
		json_object_del(unmatched, key_of(row));
	}
	json_object_foreach(unmatched, key, row)
		json_array_append_new(comparison, compare_rows(NULL, row));
	return comparison;
}
