#include "upstream/pin_formats/cmake_commands.h"

#include "base/str.h"

/* Skips [[...]] or [=[...]=] if one starts here. */
static bool skip_brackets(const char **at)
{
	if (**at != '[')
		return false;
	size_t level = strspn(*at + 1, "=");

	if ((*at)[1 + level] != '[')
		return false;
	g_autofree char *equals = g_strnfill(level, '=');
	g_autofree char *closing = g_strconcat("]", equals, "]", NULL);
	const char *end = strstr(*at, closing);

	*at = end ? end + strlen(closing) : strchr(*at, '\0');
	return true;
}

static void skip_blanks_and_comments(const char **at)
{
	for (;;) {
		*at += strspn(*at, " \t\r\n");
		if (**at != '#')
			return;
		++*at;
		if (!skip_brackets(at))
			*at += strcspn(*at, "\n");
	}
}

static char *read_word(const char **at)
{
	const char *start = *at;

	if (skip_brackets(at))
		return g_strndup(start, *at - start);
	if (*start != '"') {
		*at += MAX(strcspn(start, " \t\r\n()#\""), 1);
		return g_strndup(start, *at - start);
	}
	const char *end = start + 1;

	while (*end && *end != '"')
		end += end[0] == '\\' && end[1] ? 2 : 1;
	*at = *end ? end + 1 : end;
	return g_strndup(start + 1, end - start - 1);
}

/* Reads from an opening parenthesis to its partner. */
static GPtrArray *read_arguments(const char **at)
{
	GPtrArray *words = strings_new();
	int depth = 0;

	do {
		if (**at == '(' || **at == ')')
			depth += *(*at)++ == '(' ? 1 : -1;
		else
			g_ptr_array_add(words, read_word(at));
		skip_blanks_and_comments(at);
	} while (depth > 0 && **at);
	return words;
}

struct cmake_command *cmake_next_command(const char **at)
{
	for (skip_blanks_and_comments(at); **at; skip_blanks_and_comments(at)) {
		g_autofree char *name = read_word(at);

		*at += strspn(*at, " \t");
		if (**at == '(') {
			struct cmake_command *command = g_new(struct cmake_command, 1);

			command->name = g_ascii_strdown(name, -1);
			command->words = read_arguments(at);
			return command;
		}
	}
	return NULL;
}

void cmake_command_free(struct cmake_command *command)
{
	g_free(command->name);
	g_ptr_array_unref(command->words);
	g_free(command);
}
