#include "upstream/pins/follow.h"

#include "base/redact.h"
#include "base/repo_url.h"
#include "base/report.h"
#include "base/settings.h"
#include "base/str.h"
#include "upstream/pins/commit_text.h"

#define LISTED_PATCH_MAX_BYTES (32 << 20)

/* A local repository is spelled relative to VERSIONS if its parent is, so a project can move. */
static char *spelling(const struct versions_file *file, const struct pin *pin, const char *written,
		      const char *location)
{
	if (repo_url_is_relative(written) && repo_url_is_relative(pin->parent->url))
		return path_relative_to(location, file->folder);
	return redact_url(location);
}

static char *url_of(const struct versions_file *file, const struct pin *pin,
		    const struct tree_pin *found, GError **error)
{
	/* In a file that VERSIONS names, only a classic pin's URL replaces the one that it gives.
	 */
	if (str_empty(found->url) || (pin->url && pin->from_file && !found->classic))
		return g_strdup(pin->url)
			       ?: or_null(fail(error, ERR_INVALID,
					       "%s does not give its URL, so the pin needs a `url`",
					       found->path));
	g_autofree char *printable = str_printable(found->url);

	if (!str_equal(printable, found->url))
		return or_null(
			fail(error, ERR_INVALID, "the URL in %s is not plain text", found->path));
	g_autofree char *parent = pin_location(file, pin->parent);
	g_autofree char *location = repo_url_follow(found->url, parent, error);
	g_autofree char *current = pin_location(file, pin);

	if (!location)
		return NULL;
	/* The same repository keeps its spelling, and the credentials that the user gave it. */
	return current && repo_url_same(current, location)
		       ? g_strdup(pin->url)
		       : spelling(file, pin, found->url, location);
}

/* Pin files name a patch from the root, from their own folder, or from patches/ beside them. */
static void add_patch(struct pin_entry *entry, const struct pin_tree *tree, const char *written)
{
	const char *after_variable = g_str_has_prefix(written, "${") ? strstr(written, "}/") : NULL;
	const char *name = after_variable ? after_variable + strlen("}/") : written;
	g_autofree char *beside = g_strconcat("/", entry->path, "/..", NULL);
	g_autofree char *patches = path_join(beside, "patches");

	for (const char *const *folder = STRV(after_variable ? beside : "/", beside, patches, "/");
	     *folder; folder++) {
		g_autofree char *path = g_canonicalize_filename(name, *folder);
		size_t size;
		char *text = pin_tree_read(tree, path + 1, LISTED_PATCH_MAX_BYTES, &size, NULL);

		if (text) {
			pin_entry_add_patch(entry, path + 1, text, size);
			return;
		}
	}
	pin_entry_add_patch(entry, written, NULL, 0);
}

/* It has a commit only if the tree gives the full hash. */
static struct pin_entry *read_entry(const struct pin *pin, const struct pin_tree *tree,
				    struct tree_pin **found, GError **error)
{
	if (!(*found = pin_tree_find(tree, pin->name, pin->from_file, error)))
		return NULL;
	struct pin_entry *entry = pin_entry_new();

	entry->parent_commit = g_strdup(tree->commit);
	entry->path = g_strdup((*found)->path);
	entry->ref = g_strdup((*found)->ref);
	entry->commit = g_strdup((*found)->commit);
	for (guint i = 0; i < (*found)->patches->len; i++) {
		const char *name = (*found)->patches->pdata[i];
		const char *text = text_map_get((*found)->patch_texts, name);

		if (text)
			pin_entry_add_patch(entry, name, g_strdup(text), strlen(text));
		else
			add_patch(entry, tree, name);
	}
	return entry;
}

/* With `own_url`, a pin that has a URL can do without a usable one in the tree. */
static struct pin_entry *read_parent(struct pin_work *work, const struct pin *pin, bool own_url,
				     GError **error)
{
	struct repo *repo = pin_fetch_commit(work, pin->parent, error);

	if (!repo)
		return NULL;
	g_autoptr(GError) failure = NULL;
	g_autoptr(TreePin) found = NULL;
	g_autoptr(PinEntry) entry =
		read_entry(pin, &(struct pin_tree){ repo, pin->parent->commit }, &found, &failure);

	if (entry) {
		entry->url = url_of(work->file, pin, found, own_url ? NULL : &failure);
		if (!entry->url)
			entry->url = g_strdup(pin->url);
	} else if (!pin->from_file) {
		fail_hint(&failure, "name the file: from = %s:PATH", pin->from);
	}
	if (!failure)
		return g_steal_pointer(&entry);
	if (error_is(failure, ERR_NO_ANSWER))
		fail_as(&failure, ERR_INVALID);
	fail_pin(&failure, pin, "from");
	return or_null(fail_with(error, &failure));
}

static char *lookup_in(struct repo *repo, const char *namespace, const char *name)
{
	g_autofree char *ref = g_strconcat(namespace, name, NULL);

	return repo_lookup(repo, ref);
}

static bool resolve_ref(RepoPool *repos, const struct versions_file *file, const struct pin *pin,
			struct pin_entry *entry, GError **error)
{
	if (entry->commit)
		return true;
	g_autofree char *location = repo_url_locate(entry->url, file->folder);
	struct repo *repo = repo_pool_get(repos, location, error);

