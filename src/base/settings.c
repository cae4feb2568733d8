#include "base/settings.h"

#include "base/fs.h"
#include "base/str.h"

static bool network_forbidden;

char *settings_cache_dir(const char *area)
{
	const char *chosen = g_getenv("PKGTOOL_CACHE");
	g_autofree char *root = str_empty(chosen) ? path_join(g_get_user_cache_dir(), "pkgtool")
						  : g_canonicalize_filename(chosen, NULL);

	return path_join(root, area);
}

bool settings_offline(void)
{
	return network_forbidden;
}

void settings_set_offline(bool offline)
{
	network_forbidden = offline;
}
