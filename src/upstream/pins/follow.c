/* Pins that are `from` another: what the parent's tree says goes. */
#include "base/fs.h"
#include "base/repo_url.h"
#include "base/report.h"
#include "base/str.h"
#include "upstream/git/repo.h"
#include "upstream/pins/commit_text.h"
#include "upstream/pins/pin_file.h"
#include "upstream/pins/settle.h"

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
