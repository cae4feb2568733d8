#include "env/system_compiler.h"

#include <unistd.h>

#include "base/fs.h"
#include "base/hash.h"
#include "base/str.h"
#include "conda/platform.h"

/* Up to this size a file is known by its content; above it, by its size and time. */
#define MAX_HASHED_BYTES (64 << 10)

static const char *const programs[] = {
	"cc",       "c++",  "gcc",   "g++", "clang", "clang++",
	"gfortran", "nvcc", "rustc", "go",  "as",    "ld",
};

/* Packages and images keep their files' times, so the result is the same on equal machines. */
static void add_file(GPtrArray *files, const char *path)
{
	struct stat info;

	if (stat(path, &info) != 0 || !S_ISREG(info.st_mode))
		return;
	g_autofree char *real_path = path_resolve(path);
	g_autofree char *name = g_path_get_basename(real_path);
	g_autofree char *content =
		info.st_size <= MAX_HASHED_BYTES ? hash_file(HASH_SHA256, path, NULL) : NULL;
	g_autofree char *time = g_strdup_printf("%lld", (long long)info.st_mtime);
	g_autofree char *text =
		g_strdup_printf("%s %lld %s", name, (long long)info.st_size, content ?: time);

	strings_add_unique(files, text);
}

char *system_rustup_home(void)
{
	g_autofree char *home =
		g_strdup(g_getenv("RUSTUP_HOME")) ?: path_join(g_get_home_dir(), ".rustup");

	return fs_is_dir(home) ? g_steal_pointer(&home) : NULL;
}

/* rustup's rustc only passes on to the toolchain that its settings choose. */
static void add_rustup_toolchains(GPtrArray *files)
{
	g_autofree char *home = system_rustup_home();

	if (!home)
		return;
	g_autofree char *settings = path_join(home, "settings.toml");
	g_autofree char *folder = path_join(home, "toolchains");
	g_autoptr(GPtrArray) names = fs_list(folder, NULL);

	add_file(files, settings);
	for (guint i = 0; names && i < names->len; i++) {
		g_autofree char *path = path_join(folder, names->pdata[i], "bin", "rustc");

		add_file(files, path);
	}
}

/* Every one on PATH counts, since the first may be a wrapper around the next. */
static void add_program(struct text_map *identity, char **folders, const char *name)
{
	g_autoptr(GPtrArray) files = strings_new();

	for (char **folder = folders; *folder; folder++) {
		g_autofree char *path = path_join(*folder, name);

		if (access(path, X_OK) == 0)
			add_file(files, path);
	}
	if (files->len && str_equal(name, "rustc"))
		add_rustup_toolchains(files);
	if (files->len)
		text_map_take(identity, name, strings_join(files, ", "));
}

/* How the names of its compilers begin. */
static const char *gnu_processor(const char *platform)
{
	static const char *const spellings[][2] = {
		{ "x86", "i686" },    { "armv6l", "arm" },      { "armv7l", "arm" },
		{ "ppc", "powerpc" }, { "ppc64", "powerpc64" }, { "ppc64le", "powerpc64le" }
	};

	for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
		if (str_equal(platform_arch(platform), spellings[i][0]))
			return spellings[i][1];
	return platform_arch(platform);
}

struct text_map *system_compiler_identity(const char *foreign_platform)
{
	g_auto(GStrv) folders = g_strsplit(g_getenv("PATH") ?: "", ":", -1);
	const char *const *systems =
		STRV("linux-gnu", "linux-gnueabihf", "unknown-linux-gnu", "conda-linux-gnu");
	struct text_map *identity = text_map_new();

	for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
		add_program(identity, folders, programs[i]);
		for (const char *const *system = systems; foreign_platform && *system; system++) {
			g_autofree char *name = g_strjoin("-", gnu_processor(foreign_platform),
							  *system, programs[i], NULL);

			add_program(identity, folders, name);
		}
	}
	return identity;
}