	entry->commit = repo ? repo_resolve(repo, entry->ref, error) : NULL;
	g_autofree char *tip = entry->commit ? lookup_in(repo, "refs/heads/", entry->ref) : NULL;

	if (tip)
		report_warning("%s follows the branch %s of %s, so its own build may fetch a later "
			       "commit than the pinned one",
			       pin->from, entry->ref, pin->name);
	return entry->commit != NULL;
}

static void set_entry(struct pin *pin, const struct pin_entry *entry)
{
	pin_entry_unref(pin->entry);
	pin->entry = pin_entry_ref(entry);
}

bool pin_follow_parent(struct pin_work *work, struct pin *pin, GError **error)
{
	g_autoptr(PinEntry) entry = read_parent(work, pin, false, error);

	if (!entry)
		return false;
	if (!resolve_ref(work->repos, work->file, pin, entry, error))
		return fail_pin(error, pin, "from");
	set_entry(pin, entry);
	str_replace(&pin->url, g_strdup(entry->url));
	pin_set_commit(pin, g_strdup(entry->commit));
	return true;
}

/* The commit of the entry's tag, if that is known to be another than the pin's. */
static char *tagged_elsewhere(struct pin_work *work, const struct pin *pin, const char *ref)
{
	g_autoptr(Description) description = pin_description(pin);

	if (description && !description->distance && str_equal(description->tag, ref))
		return NULL;
	struct repo *repo = pin_repo(work, pin, NULL);
	g_autofree char *known = repo ? repo_lookup(repo, ref) : NULL;
	g_autofree char *branch = repo ? lookup_in(repo, "refs/heads/", ref) : NULL;

	if (!repo || branch || str_equal(known, pin->commit))
		return NULL;
	if (pin_is_in_reach(pin, settings_offline()))
		repo_fetch(repo, NULL);
	g_autofree char *tagged = lookup_in(repo, "refs/tags/", ref);

	return str_equal(tagged, pin->commit) ? NULL : g_steal_pointer(&tagged);
}

/* What a branch stood for was settled when it was pinned, so it never differs. */
static char *other_commit(struct pin_work *work, const struct pin *pin, const char *ref)
{
	g_autofree char *hash = commit_from_text(ref, NULL);

	if (!hash || strlen(hash) < SHORTEST_HASH)
		return tagged_elsewhere(work, pin, ref);
	return g_str_has_prefix(pin->commit, hash) ? NULL : g_steal_pointer(&hash);
}

bool pin_read_parent(struct pin_work *work, struct pin *pin, GError **error)
{
	if (pin->entry && str_equal(pin->entry->parent_commit, pin->parent->commit))
		return true;
	g_autoptr(PinEntry) entry = read_parent(work, pin, true, error);

	if (!entry)
		return false;
	if (!entry->commit)
		entry->commit = other_commit(work, pin, entry->ref) ?: g_strdup(pin->commit);
	if (strlen(entry->commit) < COMMIT_DIGITS && pin->given) {
		g_clear_pointer(&entry->commit, g_free);
		if (!resolve_ref(work->repos, work->file, pin, entry, error))
			return fail_pin(error, pin, "from");
	}
	set_entry(pin, entry);
	return true;
}

bool pin_check_parent(struct pin_work *work, struct pin *pin, GError **error)
{
	if (!pin_read_parent(work, pin, error))
		return false;
	if (pin->given || pin->patched || str_equal(pin->commit, pin->entry->commit))
		return true;
	fail(error, ERR_INVALID, "it is at %s, but %s of %s " SHORT_COMMIT " pins %s", pin->commit,
	     pin->entry->path, pin->from, pin->parent->commit, pin->entry->commit);
	fail_hint(error, "run `pkgtool pin %s`", pin->name);
	return fail_pin(error, pin, "commit");
}

struct pin_entry *pin_read_copy(const struct versions_file *file, const struct pin *pin,
				struct pin_tree copy, GError **error)
{
	g_autoptr(RepoPool) repos = repo_pool_new();
	g_autofree char *parent = pin_location(file, pin->parent);
	g_autoptr(TreePin) found = NULL;

	copy.commit = pin->parent->commit;
	copy.repo = repo_pool_get(repos, parent, error);
	if (!copy.repo || !repo_need_commit(copy.repo, copy.commit, error))
		return NULL;
	g_autoptr(PinEntry) entry = read_entry(pin, &copy, &found, error);

	if (!entry)
		return NULL;
	entry->url = url_of(file, pin, found, NULL) ?: g_strdup(pin->url);
	/* A tag or branch stands for one commit throughout a run. */
	for (const struct pin_entry *const *known =
		     (const struct pin_entry *[]){ pin->entry, pin->patched, NULL };
	     *known && !entry->commit; known++)
		if (str_equal(entry->ref, (*known)->ref) && str_equal(entry->url, (*known)->url))
			entry->commit = g_strdup((*known)->commit);
	return resolve_ref(repos, file, pin, entry, error) ? g_steal_pointer(&entry) : NULL;
}
