#include "run/supervisor/launcher.h"

#include "base/fs.h"
#include "base/str.h"
#include "run/supervisor/supervise.h"

/* If this gets through, so did the environment, and what the launcher changed in it is meant. */
#define INTACT_MARK "PKGTOOL_ENV_INTACT"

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

/* A shell sets these itself, and may refuse to be told. */
static bool is_shells_own(const char *name)
{
	return g_strv_contains(STRV("_", "PWD", "PPID", "UID", "EUID", "SHELLOPTS", "BASHOPTS"),
			       name);
}

/* Writes `format`, which takes a name and then its quoted value, for each variable. */
static void append_for_each(GString *script, char **env, char **except, const char *format)
{
	for (; *env; env++) {
		g_auto(GStrv) parts = g_strsplit(*env, "=", 2);

		if (g_strv_length(parts) < 2 || !str_is_shell_name(parts[0]) ||
		    is_shells_own(parts[0]) || (except && g_environ_getenv(except, parts[0])))
			continue;
		g_autofree char *value = g_shell_quote(parts[1]);

		g_string_append_printf(script, format, parts[0], value);
	}
}

/* Names that a shell cannot hold, such as those of exported functions, go through env(1). */
static void append_exec(GString *script, char **env, const char *program)
{
	g_autoptr(GPtrArray) odd = strings_new();

	for (; *env; env++) {
		g_autofree char *name = g_strndup(*env, strcspn(*env, "="));

		if (!str_is_shell_name(name) && strchr(*env, '='))
			g_ptr_array_add(odd, g_shell_quote(*env));
	}
	g_autofree char *settings = strings_join(odd, " ");

	if (odd->len && !strchr(program, '='))
		g_string_append_printf(script, "exec /usr/bin/env -- %s \"$@\"\n", settings);
	else
		g_string_append(script, "exec \"$@\"\n");
}

static GString *entry_script(const struct child_start *launch, char **ours, const char *folder)
{
	GString *script = g_string_new(NULL);
	g_autofree char *absolute =
		folder ? g_canonicalize_filename(folder, NULL) : g_get_current_dir();
	g_autofree char *quoted_folder = g_shell_quote(absolute);
	g_autofree char *receipt = g_shell_quote(launch->receipt);

	g_string_append_printf(script, "reached() { echo \"$1\" >%s; }\n", receipt);
	g_string_append_printf(script, "cd %s || { reached %d; exit 127; }\n", quoted_folder,
			       LAUNCH_NO_FOLDER);
	append_for_each(script, ours, launch->env, "[ \"${%1$s-}\" != %2$s ] || unset %1$s\n");
	append_for_each(script, launch->env, NULL,
			"[ \"${" INTACT_MARK "-}${%1$s+ set}\" = 'yes set' ] || %1$s=%2$s\n"
			"export %1$s\n");
	g_string_append_printf(script,
			       "unset " INTACT_MARK "\n"
			       "command -v -- \"$1\" >/dev/null || { reached %d; exit 127; }\n"
			       "reached %d\n",
			       LAUNCH_NO_PROGRAM, LAUNCH_ENTERED);
	append_exec(script, launch->env, launch->argv->pdata[0]);
	return script;
}

static GStrv launcher_environment(char **childs, char **ours)
{
	g_autoptr(GStrvBuilder) env = g_strv_builder_new();

	g_strv_builder_addv(env, (const char **)childs);
	for (; *ours; ours++) {
		g_autofree char *name = g_strndup(*ours, strcspn(*ours, "="));

		if (str_is_shell_name(name) && !g_environ_getenv(childs, name))
			g_strv_builder_add(env, *ours);
	}
	return g_environ_setenv(g_strv_builder_end(env), INTACT_MARK, "yes", true);
}

bool launcher_wrap(struct child_start *launch, const GPtrArray *words, const char *folder,
		   const char *scratch, GError **error)
{
	g_auto(GStrv) ours = g_get_environ();
	g_autofree char *entry = path_join(scratch, "enter.sh");

	launch->receipt = path_join(scratch, "receipt");
	g_autoptr(GString) script = entry_script(launch, ours, folder);
	g_auto(GStrv) childs = launch->env;

	launch->env = launcher_environment(childs, ours);
	g_ptr_array_insert(launch->argv, 0, g_strdup(entry));
	g_ptr_array_insert(launch->argv, 0, g_strdup("/bin/sh"));
	for (guint i = 0; i < words->len; i++)
		g_ptr_array_insert(launch->argv, (gint)i, g_strdup(words->pdata[i]));
	return fs_write_scratch(entry, script->str, script->len, 0600, error);
}

enum launch_progress launcher_progress(const struct child_start *launch)
{
	g_autofree char *text = fs_read(launch->receipt, 16, NULL, NULL);

	return text ? (enum launch_progress)g_ascii_digit_value(*text) : LAUNCH_NOT_ENTERED;
}

void launch_clear(struct child_start *launch)
{
	g_clear_pointer(&launch->argv, g_ptr_array_unref);
	g_clear_pointer(&launch->env, g_strfreev);
	g_clear_pointer(&launch->receipt, g_free);
}
