/* Sources that are a commit of a git repository, with its submodules. */
#include "base/confined.h"
#include "base/fs.h"
#include "base/redact.h"
#include "base/repo_url.h"
#include "base/report.h"
#include "base/str.h"
#include "upstream/git/checkout.h"
#include "upstream/git/checkout_state.h"
#include "upstream/git/describe.h"
#include "upstream/git/history.h"
#include "upstream/git/repo.h"
#include "upstream/git/tags.h"
#include "upstream/git/tree.h"
#include "upstream/source/git_variables.h"
#include "upstream/source/kinds.h"
#include "upstream/source/own_checkout.h"
#include "upstream/source/place.h"

#define SUBMODULE_MAX_DEPTH 16
#define SUBMODULE_MAX_COUNT 2000

/* Recipes get a pin's URL without its credentials; fetching needs them back. */
static char *locate(const struct source_request *request, const char *written)
{
	const struct versions_file *versions = request->resolver->versions;

	for (unsigned i = 0; versions && i < versions->pins->len; i++) {
		g_autofree char *url = pin_public_url(versions, versions->pins->pdata[i]);

		if (str_equal(url, written))
			return pin_location(versions, versions->pins->pdata[i]);
	}
	return repo_url_locate(written, request->recipe->dir);
}

static char *resolve_once(struct source_resolver *resolver, struct repo *repo, const char *rev,
			  GError **error)
{
	g_autofree char *key = g_strconcat(repo_name(repo), "\n", rev, NULL);
	char *commit = g_hash_table_lookup(resolver->commits, key);

	if (!commit && (commit = repo_resolve(repo, rev, error)))
		g_hash_table_insert(resolver->commits, g_steal_pointer(&key), commit);
	return g_strdup(commit);
}

static bool names_branch(struct repo *repo, const char *rev)
{
	if (!rev || str_equal(rev, "HEAD") || g_str_has_prefix(rev, "refs/heads/"))
		return true;
	g_autofree char *as_tag = g_strconcat("refs/tags/", rev, NULL);
	g_autofree char *as_branch = g_strconcat("refs/heads/", rev, NULL);
	g_autofree char *tagged = repo_lookup(repo, as_tag);
	g_autofree char *tip = tagged ? NULL : repo_lookup(repo, as_branch);

	return tip != NULL;
}

static bool find_commit(const struct source_request *request, struct repo *repo, const char *rev,
			struct source *source, GError **error)
{
	const char *expected = source->spec->expected_commit;
	g_autoptr(GError) failure = NULL;

	source->commit = resolve_once(request->resolver, repo, rev ? rev : "HEAD", &failure);
	if (!source->commit) {
		fail_source(&failure, rev && error_is(failure, ERR_NOT_FOUND)
					      ? request->spec->where.rev
					      : request->spec->where.address);
		return fail_with(error, &failure);
	}
	if (!expected || g_ascii_strcasecmp(expected, source->commit) == 0)
		return true;
	fail(error, ERR_INVALID, "%s of %s is at %s, but expected_commit is %s", rev ? rev : "HEAD",
	     repo_name(repo), source->commit, expected);
	return fail_source(error, request->spec->where.expected_commit);
}

/* A repository within the source: its root, or a submodule. */
struct nested {
	const char *url, *commit;
	const char *path; /* from the source's root; empty for the root */
	unsigned depth;
};

static bool add_submodules(RepoPool *repos, const struct nested *parent, GPtrArray *all,
			   GError **error);

static bool add_submodule(RepoPool *repos, const struct nested *parent,
			  const struct submodule *listed, GPtrArray *all, GError **error)
{
	if (parent->depth == SUBMODULE_MAX_DEPTH || all->len == SUBMODULE_MAX_COUNT)
		return fail(error, ERR_INVALID, "over the limit of %d submodules, %d deep",
			    SUBMODULE_MAX_COUNT, SUBMODULE_MAX_DEPTH);
	struct submodule *found = g_memdup2(listed, sizeof(*listed));

	found->path = path_join(parent->path, listed->path);
	found->url = repo_url_follow(listed->url, parent->url, error);
	g_ptr_array_add(all, found);
	struct nested inner = { found->url, found->commit, found->path, parent->depth + 1 };

	return (found->url && add_submodules(repos, &inner, all, error)) ||
	       fail_context(error, "submodule %s", listed->path);
}

