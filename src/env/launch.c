#include "env/launch.h"

#include "base/fs.h"
#include "base/secret_set.h"
#include "base/str.h"
#include "env/activation.h"
#include "env/script_traces.h"
#include "recipe/output/markers.h"

#define SHEBANG "#!/usr/bin/env bash\n"

/*
 * A command such as `test -f` fails without a word. It is shown whole or not at all, since `eval`
 * can put a secret into it, and a part of one is not masked. A false `a && b` is seen only as the
 * status of the whole script.
 */
static const char name_failed_command[] =
	"trap '{ if ((${#BASH_SOURCE[@]} == 1)); then "
	"echo \"script.sh: its last command failed\"; "
	"elif [[ $- == *e* ]]; then "
	"printf \"%s: line %s failed\" \"${BASH_SOURCE##*/}\" \"$LINENO\"; "
	"[[ ${#BASH_COMMAND} -gt 200 || $BASH_COMMAND == *[[:cntrl:]]* ]] || "
	"printf \": %s\" \"$BASH_COMMAND\"; "
	"echo; fi >&3; } 3>&2 2>/dev/null' ERR; ";

void launch_free(struct launch *launch)
{
	if (!launch)
		return;
	g_ptr_array_unref(launch->argv);
	g_ptr_array_unref(launch->env);
	g_ptr_array_unref(launch->secrets);
	g_free(launch->folder);
	g_free(launch->fault_path);
	view_free(launch->view);
	g_free(launch);
}

bool launch_check_extra_env(const char *const *assignments, GError **error)
{
	for (; assignments && *assignments; assignments++) {
		g_autofree char *name = g_strndup(*assignments, strcspn(*assignments, "="));

		if (!strchr(*assignments, '=') || !str_is_shell_name(name))
			return fail(error, ERR_INVALID, "--env takes NAME=VALUE, not '%s'", name);
	}
	return true;
}

/* Returns the file's path. */
static char *write_file(const struct launch_options *options, const char *name, const char *text,
			GError **error)
{
	g_autofree char *path = path_join(options->place.folders.build_dir, name);

	return fs_write_scratch(path, text, strlen(text), 0700, error) ? g_steal_pointer(&path)
								       : NULL;
}

static char *fault_path_of(const struct launch_options *options)
{
	return path_join(options->place.folders.build_dir, "launch_fault");
}

/* Shell text that sets $pkgtool_program. Only the activated shell, under its launcher, can tell. */
static char *find_program(const struct interpreter *interpreter,
			  const struct launch_options *options)
{
	g_autofree char *path = fault_path_of(options);
	g_autofree char *fault = str_shell_word(path);
	g_autofree char *say = g_strdup_printf(
		"echo \"the interpreter %s is not installed: add %s to %s\"", interpreter->program,
		interpreter->package,
		options->is_test ? "the test's requirements.run" : "requirements.build");

	return g_strdup_printf("pkgtool_program=$(type -P %s || type -P %s) || "
			       "{ %s >&2; %s >|%s; exit 127; }; ",
			       interpreter->program, interpreter->fallback ?: interpreter->program,
			       say, say, fault);
}

/* Shell text that sets $0. */
static char *set_script_name(const struct script *script, const struct launch_options *options)
{
	if (!script->runs_as)
		return g_strdup("");
	g_autofree char *path = path_join(options->place.folders.work, script->runs_as);
	g_autofree char *word = str_shell_word(path);

	return g_strdup_printf("BASH_ARGV0=%s; ", word);
}

/* A program that the recipe names may go by the extension of the recipe's file. */
static const char *extension_of(const struct script *script)
{
	const char *own = script->command && script->runs_as ? strrchr(script->runs_as, '.') : NULL;

	return own && !strchr(own, '/') ? own : script_interpreter(script)->extension;
}

/* Each word is text, and is followed by a space. */
static char *quote_command(const char *command, const struct text_map *variables)
{
	g_auto(GStrv) parts = g_strsplit_set(command, " \t\n", -1);
	GString *text = g_string_new(NULL);

	for (char **part = parts; *part; part++) {
		g_autofree char *filled = markers_fill(*part, variables);
		g_autofree char *word = str_shell_word(filled);

		if (**part)
			g_string_append_printf(text, "%s ", word);
	}
	return g_string_free(text, false);
}

