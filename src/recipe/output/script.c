#include "recipe/output/script.h"

#include "base/fs.h"
#include "base/str.h"
#include "env/variables.h"

static const struct {
	const char *extension, *interpreter;
} extensions[] = {
	{ ".sh", "bash" },   { ".bash", "bash" }, { ".py", "python" },      { ".nu", "nushell" },
	{ ".pl", "perl" },   { ".r", "rscript" }, { ".R", "rscript" },      { ".rb", "ruby" },
	{ ".js", "nodejs" }, { ".bat", "cmd" },   { ".ps1", "powershell" },
};

static const char *interpreter_of_file(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++)
		if (g_str_has_suffix(name, extensions[i].extension))
			return extensions[i].interpreter;
	return NULL;
}

/* One string, or a list of lines. NULL if there is no text. */
static char *joined_text(const json_t *content)
{
	g_autoptr(GPtrArray) lines = json_to_strings(content);
	g_autofree char *joined = strings_join(lines, "\n");
	GString *text = g_string_new(json_string_value(content) ?: joined);

	g_string_replace(text, "\r\n", "\n", 0);
	return g_string_free(text, text->len == 0);
}

/* All that `value` says, short of finding a file. */
static struct script *script_new(const json_t *value)
{
	struct script *script = g_new0(struct script, 1);
	json_t *env = json_object_get(value, "env");

	script->text =
		joined_text(json_is_object(value) ? json_object_get(value, "content") : value);
	script->interpreter = g_strdup(json_get_text(value, "interpreter"));
	script->env = json_is_object(env) ? json_deep_copy(env) : json_object();
	script->secrets = json_to_strings(json_object_get(value, "secrets"));
	script->cwd = g_strdup(json_get_text(value, "cwd"));
	return script;
}

void script_free(struct script *script)
{
	if (!script)
		return;
	g_free(script->text);
	g_free(script->file);
	g_free(script->interpreter);
	json_decref(script->env);
	g_ptr_array_unref(script->secrets);
	g_free(script->cwd);
	g_free(script);
}

static bool settle_interpreter(struct script *script, GError **error)
{
	if (!script->interpreter)
		script->interpreter = g_strdup(
			(script->file ? interpreter_of_file(script->file) : NULL) ?: "bash");
	if (g_strv_contains(STRV("bash", "python"), script->interpreter))
		return true;
	fail(error, ERR_INVALID, "the interpreter '%s' is not supported", script->interpreter);
	return fail_hint(error, "use bash or python, and start the other interpreter from there");
}

static bool check_names(const struct script *script, GError **error)
{
	const char *name;
	json_t *value;

	json_object_foreach(script->env, name, value)
		if (!str_is_shell_name(name))
			return fail(error, ERR_INVALID, "'%s' cannot be a variable's name", name);
	return true;
}

/* The recipe's file that `name` means, where the extension is optional, or NULL. */
static char *find_file(const struct output *output, const struct script *script, const char *name,
		       bool any_extension)
{
	const char *usual = str_equal(script->interpreter, "python") ? ".py" : ".sh";
	g_autofree char *exact = g_canonicalize_filename(name, output->recipe_dir);
	g_autofree char *extended = g_strconcat(exact, usual, NULL);

	if (interpreter_of_file(name))
		return fs_is_file(exact) ? g_steal_pointer(&exact) : NULL;
	if (fs_is_file(extended))
		return g_steal_pointer(&extended);
	return any_extension && fs_is_file(exact) ? g_steal_pointer(&exact) : NULL;
}

static char *expand_symbolically(const struct output *output, const char *text, GError **error)
{
	g_autoptr(json_t) late = variables_symbolic();

	return output_expand_script(output, text, late, error);
}