static bool add_submodules(RepoPool *repos, const struct nested *parent, GPtrArray *all,
			   GError **error)
{
	struct repo *repo = repo_pool_get(repos, parent->url, error);

	if (!repo || !repo_need_commit(repo, parent->commit, error))
		return false;
	g_autoptr(GPtrArray) listed = repo_submodules(repo, parent->commit, error);

	for (unsigned i = 0; listed && i < listed->len; i++) {
		const struct submodule *submodule = listed->pdata[i];

		if (!submodule->skipped && !add_submodule(repos, parent, submodule, all, error))
			return false;
	}
	return listed != NULL;
}

static char *refs_of(RepoPool *repos, struct repo *repo, const struct source *source,
		     GError **error)
{
	g_autofree char *refs = repo_tags_digest(repo, source->commit, error);

	for (unsigned i = 0; refs && i < source->submodules->len; i++) {
		const struct submodule *submodule = source->submodules->pdata[i];
		struct repo *inner = repo_pool_get(repos, submodule->url, error);
		g_autofree char *tags =
			inner ? repo_tags_digest(inner, submodule->commit, error) : NULL;

		str_replace(&refs, tags ? g_strjoin(" ", refs, tags, NULL) : NULL);
	}
	return g_steal_pointer(&refs);
}

/* True if the commit's top-level attributes name LFS, and git-lfs is there to serve them. */
static bool can_use_lfs(struct repo *repo, const struct source *source)
{
	g_autofree char *attributes = repo_read_file(repo, source->commit, ".gitattributes",
						     TEXT_FILE_MAX_BYTES, NULL, NULL);

	if (!attributes || !g_regex_match_simple("^[^#\n]*\\sfilter=lfs\\b", attributes,
						 G_REGEX_MULTILINE | G_REGEX_RAW, 0))
		return false;
	g_autofree char *program = g_find_program_in_path("git-lfs");

	if (!program)
		report_warning("%s keeps files in LFS, which stay pointers\nhint: install the "
			       "git-lfs package",
			       source->url);
	return program != NULL;
}

/* A checkout's pin may be ahead of it, and is then read from the pin's own repository. */
static const char *choose_rev(const struct source_request *request, struct source *source,
			      const struct work_tree *checkout)
{
	const struct versions_file *versions = request->resolver->versions;
	const struct pin *pin =
		checkout ? own_checkout_pin(versions, source->spec, request->recipe->dir) : NULL;

	if (!pin)
		return source->spec->rev;
	if (!str_equal(pin->commit, checkout->commit)) {
		report_info("source %s: taking " SHORT_COMMIT
			    " of pin %s, in place of the checkout's " SHORT_COMMIT,
			    source->url, pin->commit, pin->name, checkout->commit);
		str_replace(&source->location, pin_location(versions, pin));
	}
	return pin->commit;
}

bool git_source_resolve(const struct source_request *request, struct source *source, GError **error)
{
	struct source_resolver *resolver = request->resolver;
	const char *written = source->spec->address;
	bool with_submodules = source->spec->submodules;

	if (str_empty(written)) {
		fail(error, ERR_INVALID, "`git` needs the URL of a repository");
		return fail_source(error, request->spec->where.address);
	}
	source->url = redact_url(written);
	source->location = locate(request, written);
	g_autoptr(WorkTree) checkout = own_checkout_find(source->spec, request->recipe->dir);
	const char *rev = choose_rev(request, source, checkout);
	struct repo *repo = repo_pool_get(resolver->repos, source->location, error);

	if (!repo || !find_commit(request, repo, rev, source, error))
		return false;
	g_autoptr(CommitInfo) info = repo_commit_info(repo, source->commit, error);
	struct nested root = { source->location, source->commit, "", 0 };

	if (!info ||
	    (with_submodules && !add_submodules(resolver->repos, &root, source->submodules, error)))
		return fail_source(error, request->spec->where.address);
	const struct pin *pin = pin_at_commit(resolver->versions, source->commit, source->location);

	source->pin = pin;
	source->name = pin ? g_strdup(pin->name) : repo_url_base_name(source->location);
	if (checkout)
		source_name_by_tree(request, source, checkout);
	source->follows_branch = names_branch(repo, rev);
	source->describe = pin ? g_strdup(pin->describe)
			       : repo_describe(repo, source->commit, source->name,
					       repo_version_tag(repo, source->spec->rev), NULL);
	source->committed_at = info->time;
	source->lfs = source->spec->lfs == LFS_IF_USED ? can_use_lfs(repo, source)
						       : source->spec->lfs == LFS_ALWAYS;
	source->digest = g_strdup_printf("git %s submodules=%d lfs=%d", source->commit,
					 with_submodules, source->lfs);
	if (source->spec->sets_git_variables &&
	    !(source->git_variables = git_variables_of(repo, source->commit, error)))
		return false;
	source->refs = refs_of(resolver->repos, repo, source, error);
	return source->refs != NULL;
}

