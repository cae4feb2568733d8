#include "steps/adoption.h"

#include "base/atomic_file.h"
#include "base/redact.h"
#include "base/report.h"
#include "base/str.h"
#include "upstream/git/work_tree.h"
#include "upstream/pins/pin_file.h"
#include "upstream/pins/pins.h"
#include "upstream/pins/starter.h"

/* Each costs a fetch, and a lock file can have hundreds. Those that recipes ask for come on top. */
#define MOST_DEPENDENCIES 30

/* conda-build sets these itself. */
#define BUILT_IN_VARIABLE                                                                          \
	"^(GIT_(DESCRIBE_.*|FULL_HASH|BUILD_STR)|(PKG|CONDA)_.*|(BUILD_)?PREFIX|"                  \
	"(RECIPE|SRC|SP)_DIR|PYTHON|N?PY_VER|CPU_COUNT|PATH|HOME)$"

/* How a variable's name goes on after a pin's, and the key that it then stands for. */
static const struct {
	const char *pattern, *suffix;
} endings[] = {
	{ "^(GIT_)?(URL|REPO|REPOSITORY)$", "_url" },
	{ "^(GIT_)?(REV|REVISION|REF|COMMIT|SHA|HASH)$", "_commit" },
	{ "^VERSION$", "_version" },
	{ "^GIT_DESCRIBE_TAG$", "_describe_tag" },
	{ "^GIT_DESCRIBE_NUMBER$", "_describe_number" },
	{ "^GIT_DESCRIBE_HASH$", "_describe_hash" },
};

struct adoption {
	const char *folder;
	const struct recipe_survey *survey;
	GString *text;
	struct versions_file *file; /* the pins of `text`; NULL while it has none */
};

static const char *suffix_for(const char *variable, const char *pin_name)
{
	g_autofree char *start = g_strdelimit(g_strconcat(pin_name, "_", NULL), "-", '_');

	if (g_ascii_strncasecmp(variable, start, strlen(start)) != 0)
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
		if (g_regex_match_simple(endings[i].pattern, variable + strlen(start),
					 G_REGEX_CASELESS, 0))
			return endings[i].suffix;
	return NULL;
}

static bool recipes_read_commit(const struct adoption *adoption, const char *pin_name)
{
	for (const char *const *name = strings_vector(adoption->survey->variables); *name; name++)
		if (str_equal(suffix_for(*name, pin_name), "_commit"))
			return true;
	return false;
}

/* Appends the section once its pin has a commit. A failure changes nothing. */
static bool add_pin(struct adoption *adoption, const char *name, const char *lines, GError **error)
{
	g_autofree char *draft = g_strdup_printf(
		"%s\n[pin %s]\n%s%s", adoption->text->str, name, lines,
		recipes_read_commit(adoption, name)
			? "# Packages can only be installed with others of the same commit.\n"
			  "tie = true\n"
			: "");
	struct versions_file *file = starter_pin(adoption->folder, draft, STRV(name), error);

	if (!file)
		return false;
	g_autofree char *text = versions_file_render(file);

	g_string_assign(adoption->text, text);
	versions_file_free(adoption->file);
	adoption->file = file;
	return true;
}

static bool add_checkout(struct adoption *adoption, GError **error)
{
	g_autofree char *here = path_resolve(adoption->folder);
	g_autoptr(WorkTree) tree = work_tree_find(here, NULL);

	if (!tree) {
		report_warning("this folder is in no git commit, so there is nothing to pin\n"
			       "hint: add a [pin NAME] for the repository that the recipes build");
		return true;
	}
	g_autofree char *name = starter_name(tree->remote ?: tree->root);
	g_autofree char *root = path_relative_to(tree->root, here);
	g_autofree char *lines =
		g_strdup_printf("# This checkout, at whatever commit it has.\nurl = %s\n", root);

	return add_pin(adoption, name, lines, error);
}

static bool add_repository(struct adoption *adoption, const char *url, GError **error)
{
	g_autofree char *name = starter_name(url);
	g_autofree char *lines = starter_lines(adoption->folder, url, error);

	return lines && add_pin(adoption, name, lines, error);
}

/* An error's first line, without its place in a file that is not written yet. */
static char *cause_of(const GError *error, const char *name)
{
	g_autofree char *line = g_strndup(error->message, strcspn(error->message, "\n"));
	g_autofree char *lead = g_strdup_printf("pin %s: ", name);
	const char *found = strstr(line, lead);
	g_autofree char *public = redact_message(found ? found + strlen(lead) : line);

	return str_printable(public);
}

static void comment_out(struct adoption *adoption, const char *name, const char *lines,
			const char *reason)
{
	g_string_append_printf(adoption->text, "\n# Left out: %s\n# [pin %s]\n# %s", reason, name,
			       lines);
}

