#include "steps/tests/own_ties.h"

#include "base/str.h"
#include "conda/match_spec.h"
#include "conda/tie.h"
#include "pack/write.h"

GPtrArray *own_ties_write(const json_t *record, const char *folder, GError **error)
{
	g_autoptr(GPtrArray) depends = json_to_strings(json_object_get(record, "depends"));
	g_autoptr(GPtrArray) ties = local_packages_new();

	for (guint i = 0; i < depends->len; i++) {
		g_autoptr(MatchSpec) spec = match_spec_parse(depends->pdata[i], NULL);

		if (!spec || !tie_matches(spec->name, "0", spec->build))
			continue;
		g_autofree char *pin = tie_pin(spec->name);
		g_autoptr(WrittenPackage) written = tie_write(pin, spec->build + 1, folder, error);

		if (!written)
			return NULL;
		local_packages_add(ties, written->path, written->record);
	}
	return g_steal_pointer(&ties);
}
