#include "steps/late_inputs.h"

#include "base/hash.h"
#include "base/redact.h"
#include "base/str.h"
#include "steps/project_tree.h"
#include "upstream/git/run.h"

const char *const late_variables[] = { INPUT_BUILD_NUMBER, INPUT_HASH, INPUT_TIMESTAMP,
				       INPUT_SIBLINGS, NULL };

/* With the recipe's place in it, since a script finds its way from there. */
static char *tree_value(const struct recipe_folder *folder, enum tree_extent extent)
{
	g_autofree char *digest = project_tree_digest(folder->tree, extent);
	g_autofree char *both = g_strconcat(
		digest, path_within(folder->path, project_tree_root(folder->tree)), NULL);

	return hash_text(HASH_SHA256, both);
}

/* What scripts ask git. Its own files would not do: it rewrites them when nothing has changed. */
static char *git_value(const char *path, const char *const *const *questions)
{
	g_autoptr(Hasher) hasher = hasher_new(HASH_SHA256);

	for (; *questions; questions++) {
		g_autofree char *answer = run_git(path, *questions, NULL);
		g_autofree char *public = redact_urls_in(answer ?: "");

		hasher_add_field(hasher, public);
	}
	return hasher_finish(hasher);
}

static const char *const *const checkout_questions[] = {
	STRV("rev-parse", "HEAD", "--symbolic-full-name", "HEAD"),
	STRV("rev-list", "--count", "HEAD"), /* which a shallow clone gets wrong */
	STRV("show-ref", "--heads", "--tags"), STRV("remote", "-v"), NULL
};

static const char *const *const index_questions[] = {
	STRV("ls-files", "--stage"), STRV("--no-optional-locks", "status", "--porcelain", "-uno"),
	NULL
};

static char *path_after(const char *name, const char *prefix, const struct recipe_folder *folder)
{
	return g_str_has_prefix(name, prefix)
		       ? g_canonicalize_filename(name + strlen(prefix), folder->path)
		       : NULL;
}

char *project_input_value(const struct recipe_folder *folder, const char *name)
{
	g_autofree char *file = path_after(name, INPUT_FILE, folder)
					?: path_after(name, INPUT_RUNNER_FOLDER, folder);
	g_autofree char *checkout = path_after(name, INPUT_CHECKOUT, folder);
	g_autofree char *index = path_after(name, INPUT_INDEX, folder);

	if (file)
		return project_tree_fingerprint(folder->tree, file) ?: g_strdup(INPUT_ABSENT);
	if (checkout || index)
		return git_value(checkout ?: index,
				 checkout ? checkout_questions : index_questions);
	if (str_equal(name, INPUT_PROJECT))
		return tree_value(folder, TREE_OUTLINE);
	if (str_equal(name, INPUT_PROJECT_DETAILS))
		return tree_value(folder, TREE_DETAILS);
	return str_equal(name, INPUT_WHOLE_PROJECT) ? tree_value(folder, TREE_WHOLE) : NULL;
}

static char *siblings_value(const struct build *build, const struct step_state *state)
{
	g_autoptr(Hasher) hasher = hasher_new(HASH_SHA256);

	for (guint i = 0; i < state->step->build_needs->len; i++) {
		const struct step_state *need =
			build_state(build, state->step->build_needs->pdata[i]);
		g_autofree char *provenance = provenance_text(need->setup.provenance, NULL);

		hasher_add_field(hasher, provenance);
	}
	return hasher_finish(hasher);
}

static char *variable_value(const struct project_env *env, const char *name)
{
	return g_strv_contains(strings_vector(env->late), name)
		       ? hash_text(HASH_SHA256, text_map_get(env->of_scripts, name))
		       : NULL;
}

char *late_input_value(const struct build *build, const struct step_state *state, const char *name)
{
	const struct output *output = state->output;

	if (str_equal(name, INPUT_BUILD_NUMBER))
		return g_strdup_printf("%" G_GINT64_FORMAT " %s", output->build_number,
				       output->build_string);
	if (str_equal(name, INPUT_HASH))
		return g_strconcat(output->hash_prefix, output->hash, NULL);
	if (str_equal(name, INPUT_TIMESTAMP))
		return g_strdup_printf("%" G_GINT64_FORMAT, state->setup.timestamp);
	if (str_equal(name, INPUT_SIBLINGS))
		return siblings_value(build, state);
	if (g_str_has_prefix(name, INPUT_VARIABLE))
		return variable_value(&build->project->env, name + strlen(INPUT_VARIABLE));
	return project_input_value(state->setup.folder, name);
}