static bool locate_file(struct script *script, const struct output *output, const json_t *value,
			GError **error)
{
	const char *named = json_get_text(value, "file");

	if (named) {
		script->file = find_file(output, script, named, true);
		return script->file ||
		       fail_at(error, output_locate(output, json_object_get(value, "file")),
			       "the script %s is not in %s", named, output->recipe_dir);
	}
	if (json_is_string(value) && script->text && !strchr(script->text, '\n')) {
		g_autofree char *line = expand_symbolically(output, script->text, error);

		script->file = line ? find_file(output, script, line, false) : NULL;
		return line != NULL;
	}
	return true;
}

static struct script *load(const struct output *output, const json_t *value,
			   const char *default_name, GError **error)
{
	g_autoptr(Script) script = script_new(value);
	bool names_nothing =
		!value || (json_is_object(value) && !json_object_get(value, "content") &&
			   !json_object_get(value, "file"));
	g_autoptr(GError) failure = NULL;

	if (names_nothing && default_name)
		script->file = find_file(output, script, default_name, false);
	else if (!locate_file(script, output, value, error))
		return NULL;
	if (!settle_interpreter(script, &failure) || !check_names(script, &failure))
		return or_null(
			fail_at(error, output_locate(output, value), "%s", failure->message));
	if (script->file) {
		g_autoptr(TextFile) file = text_file_load(script->file, error);

		if (!file)
			return NULL;
		str_replace(&script->text, g_strdup(file->text));
	}
	return g_steal_pointer(&script);
}

struct script *script_of_output(const struct output *output, GError **error)
{
	return load(output, output_get(output, "build.script"), "build", error);
}

static char *portable_text(const struct script *script, const struct output *output, GError **error)
{
	if (script->file || !script->text)
		return g_strdup(script->text ?: "");
	return expand_symbolically(output, script->text, error);
}

struct script *script_of_test(const struct output *output, const json_t *value, GError **error)
{
	g_autoptr(Script) script = load(output, value, NULL, error);
	char *text = script ? portable_text(script, output, error) : NULL;

	if (!text)
		return NULL;
	str_replace(&script->text, text);
	return g_steal_pointer(&script);
}

json_t *script_to_json(const struct script *script)
{
	json_t *value = json_object();

	json_set_text(value, "content", script->text ?: "");
	json_set_text(value, "cwd", script->cwd);
	if (script->file || !str_equal(script->interpreter, "bash"))
		json_set_text(value, "interpreter", script->interpreter);
	if (json_object_size(script->env))
		json_object_set_new(value, "env", json_deep_copy(script->env));
	if (script->secrets->len)
		json_object_set_new(value, "secrets", json_from_strings(script->secrets));
	return value;
}

struct script *script_from_json(const json_t *value, GError **error)
{
	g_autoptr(Script) script = script_new(value);

	if (json_object_get(value, "file"))
		return or_null(
			fail(error, ERR_INVALID, "its script is a file that it does not hold"));
	if (!settle_interpreter(script, error) || !check_names(script, error))
		return NULL;
	return g_steal_pointer(&script);
}

json_t *script_identity(const struct script *script, const struct output *output, GError **error)
{
	g_autofree char *text = portable_text(script, output, error);

	if (!text)
		return NULL;
	json_t *identity = script_to_json(script);

	json_set_text(identity, "content", text);
	return identity;
}

bool script_check_secrets(const struct script *script, GError **error)
{
	for (guint i = 0; i < script->secrets->len; i++) {
		const char *name = script->secrets->pdata[i];

		if (g_getenv(name))
			continue;
		fail(error, ERR_INVALID, "the script's secret %s is not set", name);
		return fail_hint(
			error, "export %s, with an empty value if the script can do without", name);
	}
	return true;
}

GPtrArray *script_secret_values(const struct script *script)
{
	GPtrArray *values = strings_new();

	for (guint i = 0; i < script->secrets->len; i++)
		if (!str_empty(g_getenv(script->secrets->pdata[i])))
			strings_add(values, g_getenv(script->secrets->pdata[i]));
	return values;
}
