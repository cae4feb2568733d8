#include "steps/tests/stored_tests.h"

#include "base/fs.h"
#include "base/glob.h"
#include "base/str.h"
#include "base/yaml/yaml.h"
#include "recipe/output/markers.h"
#include "recipe/output/requirement.h"
#include "recipe/output/script.h"

/* The tests that a package stores, borrowed: package_contents is checked at build time only. */
static GPtrArray *stored_tests(const struct output *output)
{
	GPtrArray *tests = g_ptr_array_new();

	for (guint i = 0; i < output->recipe->tests->len; i++) {
		struct recipe_test *test = output->recipe->tests->pdata[i];

		if (test->kind != TEST_CONTENTS)
			g_ptr_array_add(tests, test);
	}
	return tests;
}

static char *files_folder(const struct output *output, const struct recipe_test *test, guint index)
{
	if (test->kind == TEST_PROGRAMS)
		return g_strdup(STORED_PROGRAMS_FOLDER);
	return g_strdup_printf("etc/conda/test-files/%s/%u", output->name, index);
}

/* Pins become plain specs, since whoever runs the test has no recipe. */
static bool settle_requirements(const struct output *output, const GPtrArray *items, json_t *stored,
				GError **error)
{
	for (guint i = 0; i < items->len; i++) {
		const struct requirement *item = items->pdata[i];
		g_autofree char *spec = requirement_spec(output, item, false);

		if (!spec)
			return fail_at(error, item->where,
				       "pin_compatible cannot be used in a test's requirements");
		json_array_set_new(stored, i, json_text(spec));
	}
	return true;
}

static bool has_files(const struct recipe_test *test)
{
	return test->source_files.include || test->recipe_files.include;
}

static char *program_text(const struct output *output, const struct test_program *program,
			  GError **error)
{
	if (!program->file)
		return g_strdup(program->text ?: "");
	g_autofree char *path = g_canonicalize_filename(program->file, output->recipe_dir);

	if (!fs_is_file(path))
		return or_null(fail_at(error, program->file_where, "the script %s is not in %s",
				       program->file, output->recipe_dir));
	g_autoptr(TextFile) file = text_file_load(path, error);

	return file ? g_strconcat(file->text, "\n", program->text, NULL) : NULL;
}

static bool settle_programs(const struct output *output, const GPtrArray *programs, json_t *stored,
			    GError **error)
{
	for (guint i = 0; i < programs->len; i++) {
		const struct test_program *program = programs->pdata[i];
		g_autofree char *text = program_text(output, program, error);

		if (!text)
			return false;
		json_set_text(stored, program->name, text);
	}
	return true;
}

static json_t *stored_test(const struct output *output, const struct recipe_test *test, guint index,
			   GError **error)
{
	g_autoptr(json_t) stored = json_deep_copy(test->stored);
	const json_t *needs = json_object_get(stored, "requirements");

	if (test->kind != TEST_SCRIPT && test->kind != TEST_PROGRAMS)
		return g_steal_pointer(&stored);
	if (!settle_requirements(output, test->build_needs, json_object_get(needs, "build"),
				 error) ||
	    !settle_requirements(output, test->run_needs, json_object_get(needs, "run"), error) ||
	    !settle_programs(output, test->programs, json_object_get(stored, "programs"), error))
		return NULL;
	if (test->kind == TEST_PROGRAMS)
		return g_steal_pointer(&stored);
	g_autoptr(Script) script = script_of_test(output, &test->script, error);

	if (!script)
		return NULL;
	if (has_files(test))
		str_replace(&script->cwd, files_folder(output, test, index));
	json_object_set_new(stored, "script", script_to_json(script));
	return g_steal_pointer(&stored);
}

/* As in rattler-build. It keeps its index all the same. */
static bool is_left_out(const struct recipe_test *test)
{
	return test->kind == TEST_SCRIPT && recipe_test_is_empty(test) && !has_files(test) &&
	       !test->run_needs->len && !test->build_needs->len;
}

char *stored_tests_yaml(const struct output *output, GError **error)
{
	g_autoptr(GPtrArray) tests = stored_tests(output);
	g_autoptr(json_t) list = json_array();

	for (guint i = 0; i < tests->len; i++) {
		if (is_left_out(tests->pdata[i]))
			continue;
		json_t *stored = stored_test(output, tests->pdata[i], i, error);

		if (!stored)
			return NULL;
		json_array_append_new(list, stored);
	}
	return yaml_emit(list);
}

static void add_programs(struct text_map *files, const json_t *test)
{
	json_t *programs = json_object_get(test, "programs"), *text;
	const json_t *needs = json_object_get(json_object_get(test, "requirements"), "run");
	const char *name;

	json_object_foreach(programs, name, text) {
		g_autofree char *path = path_join(STORED_PROGRAMS_FOLDER, name);

		if (path_is_contained(name))
			text_map_take(files, path, markers_readable(json_string_value(text) ?: ""));
	}
	if (programs && json_array_size(needs))
		text_map_take(files, STORED_PROGRAMS_FOLDER "/" STORED_PROGRAM_NEEDS,
			      json_compact(needs));
}

struct text_map *stored_tests_programs(const char *yaml)
{
	g_autoptr(json_t) tests = yaml_parse_json(yaml, strlen(yaml), STORED_TESTS_PATH, NULL);
	struct text_map *files = text_map_new();

