/* Sources that are a folder or file of this machine. */
#include "base/archive/extract.h"
#include "base/confined.h"
#include "base/fs.h"
#include "base/hash.h"
#include "base/repo_url.h"
#include "base/report.h"
#include "base/str.h"
#include "upstream/git/describe.h"
#include "upstream/git/git_data.h"
#include "upstream/git/repo.h"
#include "upstream/git/tags.h"
#include "upstream/source/git_variables.h"
#include "upstream/source/kinds.h"
#include "upstream/source/path_listing.h"
#include "upstream/source/place.h"

static const char *kind_of(mode_t mode)
{
	if (S_ISREG(mode))
		return mode & S_IXUSR ? "program" : "file";
	return S_ISLNK(mode) ? "link" : "folder";
}

static const char *content_of(const struct listed *listed)
{
	return S_ISLNK(listed->info.st_mode) ? listed->link : listed->sha256 ?: "";
}

/* Unlike a git source, the copy has every tag. */
static char *refs_of(struct repo *repo, const struct work_tree *tree, GError **error)
{
	g_autofree char *tags = repo_tags_state(repo, error);

	return tags ? g_strjoin(" ", tags, tree->branch, NULL) : NULL;
}

/* The commit and refs_of the checkout in `folder`, or NULL. */
static char *git_state_of(const char *folder)
{
	g_autoptr(WorkTree) tree = work_tree_find(folder, NULL);
	g_autoptr(Repo) repo = tree ? repo_open_in_place(tree->root, NULL) : NULL;
	g_autofree char *refs = repo ? refs_of(repo, tree, NULL) : NULL;

	return refs ? g_strjoin(" ", tree->commit, refs, NULL) : NULL;
}

/* A script can ask a submodule or a nested clone for its commit and tags too. */
static void add_inner_checkout(struct hasher *hasher, const struct source *source,
			       const struct listed *git_data)
{
	g_autofree char *path = path_join(source->location, git_data->relative);
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *state = git_state_of(folder);

	hasher_add_field(hasher, state ?: "");
}

static char *digest_of(const struct source *source)
{
	g_autoptr(Hasher) hasher = hasher_new(HASH_SHA256);
	g_autofree char *name = g_path_get_basename(source->location);

	for (unsigned i = 0; i < source->listing->len; i++) {
		const struct listed *listed = listed_at(source, i);
		/* With its .git in the work directory, a script can ask for the commit and tags. */
		bool tells_commit = source->commit && str_equal(listed->relative, ".git");

		hasher_add_field(hasher, *listed->relative ? listed->relative : name);
		hasher_add_field(hasher, kind_of(listed->info.st_mode));
		hasher_add_field(hasher, tells_commit ? source->commit : content_of(listed));
		if (tells_commit)
			hasher_add_field(hasher, source->describe);
		else if (path_is_git_data(listed->relative))
			add_inner_checkout(hasher, source, listed);
		if (S_ISLNK(listed->info.st_mode) && listed->sha256)
			hasher_add_field(hasher, listed->sha256);
	}
	return hasher_finish(hasher);
}

static bool copies_git_data(const struct source *source)
{
	for (unsigned i = 0; i < source->listing->len; i++)
		if (str_equal(listed_at(source, i)->relative, ".git"))
			return true;
	return false;
}

/* Where the project happens to be checked out must not reach a package. */
void source_name_by_tree(const struct source_request *request, struct source *source,
			 const struct work_tree *tree)
{
	g_autofree char *recipe_dir = path_resolve(request->recipe->dir);
	bool has_remote = tree->remote && !repo_url_is_local(tree->remote);
	bool after_recipe = !source->pin && !has_remote && path_within(recipe_dir, tree->root);

	source->awaits_name = after_recipe && !request->recipe->name;
	if (source->pin)
		str_replace(&source->name, g_strdup(source->pin->name));
	else if (after_recipe && request->recipe->name)
		str_replace(&source->name, g_strdup(request->recipe->name));
	else
		str_replace(&source->name,
			    repo_url_base_name(has_remote ? tree->remote : tree->root));
	if (has_remote)
		str_replace(&source->url, g_strdup(tree->remote));
}

static bool record_commit(const struct source_request *request, struct source *source,
			  struct committed *committed, GError **error)
{
	const struct work_tree *tree = committed_work_tree(committed);
	struct repo *repo = committed_repo(committed);
	const char *difference =
		path_listing_difference(source, committed, request->resolver->ignored);

	source->pin = pin_at_commit(request->resolver->versions, tree->commit, tree->root);
	source->commit = g_strdup(tree->commit);
	source->committed_at = tree->committed_at;
	source->within = g_strdup(path_within(source->location, tree->root));
	source->dirty = difference != NULL;
	committed_add_submodules(committed, source->submodules);
	source_name_by_tree(request, source, tree);
	source->describe = repo_describe(repo, tree->commit, source->name,
					 source->pin ? source->pin->track : NULL, NULL);
	if (difference)
		report_info("source %s is dirty: %s is not as in commit " SHORT_COMMIT,
			    source->name, path_within(difference, tree->root) ?: difference,
			    source->commit);
	if (!copies_git_data(source))
		return true;
	if (source->spec->sets_git_variables &&
	    !(source->git_variables = git_variables_of(repo, source->commit, error)))
		return false;
	return (source->refs = refs_of(repo, tree, error)) != NULL;
}

