#include "upstream/pin_formats/paths.h"

#include "base/str.h"

const char *pin_file_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static bool any_folder(const char *path, bool (*test)(const char *name))
{
	g_auto(GStrv) parts = g_strsplit(path, "/", -1);

	for (char **part = parts; part[0] && part[1]; part++)
		if (test(*part))
			return true;
	return false;
}

bool tree_folder_is_aside(const char *name)
{
	return g_strv_contains(STRV("test", "tests", "testing", "testdata", "fixtures", "example",
				    "examples", "samples", "doc", "docs", "benchmarks",
				    "node_modules"),
			       name);
}

bool tree_path_is_aside(const char *path)
{
	return any_folder(path, tree_folder_is_aside) ||
	       g_str_has_suffix(path, "blame-ignore-revs");
}

static bool holds_dependencies(const char *name)
{
	return pin_has_word(name, STRV("party", "thirdparty", "3rdparty", "vendor", "vendored",
				       "extern", "external", "externals", "deps", "dependencies",
				       "ext", "contrib", "subprojects"));
}

bool pin_path_is_among_dependencies(const char *path)
{
	return any_folder(path, holds_dependencies);
}

static bool holds_tooling(const char *name)
{
	return name[0] == '.' ||
	       pin_has_word(name, STRV("ci", "docker", "dockerfiles", "containers", "fuzz", "hack",
				       "bench", "benches", "benchmark", "e2e", "demo", "demos",
				       "tutorials", "conda", "recipe", "recipes", "packaging"));
}

bool pin_path_is_tooling(const char *path)
{
	return any_folder(path, holds_tooling) ||
	       (strstr(path, "requirements") &&
		pin_has_word(pin_file_name(path), STRV("ci", "dev", "test", "tests", "doc", "docs",
						       "lint", "examples")));
}

static bool holds_tools(const char *name)
{
	return holds_tooling(name) || g_strv_contains(STRV("tools", "scripts", "xtask"), name);
}

bool pin_path_is_among_tools(const char *path)
{
	return any_folder(path, holds_tools);
}

static bool names_sanitizer(const char *name)
{
	g_autoptr(GPtrArray) words = pin_words(name);

	for (guint i = 0; i < words->len; i++)
		if (g_strv_contains(STRV("asan", "msan", "tsan", "ubsan"), words->pdata[i]) &&
		    !(i && g_strv_contains(STRV("no", "without"), words->pdata[i - 1])))
			return true;
	return false;
}

bool pin_path_is_of_sanitizer(const char *path)
{
	return any_folder(path, names_sanitizer);
}

static bool holds_inventories(const char *name)
{
	return pin_has_word(name, STRV("cgmanifests", "sbom", "sboms", "licenses"));
}

bool pin_path_is_among_inventories(const char *path)
{
	return any_folder(path, holds_inventories);
}

bool pin_path_names_inventory(const char *path)
{
	return pin_has_word(pin_file_name(path),
			    STRV("cgmanifest", "sbom", "bom", "spdx", "cdx", "cyclonedx",
				 "licenses", "notice", "notices", "thirdpartynotices",
				 "attributions", "credits", "codemeta", "results", "report"));
}

bool pin_path_is_telling(const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);

	return g_strv_contains(STRV("requirements", "deps", "dependencies", "versions"),
			       pin_file_name(folder)) ||
	       pin_has_word(pin_file_name(path),
			    STRV("requirements", "constraints", "deps", "dependencies", "versions",
				 "version", "pin", "pins", "commits", "revisions", "externals",
				 "party", "thirdparty", "manifest", "sources", "repos", "vendoring",
				 "upstream", "lock", "resolved", "west", "stack", "pubspec",
				 "conandata"));
}

char *pin_path_vendored_name(const char *path)
{
	g_autofree char *own = pin_specific_name(pin_file_name(path));
	g_autofree char *folder = g_path_get_dirname(path);

	return !*own && pin_path_is_among_dependencies(folder) ? g_strdup(pin_file_name(folder))
							       : NULL;
}

const char *pin_path_copy_name(const char *licensed)
{
	return licensed && pin_path_is_among_dependencies(licensed) ? pin_file_name(licensed)
								    : NULL;
}
