#include "cli/frame/help.h"

#include <stdio.h>

#include "base/about.h"
#include "base/str.h"

#define HELP_WIDTH 96
#define OPTION_WIDTH 32

/* Prints the words from column `indent` on, and starts later lines there. */
static void print_wrapped(const char *text, int indent)
{
	int column = indent;

	while (*text) {
		int length = (int)strcspn(text, " \n");

		if (column > indent && column + 1 + length > HELP_WIDTH)
			column = printf("\n%*s", indent, "") - 1;
		column += printf("%s%.*s", column > indent ? " " : "", length, text);
		text += length;
		if (*text == '\n')
			column = printf("\n%*s", indent, "") - 1;
		text += *text != '\0';
	}
	putchar('\n');
}

void help_print_overview(const struct command *const *commands)
{
	puts(PKGTOOL_SUMMARY ".\n\n"
			     "Usage: pkgtool COMMAND [OPTION]...\n"
			     "       pkgtool --version\n\n"
			     "Commands:");
	for (const struct command *const *command = commands; *command; command++)
		printf("  %-14s%s\n", (*command)->name, (*command)->summary);
	puts("\n`pkgtool COMMAND --help` gives a command's options and examples.");
}

static void print_option(const struct option_spec *option)
{
	g_autofree char *spelling = option_spelling(option);
	int column = printf("  %s%s", option->letter ? "" : "    ", spelling);

	if (column + 2 > OPTION_WIDTH)
		column = printf("\n") - 1;
	printf("%*s", OPTION_WIDTH - column, "");
	print_wrapped(option->help, OPTION_WIDTH);
}

void help_print_command(const struct command *command)
{
	g_autoptr(GPtrArray) options = command_options(command);
	g_auto(GStrv) examples = g_strsplit(command->examples, "\n", -1);

	printf("%s.\n\nUsage: pkgtool %s [OPTION]...%s%s\n\n", command->summary, command->name,
	       str_empty(command->operands) ? "" : " ", command->operands ? command->operands : "");
	print_wrapped(command->description, 0);
	puts("\nOptions:");
	for (guint i = 0; i < options->len; i++)
		print_option(options->pdata[i]);
	puts("\nExamples:");
	for (char **example = examples; *example && **example; example++)
		printf("  %s\n", *example);
}