	for (size_t i = 0; i < json_array_size(tests); i++)
		add_programs(files, json_array_get(tests, i));
	return files;
}

struct copying {
	struct globs globs;
	const char *root, *folder; /* files go to root/folder */
	const char *const *ignored;
	GPtrArray *copied;
};

static bool is_not_input(const struct walk_entry *entry, const struct copying *copying)
{
	return g_strv_contains(copying->ignored, entry->path) || str_equal(entry->relative, ".git");
}

static enum walk_action copy_if_wanted(const struct walk_entry *entry, void *data, GError **error)
{
	struct copying *copying = data;

	if (S_ISDIR(entry->info.st_mode))
		return is_not_input(entry, copying) ? WALK_SKIP : WALK_CONTINUE;
	if (!globs_match(copying->globs, entry->relative))
		return WALK_CONTINUE;
	g_autofree char *relative = path_join(copying->folder, entry->relative);
	g_autofree char *to = path_join(copying->root, relative);

	if (!fs_make_parent(to, error) || !fs_remove(to, error))
		return WALK_FAIL;
	/* A link to a file is followed: its target may be in no package. */
	if (!(fs_is_file(entry->path) ? fs_copy_file(entry->path, to, error)
				      : fs_copy_entry(entry, to, error)))
		return WALK_FAIL;
	g_ptr_array_add(copying->copied, g_steal_pointer(&relative));
	return WALK_CONTINUE;
}

static bool copy_matching(struct copying *copying, const char *from, GError **error)
{
	if (!copying->globs.include)
		return true;
	g_autofree char *real_from = path_resolve(from);

	return fs_walk(real_from, copy_if_wanted, copying, error);
}

GPtrArray *stored_tests_copy_files(const struct output *output, const char *work_dir,
				   const char *root, const char *const *ignored, GError **error)
{
	g_autoptr(GPtrArray) tests = stored_tests(output);
	g_autoptr(GPtrArray) copied = strings_new();

	for (guint i = 0; i < tests->len; i++) {
		const struct recipe_test *test = tests->pdata[i];
		g_autofree char *folder = files_folder(output, test, i);
		struct copying recipe = { test->recipe_files, root, folder, ignored, copied };
		struct copying source = { test->source_files, root, folder, ignored, copied };

		if (!copy_matching(&recipe, output->recipe_dir, error) ||
		    !copy_matching(&source, work_dir, error))
			return NULL;
	}
	strings_sort_unique(copied);
	return g_steal_pointer(&copied);
}

static bool matches_test_file(enum glob_style style, const char *pattern, const GPtrArray *paths)
{
	for (const char *const *path = strings_vector(paths); *path; path++) {
		g_auto(GStrv) parts =
			g_strsplit(path_within(*path, "etc/conda/test-files") ?: "", "/", 3);
		const char *name = g_strv_length(parts) == 3
					   ? parts[2]
					   : path_within(*path, STORED_PROGRAMS_FOLDER);

		if (name && glob_matches_as(style, pattern, name))
			return true;
	}
	return false;
}

static void check_patterns(struct globs globs, const GPtrArray *paths, GPtrArray *warnings)
{
	for (const char *const *pattern = strings_vector(globs.include); *pattern; pattern++)
		if (!matches_test_file(globs.style, *pattern, paths))
			strings_addf(warnings,
				     "'%s' in a test's files matches no file; correct or remove it",
				     *pattern);
}

void stored_tests_check_patterns(const struct output *output, const GPtrArray *paths,
				 GPtrArray *warnings)
{
	for (guint i = 0; i < output->recipe->tests->len; i++) {
		const struct recipe_test *test = output->recipe->tests->pdata[i];

		check_patterns(test->source_files, paths, warnings);
		check_patterns(test->recipe_files, paths, warnings);
	}
}

json_t *stored_tests_files_identity(const struct output *output)
{
	g_autoptr(GPtrArray) tests = stored_tests(output);
	json_t *identity = json_object();

	for (guint i = 0; i < tests->len; i++) {
		const struct recipe_test *test = tests->pdata[i];
		g_autofree char *folder = files_folder(output, test, i);

		if (has_files(test))
			json_object_set_new(identity, folder,
					    json_deep_copy(json_object_get(test->stored, "files")));
	}
	return identity;
}

static void add_program_files(GPtrArray *files, const struct output *output,
			      const GPtrArray *programs)
{
	for (guint i = 0; i < programs->len; i++) {
		const struct test_program *program = programs->pdata[i];

		if (program->file)
			g_ptr_array_add(files,
					g_canonicalize_filename(program->file, output->recipe_dir));
	}
}

GPtrArray *stored_tests_script_files(const struct output *output, GError **error)
{
	g_autoptr(GPtrArray) files = strings_new();

	for (guint i = 0; i < output->recipe->tests->len; i++) {
		const struct recipe_test *test = output->recipe->tests->pdata[i];

		add_program_files(files, output, test->programs);
		if (test->kind != TEST_SCRIPT)
			continue;
		g_autoptr(Script) script = script_of_test(output, &test->script, error);

		if (!script)
			return NULL;
		if (script->file)
			strings_add_unique(files, script->file);
	}
	return g_steal_pointer(&files);
}
