#include "base/glob.h"

#include <fnmatch.h>

#include "base/fs.h"
#include "base/str.h"

/* Braces multiply. Past this many alternatives, the rest of a pattern matches nothing. */
#define MAX_ALTERNATIVES 4096

/* The first of `stops` that is outside any braces or class that opens after `at`, or NULL. */
static const char *find_unnested(const char *at, const char *stops)
{
	for (int depth = 0; *at; at++) {
		const char *class_end = *at == '[' && at[1] ? strchr(at + 2, ']') : NULL;

		if (depth == 0 && strchr(stops, *at))
			return at;
		if (*at == '\\' && at[1])
			at++;
		else if (class_end)
			at = class_end;
		else if (*at == '{')
			depth++;
		else if (*at == '}' && depth > 0)
			depth--;
	}
	return NULL;
}

static bool matches_expanded(const char *pattern, const char *path, int *budget);

/* Tries the pattern with the text from `start` to `end` replaced by `length` bytes of `choice`. */
static bool matches_choice(const char *pattern, const char *start, const char *end,
			   const char *choice, int length, const char *path, int *budget)
{
	g_autofree char *chosen =
		g_strdup_printf("%.*s%.*s%s", (int)(start - pattern), pattern, length, choice, end);

	return --*budget > 0 && matches_expanded(chosen, path, budget);
}

/* A `**` that is a whole component, before a slash. */
static const char *find_any_folders(const char *pattern)
{
	const char *inner = strstr(pattern, "/**/");

	if (g_str_has_prefix(pattern, "**/"))
		return pattern;
	return inner ? inner + 1 : NULL;
}

/* A `.` that is a whole component. It stands for its folder, and so for all that is in there. */
static const char *find_dot(const char *pattern)
{
	for (const char *at = pattern; (at = strchr(at, '.')); at++)
		if ((at == pattern || at[-1] == '/') && (!at[1] || at[1] == '/'))
			return at;
	return NULL;
}

/* fnmatch does everything but `.` and the alternatives: of braces, and no folder at all for `**`.
 */
static bool matches_expanded(const char *pattern, const char *path, int *budget)
{
	const char *open = find_unnested(pattern, "{");
	const char *close = open ? find_unnested(open + 1, "}") : NULL;
	const char *folders = find_any_folders(pattern);
	const char *dot = find_dot(pattern);

	if (close) {
		for (const char *at = open + 1, *end; at <= close; at = end + 1) {
			end = find_unnested(at, ",}");
			if (matches_choice(pattern, open, close + 1, at, end - at, path, budget))
				return true;
		}
		return false;
	}
	if (folders)
		return matches_choice(pattern, folders, folders + 3, "", 0, path, budget) ||
		       matches_choice(pattern, folders, folders + 3, "*/", 2, path, budget);
	if (dot) {
		const char *rest = dot + 1 + strspn(dot + 1, "/");

		return matches_choice(pattern, dot, rest, "*", *rest ? 0 : 1, path, budget);
	}
	if (g_str_has_suffix(pattern, "/"))
		return matches_choice(pattern, pattern + strlen(pattern), "", "*", 1, path, budget);
	return fnmatch(pattern, path, FNM_LEADING_DIR) == 0;
}

bool glob_matches(const char *pattern, const char *path)
{
	int budget = MAX_ALTERNATIVES;

	return matches_expanded(pattern, path, &budget);
}

/* Each list of components ends with NULL. Only the last `**` is ever tried further on. */
static bool components_match(char **patterns, char **names)
{
	char **after_any = NULL, **retry = NULL;

	while (*names) {
		if (str_equal(*patterns, "**")) {
			after_any = ++patterns;
			retry = names;
		} else if (*patterns &&
			   fnmatch(*patterns, *names, FNM_PERIOD | FNM_NOESCAPE) == 0) {
			patterns++;
			names++;
		} else if (after_any && **retry != '.') {
			patterns = after_any;
			names = ++retry;
		} else {
			return false;
		}
	}
	return !*patterns;
}

static bool shell_matches(const char *pattern, const char *path)
{
	g_autofree char *tidy = g_canonicalize_filename(pattern, "/");

	if (!tidy[1] || path_within(path, tidy + 1))
		return true;
	/* With a final slash, wildcards find only folders, which do not stand for their files. */
	if (!strpbrk(pattern, "*?[") || g_str_has_suffix(pattern, "/"))
		return false;
	g_auto(GStrv) patterns = g_strsplit(tidy + 1, "/", -1);
	g_auto(GStrv) names = g_strsplit(path, "/", -1);

	return components_match(patterns, names);
}

static bool copy_matches(const char *pattern, const char *path)
{
	g_autofree char *tidy = g_canonicalize_filename(pattern, "/");
	g_autofree char *above = g_strdup(path);

	for (char *slash; (slash = strrchr(above, '/'));) {
		*slash = '\0';
		if (shell_matches(tidy, above))
			return true;
	}
	return shell_matches(pattern, path);
}

bool glob_matches_as(enum glob_style style, const char *pattern, const char *path)
{
	if (style == GLOB_WHOLE)
		return fnmatch(pattern, path, FNM_NOESCAPE) == 0;
	if (style == GLOB_COPY)
		return copy_matches(pattern, path);
	return (style == GLOB_SHELL ? shell_matches : glob_matches)(pattern, path);
}

static bool any_matches(enum glob_style style, const GPtrArray *patterns, const char *path)
{
	for (const char *const *pattern = strings_vector(patterns); *pattern; pattern++)
		if (glob_matches_as(style, *pattern, path))
			return true;
	return false;
}

bool globs_match(struct globs globs, const char *path)
{
	return any_matches(globs.style, globs.include, path) &&
	       !any_matches(globs.style, globs.exclude, path);
}

bool globs_select(struct globs globs, const char *path)
{
	bool everything = !*strings_vector(globs.include);

	return (everything || any_matches(globs.style, globs.include, path)) &&
	       !any_matches(globs.style, globs.exclude, path);
}

void globs_clear(struct globs *globs)
{
	if (globs->include)
		g_ptr_array_unref((GPtrArray *)globs->include);
	if (globs->exclude)
		g_ptr_array_unref((GPtrArray *)globs->exclude);
	*globs = (struct globs){ 0 };
}
