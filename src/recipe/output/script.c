#include "recipe/output/script.h"

#include "base/fs.h"
#include "base/secret_set.h"
#include "base/str.h"
#include "recipe/output/markers.h"
#include "recipe/output/output.h"

/* The variables that an inline script may use in an expression. */
static const char *const late_names[] = {
	"PREFIX",
	"BUILD_PREFIX",
	"SRC_DIR",
	"RECIPE_DIR",
	"BUILD_DIR",
	"HOME",
	"PYTHON",
	"PY_VER",
	"PY3K",
	"SP_DIR",
	"STDLIB_DIR",
	"NPY_VER",
	"R",
	"R_VER",
	"R_USER",
	"PERL",
	"PERL_VER",
	"CPU_COUNT",
	"LD_RUN_PATH",
	"PKG_CONFIG_PATH",
	"PIP_CACHE_DIR",
	"RATTLER_BUILD_PACKAGE_FILES",
	"CONDA_DEFAULT_ENV",
	"SOURCE_DATE_EPOCH",
	"PKG_NAME",
	"PKG_VERSION",
	"PKG_BUILDNUM",
	"PKG_BUILD_NUMBER",
	"PKG_BUILD_STRING",
	"PKG_HASH",
	"SHLIB_EXT",
	"SUBDIR",
	"ARCH",
	"BUILD",
};

/* Each is stored under its own name, and only if it is true. */
static const struct {
	const char *key;
	size_t offset;
} switches[] = {
	{ "is_literal", offsetof(struct script, is_literal) },
	{ "env_is_literal", offsetof(struct script, env_is_literal) },
	{ "secrets_are_optional", offsetof(struct script, secrets_are_optional) },
	{ "skips_activation", offsetof(struct script, skips_activation) },
	{ "python_must_exist", offsetof(struct script, python_must_exist) },
};

/* One string, or a list of lines. NULL if there is no text. */
static char *joined_text(const json_t *content)
{
	g_autoptr(GPtrArray) lines = json_to_strings(content);
	g_autofree char *joined = strings_join(lines, "\n");
	GString *text = g_string_new(json_string_value(content) ?: joined);

	g_string_replace(text, "\r\n", "\n", 0);
	return g_string_free(text, text->len == 0);
}

struct script *script_parse(const json_t *value)
{
	struct script *script = g_new0(struct script, 1);

	script->text =
		joined_text(json_is_object(value) ? json_object_get(value, "content") : value);
	script->interpreter = g_strdup(json_get_text(value, "interpreter"));
	script->env = json_to_text_map(json_object_get(value, "env"));
	script->secrets = json_to_strings(json_object_get(value, "secrets"));
	script->cwd = g_strdup(json_get_text(value, "cwd"));
	script->passed = json_to_strings(json_object_get(value, "passed"));
	script->defaults = json_to_text_map(json_object_get(value, "defaults"));
	script->command = g_strdup(json_get_text(value, "command"));
	script->runs_as = g_strdup(json_get_text(value, "runs_as"));
	for (size_t i = 0; i < G_N_ELEMENTS(switches); i++)
		G_STRUCT_MEMBER(bool, script, switches[i].offset) =
			json_get_bool(value, switches[i].key);
	return script;
}

void script_free(struct script *script)
{
	if (!script)
		return;
	g_free(script->text);
	g_free(script->file);
	g_free(script->interpreter);
	text_map_free(script->env);
	g_ptr_array_unref(script->secrets);
	g_free(script->cwd);
	g_ptr_array_unref(script->passed);
	text_map_free(script->defaults);
	g_free(script->command);
	g_free(script->runs_as);
	g_free(script);
}

static bool settle_interpreter(struct script *script, GError **error)
{
	if (!script->interpreter)
		script->interpreter = g_strdup(
			(script->file ? interpreter_of_extension(script->file) : NULL) ?: "bash");
	return interpreter_find(script->interpreter, error) != NULL;
}

const struct interpreter *script_interpreter(const struct script *script)
{
	return interpreter_find(script->interpreter, NULL);
}

