#include "recipe/meta/pitfalls.h"

#define FLOW_LIST "^[ -]*(?:\\w+:|-) +(\\[[^][\\n{]+\\]) *$"
#define PLAIN_READ "\\benviron(?:\\.get\\(|\\[) *['\"](?!GIT_|PKG_|CONDA_)(\\w+)['\"] *[])]"

/* `found` is the pattern's first group. Those that are keys of `spared` are passed over. */
typedef void (*warner)(struct rendering *rendering, struct location where, const char *found);

static void warn_of_each(struct rendering *rendering, const struct text_file *file,
			 const char *pattern, const json_t *spared, warner warn)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	for (g_regex_match(regex, file->text, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *found = g_match_info_fetch(match, 1);
		int start;

		g_match_info_fetch_pos(match, 1, &start, NULL);
		if (!json_object_get(spared, found))
			warn(rendering, location_of(file, file->text + start), found);
	}
}

static void warn_of_list(struct rendering *rendering, struct location where,
			 const char *list G_GNUC_UNUSED)
{
	rendering_warn(rendering, where,
		       "as in conda-build, brackets that end a line are a selector: for a list, "
		       "write each item on a line of its own, after a '-'");
}

void meta_warn_of_lists(struct rendering *rendering, const struct text_file *file)
{
	warn_of_each(rendering, file, FLOW_LIST, NULL, warn_of_list);
}

static void warn_of_variable(struct rendering *rendering, struct location where, const char *name)
{
	rendering_warn(rendering, where,
		       "%s is not set: give it a value under [env] in VERSIONS, or with --env",
		       name);
}

void meta_warn_of_unset(struct rendering *rendering, const struct text_file *file,
			const json_t *set)
{
	warn_of_each(rendering, file, PLAIN_READ, set, warn_of_variable);
}
