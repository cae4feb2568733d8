#include "upstream/pins/settle.h"

#include "base/fs.h"
#include "base/repo_url.h"
#include "base/report.h"
#include "base/settings.h"
#include "base/str.h"
#include "upstream/git/describe.h"
#include "upstream/git/history.h"
#include "upstream/git/repo.h"
#include "upstream/pins/commit_text.h"
#include "upstream/pins/pin_file.h"

/* Pins that are `from` another: what the parent's tree says goes. */

/* The mirror, once it has the pin's commit, which is then full. */
static struct repo *pin_fetch_commit(struct pin_work *work, struct pin *pin, GError **error)
{
	if (!pin->commit || !pin->url)
		return or_null(fail_unpinned(error, pin));
	struct repo *repo = pin_repo(work, pin, error);
	g_autoptr(GError) failure = NULL;

	if (!repo)
		return NULL;
	char *commit = repo_resolve(repo, pin->commit, &failure);

	if (commit) {
		pin_set_commit(pin, commit);
		return repo;
	}
	fail_pin(&failure, pin, error_is(failure, ERR_NOT_FOUND) ? "commit" : "url");
	return or_null(fail_with(error, &failure));
}

static struct tree_pin *read_parent(struct pin_work *work, const struct pin *pin, GError **error)
{
	struct repo *repo = pin_fetch_commit(work, pin->parent, error);

	if (!repo)
		return NULL;
	g_autoptr(GError) failure = NULL;
	struct tree_pin *found =
		pin_file_find(repo, pin->parent->commit, pin->name, pin->from_file, &failure);

	if (found)
		return found;
	if (error_is(failure, ERR_NO_ANSWER) || error_is(failure, ERR_NOT_FOUND))
		fail_as(&failure, ERR_INVALID);
	if (!pin->from_file)
		fail_hint(&failure, "name the file: from = %s:PATH", pin->from);
	fail_pin(&failure, pin, "from");
	return or_null(fail_with(error, &failure));
}

/* A local repository is spelled relative to VERSIONS if its parent is, so a project can move. */
static char *spelling(const struct versions_file *file, const struct pin *pin, const char *written,
		      const char *location)
{
	if (repo_url_is_relative(written) && repo_url_is_relative(pin->parent->url))
		return path_relative_to(location, file->folder);
	return str_redact(location);
}

static bool take_url(struct pin_work *work, struct pin *pin, const struct tree_pin *found,
		     GError **error)
{
	if (str_empty(found->url))
		return pin->url ||
		       fail(error, ERR_INVALID,
			    "%s does not give its URL, so the pin needs a `url`", found->path);
	g_autofree char *printable = str_printable(found->url);

	if (!str_equal(printable, found->url))
		return fail(error, ERR_INVALID, "the URL in %s is not plain text", found->path);
	g_autofree char *parent = pin_location(work->file, pin->parent);
	g_autofree char *location = repo_url_follow(found->url, parent, error);
	g_autofree char *current = pin_location(work->file, pin);

	/* The same repository keeps its spelling, and the credentials that the user gave it. */
	if (location && !(current && repo_url_same(current, location)))
		str_replace(&pin->url, spelling(work->file, pin, found->url, location));
	return location != NULL;
}

static char *resolve_ref(struct pin_work *work, const struct pin *pin, const struct tree_pin *found,
			 GError **error)
{
	if (found->commit)
		return g_strdup(found->commit);
	struct repo *repo = pin_repo(work, pin, error);
	char *commit = repo ? repo_resolve(repo, found->ref, error) : NULL;
	g_autofree char *branch = g_strconcat("refs/heads/", found->ref, NULL);
	g_autofree char *tip = commit ? repo_lookup(repo, branch) : NULL;

	if (tip)
		report_warning("%s follows the branch %s of %s, so its own build may fetch a later "
			       "commit than the pinned one",
			       pin->from, found->ref, pin->name);
	return commit;
}

bool pin_follow_parent(struct pin_work *work, struct pin *pin, GError **error)
{
	g_autoptr(TreePin) found = read_parent(work, pin, error);

	if (!found)
		return false;
	char *commit =
		take_url(work, pin, found, error) ? resolve_ref(work, pin, found, error) : NULL;

	if (!commit)
		return fail_pin(error, pin, "from");
	pin_set_commit(pin, commit);
	return true;
}

bool pin_check_parent(struct pin_work *work, struct pin *pin, GError **error)
{
	g_autoptr(TreePin) found = read_parent(work, pin, error);

	if (!found)
		return false;
	/* What a tag or branch stood for was settled when it was pinned. */
	g_autofree char *hash = commit_from_text(found->ref, NULL);

	if (!hash || strlen(hash) < SHORTEST_HASH || g_str_has_prefix(pin->commit, hash))
		return true;
	fail(error, ERR_INVALID, "it is at %s, but %s of %s " SHORT_COMMIT " pins %s", pin->commit,
	     found->path, pin->from, pin->parent->commit, hash);
	fail_hint(error, "run `pkgtool pin %s`", pin->name);
	return fail_pin(error, pin, "commit");
}

static void add_after_parent(GPtrArray *ordered, struct pin *pin)
{
	if (g_ptr_array_find(ordered, pin, NULL))
		return;
	if (pin->parent)
		add_after_parent(ordered, pin->parent);
	g_ptr_array_add(ordered, pin);
}

GPtrArray *pins_parents_first(const struct versions_file *file)
{
	GPtrArray *ordered = g_ptr_array_new();

	for (unsigned i = 0; i < file->pins->len; i++)
		add_after_parent(ordered, file->pins->pdata[i]);
	return ordered;
}

