#include "recipe/v1/outside.h"

#include "base/str.h"
#include "base/toml.h"
#include "base/yaml/yaml.h"
#include "recipe/output/rendering.h"

/* With a final newline only if the file has one. */
static json_t *text_of(const struct text_file *file)
{
	bool ends_line = g_str_has_suffix(file->raw, "\n") || g_str_has_suffix(file->raw, "\r");

	return json_stringn(file->text, file->length - (file->length && !ends_line));
}

static json_t *parse_file(const char *path, GError **error)
{
	g_autoptr(TextFile) file = text_file_load(path, error);
	g_autofree char *name = g_ascii_strdown(path, -1);

	if (!file)
		return NULL;
	if (g_str_has_suffix(name, ".toml"))
		return toml_parse(file, error);
	if (g_str_has_suffix(name, ".json"))
		return json_parse(file->text, file->length, path, error);
	if (g_str_has_suffix(name, ".yaml") || g_str_has_suffix(name, ".yml"))
		return yaml_parse_json(file->text, file->length, path, error);
	return text_of(file);
}

/* A key without a value is left out, or it would be expanded to the word "none". */
static void drop_nulls(json_t *value)
{
	const char *key;
	json_t *member;
	void *next;

	for (size_t i = 0; i < json_array_size(value); i++)
		drop_nulls(json_array_get(value, i));
	json_object_foreach_safe(value, next, key, member) {
		if (json_is_null(member))
			json_object_del(value, key);
		else
			drop_nulls(member);
	}
}

/* Beside the recipe, or else from the working directory, as in rattler-build. */
static char *find_file(const char *path, const char *folder, GError **error)
{
	g_autofree char *beside =
		g_path_is_absolute(path) ? g_strdup(path) : path_join(folder, path);

	if (fs_is_file(beside))
		return g_steal_pointer(&beside);
	if (fs_is_file(path))
		return g_strdup(path);
	fail(error, ERR_INVALID, "load_from_file: there is no file '%s'", path);
	return or_null(fail_hint(error, "a path starts at the recipe's folder, or else at the "
					"working directory"));
}

json_t *outside_load(struct rendering *rendering, const char *path, GError **error)
{
	g_autofree char *found = find_file(path, rendering->recipe_dir, error);
	json_t *value = found ? g_hash_table_lookup(rendering->loaded, found) : NULL;

	if (!found || value)
		return json_incref(value);
	value = parse_file(found, error);
	if (!value)
		return or_null(fail_as(error, ERR_INVALID));
	drop_nulls(value);
	g_hash_table_insert(rendering->loaded, g_steal_pointer(&found), value);
	return json_incref(value);
}

static enum git_question question_of(const char *function)
{
	if (str_equal(function, "git.head_rev"))
		return GIT_HEAD_REV;
	return str_equal(function, "git.latest_tag") ? GIT_LATEST_TAG : GIT_LATEST_TAG_REV;
}

json_t *outside_ask_git(struct rendering *rendering, const char *function, const char *url,
			GError **error)
{
	const struct render_options *options = rendering->options;

	if (!options->ask_git)
		return or_null(fail(error, ERR_INVALID, "%s cannot be used here", function));
	g_autofree char *answer = options->ask_git(options->git_data, question_of(function), url,
						   rendering->recipe_dir, error);

	if (answer)
		return json_text(answer);
	/* In an expression, ERR_NOT_FOUND would mean an undefined variable. */
	fail_as(error, ERR_INVALID);
	return or_null(fail_context(error, "%s", function));
}