bool path_source_resolve(const struct source_request *request, struct source *source,
			 GError **error)
{
	const char *written = source->spec->address;

	source->url = g_strdup(str_empty(written) ? "." : written);
	g_autofree char *path = g_path_is_absolute(source->url)
					? g_strdup(source->url)
					: path_join(request->recipe->dir, source->url);
	bool is_folder = fs_is_dir(path);

	/* A link to a file keeps its own name, which says whether it is unpacked. */
	source->location = is_folder ? path_resolve(path) : g_strdup(path);
	source->name = g_path_get_basename(source->location);
	g_autoptr(GError) failure = NULL;
	g_autoptr(Committed) committed =
		is_folder ? committed_open(source->location, &failure) : NULL;

	if (failure ||
	    !path_listing_make(source, committed, request->resolver->ignored, &failure) ||
	    (committed && !record_commit(request, source, committed, &failure))) {
		fail_source(&failure, request->spec->where.address);
		return fail_with(error, &failure);
	}
	source->digest = digest_of(source);
	return true;
}

/* The copy is not what the digest stands for. That is an error if it is to pass for a commit. */
static bool note_edit(struct source *source, const char *relative, GError **error)
{
	g_autofree char *path = path_join(source->location, relative);

	if (source->commit && !source->dirty) {
		fail(error, ERR_FAILED,
		     "%s was changed during this run, so the source is no longer "
		     "commit " SHORT_COMMIT,
		     path, source->commit);
		return fail_hint(error, "run it again");
	}
	if (g_atomic_int_compare_and_exchange(&source->was_edited, false, true))
		report_warning("%s was changed during this run, so the step cannot be reused",
			       path);
	return true;
}

static bool is_as_listed(const struct listed *listed, const char *copy)
{
	struct stat info;

	if (!listed->sha256 && !listed->link)
		return true;
	g_autofree char *link = g_file_read_link(copy, NULL);
	g_autofree char *sha256 = listed->sha256 ? hash_file(HASH_SHA256, copy, NULL) : NULL;

	return lstat(copy, &info) == 0 &&
	       str_equal(kind_of(info.st_mode), kind_of(listed->info.st_mode)) &&
	       str_equal(sha256, listed->sha256) && (!link || str_equal(link, listed->link));
}

/* `made` is the last parent folder that was checked and created. */
static bool copy_listed(struct source *source, const struct listed *listed, const char *folder,
			char **made, GError **error)
{
	g_autofree char *from = path_join(source->held ?: source->location, listed->relative);
	g_autofree char *to = path_join(folder, listed->relative);
	g_autofree char *parent = g_path_get_dirname(listed->relative);
	struct walk_entry entry = { from, listed->relative, listed->info };

	if (!str_equal(parent, *made)) {
		g_autofree char *checked = confined_resolve(folder, parent, error);

		if (!checked || !fs_make_dirs(checked, error))
			return false;
		str_replace(made, g_steal_pointer(&parent));
	}
	if (path_is_git_data(listed->relative))
		return git_data_copy(&entry, to, error);
	return fs_copy_entry(&entry, to, error) &&
	       (is_as_listed(listed, to) || note_edit(source, listed->relative, error));
}

static bool has_other_refs(const struct source *source, const char *folder)
{
	g_autofree char *state = source->refs ? git_state_of(folder) : NULL;
	g_autofree char *resolved = g_strjoin(" ", source->commit, source->refs, NULL);

	return state && !str_equal(state, resolved);
}

/* An archive is unpacked from a copy, which cannot change once it has been checked. */
static bool place_lone_file(struct source *source, const char *folder, GError **error)
{
	g_autoptr(TempDir) scratch = temp_dir_new(folder, error);
	g_autofree char *name = g_path_get_basename(source->location);
	g_autofree char *copy = scratch ? path_join(scratch, name) : NULL;

	return copy && fs_copy_file(source->location, copy, error) &&
	       (is_as_listed(listed_at(source, 0), copy) || note_edit(source, "", error)) &&
	       place_file(copy, extract_knows_name(name), source->spec, folder, error);
}

bool path_source_is_folder(const struct source *source)
{
	return source->listing && (source->listing->len != 1 || *listed_at(source, 0)->relative);
}

bool path_source_place(const struct source *shared, const char *folder, GError **error)
{
	struct source *source = (struct source *)shared; /* only was_edited is written */
	g_autofree char *made = NULL;

	if (!path_source_is_folder(source))
		return place_lone_file(source, folder, error);
	for (unsigned i = 0; i < source->listing->len; i++)
		if (!copy_listed(source, listed_at(source, i), folder, &made, error))
			return false;
	return !has_other_refs(source, folder) || note_edit(source, ".git", error);
}

void source_hold(struct source *source, const char *scratch)
{
	if (!source->listing || source->held || !fs_is_dir(source->location))
		return;
	g_autoptr(TempDir) copy = temp_dir_new(scratch, NULL);

	if (copy && path_source_place(source, copy, NULL))
		source->held = g_steal_pointer(&copy);
}
