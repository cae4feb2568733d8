#include "steps/tests/machine.h"

#include <unistd.h>

#include "base/spawn.h"
#include "base/str.h"
#include "conda/platform.h"
#include "pack/elf/platform.h"

char *test_machine_obstacle(const struct test_machine *machine, const char *platform)
{
	if (str_equal(platform, machine->platform))
		return NULL;
	if (!platform_is_known(platform) || !platform_is(platform, "linux"))
		return g_strdup_printf("programs for %s cannot run on %s", platform,
				       machine->platform);
	if (machine->native_only)
		return g_strdup_printf("--test native leaves out %s", platform);
	if (machine->emulator || elf_kernel_starts(platform))
		return NULL;
	return g_strdup_printf("this machine cannot start programs for %s; pass --emulator, or run "
			       "`pkgtool test` on a machine that can",
			       platform);
}

static char **split_words(const char *text, GError **error)
{
	char **words = NULL;

	if (g_shell_parse_argv(text, NULL, &words, NULL))
		return words;
	fail(error, ERR_INVALID, "--emulator takes a command, not '%s'", text);
	return or_null(
		fail_hint(error, "it is split like shell words, as in 'qemu-aarch64 -cpu max'"));
}

bool emulator_check_text(const char *text, GError **error)
{
	g_auto(GStrv) words = text ? split_words(text, error) : NULL;

	return !text || words;
}

GPtrArray *test_machine_emulator(const struct test_machine *machine, const char *platform,
				 GError **error)
{
	if (!machine->emulator || machine->native_only || str_equal(platform, machine->platform))
		return strings_new();
	g_autoptr(GString) text = g_string_new(machine->emulator);

	g_string_replace(text, "{arch}", platform_arch(platform), 0);
	g_auto(GStrv) words = split_words(text->str, error);

	if (!words)
		return NULL;
	g_autofree char *program = spawn_find(words[0], g_getenv("PATH"), NULL);

	if (!program || !fs_is_file(program) || access(program, X_OK) != 0) {
		fail(error, ERR_INVALID, "the emulator %s is not installed", words[0]);
		return or_null(fail_hint(error,
					 "Debian has it in qemu-user, and conda-forge as "
					 "qemu-execve-%s",
					 platform_arch(platform)));
	}
	GPtrArray *command = strings_new();

	g_ptr_array_add(command, g_canonicalize_filename(program, NULL));
	strings_add_all(command, (const char *const *)words + 1);
	return command;
}
