#include "upstream/source/git_variables.h"

#include "base/str.h"
#include "upstream/git/describe.h"

/* conda-build drops leading capitals, `a` and `z`, but not `v`, and has "None" for other tags. */
static char *as_pep440(const char *tag, const char *distance, const char *hash)
{
	const char *version = tag + strspn(tag, G_CSET_A_2_Z "az");

	if (version[strspn(version, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS ".")])
		return g_strdup("None");
	return str_equal(distance, "0") ? g_strdup(version)
					: g_strdup_printf("%s.post%s+%s", version, distance, hash);
}

/* Ends `text` at its last dash, and returns what came after that. NULL if it has none. */
static const char *cut_last(char *text)
{
	char *dash = strrchr(text, '-');

	if (!dash)
		return NULL;
	*dash = '\0';
	return dash + 1;
}

struct text_map *git_variables_of(struct repo *repo, const char *commit, GError **error)
{
	g_autofree char *text = repo_describe_as_git(repo, commit, error);

	if (!text)
		return NULL;
	struct text_map *variables = text_map_new();
	const char *hash = cut_last(text), *distance = cut_last(text);

	text_map_set(variables, "GIT_FULL_HASH", commit);
	text_map_take(variables, "GIT_DESCRIBE_HASH",
		      distance ? g_strdup(hash) : g_strconcat("g", text, NULL));
	if (!distance)
		return variables;
	text_map_set(variables, "GIT_DESCRIBE_TAG", text);
	text_map_set(variables, "GIT_DESCRIBE_NUMBER", distance);
	text_map_take(variables, "GIT_DESCRIBE_TAG_PEP440", as_pep440(text, distance, hash + 1));
	text_map_take(variables, "GIT_BUILD_STR", g_strjoin("_", distance, hash, NULL));
	return variables;
}
