#include "conda/tie.h"

#include "base/str.h"

char *tie_name(const char *pin)
{
	g_autofree char *lower = g_ascii_strdown(pin, -1);

	return g_strconcat("_", lower, "_commit", NULL);
}

char *tie_pin(const char *name)
{
	return g_strndup(name + 1, strlen(name + 1) - strlen("_commit"));
}

bool tie_matches(const char *name, const char *version, const char *build)
{
	return name && build && name[0] == '_' && g_str_has_suffix(name + 1, "_commit") &&
	       str_equal(version, "0") && build[0] == 'g' &&
	       (str_is_hex(build + 1, 40) || str_is_hex(build + 1, 64));
}