/*
 * The shell text that runs the script. The script has a file to itself, so that messages give its
 * own line numbers. A bash script is sourced, so that it sees the functions that activation
 * defined.
 */
static char *script_command(const struct script *script, const struct text_map *variables,
			    const struct launch_options *options, GError **error)
{
	const struct interpreter *interpreter = script_interpreter(script);
	g_autofree char *name = g_strconcat("script", extension_of(script), NULL);
	g_autofree char *path = write_file(options, name, script->text ?: "", error);

	if (!path)
		return NULL;
	g_autofree char *word = str_shell_word(path);
	g_autofree char *rename = set_script_name(script, options);
	const char *trace =
		options->mode == LAUNCH_TRACE ? "PS4='+ line $LINENO: '; set -x; " : NULL;

	if (script->command) {
		g_autofree char *words = quote_command(script->command, variables);

		return g_strdup_printf("set -e; %s%s%s", trace ?: "", words, word);
	}
	if (str_equal(interpreter->name, "bash"))
		return g_strdup_printf("set -e; %s%s. %s", rename, trace ?: name_failed_command,
				       word);
	g_autofree char *find = find_program(interpreter, options);

	return g_strdup_printf("set -e; %s%s\"$pkgtool_program\" %s%s %s", find, trace ?: "",
			       interpreter->options ?: "",
			       trace && interpreter->is_shell ? " -x" : "", word);
}

static bool add_run_command(GPtrArray *argv, const char *activation, const char *command,
			    const struct launch_options *options, GError **error)
{
	g_autofree char *fault_path = fault_path_of(options);
	g_autofree char *fault = str_shell_word(fault_path);
	g_autofree char *marked =
		options->is_test
			? g_strdup(activation)
			: activation_with_marks(activation, options->place.folders.build_dir);
	g_autofree char *prelude = g_strdup_printf(": >|%s\n%sset -e\n", fault, marked);
	g_autofree char *body =
		options->compiler_cache
			? compiler_cache_wrap(options->compiler_cache, prelude, command)
			: g_strconcat(prelude, command, NULL);
	g_autofree char *text = g_strconcat(SHEBANG "set -e\n", body, "\n", NULL);
	g_autofree char *path = write_file(options, "run.sh", text, error);

	if (path)
		strings_add_all(argv, STRV("bash", path));
	return path != NULL;
}

static bool add_shell_command(GPtrArray *argv, const char *activation, const char *command,
			      const struct launch_options *options, GError **error)
{
	g_autofree char *runner_text = g_strconcat(SHEBANG, command, "\n", NULL);
	g_autofree char *runner = write_file(options, "run.sh", runner_text, error);

	if (!runner)
		return false;
	g_autofree char *word = str_shell_word(runner);
	g_autofree char *text = g_strdup_printf(
		"%sset +e\nexport BUILD_SCRIPT=%s\nunset HISTFILE\nPS1='($PKG_NAME) \\W \\$ '\n",
		activation, word);
	g_autofree char *path = write_file(options, "shell.sh", text, error);

	if (path)
		strings_add_all(argv, STRV("bash", "--rcfile", path, "-i"));
	return path != NULL;
}

/* A script may print what its variables hold, such as a proxy's password. */
static void note_secrets(const struct text_map *variables)
{
	for (guint i = 0; i < variables->pairs->len; i++) {
		const struct text_pair *variable = variables->pairs->pdata[i];

		secret_set_add_setting(secrets_met(), variable->key, variable->value);
	}
}

/* Secrets travel only here, never in a file. */
static void fill_env(struct launch *launch, const struct script *script,
		     const struct text_map *variables, const struct launch_options *options)
{
	g_autoptr(TextMap) env = variables_inherited();

	text_map_update(env, variables);
	text_map_update(env, options->project_env);
	if (options->mode == LAUNCH_SHELL)
		text_map_set(env, "TERM", g_getenv("TERM"));
	if (options->compiler_cache)
		compiler_cache_pass_settings(options->compiler_cache, options->offline, env,
					     launch->secrets);
	if (options->compiler_cache && !options->offline && options->mode != LAUNCH_SHELL)
		compiler_cache_pass_to_server(options->compiler_cache, env, launch->secrets);
	note_secrets(env);
	for (guint i = 0; i < script->secrets->len; i++) {
		const char *name = script->secrets->pdata[i];

		text_map_set(env, name, g_getenv(name));
	}
	for (guint i = 0; i < env->pairs->len; i++) {
		const struct text_pair *variable = env->pairs->pdata[i];

		strings_addf(launch->env, "%s=%s", variable->key, variable->value);
	}
}

