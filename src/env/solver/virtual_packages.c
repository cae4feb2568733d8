#include "env/solver/virtual_packages.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "base/str.h"

static char *kernel_version(void)
{
	struct utsname system;

	return uname(&system) == 0
		       ? g_strndup(system.release, strspn(system.release, "0123456789."))
		       : NULL;
}

static char *glibc_version(void)
{
	char text[64] = "";

	confstr(_CS_GNU_LIBC_VERSION, text, sizeof(text));
	return g_str_has_prefix(text, "glibc ") ? g_strdup(text + strlen("glibc ")) : NULL;
}

static char *version_of(const char *name)
{
	if (str_equal(name, "__unix"))
		return g_strdup("0");
	if (str_equal(name, "__linux"))
		return g_strdup(g_getenv("CONDA_OVERRIDE_LINUX")) ?: kernel_version();
	if (str_equal(name, "__glibc"))
		return g_strdup(g_getenv("CONDA_OVERRIDE_GLIBC")) ?: glibc_version();
	return NULL;
}

bool virtual_package_known(const char *name)
{
	g_autofree char *version = version_of(name);

	return !str_empty(version);
}

bool virtual_package_matches(const struct match_spec *spec)
{
	g_autofree char *version = version_of(spec->name);

	return !str_empty(version) && match_spec_matches(spec, spec->name, version, "0");
}

struct text_map *virtual_packages_identity(void)
{
	g_auto(GStrv) names = g_listenv();
	struct text_map *identity = text_map_new();

	text_map_take(identity, "linux", kernel_version());
	text_map_take(identity, "glibc", glibc_version());
	for (char **name = names; *name; name++)
		if (g_str_has_prefix(*name, "CONDA_OVERRIDE_"))
			text_map_set(identity, *name, g_getenv(*name));
	return identity;
}
