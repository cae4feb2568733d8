/* Moving pins to what they track. */
#include <fnmatch.h>

#include "base/str.h"
#include "conda/tie.h"
#include "conda/version.h"
#include "upstream/git/describe.h"
#include "upstream/git/history.h"
#include "upstream/git/repo.h"
#include "upstream/pins/commit_text.h"
#include "upstream/pins/follow.h"
#include "upstream/pins/pins.h"
#include "upstream/pins/settle.h"

static bool refuse(const struct pin *pin, const char *rev, GError **error)
{
	g_autofree char *word = str_shell_word(rev);

	return fail_hint(error,
			 "check what upstream did, then accept it with `pkgtool pin %s --to %s`",
			 pin->name, word);
}

static char *lookup_in(struct repo *repo, const char *namespace, const char *name)
{
	g_autofree char *ref =
		g_strconcat(g_str_has_prefix(name, namespace) ? "" : namespace, name, NULL);

	return repo_lookup(repo, ref);
}

/* The pinned commit in full, or NULL if there is none or upstream no longer has it. */
static char *pinned_commit(struct repo *repo, const struct pin *pin)
{
	return pin->commit ? repo_resolve(repo, pin->commit, NULL) : NULL;
}

static bool check_branch(struct repo *repo, const struct pin *pin, const char *tip, GError **error)
{
	g_autofree char *pinned = pinned_commit(repo, pin);
	bool descends = !pin->commit;

	if (pinned && !repo_is_ancestor(repo, pinned, tip, &descends, error))
		return false;
	if (descends)
		return true;
	if (pinned)
		fail(error, ERR_FAILED,
		     "the tip of %s, " SHORT_COMMIT
		     ", does not descend from the pinned " SHORT_COMMIT
		     ": the branch was force-pushed, or the pin was never on it",
		     pin->track, tip, pinned);
	else
		fail(error, ERR_FAILED,
		     "the pinned commit %s does not exist in %s: %s was force-pushed, or the hash "
		     "is wrong",
		     pin->commit, repo_name(repo), pin->track);
	return refuse(pin, pin->track, error);
}

static bool is_older_release(const char *tag, const char *pinned_tag, const char *pattern)
{
	g_autofree char *version = tag_version(tag);
	g_autofree char *pinned = tag_version(pinned_tag);

	return version && fnmatch(pattern, pinned_tag, 0) == 0 && tag_is_final(pinned_tag) &&
	       version_compare(version, pinned) < 0;
}

/* `describe` remembers which tag the commit had when it was pinned. */
static bool check_tag(struct repo *repo, const struct pin *pin, const char *tag, GError **error)
{
	g_autoptr(Description) was = pin_description(pin);

	if (!was || !was->tag || was->distance)
		return true;
	g_autofree char *now = lookup_in(repo, "refs/tags/", was->tag);

	if (now && !g_str_has_prefix(now, pin->commit))
		fail(error, ERR_FAILED,
		     "the tag %s has moved from " SHORT_COMMIT " to " SHORT_COMMIT, was->tag,
		     pin->commit, now);
	else if (is_older_release(tag, was->tag, pin->track))
		fail(error, ERR_FAILED, "the tag %s is gone, and %s is older", was->tag, tag);
	else
		return true;
	return refuse(pin, tag, error);
}

static char *follow_pattern(struct repo *repo, const struct pin *pin, GError **error)
{
	g_autofree char *tag = repo_highest_tag(repo, pin->name, pin->track);

	if (tag)
		return check_tag(repo, pin, tag, error) ? lookup_in(repo, "refs/tags/", tag) : NULL;
	fail(error, ERR_INVALID, "no final release among the tags of %s matches %s",
	     repo_name(repo), pin->track);
	return or_null(fail_hint(error,
				 "a pattern passes over dev, alpha, beta and rc tags; "
				 "`pkgtool pin %s --to TAG` takes any",
				 pin->name));
}

static char *follow_track(struct repo *repo, const struct pin *pin, GError **error)
{
	if (strpbrk(pin->track, "*?["))
		return follow_pattern(repo, pin, error);
	g_autofree char *tip = lookup_in(repo, "refs/heads/", pin->track);
	g_autofree char *tagged = tip ? NULL : lookup_in(repo, "refs/tags/", pin->track);

	if (tagged)
		return check_tag(repo, pin, pin->track, error) ? g_steal_pointer(&tagged) : NULL;
	if (!tip)
		tip = repo_resolve(repo, pin->track, error);
	return tip && check_branch(repo, pin, tip, error) ? g_steal_pointer(&tip) : NULL;
}

static char *resolve_request(struct repo *repo, const char *to, GError **error)
{
	g_autofree char *pasted = strstr(to, "://") ? commit_from_text(to, NULL) : NULL;

	return repo_resolve(repo, pasted ? pasted : to, error);
}

static bool move_root(struct pin_work *work, struct pin *pin, const char *to, GError **error)
{
	struct repo *repo = pin_repo(work, pin, error);

	if (!repo || (!to && !repo_fetch(repo, error)))
		return fail_pin(error, pin, "url");
	char *commit = to ? resolve_request(repo, to, error) : follow_track(repo, pin, error);

	if (!commit)
		return fail_pin(error, pin, to ? "url" : "track");
	pin_set_commit(pin, commit);
	/* Even on the same commit, a release may have been tagged since. */
	return pin_describe(work, pin, to, error);
}

