#include "conda/entry_point.h"

struct entry_point *entry_point_parse(const char *text, GError **error)
{
	g_autoptr(GRegex) syntax = g_regex_new(
		"^\\s*(\\w[\\w.+-]*)\\s*=\\s*([\\w.]+)\\s*:\\s*([\\w.]+)\\s*(\\[.*\\]\\s*)?$", 0, 0,
		NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(syntax, text, 0, &match))
		return or_null(fail(error, ERR_INVALID,
				    "the entry point '%s' is not 'command = module:function'",
				    text));
	struct entry_point *entry = g_new(struct entry_point, 1);

	entry->command = g_match_info_fetch(match, 1);
	entry->module = g_match_info_fetch(match, 2);
	entry->function = g_match_info_fetch(match, 3);
	return entry;
}

void entry_point_free(struct entry_point *entry)
{
	if (!entry)
		return;
	g_free(entry->command);
	g_free(entry->module);
	g_free(entry->function);
	g_free(entry);
}

static char *first_lines(const struct prefix_python *python)
{
	g_autofree char *program = g_strconcat(python->program, python->version, NULL);

	if (strlen("#!") + strlen(program) <= SHEBANG_MAX_LENGTH && !strchr(program, ' '))
		return g_strconcat("#!", program, NULL);
	/* To the shell this runs Python, and to Python it is a string. */
	return g_strdup_printf("#!/bin/sh\n'''exec' \"%s\" \"$0\" \"$@\" #'''", program);
}

char *entry_point_script(const struct entry_point *entry, const struct prefix_python *python,
			 bool plain)
{
	g_autofree char *shebang =
		plain ? g_strdup_printf("#!%s\n", python->program) : first_lines(python);
	const char *indent = plain ? "    " : "\t";
	g_autofree char *imported = g_strndup(entry->function, strcspn(entry->function, "."));

	return g_strdup_printf(
		"%s\n"
		"# -*- coding: utf-8 -*-\n"
		"import re\n"
		"import sys\n\n"
		"from %s import %s\n\n"
		"if __name__ == '__main__':\n"
		"%ssys.argv[0] = re.sub(r'(-script\\.pyw?|\\.exe)?$', '', sys.argv[0])\n"
		"%ssys.exit(%s())\n",
		shebang, entry->module, imported, indent, indent, entry->function);
}
