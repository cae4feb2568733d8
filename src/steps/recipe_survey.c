#include "steps/recipe_survey.h"

#include "base/fs.h"
#include "base/str.h"
#include "base/text_file.h"
#include "recipe/render.h"
#include "upstream/git/run.h"
#include "upstream/pins/pin_file.h"

/* Other tools have files of these names too. */
#define RECIPE_SECTION "^(\\xEF\\xBB\\xBF)?(package|outputs|recipe) *:"

/* Group 1 is the name. Group 2 begins a default, or is the end of an item such as script_env's. */
#define VARIABLE_READ                                                                              \
	"(?|\\b(?:(?:environ|env)\\.get|getenv) *\\( *[\"'](\\w+)[\"'] *(,|\\) *(?:\\| "           \
	"*d|or\\b))?|"                                                                             \
	"\\benviron *\\[ *[\"'](\\w+)[\"'] *\\]( *\\| *d)?|"                                       \
	"\\benv\\.exists *\\( *[\"'](\\w+)([\"'])|"                                                \
	"^ *- *([A-Z][A-Z0-9_]*)(\\s*(?:#|$)))"

void recipe_survey_free(struct recipe_survey *survey)
{
	g_ptr_array_unref(survey->recipes);
	g_ptr_array_unref(survey->left_out);
	g_ptr_array_unref(survey->variables);
	g_ptr_array_unref(survey->defaulted);
	g_free(survey);
}

/* NULL unless the folder has a recipe. */
static char *recipe_text(const char *top, const char *folder)
{
	for (const char *const *name = STRV(RECIPE_FILE_NAMES); *name; name++) {
		g_autofree char *path = path_join(top, folder, *name);
		g_autofree char *text =
			fs_is_file(path) ? fs_read(path, TEXT_FILE_MAX_BYTES, NULL, NULL) : NULL;

		if (text &&
		    g_regex_match_simple(RECIPE_SECTION, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0))
			return g_steal_pointer(&text);
	}
	return NULL;
}

static GPtrArray *candidate_files(const char *top)
{
	GPtrArray *files = run_git_to_list(
		top, STRV("ls-files", "-z", "--cached", "--others", "--exclude-standard"), NULL);

	if (files)
		return files;
	files = recipe_find_all(top, NULL) ?: strings_new();
	for (char **file = (char **)strings_vector(files); *file; file++)
		str_replace(file, path_relative_to(*file, top));
	return files;
}

static GPtrArray *recipe_folders(const char *top)
{
	g_autoptr(GPtrArray) files = candidate_files(top);
	GPtrArray *folders = strings_new();

	for (guint i = 0; i < files->len; i++) {
		g_autofree char *name = g_path_get_basename(files->pdata[i]);

		if (!g_strv_contains(STRV(RECIPE_FILE_NAMES), name))
			continue;
		g_autofree char *folder = g_path_get_dirname(files->pdata[i]);
		g_autofree char *printable = str_printable(folder);
		g_autofree char *text = recipe_text(top, folder);

		/* A package that was unpacked here has a copy of its recipe. */
		if (text && str_equal(printable, folder) && !strstr(folder, "info/recipe"))
			sorted_strings_add_unique(folders, folder);
	}
	return folders;
}

static bool is_aside(const char *folder)
{
	g_autofree char *inside = path_join(folder, "recipe");

	return tree_path_is_aside(inside);
}

/* Such as a stand-in for a package, which would be a second output of that name. */
static bool is_left_out(const char *folder, const GPtrArray *all)
{
	for (const char *const *other = strings_vector(all); *other; other++)
		if (!str_equal(*other, folder) &&
		    (path_within(folder, *other) || (is_aside(folder) && !is_aside(*other))))
			return true;
	return false;
}

static void add_variables(struct recipe_survey *survey, const char *text)
{
	g_autoptr(GRegex) read =
		g_regex_new(VARIABLE_READ, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	for (g_regex_match(read, text ?: "", 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *name = g_match_info_fetch(match, 1);

		if (!str_is_shell_name(name))
			continue;
		sorted_strings_add_unique(survey->variables, name);
		if (g_match_info_get_match_count(match) > 2)
			sorted_strings_add_unique(survey->defaulted, name);
	}
}

struct recipe_survey *recipe_survey_new(const char *folder)
{
	struct recipe_survey *survey = g_new(struct recipe_survey, 1);
	g_autofree char *top = path_resolve(folder);
	g_autoptr(GPtrArray) all = recipe_folders(top);

	*survey = (struct recipe_survey){ strings_new(), strings_new(), strings_new(),
					  strings_new() };
	for (guint i = 0; i < all->len; i++)
		strings_add(is_left_out(all->pdata[i], all) ? survey->left_out : survey->recipes,
			    all->pdata[i]);
	for (guint i = 0; i < survey->recipes->len; i++) {
		g_autofree char *text = recipe_text(top, survey->recipes->pdata[i]);

		add_variables(survey, text);
	}
	return survey;
}
