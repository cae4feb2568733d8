#include "conda/platform.h"

#include "base/str.h"

const char *const platform_names[] = {
	"noarch",
	"linux-32",
	"linux-64",
	"linux-aarch64",
	"linux-armv6l",
	"linux-armv7l",
	"linux-loongarch64",
	"linux-ppc",
	"linux-ppc64",
	"linux-ppc64le",
	"linux-riscv32",
	"linux-riscv64",
	"linux-s390x",
	"freebsd-32",
	"freebsd-64",
	"freebsd-arm64",
	"osx-64",
	"osx-arm64",
	"win-32",
	"win-64",
	"win-arm64",
	"emscripten-wasm32",
	"wasi-wasm32",
	"zos-z",
	NULL,
};

const char *platform_native(void)
{
#if defined(__x86_64__)
	return "linux-64";
#elif defined(__aarch64__)
	return "linux-aarch64";
#elif defined(__powerpc64__) && defined(__LITTLE_ENDIAN__)
	return "linux-ppc64le";
#elif defined(__s390x__)
	return "linux-s390x";
#elif defined(__riscv) && __riscv_xlen == 64
	return "linux-riscv64";
#else
#error "conda has no platform for this processor"
#endif
}

bool platform_is_known(const char *name)
{
	return name && g_strv_contains(platform_names, name);
}

bool platform_is(const char *platform, const char *os)
{
	if (str_equal(os, "unix"))
		return platform_is(platform, "linux") || platform_is(platform, "osx") ||
		       platform_is(platform, "freebsd") || platform_is(platform, "emscripten");
	return g_str_has_prefix(platform, os) && platform[strlen(os)] == '-';
}

const char *platform_arch(const char *platform)
{
	const char *dash = strchr(platform, '-');

	if (!dash)
		return "";
	if (str_equal(dash, "-64"))
		return "x86_64";
	return str_equal(dash, "-32") ? "x86" : dash + 1;
}

const char *platform_library_suffix(const char *platform)
{
	if (platform_is(platform, "win"))
		return ".dll";
	return platform_is(platform, "osx") ? ".dylib" : ".so";
}

bool platform_can_build(const char *machine, const char *target)
{
	return platform_is(machine, "linux") && platform_is(target, "linux");
}

bool platform_check(const char *name, GError **error)
{
	if (str_equal(name, "noarch")) {
		fail(error, ERR_INVALID, "the platform cannot be noarch");
		return fail_hint(error, "set build.noarch in the recipe");
	}
	if (platform_is_known(name))
		return true;
	fail(error, ERR_INVALID, "unknown platform '%s'", name);
	return fail_hint(error, "did you mean '%s'?",
			 str_nearest(name, platform_names) ?: "linux-64");
}
