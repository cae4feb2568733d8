#include "upstream/git/tags.h"

#include "base/cancel.h"
#include "base/hash.h"
#include "base/sealed_file.h"
#include "base/settings.h"
#include "base/str.h"
#include "upstream/git/mirror.h"

static int compare_names(gconstpointer a, gconstpointer b)
{
	return strcmp(*(char *const *)a + COMMIT_DIGITS, *(char *const *)b + COMMIT_DIGITS);
}

/* Lines of "ID refs/tags/NAME\n", by name. */
static GPtrArray *list_tags(struct repo *repo, GError **error)
{
	g_autoptr(GPtrArray) lines = strings_new();
	git_reference_iterator *iterator = NULL;
	git_reference *tag;
	int status = git_reference_iterator_glob_new(&iterator, repo->handle, "refs/tags/*");

	while (status == 0 && (status = git_reference_next(&tag, iterator)) == 0) {
		if (git_reference_target(tag))
			strings_addf(lines, "%s %s\n", git_oid_tostr_s(git_reference_target(tag)),
				     git_reference_name(tag));
		git_reference_free(tag);
	}
	git_reference_iterator_free(iterator);
	if (status != GIT_ITEROVER)
		return or_null(fail_libgit(error, "cannot read the tags of %s", repo->name));
	g_ptr_array_sort(lines, compare_names);
	return g_steal_pointer(&lines);
}

/* The commits whose parents a shallow repository lacks, one to a line. */
static char *read_boundary(struct repo *repo)
{
	g_autofree char *path = path_join(git_repository_commondir(repo->handle), "shallow");
	char *text = repo_is_shallow(repo) ? fs_read(path, SIZE_MAX - 1, NULL, NULL) : NULL;

	return text ? text : g_strdup("");
}

static char *digest_state(const GPtrArray *tags, const char *boundary)
{
	g_autoptr(Hasher) hasher = hasher_new(HASH_SHA256);

	hasher_add_field(hasher, boundary);
	for (unsigned i = 0; i < tags->len; i++)
		hasher_add_field(hasher, tags->pdata[i]);
	return hasher_finish(hasher);
}

char *repo_tags_state(struct repo *repo, GError **error)
{
	g_autoptr(GPtrArray) tags = list_tags(repo, error);
	g_autofree char *boundary = read_boundary(repo);

	return tags ? digest_state(tags, boundary) : NULL;
}

/* The set of a commit and its ancestors. libgit2's own walk fails where a shallow history ends. */
static GHashTable *ancestry(struct repo *repo, const char *commit, const char *boundary,
			    GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) waiting = g_ptr_array_new();

	g_ptr_array_add(waiting, g_strdup(commit));
	g_hash_table_add(seen, waiting->pdata[0]);
	while (waiting->len) {
		const char *next = g_ptr_array_steal_index(waiting, waiting->len - 1);
		g_autoptr(git_commit) found = repo_libgit_commit(repo, next, error);

		if (!found || !cancel_check(error))
			return NULL;
		unsigned parents = strstr(boundary, next) ? 0 : git_commit_parentcount(found);

		for (unsigned i = 0; i < parents; i++) {
			const char *parent = git_oid_tostr_s(git_commit_parent_id(found, i));

			if (g_hash_table_contains(seen, parent))
				continue;
			g_ptr_array_add(waiting, g_strdup(parent));
			g_hash_table_add(seen, waiting->pdata[waiting->len - 1]);
		}
	}
	return g_steal_pointer(&seen);
}

/* The object below all of a tag's annotations, or NULL if it cannot be read. */
static git_object *tagged_object(struct repo *repo, const char *line)
{
	g_autoptr(git_object) object = NULL;
	git_object *peeled = NULL;
	git_oid id;

	if (git_oid_fromstr(&id, line) < 0 ||
	    git_object_lookup(&object, repo->handle, &id, GIT_OBJECT_ANY) < 0)
		return NULL;
	if (git_object_type(object) != GIT_OBJECT_TAG)
		return g_steal_pointer(&object);
	return git_object_peel(&peeled, object, GIT_OBJECT_ANY) < 0 ? NULL : peeled;
}

static char *select_tags(struct repo *repo, const GPtrArray *tags, GHashTable *commits,
			 GError **error)
{
	g_autoptr(GString) listing = g_string_new(NULL);

	for (unsigned i = 0; i < tags->len; i++) {
		g_autoptr(git_object) tagged = tagged_object(repo, tags->pdata[i]);

		/* As git does, pass over a user's broken tag. A sound mirror has none. */
		if (!tagged && repo->mirror)
			return or_null(
				fail_libgit(error, "cannot read the tags of %s", repo->name));
		if (tagged &&
		    g_hash_table_contains(commits, git_oid_tostr_s(git_object_id(tagged))))
			g_string_append(listing, tags->pdata[i]);
	}
	return g_strdup(listing->str);
}

static char *answer_path(struct repo *repo, const char *commit, const GPtrArray *tags,
			 const char *boundary)
{
	g_autofree char *area = settings_cache_dir("git");
	g_autofree char *state = digest_state(tags, boundary);
	g_autofree char *question = g_strjoin(" ", commit, state, repo->mirror, NULL);
	g_autofree char *digest = hash_text(HASH_SHA256, question);

	return g_strdup_printf("%s/%s.tags", area, digest);
}

char *repo_tags_within(struct repo *repo, const char *commit, GError **error)
{
	g_autoptr(GPtrArray) tags = list_tags(repo, error);

	if (!tags || !tags->len)
		return tags ? g_strdup("") : NULL;
	g_autofree char *boundary = read_boundary(repo);
	g_autofree char *path = answer_path(repo, commit, tags, boundary);
	char *listing = sealed_read(path);

	if (listing)
		return listing;
	g_autoptr(GHashTable) commits = ancestry(repo, commit, boundary, error);

	listing = commits ? select_tags(repo, tags, commits, error) : NULL;
	if (listing)
		sealed_write(path, listing, NULL);
	return listing;
}

char *repo_tags_digest(struct repo *repo, const char *commit, GError **error)
{
	g_autofree char *listing = repo_tags_within(repo, commit, error);

	return listing ? hash_text(HASH_SHA256, listing) : NULL;
}
