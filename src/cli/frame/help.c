#include "cli/frame/help.h"

#include <stdio.h>

#include "base/about.h"
#include "base/atomic_file.h"
#include "base/str.h"
#include "cli/frame/command.h"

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

static const char *const exit_codes[][2] = {
	{ "0", "Done, or yes." },
	{ "1", "Failed, or no." },
	{ "2", "Bad usage or invalid input; nothing was changed." },
	{ "3", "Built, but an optional output failed." },
	{ "4", "No answer: unknown, ambiguous or unreachable." },
	{ "75", "Gave up waiting for a lock or a quiet machine." },
	{ "124", "The command of measure or guard timed out." },
	{ "126, 127", "The command of measure or guard could not be run, or was not found." },
	{ "130, 143", "Interrupted, terminated." },
};

/* docs/commands.md has both lists too, and tests/cli/manual.bats keeps them in step. */
static const char *const variables[][2] = {
	{ "PKGTOOL_VERSIONS", "The VERSIONS file, instead of the nearest one." },
	{ "PKGTOOL_CACHE", "The cache, instead of $XDG_CACHE_HOME/pkgtool." },
	{ "PKGTOOL_CACHE_MAX_SIZE", "The size that the cache is trimmed to, instead of 20G." },
	{ "PKGTOOL_BUILD_ROOT", "Where steps run, as with --build-root." },
	{ "PKGTOOL_SUMMARY", "The file that a night is appended to, as with --summary." },
	{ "PKGTOOL_SOLVER", "The conda solver, instead of micromamba, mamba or conda." },
	{ "PKGTOOL_LAUNCHER", "The words to put before every script, test and user command." },
	{ "PKGTOOL_CGROUP", "The cgroup to create each run's own below, or off to sample memory." },
	{ "PKGTOOL_GUARD_LOCK", "The lock file of the guard." },
	{ "PKGTOOL_HTTP_RETRIES", "How often a failed request is tried again, instead of 5." },
	{ "PKGTOOL_HTTP_STALL", "How long a transfer may stand still, instead of 60s." },
	{ "SOURCE_DATE_EPOCH", "The timestamp of packages, instead of the newest commit's." },
	{ "CONDA_OVERRIDE_CUDA", "The CUDA version that the solver assumes." },
	{ "NO_COLOR", "Turns colour off." },
	{ "PKGTOOL_STAGE_FIFO", "Set for a child under --stages: where it writes START and STOP." },
	{ "PKGTOOL_BISECT_VERSION", "Set for the command of bisect: the nightly being tried." },
	{ "PKGTOOL_GUARD_PIDS", "Set for a --busy-command: the guarded command's process ids." },
	{ "PKGTOOL_GUARD_LOCK_HELD",
	  "Set for children of the guard's holder, which then take no lock." },
	{ "PKGTOOL_ENV_INTACT",
	  "Set for a launcher, to learn whether it passes the environment on." },
};

/* Adds a line of text, in which nothing is markup. */
static G_GNUC_PRINTF(2, 3) void add_text(GString *page, const char *format, ...)
{
	g_autofree char *text = STR_FORMAT_ARGS(format);

	for (const char *at = text; *at; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);

		if (c == '.' && (at == text || at[-1] == '\n'))
			g_string_append(page, "\\&");
		if (c == '-')
			g_string_append(page, "\\-");
		else if (c == '\\')
			g_string_append(page, "\\e");
		else if (c == '\'' || c == '`')
			g_string_append(page, c == '`' ? "\\(ga" : "\\(aq");
		else if (c > 0x7f)
			g_string_append_printf(page, "\\[u%04X]", c);
		else
			g_string_append_c(page, *at);
	}
	g_string_append_c(page, '\n');
}

static void add_item(GString *page, const char *term, const char *meaning)
{
	g_string_append(page, ".TP\n.B\n");
	add_text(page, "%s", term);
	add_text(page, "%s", meaning);
}

static GString *begin_page(const char *name, const char *summary, const char *synopsis)
{
	GString *page = g_string_new(NULL);
	g_autofree char *title = g_ascii_strup(name, -1);

	g_string_printf(page, ".TH %s 1 \"\" \"pkgtool %s\"\n.nh\n.ad l\n.SH NAME\n", title,
			PKGTOOL_VERSION);
	add_text(page, "%s - %s", name, summary);
	g_string_append(page, ".SH SYNOPSIS\n");
	add_text(page, "pkgtool %s", synopsis);
	return page;
}

static bool save_page(const char *folder, const char *name, const GString *page, GError **error)
{
	g_autofree char *path = g_strdup_printf("%s/%s.1", folder, name);

	return atomic_write(path, page->str, page->len, 0, error);
}

static bool write_command_page(const char *folder, const struct command *command, GError **error)
{
	g_autofree char *name = g_strconcat("pkgtool-", command->name, NULL);
	g_autofree char *synopsis =
		g_strconcat(command->name, " [OPTION]... ", command->operands, NULL);
	g_autoptr(GString) page = begin_page(name, command->summary, synopsis);
	g_autoptr(GPtrArray) options = command_options(command);

	g_string_append(page, ".SH DESCRIPTION\n");
	add_text(page, "%s", command->description);
	g_string_append(page, ".SH OPTIONS\n");
	for (guint i = 0; i < options->len; i++) {
		const struct option_spec *option = options->pdata[i];
		g_autofree char *spelling = option_spelling(option);

		add_item(page, spelling, option->help);
	}
	g_string_append(page, ".SH EXAMPLES\n.nf\n");
	add_text(page, "%s", command->examples);
	g_string_append(page, ".fi\n.SH SEE ALSO\n.BR pkgtool (1)\n");
	return save_page(folder, name, page, error);
}

bool manual_write(const struct command *const *commands, const char *folder, GError **error)
{
	g_autoptr(GString) page = begin_page("pkgtool", PKGTOOL_SUMMARY, "COMMAND [OPTION]...");

	g_string_append(page,
			".SH COMMANDS\nEach has a page of its own, named pkgtool\\-COMMAND.\n");
	for (const struct command *const *command = commands; *command; command++) {
		add_item(page, (*command)->name, (*command)->summary);
		if (!write_command_page(folder, *command, error))
			return false;
	}
	g_string_append(page, ".SH ENVIRONMENT\n");
	for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
		add_item(page, variables[i][0], variables[i][1]);
	g_string_append(page, ".SH EXIT STATUS\n");
	for (size_t i = 0; i < G_N_ELEMENTS(exit_codes); i++)
		add_item(page, exit_codes[i][0], exit_codes[i][1]);
	return save_page(folder, "pkgtool", page, error);
}