static bool move(struct pin_work *work, struct pin *pin, const char *to, GError **error)
{
	if (pin->parent)
		return pin_follow_parent(work, pin, error);
	pin->is_head &= !to;
	if (to || pin->track)
		return move_root(work, pin, to, error);
	return pin->commit || pin_fetch_commit(work, pin, error);
}

static void free_move(gpointer data)
{
	struct pin_move *change = data;

	g_free(change->old_commit);
	g_free(change->old_version);
	g_clear_pointer(&change->gained, g_ptr_array_unref);
	g_free(change);
}

bool pin_has_moved(const struct pin_move *change)
{
	return !change->pin->is_head && !str_equal(change->old_commit, change->pin->commit);
}

/* Only for show, so a history that cannot be read is no reason to fail. */
static void list_commits(struct pin_work *work, struct pin_move *change)
{
	const char *commit = change->pin->commit;

	if (!change->old_commit)
		return;
	if (g_str_has_prefix(commit, change->old_commit)) {
		str_replace(&change->old_commit, g_strdup(commit));
		change->gained = g_ptr_array_new();
		return;
	}
	struct repo *repo = pin_repo(work, change->pin, NULL);
	char *old = repo ? repo_lookup(repo, change->old_commit) : NULL;

	if (!old)
		return;
	str_replace(&change->old_commit, old);
	change->gained = repo_log(repo, old, commit, NULL);
	change->lost = change->gained ? repo_count(repo, commit, old, NULL) : 0;
}

static bool update(struct pin_work *work, struct pin *pin, const char *to, GPtrArray *moves,
		   GError **error)
{
	if (pin->tie && !tie_check_name(pin->name, error))
		return false;
	g_autoptr(Description) was = pin_description(pin);
	struct pin_move *change = g_new(struct pin_move, 1);

	*change = (struct pin_move){ pin, g_strdup(pin->commit),
				     was ? description_version(was) : NULL };
	g_ptr_array_add(moves, change);
	g_clear_pointer(&pin->version, g_free);
	if (!move(work, pin, to, error) || !pin_fill_in(work, pin, false, error) ||
	    !pin_check_requires(work, pin, error))
		return false;
	pin->updated = true;
	list_commits(work, change);
	return true;
}

static struct pin *find_named(const struct versions_file *file, const char *name, GError **error)
{
	struct pin *pin = versions_file_pin(file, name);

	if (pin)
		return pin;
	g_autoptr(GPtrArray) names = versions_file_pin_names(file);
	g_autofree char *all = strings_join(names, ", ");
	const char *near = str_nearest(name, strings_vector(names));

	fail(error, ERR_INVALID, "%s has no pin '%s'", file->text->path, name);
	if (near)
		fail_hint(error, "did you mean '%s'?", near);
	else if (*all)
		fail_hint(error, "its pins are %s", all);
	return NULL;
}

/* The pins that the user asked for, without those that only follow them. */
static GPtrArray *choose(const struct versions_file *file, const char *const *names, GError **error)
{
	g_autoptr(GPtrArray) chosen = g_ptr_array_new();

	for (; names && *names; names++) {
		struct pin *pin = find_named(file, *names, error);

		if (!pin)
			return NULL;
		g_ptr_array_add(chosen, pin);
	}
	if (chosen->len)
		return g_steal_pointer(&chosen);
	for (unsigned i = 0; i < file->pins->len; i++)
		if (!((struct pin *)file->pins->pdata[i])->parent)
			g_ptr_array_add(chosen, file->pins->pdata[i]);
	return g_steal_pointer(&chosen);
}

static bool check_target(const GPtrArray *chosen, GError **error)
{
	if (chosen->len != 1) {
		fail(error, ERR_INVALID, "--to moves one pin");
		return fail_hint(error, "name it: pkgtool pin NAME --to REV");
	}
	const struct pin *pin = chosen->pdata[0];

	if (!pin->parent)
		return true;
	fail(error, ERR_INVALID, "pin %s is `from` %s, whose commit decides it", pin->name,
	     pin->from);
	return fail_hint(error, "move %s instead, or remove the `from` line", pin->from);
}

static bool is_affected(GPtrArray *chosen, const struct pin *pin)
{
	return pin && (g_ptr_array_find(chosen, pin, NULL) || is_affected(chosen, pin->parent));
}

GPtrArray *pins_update(struct versions_file *file, const char *const *names, const char *to,
		       GError **error)
{
	g_autoptr(GPtrArray) chosen = choose(file, names, error);
	g_autoptr(GPtrArray) pins = pins_parents_first(file);
	g_autoptr(GPtrArray) moves = g_ptr_array_new_with_free_func(free_move);
	g_autoptr(RepoPool) repos = repo_pool_new();
	struct pin_work work = { file, repos };

	if (!chosen || (to && !check_target(chosen, error)))
		return NULL;
	for (unsigned i = 0; i < pins->len; i++)
		if (is_affected(chosen, pins->pdata[i]) &&
		    !update(&work, pins->pdata[i], to, moves, error))
			return NULL;
	return g_steal_pointer(&moves);
}
