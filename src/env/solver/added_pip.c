#include "env/solver/added_pip.h"

#include "base/str.h"
#include "conda/match_spec.h"

static json_t *record_named(const json_t *records, const char *name)
{
	for (size_t i = 0; i < json_array_size(records); i++)
		if (str_equal(json_get_text(json_array_get(records, i), "name"), name))
			return json_array_get(records, i);
	return NULL;
}

/* False if it had no such dependency. */
static bool drop_dependency_on_pip(const json_t *python)
{
	json_t *depends = json_object_get(python, "depends");

	for (size_t i = 0; i < json_array_size(depends); i++)
		if (str_equal(json_string_value(json_array_get(depends, i)), "pip"))
			return json_array_remove(depends, i) == 0;
	return false;
}

/* Adds the record that `spec` names, and all that it depends on. */
static void add_closure(GHashTable *set, const json_t *records, const char *spec)
{
	/* The solver may have accepted a spec that we would not. */
	g_autofree char *name = match_spec_name(spec) ?: g_strndup(spec, strcspn(spec, " =<>!~["));
	json_t *record = record_named(records, name);

	if (!record || !g_hash_table_add(set, record))
		return;
	g_autoptr(GPtrArray) depends = json_to_strings(json_object_get(record, "depends"));

	for (guint i = 0; i < depends->len; i++)
		add_closure(set, records, depends->pdata[i]);
}

void added_pip_remove(json_t *records, const GPtrArray *specs)
{
	if (!drop_dependency_on_pip(record_named(records, "python")))
		return;
	g_autoptr(GHashTable) with_pip = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) needed = g_hash_table_new(NULL, NULL);

	add_closure(with_pip, records, "pip");
	/* mamba may leave python out of what pip depends on. */
	add_closure(needed, records, "python");
	for (guint i = 0; i < specs->len; i++)
		add_closure(needed, records, specs->pdata[i]);
	for (size_t i = json_array_size(records); i-- > 0;) {
		json_t *record = json_array_get(records, i);

		if (g_hash_table_contains(with_pip, record) &&
		    !g_hash_table_contains(needed, record))
			json_array_remove(records, i);
	}
}
