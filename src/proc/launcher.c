#include "proc/supervise.h"
#include "util/str.h"

GPtrArray *launcher_words(const struct run_settings *settings, GError **error)
{
	const char *text = settings->launcher ? settings->launcher : g_getenv("PKGTOOL_LAUNCHER");
	g_autoptr(GError) cause = NULL;
	g_auto(GStrv) words = NULL;

	if (text && !g_shell_parse_argv(text, NULL, &words, &cause) &&
	    cause->code != G_SHELL_ERROR_EMPTY_STRING) {
		fail(error, ERR_INVALID, "the launcher has an unclosed quote or a final \\: %s",
		     text);
		return or_null(fail_hint(
			error, "--launcher and $PKGTOOL_LAUNCHER are split like shell words"));
	}
	GPtrArray *list = strings_new();

	for (char **word = words; word && *word; word++)
		strings_add(list, *word);
	return list;
}
