/* The package_contents test. */
#include "pack/checks.h"

#include "base/glob.h"
#include "base/str.h"
#include "conda/provenance.h"

struct contents {
	const json_t *paths;
	bool *expected; /* for each path: whether a pattern asked for it */
	GPtrArray *findings;
};

static char *file_glob(const char *pattern)
{
	return g_strdup(pattern);
}

static char *program_glob(const char *name)
{
	return g_strconcat("{bin,python-scripts}/", name, NULL);
}

static char *header_glob(const char *name)
{
	return g_strconcat("include/", name, NULL);
}

static char *library_glob(const char *name)
{
	if (strstr(name, ".so") || g_str_has_suffix(name, ".a"))
		return g_strconcat("lib/", name, NULL);
	return g_strconcat("lib/{,lib}", name, ".so{,.*}", NULL);
}

static char *module_glob(const char *name)
{
	const char *root = "{,lib/python*/}site-packages/";

	if (strchr(name, '/') || g_str_has_suffix(name, ".py"))
		return g_strconcat(root, name, NULL);
	g_autofree char *path = g_strdelimit(g_strdup(name), ".", '/');

	return g_strconcat(root, path, "{.py,/__init__.py}", NULL);
}

static const struct section {
	const char *key;
	char *(*glob)(const char *pattern);
} sections[] = {
	{ "files", file_glob },  { "bin", program_glob },          { "include", header_glob },
	{ "lib", library_glob }, { "site_packages", module_glob },
};

static const char *path_at(const struct contents *contents, size_t index)
{
	return json_get_text(json_array_get(contents->paths, index), "_path");
}

/* A pattern, a list of them, or a map with such a list under "include". */
static GPtrArray *pattern_list(const json_t *patterns)
{
	GPtrArray *list = json_to_strings(
		json_is_object(patterns) ? json_object_get(patterns, "include") : patterns);

	if (json_is_string(patterns))
		strings_add(list, json_string_value(patterns));
	return list;
}

static void check_pattern(const struct contents *contents, const struct section *section,
			  const char *pattern, bool must_exist)
{
	g_autofree char *glob = section->glob(pattern);
	bool found = false;

	for (size_t i = 0; i < json_array_size(contents->paths); i++) {
		const char *path = path_at(contents, i);

		if (!glob_matches(glob, path))
			continue;
		found = contents->expected[i] = true;
		if (!must_exist)
			findings_add(
				contents->findings, path, true,
				"package_contents: %s is in the package, but %s.not_exists has "
				"'%s'",
				path, section->key, pattern);
	}
	if (must_exist && !found)
		findings_add(contents->findings, NULL, true,
			     "package_contents: %s has '%s', but no file matches %s", section->key,
			     pattern, glob);
}

static void check_patterns(const struct contents *contents, const struct section *section,
			   const json_t *patterns, bool must_exist)
{
	g_autoptr(GPtrArray) list = pattern_list(patterns);

	for (guint i = 0; i < list->len; i++)
		check_pattern(contents, section, list->pdata[i], must_exist);
}

static void check_nothing_else(const struct contents *contents)
{
	for (size_t i = 0; i < json_array_size(contents->paths); i++) {
		const char *path = path_at(contents, i);

		if (!contents->expected[i] && !path_within(path, PROVENANCE_FOLDER) &&
		    !path_within(path, "etc/conda/test-files"))
			findings_add(contents->findings, path, true,
				     "package_contents: the test is strict, and does not list %s",
				     path);
	}
}

void check_package_contents(const json_t *test, const json_t *paths, GPtrArray *findings)
{
	g_autofree bool *expected = g_new0(bool, json_array_size(paths));
	const struct contents contents = { paths, expected, findings };

	for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
		const json_t *patterns = json_object_get(test, sections[i].key);

		check_patterns(&contents, &sections[i],
			       json_object_get(patterns, "exists") ?: patterns, true);
		check_patterns(&contents, &sections[i], json_object_get(patterns, "not_exists"),
			       false);
	}
	if (json_get_bool(test, "strict"))
		check_nothing_else(&contents);
}
