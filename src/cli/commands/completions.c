#include <stdio.h>

#include "base/str.h"
#include "cli/commands/all.h"

/* Each option as its long spelling and, if it has one, its short one. */
static char *option_words(const struct command *command)
{
	g_autoptr(GPtrArray) options = command_options(command);
	g_autoptr(GPtrArray) words = strings_new();

	for (guint i = 0; i < options->len; i++) {
		const struct option_spec *option = options->pdata[i];

		strings_addf(words, "--%s", option->name);
		if (option->letter)
			strings_addf(words, "-%c", option->letter);
	}
	return strings_join(words, " ");
}

static char *choice_words(const struct option_spec *option)
{
	g_auto(GStrv) choices = option_choices(option);

	return choices ? g_strjoinv(" ", choices) : NULL;
}

static void print_bash_cases(const struct command *command)
{
	g_autoptr(GPtrArray) options = command_options(command);
	g_autofree char *words = option_words(command);

	for (guint i = 0; i < options->len; i++) {
		const struct option_spec *option = options->pdata[i];
		g_autofree char *choices = choice_words(option);

		if (choices)
			printf("\t'%s --%s '*) words='%s' ;;\n", command->name, option->name,
			       choices);
	}
	printf("\t'%s '*' -'*) words='%s' ;;\n", command->name, words);
}

static void print_bash(const struct command *const *commands)
{
	puts("_pkgtool() {\n\tlocal words=\n\tcase \"${COMP_WORDS[1]} $3 $2\" in");
	for (const struct command *const *command = commands; *command; command++)
		print_bash_cases(*command);
	fputs("\tesac\n\t((COMP_CWORD > 1)) || words='--help --version", stdout);
	for (const struct command *const *command = commands; *command; command++)
		printf(" %s", (*command)->name);
	puts("'\n\tmapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n}\n"
	     "complete -o default -F _pkgtool pkgtool");
}

/* Prints one quoted `_arguments` specification. */
static void print_zsh_option(const struct option_spec *option, const char *dashes, const char *name)
{
	g_autoptr(GString) spec = g_string_new(option->kind == OPTION_LIST ? "*" : "");
	g_autofree char *choices = choice_words(option);

	g_string_append_printf(spec, "%s%s[", dashes, name);
	for (const char *at = option->help; *at; at++)
		g_string_append_printf(spec, "%s%c", strchr("[]:\\", *at) ? "\\" : "", *at);
	g_string_append_c(spec, ']');
	if (choices)
		g_string_append_printf(spec, ":value:(%s)", choices);
	else if (option->kind != OPTION_FLAG)
		g_string_append(spec, ":value:_files");
	g_autofree char *quoted = g_shell_quote(spec->str);

	printf(" \\\n\t%s", quoted);
}

static void print_zsh_case(const struct command *command)
{
	g_autoptr(GPtrArray) options = command_options(command);

	printf("%s) _arguments '*:file:_files'", command->name);
	for (guint i = 0; i < options->len; i++) {
		const struct option_spec *option = options->pdata[i];

		print_zsh_option(option, "--", option->name);
		if (option->letter)
			print_zsh_option(option, "-", (char[]){ option->letter, '\0' });
	}
	puts(" ;;");
}

static void print_zsh(const struct command *const *commands)
{
	puts("#compdef pkgtool\nlocal -a subcommands=(");
	for (const struct command *const *command = commands; *command; command++) {
		g_autofree char *summary = g_shell_quote((*command)->summary);

		printf("\t%s:%s\n", (*command)->name, summary);
	}
	puts(")\nif ((CURRENT == 2)); then\n\t_describe command subcommands\n\treturn\nfi\n"
	     "shift words\n((CURRENT--))\ncase $words[1] in");
	for (const struct command *const *command = commands; *command; command++)
		print_zsh_case(*command);
	puts("esac");
}

static void print_fish_description(const char *text)
{
	fputs(" -d '", stdout);
	for (; *text; text++)
		printf("%s%c", strchr("'\\", *text) ? "\\" : "", *text);
	puts("'");
}

static void print_fish_option(const struct command *command, const struct option_spec *option)
{
	g_autofree char *choices = choice_words(option);

	printf("complete -c pkgtool -n '__fish_seen_subcommand_from %s' -l %s", command->name,
	       option->name);
	if (option->letter)
		printf(" -s %c", option->letter);
	if (choices)
		printf(" -x -a '%s'", choices);
	else if (option->kind != OPTION_FLAG)
		fputs(" -r", stdout);
	print_fish_description(option->help);
}

static void print_fish(const struct command *const *commands)
{
	for (const struct command *const *command = commands; *command; command++) {
		g_autoptr(GPtrArray) options = command_options(*command);

		printf("complete -c pkgtool -n __fish_use_subcommand -f -a %s", (*command)->name);
		print_fish_description((*command)->summary);
		for (guint i = 0; i < options->len; i++)
			print_fish_option(*command, options->pdata[i]);
	}
}

static int run(const struct args *args, GError **error)
{
	const char *shell = args_operand(args, 0);

	if (str_equal(shell, "bash"))
		print_bash(args->all_commands);
	else if (str_equal(shell, "zsh"))
		print_zsh(args->all_commands);
	else if (str_equal(shell, "fish"))
		print_fish(args->all_commands);
	else
		return usage_error(args, error, "the shell is bash, zsh or fish, not '%s'", shell);
	return EXIT_DONE;
}

const struct command cmd_completions = {
	.name = "completions",
	.operands = "bash|zsh|fish",
	.summary = "Print a shell's completion script",
	.description = "`make install` puts all three where the shells look for them.",
	.examples = "pkgtool completions fish > ~/.config/fish/completions/pkgtool.fish",
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