/* The cache may have been trimmed since the commit was resolved. Adds the tags' digest to `refs`.
 */
static bool check_out(const char *url, const char *commit, const char *folder, bool lfs,
		      GPtrArray *refs, GError **error)
{
	g_autoptr(Repo) repo = repo_open(url, error);

	if (!repo || !repo_need_commit(repo, commit, error) ||
	    !repo_checkout(repo, commit, folder, lfs, error))
		return false;
	g_autofree char *tags = repo_tags_digest(repo, commit, error);

	if (tags)
		strings_add(refs, tags);
	return tags != NULL;
}

static void confirm_refs(struct source *source, const GPtrArray *refs)
{
	g_autofree char *placed = strings_join(refs, " ");

	if (!str_equal(placed, source->refs) &&
	    g_atomic_int_compare_and_exchange(&source->was_edited, false, true))
		report_warning(
			"the tags of %s changed during this run, so the step cannot be reused",
			source->url);
}

/* The path of the submodule that holds the one at `index`; empty if that is the root. */
static const char *enclosing_path(const GPtrArray *submodules, unsigned index)
{
	const struct submodule *inner = submodules->pdata[index];

	while (index--) {
		const struct submodule *outer = submodules->pdata[index];

		if (!str_empty(path_within(inner->path, outer->path)))
			return outer->path;
	}
	return "";
}

static bool check_out_all(const struct source *source, const char *folder, GError **error)
{
	bool lfs = source->lfs;
	g_autoptr(GPtrArray) refs = strings_new();

	if (!check_out(source->location, source->commit, folder, lfs, refs, error))
		return false;
	for (unsigned i = 0; i < source->submodules->len; i++) {
		const struct submodule *submodule = source->submodules->pdata[i];
		const char *outer = enclosing_path(source->submodules, i);
		g_autofree char *parent = path_join(folder, outer);
		g_autofree char *path = confined_resolve(folder, submodule->path, error);

		if (!path ||
		    !check_out(submodule->url, submodule->commit, path, lfs, refs, error) ||
		    !checkout_register_submodule(
			    parent, *outer ? path_within(submodule->path, outer) : submodule->path,
			    error))
			return fail_context(error, "submodule %s", submodule->path);
	}
	confirm_refs((struct source *)source, refs);
	return true;
}

/* It is cut down aside, where a file that is left out replaces none of an earlier source. */
static bool place_filtered(const struct source *source, const char *folder, GError **error)
{
	g_autoptr(TempDir) scratch = temp_dir_new(folder, error);

	if (!scratch || !check_out_all(source, scratch, error) ||
	    !place_filter(scratch, source->spec->filter, error))
		return false;
	g_autoptr(GPtrArray) checkouts = checkouts_find(scratch);

	for (guint i = 0; i < checkouts->len; i++)
		if (!checkout_overlook_missing(checkouts->pdata[i], error))
			return false;
	return place_merge(scratch, folder, error);
}

bool git_source_place(const struct source *source, const char *folder, GError **error)
{
	return source_spec_is_filtered(source->spec) ? place_filtered(source, folder, error)
						     : check_out_all(source, folder, error);
}