static bool check_names(const struct script *script, GError **error)
{
	for (guint i = 0; i < script->env->pairs->len; i++) {
		const struct text_pair *variable = script->env->pairs->pdata[i];

		if (!str_is_shell_name(variable->key))
			return fail(error, ERR_INVALID, "'%s' cannot be a variable's name",
				    variable->key);
	}
	return true;
}

/* The recipe's file that `name` means, where the extension is optional, or NULL. */
static char *find_file(const struct output *output, const struct script *script, const char *name,
		       bool any_extension)
{
	const struct interpreter *named = interpreter_find(script->interpreter ?: "bash", NULL);
	g_autofree char *exact = g_canonicalize_filename(name, output->recipe_dir);
	g_autofree char *extended = g_strconcat(exact, named ? named->extension : ".sh", NULL);

	if (interpreter_of_extension(name))
		return fs_is_file(exact) ? g_steal_pointer(&exact) : NULL;
	if (fs_is_file(extended))
		return g_steal_pointer(&extended);
	return any_extension && fs_is_file(exact) ? g_steal_pointer(&exact) : NULL;
}

static char *shell_reference(const char *name)
{
	return g_strdup_printf("${%s}", name);
}

/* For the interpreters to which ${NAME} means nothing. script_filled_in gives it its value. */
static char *placeholder(const char *name)
{
	return g_strdup_printf("${{ %s }}", name);
}

/*
 * Leaves references for what only a run knows, so that the text can run anywhere. A name that the
 * context defines keeps its value, since a run need not set it.
 */
static char *expand_leaving(const struct output *output, const char *text,
			    char *(*reference)(const char *name), GError **error)
{
	const json_t *context = json_object_get(output->rendered, "context");
	g_autoptr(TextMap) late = text_map_new();

	for (size_t i = 0; i < G_N_ELEMENTS(late_names); i++)
		if (!json_object_get(context, late_names[i]))
			text_map_take(late, late_names[i], reference(late_names[i]));
	return output->recipe->expand(output, (struct written_text){ text, output->recipe->where },
				      late, error);
}

static char *expand_symbolically(const struct output *output, const char *text, GError **error)
{
	return expand_leaving(output, text, shell_reference, error);
}

static bool locate_file(struct script *script, const struct output *output,
			const struct script_spec *spec, GError **error)
{
	if (spec->file && script->text) {
		fail_at(error, spec->where, "this script and the file %s cannot both be the script",
			spec->file);
		return fail_hint(error, "remove one of them, or give the file another name");
	}
	if (spec->file) {
		script->file = find_file(output, script, spec->file, true);
		return script->file ||
		       fail_at(error, spec->file_where, "the script %s is not in %s", spec->file,
			       output->recipe_dir);
	}
	if (spec->may_name_file) {
		g_autofree char *line = expand_symbolically(output, script->text, error);

		script->file = line ? find_file(output, script, line, false) : NULL;
		return line != NULL;
	}
	return true;
}

static struct script *script_copy(const struct script *script)
{
	struct script *copy = g_memdup2(script, sizeof(*script));

	copy->text = g_strdup(script->text);
	copy->file = NULL;
	copy->interpreter = g_strdup(script->interpreter);
	copy->env = text_map_new();
	copy->secrets = strings_copy(script->secrets);
	copy->cwd = g_strdup(script->cwd);
	copy->passed = strings_copy(script->passed);
	copy->defaults = text_map_new();
	copy->command = g_strdup(script->command);
	copy->runs_as = g_strdup(script->runs_as);
	text_map_update(copy->env, script->env);
	text_map_update(copy->defaults, script->defaults);
	return copy;
}

static struct script *load(const struct output *output, const struct script_spec *spec,
			   const char *default_name, GError **error)
{
	g_autoptr(Script) script = script_copy(spec->written);

	if (spec->is_absent && default_name)
		script->file = find_file(output, script, default_name, false);
	else if (!locate_file(script, output, spec, error))
		return NULL;
	if (!settle_interpreter(script, error) || !check_names(script, error))
		return or_null(fail_locate(error, spec->where));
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
	return load(output, &output->recipe->script, "build", error);
}