bool fail_pin(GError **error, const struct pin *pin, const char *key)
{
	if (error && error_is(*error, ERR_NOT_FOUND))
		fail_as(error, ERR_INVALID);
	fail_context(error, "pin %s", pin->name);
	return fail_locate(error, pin_place(pin, key));
}

bool fail_unpinned(GError **error, const struct pin *pin)
{
	fail(error, ERR_INVALID, "it has no commit yet");
	if (pin->track || pin->parent)
		fail_hint(error, "run `pkgtool pin`");
	else
		fail_hint(error, "run `pkgtool pin %s --to REV`, or add `track = BRANCH`",
			  pin->name);
	return fail_pin(error, pin, "commit");
}

struct repo *pin_repo(struct pin_work *work, const struct pin *pin, GError **error)
{
	g_autofree char *location = pin_location(work->file, pin);

	return repo_pool_get(work->repos, location, error);
}

void pin_set_commit(struct pin *pin, char *commit)
{
	if (!commit || !pin->commit || !g_str_has_prefix(commit, pin->commit)) {
		g_clear_pointer(&pin->describe, g_free);
		g_clear_pointer(&pin->version, g_free);
	}
	str_replace(&pin->commit, commit);
}

struct description *pin_description(const struct pin *pin)
{
	g_autoptr(Description) description =
		pin->describe ? description_parse(pin->describe) : NULL;

	if (!description || !pin->commit ||
	    (description->hash && !g_str_has_prefix(pin->commit, description->hash)))
		return NULL;
	return g_steal_pointer(&description);
}

static bool is_in_reach(const struct pin *pin, bool avoid_network)
{
	return !avoid_network || (pin->url && repo_url_is_local(pin->url));
}

bool pin_describe(struct pin_work *work, struct pin *pin, GError **error)
{
	struct repo *repo = pin_fetch_commit(work, pin, error);

	if (!repo)
		return false;
	if (is_in_reach(pin, settings_offline()) && !repo_fetch(repo, error))
		return fail_pin(error, pin, "url");
	char *describe = repo_describe(repo, pin->commit, pin->track, error);

	if (!describe) {
		fail_context(error, "cannot work out its version");
		return fail_pin(error, pin, "url");
	}
	str_replace(&pin->describe, describe);
	return true;
}

/* A bare tag, as people write it, does not say which commit it describes: only upstream can. */
static bool tag_is_elsewhere(struct pin_work *work, const struct pin *pin, const char *tag)
{
	struct repo *repo = pin_repo(work, pin, NULL);
	g_autofree char *ref = g_strconcat("refs/tags/", tag, NULL);
	g_autofree char *known = repo ? repo_lookup(repo, ref) : NULL;

	if (!repo || str_equal(known, pin->commit) || (!repo_fetch(repo, NULL) && !known))
		return false;
	g_autofree char *tagged = repo_lookup(repo, ref);

	return !str_equal(tagged, pin->commit);
}

/* A `from` pin's commit is certain without its repository, which only recipes may need. */
static bool describe_again(struct pin_work *work, struct pin *pin, GError **error)
{
	g_autoptr(GError) failure = NULL;

	g_clear_pointer(&pin->describe, g_free);
	if (pin_describe(work, pin, &failure))
		return true;
	if (!error_is(failure, ERR_NO_ANSWER))
		return fail_with(error, &failure);
	if (pin->parent) {
		report_warning("%.*s\npin %s has its commit, but no version until that works",
			       (int)strcspn(failure->message, "\n"), failure->message, pin->name);
		return true;
	}
	fail_hint(&failure,
		  "the repository is needed because `describe` is missing or names another commit");
	return fail_with(error, &failure);
}

bool pin_fill_in(struct pin_work *work, struct pin *pin, bool avoid_network, GError **error)
{
	if (strlen(pin->commit) < COMMIT_DIGITS && !pin_fetch_commit(work, pin, error))
		return false;
	g_autoptr(Description) written = pin_description(pin);
	bool stale = !written || (!written->hash && is_in_reach(pin, avoid_network) &&
				  tag_is_elsewhere(work, pin, written->tag));

	if (stale && !describe_again(work, pin, error))
		return false;
	g_autoptr(Description) description = pin_description(pin);

	if (description && !pin->version)
		pin->version = description_version(description);
	return true;
}

static bool check_required(struct repo *repo, const struct pin *pin, const char *required,
			   GError **error)
{
	g_autofree char *commit = repo_resolve(repo, required, error);
	bool contained = false;

	if (commit && repo_is_shallow(repo) && !repo_fetch(repo, error))
		return false;
	if (!commit || !repo_is_ancestor(repo, commit, pin->commit, &contained, error))
		return false;
	if (contained)
		return true;
	g_autoptr(CommitInfo) info = repo_commit_info(repo, commit, NULL);

	fail(error, ERR_FAILED, "it requires %s (%s), which is not an ancestor of %s", commit,
	     info ? info->subject : "?", pin->commit);
	return fail_hint(error, "move %s to a commit that has it, or take it out of `requires`",
			 pin->parent ? pin->parent->name : pin->name);
}

bool pin_check_requires(struct pin_work *work, struct pin *pin, GError **error)
{
	if (!pin->requires->len)
		return true;
	struct repo *repo = pin_fetch_commit(work, pin, error);

	for (unsigned i = 0; repo && i < pin->requires->len; i++)
		if (!check_required(repo, pin, pin->requires->pdata[i], error))
			return fail_pin(error, pin, "requires");
	return repo != NULL;
}
