#include "env/launch.h"

#include "base/fs.h"
#include "base/secret_set.h"
#include "base/str.h"
#include "env/variables.h"

/*
 * conda-forge's compilers name the package's version in -fdebug-prefix-map. A nightly's version
 * changes every night, and with it every command line that a compiler cache looks up.
 */
static const char steady_flags[] =
	"for pkgtool_name in CFLAGS CXXFLAGS FFLAGS FORTRANFLAGS; do\n"
	"\tpkgtool_map=/usr/local/src/conda/$PKG_NAME\n"
	"\t[ -z \"${!pkgtool_name-}\" ] ||\n"
	"\t\texport "
	"\"$pkgtool_name=${!pkgtool_name//\"$pkgtool_map-$PKG_VERSION\"/$pkgtool_map}\"\n"
	"done\n"
	"unset pkgtool_name pkgtool_map\n";

static void export_literal(GString *text, const char *name, const char *value)
{
	g_autofree char *word = str_shell_word(value);

	g_string_append_printf(text, "export %s=%s\n", name, word);
}

/* The length of the $NAME, ${NAME} or ${NAME:-plain words} at `text`, or 0. */
static size_t reference_length(const char *text)
{
	const char *name_characters = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_";
	bool braced = text[0] == '$' && text[1] == '{';
	const char *name = text + 1 + braced;

	if (text[0] != '$' || g_ascii_isdigit(*name) || !strspn(name, name_characters))
		return 0;
	const char *end = name + strspn(name, name_characters);

	if (!braced)
		return end - text;
	if (g_str_has_prefix(end, ":-"))
		end += strcspn(end, "}$`\"'\\");
	return *end == '}' ? end + 1 - text : 0;
}

/* Variables are expanded, as in rattler-build. All else stays text, so no value runs a command. */
static void export_expanding(GString *text, const char *name, const char *value)
{
	g_string_append_printf(text, "export %s=\"", name);
	while (*value) {
		size_t length = reference_length(value);

		if (!length && strchr("$`\"\\", *value))
			g_string_append_c(text, '\\');
		g_string_append_len(text, value, (gssize)MAX(length, 1));
		value += MAX(length, 1);
	}
	g_string_append(text, "\"\n");
}

static void export_all(GString *text, const struct text_map *variables,
		       void (*export)(GString *text, const char *name, const char *value))
{
	for (guint i = 0; i < variables->pairs->len; i++) {
		const struct text_pair *variable = variables->pairs->pdata[i];

		if (str_is_shell_name(variable->key))
			export(text, variable->key, variable->value);
	}
}

/* The files in the prefix's etc/conda/`kind` that end in `extension`, in order. */
static GPtrArray *hook_files(const char *prefix, const char *kind, const char *extension)
{
	g_autofree char *folder = path_join(prefix, "etc", "conda", kind);
	g_autoptr(GPtrArray) names = fs_list(folder, NULL);
	GPtrArray *paths = strings_new();

	for (guint i = 0; names && i < names->len; i++)
		if (g_str_has_suffix(names->pdata[i], extension))
			g_ptr_array_add(paths, path_join(folder, names->pdata[i]));
	return paths;
}

static bool activate(GString *text, const char *prefix, GError **error)
{
	g_autoptr(GPtrArray) settings = hook_files(prefix, "env_vars.d", ".json");
	g_autoptr(GPtrArray) scripts = hook_files(prefix, "activate.d", ".sh");

	export_literal(text, "CONDA_PREFIX", prefix);
	g_string_append(text, "export CONDA_SHLVL=1 PATH=\"$CONDA_PREFIX/bin:$PATH\"\n");
	for (guint i = 0; i < settings->len; i++) {
		g_autoptr(json_t) stored = json_read(settings->pdata[i], error);
		g_autoptr(TextMap) variables = json_to_text_map(stored);

		if (!stored)
			return false;
		export_all(text, variables, export_literal);
	}
	for (guint i = 0; i < scripts->len; i++) {
		g_autofree char *word = str_shell_word(scripts->pdata[i]);

		g_string_append_printf(text, ". %s\n", word);
	}
	if (scripts->len)
		g_string_append(text, steady_flags);
	return true;
}