static char *portable_text(const struct script *script, const struct output *output, GError **error)
{
	if (script->file || !script->text)
		return g_strdup(script->text ?: "");
	return script->is_literal ? markers_readable(script->text)
				  : expand_symbolically(output, script->text, error);
}

struct script *script_of_test(const struct output *output, const struct script_spec *spec,
			      GError **error)
{
	g_autoptr(Script) script = load(output, spec, NULL, error);

	if (!script)
		return NULL;
	char *text = script->file || !script->text || script_interpreter(script)->is_shell
			     ? portable_text(script, output, error)
			     : expand_leaving(output, script->text, placeholder, error);

	if (!text)
		return NULL;
	str_replace(&script->text, text);
	return g_steal_pointer(&script);
}

char *script_filled_in(const struct script *script, const struct text_map *variables)
{
	if (!script->text || script_interpreter(script)->is_shell)
		return g_strdup(script->text);
	GString *text = g_string_new(script->text);

	for (size_t i = 0; i < G_N_ELEMENTS(late_names); i++) {
		g_autofree char *mark = placeholder(late_names[i]);

		g_string_replace(text, mark, text_map_get(variables, late_names[i]) ?: "", 0);
	}
	return g_string_free(text, false);
}

char *script_expanded_text(const struct output *output, const struct script_spec *spec)
{
	g_autoptr(Script) script = spec == &output->recipe->script ? script_of_output(output, NULL)
								   : load(output, spec, NULL, NULL);

	return script ? portable_text(script, output, NULL) : NULL;
}

json_t *script_to_json(const struct script *script)
{
	json_t *value = json_object();

	json_set_text(value, "content", script->text ?: "");
	json_set_text(value, "cwd", script->cwd);
	if (script->file || !str_equal(script->interpreter, "bash"))
		json_set_text(value, "interpreter", script->interpreter);
	if (script->env->pairs->len)
		json_object_set_new(value, "env", json_from_text_map(script->env));
	if (script->secrets->len)
		json_object_set_new(value, "secrets", json_from_strings(script->secrets));
	if (script->passed->len)
		json_object_set_new(value, "passed", json_from_strings(script->passed));
	if (script->defaults->pairs->len)
		json_object_set_new(value, "defaults", json_from_text_map(script->defaults));
	json_set_text(value, "command", script->command);
	json_set_text(value, "runs_as", script->runs_as);
	for (size_t i = 0; i < G_N_ELEMENTS(switches); i++)
		if (G_STRUCT_MEMBER(bool, script, switches[i].offset))
			json_object_set_new(value, switches[i].key, json_true());
	return value;
}

struct script *script_from_json(const json_t *value, GError **error)
{
	g_autoptr(Script) script = script_parse(value);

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
	/* In single quotes, a marker and a reference do not mean the same. */
	if (script->is_literal && !script->file)
		json_set_text(identity, "marked", script->text);
	return identity;
}

struct text_map *script_passed_values(const struct script *script)
{
	struct text_map *values = text_map_new();

	for (const char *const *name = strings_vector(script->passed); *name; name++)
		text_map_set(values, *name, g_getenv(*name));
	return values;
}

struct text_map *script_secret_outlines(const struct script *script)
{
	struct text_map *outlines = text_map_new();

	for (guint i = 0; script->secrets_are_optional && i < script->secrets->len; i++) {
		const char *name = script->secrets->pdata[i], *value = g_getenv(name);

		text_map_set(outlines, name,
			     value && strlen(value) >= SECRET_MIN_LENGTH ? SECRET_MASK : value);
	}
	return outlines;
}

bool script_check_secrets(const struct script *script, GError **error)
{
	for (guint i = 0; i < script->secrets->len; i++) {
		const char *name = script->secrets->pdata[i];

		if (script->secrets_are_optional || g_getenv(name))
			continue;
		fail(error, ERR_INVALID, "the script's secret %s is not set", name);
		return fail_hint(
			error, "export %s, with an empty value if the script can do without", name);
	}
	return true;
}

const char *interpreter_of_file(const char *file)
{
	return file && !strpbrk(file, " \n") ? interpreter_of_extension(file) : NULL;
}
