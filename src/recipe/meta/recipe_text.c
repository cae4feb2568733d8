#include "recipe/meta/recipe_text.h"

#include "base/str.h"

#define CLOSING_KEYS "test:", "extra:", "about:"

static const char *next_line(const char *line)
{
	const char *end = strchrnul(line, '\n');

	return end + (*end == '\n');
}

/* The first line from `line` on that begins with one of `keys`, or the end of the text. */
static const char *find_key(const char *line, const char *const *keys)
{
	for (; *line; line = next_line(line))
		for (const char *const *key = keys; *key; key++)
			if (strncmp(line, *key, strlen(*key)) == 0)
				return line;
	return line;
}

static bool starts_output(const char *line)
{
	const char *dash = line + strspn(line, " ");

	if (dash == line || strncmp(dash, "- ", 2) != 0)
		return false;
	const char *key = dash + 1 + strspn(dash + 1, " ");

	return strncmp(key, "name:", 5) == 0 || strncmp(key, "type:", 5) == 0;
}

/* The next line that begins an output or has a top-level key. */
static const char *end_of_block(const char *line)
{
	do
		line = next_line(line);
	while (*line && !g_ascii_isalnum(*line) && *line != '_' && !starts_output(line));
	return line;
}

char *recipe_text_heading(const char *text)
{
	return g_strndup(text,
			 find_key(text, STRV("requirements:", "outputs:", CLOSING_KEYS)) - text);
}

char *recipe_text_requirements(const char *text)
{
	const char *start = find_key(text, STRV("requirements:"));

	return g_strndup(start, find_key(start, STRV("outputs:", CLOSING_KEYS)) - start);
}

char *recipe_text_without_outputs(const char *text)
{
	const char *start = find_key(text, STRV("outputs:"));

	return g_strdup_printf("%.*s%s", (int)(start - text), text,
			       find_key(start, STRV(CLOSING_KEYS)));
}

char *recipe_text_output(const char *text, int position)
{
	const char *line = find_key(text, STRV("outputs:"));
	const char *end = find_key(line, STRV(CLOSING_KEYS)), *found = NULL;

	for (int count = 0; line < end && count <= position; line = next_line(line)) {
		if (starts_output(line)) {
			found = line;
			count++;
		}
	}
	return found ? g_strndup(found, end_of_block(found) - found) : g_strdup("");
}

char *recipe_text_first_requirements(const char *text)
{
	const char *start = strstr(text, "requirements:");

	return start ? g_strndup(start, end_of_block(start) - start) : g_strdup("");
}
