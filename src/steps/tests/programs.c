#include "steps/tests/programs.h"

#include "base/archive/extract.h"
#include "base/str.h"
#include "conda/package.h"
#include "recipe/output/markers.h"
#include "steps/tests/cases.h"
#include "steps/tests/stored_tests.h"

#define NEEDS_FILE "test/" STORED_PROGRAM_NEEDS

/* In the order in which they run. */
static const struct language {
	const char *program, *command, *package;
} languages[] = {
	{ "run_test.py", "\"$PREFIX/bin/python\" -s", "python" },
	{ "run_test.pl", "\"$PREFIX/bin/perl\"", "perl" },
	{ "run_test.lua", "\"$PREFIX/bin/lua\"", "lua" },
	{ "run_test.r", "\"$PREFIX/bin/Rscript\"", "r-base" },
	{ "run_test.sh", "\"$BASH\" -e", NULL },
};

static struct package_info *read_info(const char *package, GError **error)
{
	g_autoptr(GPtrArray) wanted = strings_new();

	strings_add(wanted, NEEDS_FILE);
	for (size_t i = 0; i < G_N_ELEMENTS(languages); i++)
		strings_addf(wanted, "test/%s", languages[i].program);
	return package_info_read(package, strings_vector(wanted), error);
}

json_t *test_programs_read(const char *package, GError **error)
{
	g_autoptr(PackageInfo) info = read_info(package, error);
	g_autoptr(json_t) programs = json_object();

	if (!info)
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(languages); i++) {
		g_autofree char *name = path_join("test", languages[i].program);

		json_set_text(programs, languages[i].program, package_info_text(info, name, NULL));
	}
	if (!json_object_size(programs))
		return json_array();
	json_t *needs = package_info_text(info, NEEDS_FILE, NULL)
				? package_info_json(info, NEEDS_FILE, error)
				: json_array();

	return needs ? json_pack("[{sO s{so}}]", "programs", programs, "requirements", "run", needs)
		     : NULL;
}

char *test_programs_script(const struct text_map *programs, GPtrArray *specs)
{
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(languages); i++) {
		const struct language *language = &languages[i];

		if (!text_map_get(programs, language->program))
			continue;
		g_string_append_printf(text, "%s \"$SRC_DIR/%s\"\n", language->command,
				       language->program);
		if (language->package)
			strings_add_unique(specs, language->package);
	}
	return g_string_free(text, false);
}

/* A test may change its files, so it gets copies. */
static bool copy_folder(const char *package, const char *name, const char *to, GError **error)
{
	g_autofree char *from = path_join(package, name);

	return fs_make_dirs(to, error) && (!fs_is_dir(from) || fs_copy_tree(from, to, error));
}

static bool write_programs(const struct text_map *programs, const char *folder,
			   const struct text_map *variables, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(languages); i++) {
		const char *marked = text_map_get(programs, languages[i].program);
		g_autofree char *text = marked ? markers_fill(marked, variables) : NULL;
		g_autofree char *path = path_join(folder, languages[i].program);

		if (text && (!fs_remove(path, error) ||
			     !fs_write_scratch(path, text, strlen(text), 0755, error)))
			return false;
	}
	return true;
}

bool test_programs_place(const struct test_case *test, const char *package,
			 const struct script_folders *folders, struct text_map *variables,
			 GError **error)
{
	g_autofree char *recipe = path_join(folders->build_dir, "recipe");
	g_autofree char *parent = path_join(recipe, "parent");
	g_autoptr(TempDir) extracted = NULL;

	if (!fs_is_dir(package) && (!(extracted = temp_dir_new(folders->build_dir, error)) ||
				    !extract_package_info(package, extracted, error)))
		return false;
	text_map_set(variables, "SRC_DIR", folders->work);
	text_map_set(variables, "RECIPE_DIR", recipe);
	return copy_folder(extracted ?: package, STORED_PROGRAMS_FOLDER, folders->work, error) &&
	       copy_folder(extracted ?: package, "info/recipe", recipe, error) &&
	       (!test->recipe_in_parent || fs_exists(parent) ||
		copy_folder(extracted ?: package, "info/recipe", parent, error)) &&
	       write_programs(test->programs, folders->work, variables, error);
}