/* What the script will find in a variable that is ours to pass, or NULL. */
static const char *value_of(const struct launch *launch, const struct launch_options *options,
			    const char *name)
{
	return g_environ_getenv((char **)options->extra_env, name)
		       ?: g_environ_getenv((char **)strings_vector(launch->env), name);
}

/* An optional secret was only taken for one by its name, and may be a switch such as 1. */
static void add_secret_values(struct launch *launch, const struct script *script,
			      const struct launch_options *options)
{
	size_t shortest = script->secrets_are_optional ? SECRET_MIN_LENGTH : 1;

	for (const char *const *name = strings_vector(script->secrets); *name; name++) {
		const char *values[] = { g_getenv(*name), value_of(launch, options, *name) };

		for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
			if (values[i] && strlen(values[i]) >= shortest)
				strings_add_unique(launch->secrets, values[i]);
	}
}

static void fill_view(struct launch *launch, const struct launch_options *options)
{
	struct view *view = launch->view = view_new(options->place.folders.build_dir);

	view->network = !options->offline;
	/* It is often a link into /run. */
	view_add(view, view->network ? "/etc/resolv.conf" : NULL, VIEW_READABLE);
	/* The supervisor adds the PATH that the script starts with, but cannot know --env's. */
	view_add_programs(view, g_environ_getenv((char **)options->extra_env, "PATH"));
	for (const char *const *name = variables_naming_files; *name; name++)
		view_add(view, value_of(launch, options, *name), VIEW_READABLE);
	if (!options->compiler_cache)
		return;
	struct compiler_cache_places places = compiler_cache_places(options->compiler_cache);

	view_add(view, places.program, VIEW_READABLE);
	view_add(view, value_of(launch, options, places.config_variable), VIEW_READABLE);
	view_add(view, value_of(launch, options, places.folder_variable), VIEW_WRITABLE);
}

struct launch *launch_script(const struct script *script, const struct text_map *variables,
			     const struct launch_options *options, GError **error)
{
	g_autoptr(Launch) launch = g_new0(struct launch, 1);

	launch->argv = strings_new();
	launch->env = strings_new();
	launch->secrets = strings_new();
	/* As in rattler-build, a relative `cwd` starts at the prefix. */
	launch->folder =
		script->cwd ? g_canonicalize_filename(script->cwd, options->place.folders.prefix)
			    : g_strdup(options->place.folders.work);
	if (!script_check_secrets(script, error) ||
	    !fs_make_dirs(options->place.folders.build_dir, error))
		return NULL;
	g_autofree char *fault_path = fault_path_of(options);
	g_autofree char *activation = activation_text(script, variables, &options->place.folders,
						      options->extra_env, fault_path, error);
	g_autofree char *command =
		activation ? script_command(script, variables, options, error) : NULL;

	if (!command || !fs_remove(fault_path, error))
		return NULL;
	if (options->mode == LAUNCH_SHELL
		    ? !add_shell_command(launch->argv, activation, command, options, error)
		    : !add_run_command(launch->argv, activation, command, options, error))
		return NULL;
	if (options->mode != LAUNCH_SHELL)
		launch->fault_path = g_steal_pointer(&fault_path);
	fill_env(launch, script, variables, options);
	add_secret_values(launch, script, options);
	fill_view(launch, options);
	return g_steal_pointer(&launch);
}

struct launch *launch_build_script(const struct output *output, const struct script *script,
				   const struct dependencies *dependencies,
				   const struct launch_options *options, GError **error)
{
	struct launch_options actual = *options;
	struct script expanded = *script;
	g_autofree char *text = NULL;

	if (dependencies->merged)
		actual.place.folders.build_prefix = NULL;
	g_autoptr(TextMap) variables = variables_of_build(output, script, &actual.place);

	text_map_update(variables, options->git_variables);
	if (script->text && !script->file && script->is_literal) {
		expanded.text = text = markers_fill(script->text, variables);
	} else if (script->text && !script->file) {
		expanded.text = text = output->recipe->expand(
			output, (struct written_text){ script->text, output->recipe->where },
			variables, error);
		if (!text)
			return NULL;
	}
	return launch_script(&expanded, variables, &actual, error);
}
