#include "steps/source_answers.h"

#include "base/confined.h"
#include "base/str.h"

struct source_answers {
	struct source_resolver *resolver;
	GHashTable *copies;     /* a TempDir by key_of */
	struct text_map *texts; /* by key_of and path */
};

struct source_answers *source_answers_new(struct source_resolver *resolver)
{
	struct source_answers *answers = g_new(struct source_answers, 1);

	*answers = (struct source_answers){
		resolver,
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
				      (GDestroyNotify)temp_dir_free),
		text_map_new(),
	};
	return answers;
}

void source_answers_free(struct source_answers *answers)
{
	g_hash_table_unref(answers->copies);
	text_map_free(answers->texts);
	g_free(answers);
}

void source_answers_tidy(struct source_answers *answers)
{
	g_hash_table_remove_all(answers->copies);
}

static GPtrArray *resolve(struct source_answers *answers, const GPtrArray *specs,
			  const char *recipe_path, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(recipe_path);

	return sources_resolve(answers->resolver, specs,
			       &(struct source_owner){ .path = recipe_path, .dir = folder }, error);
}

struct text_map *source_answers_describe(struct source_answers *answers, const GPtrArray *specs,
					 const char *recipe_path, GError **error)
{
	g_autoptr(GPtrArray) telling = g_ptr_array_new();

	for (guint i = 0; i < specs->len; i++)
		if (((const struct source_spec *)specs->pdata[i])->sets_git_variables)
			g_ptr_array_add(telling, specs->pdata[i]);
	g_autoptr(GPtrArray) sources = resolve(answers, telling, recipe_path, error);

	return sources ? sources_git_variables(sources) : NULL;
}

/* The resolver keeps every source, so their addresses tell them apart. */
static char *key_of(const GPtrArray *sources)
{
	GString *key = g_string_new(NULL);

	for (guint i = 0; i < sources->len; i++)
		g_string_append_printf(key, "%p ", sources->pdata[i]);
	return g_string_free(key, false);
}

/* A borrowed folder that holds what the work directory will. */
static const char *copy_of(struct source_answers *answers, const GPtrArray *sources,
			   const char *key, GError **error)
{
	if (!g_hash_table_contains(answers->copies, key)) {
		g_autoptr(TempDir) copy = temp_dir_new(NULL, error);

		if (!copy || !sources_try(sources, copy, error))
			return NULL;
		g_hash_table_insert(answers->copies, g_strdup(key), g_steal_pointer(&copy));
	}
	return g_hash_table_lookup(answers->copies, key);
}

static char *read_within(const char *folder, const char *path, GError **error)
{
	g_autofree char *file = confined_resolve(folder, path, NULL);

	if (!file)
		return or_null(
			fail(error, ERR_INVALID, "%s lies outside the work directory", path));
	if (!fs_is_file(file))
		return or_null(fail(error, ERR_NOT_FOUND, "the sources have no file %s", path));
	return text_read(file, TEXT_FILE_MAX_BYTES, error);
}

char *source_answers_read(struct source_answers *answers, const GPtrArray *specs,
			  const char *recipe_path, const char *path, GError **error)
{
	g_autoptr(GPtrArray) sources = resolve(answers, specs, recipe_path, error);

	if (!sources)
		return NULL;
	g_autofree char *key = key_of(sources);
	g_autofree char *question = g_strconcat(key, "/", path, NULL);

	if (!text_map_get(answers->texts, question)) {
		const char *copy = copy_of(answers, sources, key, error);

		/* Only the file's own absence may pass for an answer. */
		if (!copy && error && error_is(*error, ERR_NOT_FOUND))
			fail_as(error, ERR_FAILED);
		text_map_take(answers->texts, question,
			      copy ? read_within(copy, path, error) : NULL);
	}
	return g_strdup(text_map_get(answers->texts, question));
}
