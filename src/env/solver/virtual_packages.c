#include "env/solver/virtual_packages.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "base/str.h"
#include "conda/platform.h"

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

json_t *virtual_packages_identity(void)
{
	g_autofree char *kernel = kernel_version();
	g_autofree char *glibc = glibc_version();
	g_auto(GStrv) names = g_listenv();
	json_t *identity = json_pack("{ssss?ss?}", "platform", platform_native(), "linux", kernel,
				     "glibc", glibc);

	for (char **name = names; *name; name++)
		if (g_str_has_prefix(*name, "CONDA_OVERRIDE_"))
			json_set_text(identity, *name, g_getenv(*name));
	return identity;
}
