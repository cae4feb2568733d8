#include "upstream/pins/settle.h"

#include "base/repo_url.h"
#include "base/report.h"
#include "base/settings.h"
#include "base/str.h"
#include "upstream/git/describe.h"
#include "upstream/git/history.h"
#include "upstream/git/repo.h"

struct repo *pin_fetch_commit(struct pin_work *work, struct pin *pin, GError **error)
{
	if ((!pin->commit && !pin->is_head) || !pin->url)
		return or_null(fail_unpinned(error, pin));
	struct repo *repo = pin_repo(work, pin, error);
	g_autoptr(GError) failure = NULL;

	if (!repo)
		return NULL;
	char *commit = repo_resolve(repo, pin->commit ?: "HEAD", &failure);

	if (commit) {
		pin_set_commit(pin, commit);
		return repo;
	}
	fail_pin(&failure, pin, error_is(failure, ERR_NOT_FOUND) ? "commit" : "url");
	return or_null(fail_with(error, &failure));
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

bool pin_is_in_reach(const struct pin *pin, bool avoid_network)
{
	return !avoid_network || (pin->url && repo_url_is_local(pin->url));
}

bool pin_describe(struct pin_work *work, struct pin *pin, const char *asked_for, GError **error)
{
	struct repo *repo = pin_fetch_commit(work, pin, error);

	if (!repo)
		return false;
	if (pin_is_in_reach(pin, settings_offline()) && !repo_fetch(repo, error))
		return fail_pin(error, pin, "url");
	char *describe = repo_describe(repo, pin->commit, pin->name,
				       repo_version_tag(repo, asked_for) ?: pin->track, error);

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
	const struct pin_entry *entry = pin_current_entry(pin);

	g_clear_pointer(&pin->describe, g_free);
	if (pin_describe(work, pin, entry ? entry->ref : NULL, &failure))
		return true;
	if (!error_is(failure, ERR_NO_ANSWER))
		return fail_with(error, &failure);
	if (pin->parent) {
		if (!pin->was_out_of_reach)
			report_warning(
				"%.*s\npin %s has its commit, but no version until that works",
				(int)strcspn(failure->message, "\n"), failure->message, pin->name);
		pin->was_out_of_reach = true;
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
	bool stale = !written || (!written->hash && pin_is_in_reach(pin, avoid_network) &&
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
