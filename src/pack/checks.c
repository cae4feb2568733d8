/* Findings, and the checks that need only the list of a package's files. */
#include "pack/checks.h"

#include "base/glob.h"
#include "base/str.h"
#include "conda/paths.h"
#include "conda/provenance.h"

/* At 2 GiB, 32-bit relocations and offsets overflow. The warning comes at nine tenths of that. */
#define LARGE_FILE_SIZE ((2ULL << 30) / 10 * 9)

static void finding_free(void *data)
{
	struct finding *finding = data;

	g_free(finding->file);
	g_free(finding->message);
	g_free(finding);
}

GPtrArray *findings_new(void)
{
	return g_ptr_array_new_with_free_func(finding_free);
}

void findings_add(GPtrArray *findings, const char *file, bool is_error, const char *format, ...)
{
	struct finding *finding = g_new(struct finding, 1);

	*finding = (struct finding){ g_strdup(file), STR_FORMAT_ARGS(format), is_error };
	g_ptr_array_add(findings, finding);
}

static void check_budget(const char *file, uint64_t size, uint64_t budget, GPtrArray *findings)
{
	if (!budget || size <= budget)
		return;
	g_autofree char *actual = str_size(size);
	g_autofree char *allowed = str_size(budget);

	findings_add(findings, file, true,
		     "%s is %s, over the size budget of %s; strip or split it, or raise the budget",
		     file ? file : "the package", actual, allowed);
}

void check_sizes(const GPtrArray *paths, uint64_t package_size, struct size_budget budget,
		 GPtrArray *findings)
{
	for (guint i = 0; i < paths->len; i++) {
		const struct package_path *entry = paths->pdata[i];
		uint64_t size = MAX(entry->size, 0);
		g_autofree char *shown = size >= LARGE_FILE_SIZE ? str_size(size) : NULL;

		check_budget(entry->path, size, budget.file, findings);
		if (shown)
			findings_add(
				findings, entry->path, false,
				"%s is %s; at 2 GiB, linking and loading a binary start to fail, "
				"so strip or split it",
				entry->path, shown);
	}
	check_budget(NULL, package_size, budget.package, findings);
}

struct contents {
	const GPtrArray *paths;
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
} sections[CONTENTS_SECTIONS] = {
	[CONTENTS_FILES] = { "files", file_glob },
	[CONTENTS_BIN] = { "bin", program_glob },
	[CONTENTS_INCLUDE] = { "include", header_glob },
	[CONTENTS_LIB] = { "lib", library_glob },
	[CONTENTS_SITE_PACKAGES] = { "site_packages", module_glob },
};

static const char *path_at(const struct contents *contents, size_t index)
{
	const struct package_path *entry = contents->paths->pdata[index];

	return entry->path;
}

static void check_pattern(const struct contents *contents, const struct section *section,
			  const char *pattern, bool must_exist)
{
	g_autofree char *glob = section->glob(pattern);
	bool found = false;

	for (size_t i = 0; i < contents->paths->len; i++) {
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
			   const GPtrArray *patterns, bool must_exist)
{
	for (const char *const *pattern = strings_vector(patterns); *pattern; pattern++)
		check_pattern(contents, section, *pattern, must_exist);
}

static void check_nothing_else(const struct contents *contents)
{
	for (size_t i = 0; i < contents->paths->len; i++) {
		const char *path = path_at(contents, i);

		if (!contents->expected[i] && !path_within(path, PROVENANCE_FOLDER) &&
		    !path_within(path, "etc/conda/test-files"))
			findings_add(contents->findings, path, true,
				     "package_contents: the test is strict, and does not list %s",
				     path);
	}
}

void check_package_contents(const struct contents_test *test, const GPtrArray *paths,
			    GPtrArray *findings)
{
	g_autofree bool *expected = g_new0(bool, paths->len);
	const struct contents contents = { paths, expected, findings };

	for (int i = 0; i < CONTENTS_SECTIONS; i++) {
		check_patterns(&contents, &sections[i], test->present[i], true);
		check_patterns(&contents, &sections[i], test->absent[i], false);
	}
	if (test->strict)
		check_nothing_else(&contents);
}