/* One that cannot be pinned now is no reason to write nothing. */
static bool add_dependency(struct adoption *adoption, const char *written, const char *lines,
			   GError **error)
{
	g_autofree char *name = g_strcanon(g_strdup(written), PIN_NAME_CHARACTERS, '-');
	g_autoptr(GError) failure = NULL;

	if (versions_file_pin(adoption->file, name))
		return true;
	if (adoption->file->pins->len > MOST_DEPENDENCIES && !recipes_read_commit(adoption, name)) {
		comment_out(adoption, name, lines, "there are many, and no recipe asks for it");
		return true;
	}
	if (add_pin(adoption, name, lines, &failure))
		return true;
	if (error_is(failure, ERR_CANCELLED))
		return fail_with(error, &failure);
	g_autofree char *cause = cause_of(failure, name);

	report_warning("%s is only a comment in " VERSIONS_FILE_NAME ": %s", name, cause);
	comment_out(adoption, name, lines, cause);
	return true;
}

static bool add_dependencies(struct adoption *adoption, GError **error)
{
	const struct pin *root = adoption->file->pins->pdata[0];
	g_autofree char *lines = g_strdup_printf("from = %s\n", root->name);
	g_autofree char *location = pin_location(adoption->file, root);
	g_autoptr(Repo) repo = repo_open(location, error);
	g_autoptr(PinReader) reader = repo ? pin_reader_new(repo) : NULL;
	g_autoptr(GPtrArray) names = repo ? pin_reader_names(reader, root->commit, error) : NULL;

	for (guint i = 0; names && i < names->len; i++)
		if (!add_dependency(adoption, names->pdata[i], lines, error))
			return false;
	return names != NULL;
}

/* NULL unless the variable plainly stands for a value that a pin has. */
static char *key_for(const struct adoption *adoption, const char *variable)
{
	for (guint i = 0; adoption->file && i < adoption->file->pins->len; i++) {
		const struct pin *pin = adoption->file->pins->pdata[i];
		const char *suffix = suffix_for(variable, pin->name);

		if (suffix && (pin->describe || pin->is_head ||
			       g_strv_contains(STRV("_url", "_commit"), suffix)))
			return pin_variant_key(pin, suffix);
	}
	return NULL;
}

static void add_env(struct adoption *adoption, GPtrArray *unset)
{
	g_string_append(adoption->text,
			"\n# Variables for recipes and scripts. A pin gives "
			"${NAME_url}, ${NAME_commit} and ${NAME_version}.\n[env]\n");
	for (const char *const *name = strings_vector(adoption->survey->variables); *name; name++) {
		g_autofree char *key = key_for(adoption, *name);

		if (key)
			g_string_append_printf(adoption->text, "%s = ${%s}\n", *name, key);
		else if (!strings_contain(adoption->survey->defaulted, *name) &&
			 !g_regex_match_simple(BUILT_IN_VARIABLE, *name, 0, 0))
			strings_add(unset, *name);
	}
	if (unset->len)
		g_string_append(adoption->text, "# The recipes read these without a default:\n");
	for (guint i = 0; i < unset->len; i++)
		g_string_append_printf(adoption->text, "# %s =\n", (char *)unset->pdata[i]);
}

static void add_recipes(struct adoption *adoption)
{
	const struct recipe_survey *survey = adoption->survey;
	g_autofree char *words = ini_join_words(survey->recipes);
	g_autofree char *value = ini_spell(words);

	g_string_append_printf(adoption->text, "\n[project]\nrecipes = %s\n", value);
	if (survey->left_out->len)
		g_string_append(adoption->text, "# Left out, as they lie within another recipe's "
						"folder or among tests and examples:\n");
	for (guint i = 0; i < survey->left_out->len; i++)
		g_string_append_printf(adoption->text, "#   %s\n",
				       (char *)survey->left_out->pdata[i]);
}

static bool compose(struct adoption *adoption, const char *url, GPtrArray *unset, GError **error)
{
	if (!(url ? add_repository(adoption, url, error) : add_checkout(adoption, error)) ||
	    (adoption->file && !add_dependencies(adoption, error)))
		return false;
	add_env(adoption, unset);
	add_recipes(adoption);
	g_string_append(adoption->text,
			"\n" STARTER_NIGHTLY
			"# Names or globs of outputs that may fail.\n# optional =\n");
	return true;
}

bool adoption_write(const char *folder, const char *url, const struct recipe_survey *survey,
		    bool dry_run, GPtrArray *unset, GError **error)
{
	g_autofree char *path = path_join(folder, VERSIONS_FILE_NAME);
	g_autoptr(GString) text =
		g_string_new("# `pkgtool pin` and `pkgtool nightly` update the commits.\n");
	struct adoption adoption = { folder, survey, text };

	if (fs_exists(path)) {
		fail(error, ERR_INVALID, VERSIONS_FILE_NAME " exists already");
		return fail_hint(error, "edit it, or move it away to start again");
	}
	bool composed = compose(&adoption, url, unset, error);

	versions_file_free(adoption.file);
	return composed &&
	       (dry_run || atomic_write(path, text->str, text->len, ATOMIC_NO_REPLACE, error));
}
