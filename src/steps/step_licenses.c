#include "steps/step_licenses.h"

#include "base/archive/extract.h"
#include "base/archive/tree_archive.h"
#include "base/hash.h"
#include "base/str.h"
#include "pack/licenses.h"
#include "pack/member.h"
#include "steps/step_script.h"

static const json_t *patterns_of(const struct output *output)
{
	return output_get(output, "about.license_file");
}

static GPtrArray *list_patterns(const struct output *output)
{
	GPtrArray *patterns = json_to_strings(patterns_of(output));

	if (json_is_string(patterns_of(output)))
		strings_add(patterns, json_string_value(patterns_of(output)));
	return patterns;
}

/* Such as LICENSE, COPYING.LIB or THIRDPARTY-NOTICES.txt, with no folder or wildcard. */
static bool is_usual_name(const char *name)
{
	g_autofree char *lower = g_ascii_strdown(name, -1);

	for (const char *const *word = STRV("licen", "copying", "copyright", "notice", "authors");
	     *word; word++)
		if (strstr(lower, *word))
			return !strpbrk(name, "/*?[{");
	return false;
}

static bool has_only_usual_names(const struct output *output)
{
	g_autoptr(GPtrArray) patterns = list_patterns(output);

	for (guint i = 0; i < patterns->len; i++)
		if (!is_usual_name(patterns->pdata[i]))
			return false;
	return true;
}

/* A pattern that matches nothing here is for the caller to find elsewhere, or to report. */
static void add_matches(GPtrArray *members, const char *pattern, const char *folder)
{
	g_autoptr(json_t) one = json_string_nocheck(pattern);

	licenses_add(members, one, folder, NULL, NULL);
}

json_t *step_licenses_identity(const struct output *output)
{
	if (has_only_usual_names(output))
		return NULL;
	g_autoptr(GPtrArray) patterns = list_patterns(output);
	g_autoptr(GPtrArray) found = members_new();
	json_t *identity = json_from_strings(patterns);

	/* A path such as ../../LICENSE leads out of the folder that the key covers. */
	for (guint i = 0; i < patterns->len; i++)
		add_matches(found, patterns->pdata[i], output->recipe_dir);
	for (guint i = 0; i < found->len; i++) {
		const struct member *member = found->pdata[i];
		g_autofree char *digest = hash_file(HASH_SHA256, member->source, NULL);

		json_array_append_new(identity, json_pack("[o s? b]", json_text(member->path),
							  digest, member->executable));
	}
	return identity;
}

static GPtrArray *usual_licenses_in(const char *folder)
{
	g_autoptr(GPtrArray) names = fs_list(folder, NULL);
	GPtrArray *members = members_new();

	for (guint i = 0; names && i < names->len; i++)
		if (is_usual_name(names->pdata[i]))
			add_matches(members, names->pdata[i], folder);
	return members;
}

static bool keep(const struct step_state *state, const GPtrArray *members, GError **error)
{
	g_autofree char *archive = path_join(state->kept, KEPT_LICENSES);
	g_autoptr(TempDir) tree = members->len ? temp_dir_new(state->kept, error) : NULL;

	for (guint i = 0; tree && i < members->len; i++) {
		const struct member *member = members->pdata[i];
		g_autofree char *copy = path_join(tree, path_within(member->path, "info/licenses"));

		if (!fs_make_parent(copy, error) || !fs_remove(copy, error) ||
		    !fs_copy_file(member->source, copy, error))
			return false;
	}
	return !members->len || (tree && tree_archive_write(tree, NULL, archive, error));
}

bool step_licenses_collect(const struct step_state *state, const char *work_dir, GPtrArray *members,
			   GError **error)
{
	const struct output *output = state->output;
	g_autoptr(GPtrArray) named = members_new();
	g_autoptr(GPtrArray) usual =
		has_only_usual_names(output) ? usual_licenses_in(work_dir) : NULL;

	if (!licenses_add(named, patterns_of(output), work_dir, output->recipe_dir, error) ||
	    !keep(state, usual ?: named, error))
		return false;
	g_ptr_array_extend_and_steal(members, g_steal_pointer(&named));
	return true;
}

bool step_licenses_restore(const struct step_state *state, const char *scratch, GPtrArray *members,
			   GError **error)
{
	const struct output *output = state->output;
	g_autofree char *archive = path_join(state->kept, KEPT_LICENSES);
	g_autoptr(json_t) everything = json_string(".");

	if (fs_exists(archive) && !extract_archive(archive, scratch, error))
		return false;
	return has_only_usual_names(output)
		       ? licenses_add(members, patterns_of(output), scratch, output->recipe_dir,
				      error)
		       : licenses_add(members, everything, scratch, NULL, error);
}
