#include "release/runners.h"

#include "base/str.h"
#include "conda/platform.h"

static bool add_settings(struct text_map *runners, const GPtrArray *platforms,
			 const char *const *settings, GError **error)
{
	g_autoptr(TextMap) named = text_map_new();
	const char *for_all = NULL;

	for (; *settings; settings++) {
		g_auto(GStrv) parts = g_strsplit(*settings, "=", 2);

		if (str_empty(parts[0]) || (parts[1] && !*parts[1]))
			return fail(error, ERR_INVALID, "'%s' is not LABEL or PLATFORM=LABEL",
				    *settings);
		if (parts[1] && !platform_check(parts[0], error))
			return false;
		if (parts[1])
			text_map_set(named, parts[0], parts[1]);
		else
			for_all = *settings;
	}
	for (const char *const *platform = strings_vector(platforms); *platform; platform++)
		text_map_set(runners, *platform, text_map_get(named, *platform) ?: for_all);
	return true;
}

struct text_map *runners_read(const struct project *project, const GPtrArray *stored,
			      struct location where, const char *option, const char *const *given,
			      GError **error)
{
	g_autoptr(TextMap) runners = text_map_new();

	if (!add_settings(runners, project->targets, strings_vector(stored), error))
		return or_null(fail_locate(error, where));
	if (!add_settings(runners, project->targets, given, error))
		return or_null(fail_context(error, "%s", option));
	return g_steal_pointer(&runners);
}