char *activation_text(const struct script *script, const struct script_folders *folders,
		      const char *const *extra_env, GError **error)
{
	g_autoptr(GString) text = g_string_new("umask 022\n");

	export_all(text, script->env, export_expanding);
	if (!activate(text, folders->prefix, error) ||
	    (folders->build_prefix && !activate(text, folders->build_prefix, error)))
		return NULL;
	for (const char *const *extra = extra_env; extra && *extra; extra++) {
		g_autofree char *word = str_shell_word(*extra);

		g_string_append_printf(text, "export %s\n", word);
	}
	return g_string_free(g_steal_pointer(&text), false);
}

#define SHEBANG "#!/usr/bin/env bash\n"

/* A command such as `test -f` fails without a word. It is shown as written, so with no secret. */
static const char name_failed_command[] =
	"trap '{ [[ $- != *e* || ${#BASH_SOURCE[@]} == 1 ]] || "
	"printf \"%s: line %s failed: %.200s\\n\" \"${BASH_SOURCE##*/}\" \"$LINENO\" "
	"\"${BASH_COMMAND%%[[:cntrl:]]*}\" >&3; } 3>&2 2>/dev/null' ERR; ";

void launch_free(struct launch *launch)
{
	if (!launch)
		return;
	g_ptr_array_unref(launch->argv);
	g_ptr_array_unref(launch->env);
	g_ptr_array_unref(launch->secrets);
	g_free(launch->folder);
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

/*
 * The shell text that runs the script. The script has a file to itself, so that messages give its
 * own line numbers, and is sourced, so that it sees the functions that activation defined.
 */
static char *script_command(const struct script *script, const struct launch_options *options,
			    GError **error)
{
	bool is_python = str_equal(script->interpreter, "python");
	g_autofree char *path = write_file(options, is_python ? "script.py" : "script.sh",
					   script->text ?: "", error);

	if (!path)
		return NULL;
	g_autofree char *word = str_shell_word(path);
	const char *trace =
		options->mode == LAUNCH_TRACE ? "PS4='+ line $LINENO: '; set -x; " : NULL;

	if (is_python)
		return g_strdup_printf("set -e; %s\"$(command -v python || echo python3)\" %s",
				       trace ?: "", word);
	return g_strdup_printf("set -e; %s. %s", trace ?: name_failed_command, word);
}

static bool add_run_command(GPtrArray *argv, const char *activation, const char *command,
			    const struct launch_options *options, GError **error)
{
	g_autofree char *body =
		options->compiler_cache
			? compiler_cache_wrap(options->compiler_cache, activation, command)
			: g_strconcat(activation, command, NULL);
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
		"%sexport BUILD_SCRIPT=%s\nunset HISTFILE\nPS1='($PKG_NAME) \\W \\$ '\n",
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
	launch->secrets = script_secret_values(script);
	/* As in rattler-build, a relative `cwd` starts at the prefix. */
	launch->folder =
		script->cwd ? g_canonicalize_filename(script->cwd, options->place.folders.prefix)
			    : g_strdup(options->place.folders.work);
	if (!script_check_secrets(script, error) ||
	    !fs_make_dirs(options->place.folders.build_dir, error))
		return NULL;
	g_autofree char *activation =
		activation_text(script, &options->place.folders, options->extra_env, error);
	g_autofree char *command = activation ? script_command(script, options, error) : NULL;

	if (!command)
		return NULL;
	if (options->mode == LAUNCH_SHELL
		    ? !add_shell_command(launch->argv, activation, command, options, error)
		    : !add_run_command(launch->argv, activation, command, options, error))
		return NULL;
	fill_env(launch, script, variables, options);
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
	g_autoptr(TextMap) variables = variables_of_build(output, &actual.place);

	if (script->text && !script->file) {
		expanded.text = text = output->recipe->expand(
			output, (struct written_text){ script->text, output->recipe->where },
			variables, error);
		if (!text)
			return NULL;
	}
	return launch_script(&expanded, variables, &actual, error);
}
