#include "upstream/pins/pins.h"

#include "base/repo_url.h"
#include "base/report.h"
#include "base/str.h"
#include "upstream/git/describe.h"
#include "upstream/git/repo.h"
#include "upstream/git/work_tree.h"
#include "upstream/pins/follow.h"

static bool check_requires(struct pin_work *work, struct pin *pin, enum pins_purpose purpose,
			   GError **error)
{
	g_autoptr(GError) failure = NULL;

	if (purpose == PINS_TO_RENDER || pin_check_requires(work, pin, &failure))
		return true;
	if (purpose == PINS_TO_BUILD || error_is(failure, ERR_CANCELLED))
		return fail_with(error, &failure);
	report_warning("%.*s", (int)strcspn(failure->message, "\n"), failure->message);
	return true;
}

static bool take_missing_from_parent(struct pin_work *work, struct pin *pin, GError **error)
{
	g_autofree char *written = g_strdup(pin->commit);

	if (pin->commit && pin->url)
		return true;
	if (!pin_follow_parent(work, pin, error))
		return false;
	if (!written)
		return true;
	pin_set_commit(pin, g_steal_pointer(&written));
	g_clear_pointer(&pin->entry, pin_entry_unref);
	return true;
}

static bool follows_head(const struct pin *pin)
{
	return pin->parent && !pin->before && (pin->parent->is_head || follows_head(pin->parent));
}

/* The lines of a pin that follows the checkout may be from another commit of it. */
static bool keep_up(struct pin_work *work, struct pin *pin, GError **error)
{
	if (!follows_head(pin) || pin->given)
		return true;
	return pin_read_parent(work, pin, error) &&
	       (str_equal(pin->commit, pin->entry->commit) || pin_follow_parent(work, pin, error));
}

/* A build that matches another can do without the parent's tree, unless it needs the patches. */
static bool consult_parent(struct pin_work *work, struct pin *pin, enum pins_purpose purpose,
			   GError **error)
{
	if (!pin->parent || purpose == PINS_TO_RENDER)
		return true;
	if (purpose == PINS_TO_BUILD)
		return pin_check_parent(work, pin, error);
	return pin_read_parent(work, pin, pin->applies_patches ? error : NULL) ||
	       !pin->applies_patches;
}

static bool complete(struct pin_work *work, struct pin *pin, enum pins_purpose purpose,
		     GError **error)
{
	if (!pin->commit && !pin->parent && !pin_fetch_commit(work, pin, error))
		return false;
	return take_missing_from_parent(work, pin, error) && keep_up(work, pin, error) &&
	       pin_fill_in(work, pin, purpose == PINS_TO_RENDER, error) &&
	       consult_parent(work, pin, purpose, error) &&
	       check_requires(work, pin, purpose, error);
}

bool pins_complete(struct versions_file *file, enum pins_purpose purpose, GError **error)
{
	g_autoptr(RepoPool) repos = repo_pool_new();
	g_autoptr(GPtrArray) pins = pins_parents_first(file);
	struct pin_work work = { file, repos };

	for (unsigned i = 0; i < pins->len; i++)
		if (!complete(&work, pins->pdata[i], purpose, error))
			return false;
	return true;
}

char *pin_variant_key(const struct pin *pin, const char *suffix)
{
	return g_strdelimit(g_strconcat(pin->name, suffix, NULL), "-", '_');
}

static void set_variant_value(struct text_map *values, const struct pin *pin, const char *suffix,
			      const char *value)
{
	g_autofree char *key = pin_variant_key(pin, suffix);

	text_map_set(values, key, value);
}

struct text_map *pins_variant_values(const struct versions_file *file)
{
	struct text_map *values = text_map_new();

	for (unsigned i = 0; file && i < file->pins->len; i++) {
		const struct pin *pin = file->pins->pdata[i];
		g_autofree char *url = pin_public_url(file, pin);

		set_variant_value(values, pin, "_url", url);
		set_variant_value(values, pin, "_commit", pin->commit);
		set_variant_value(values, pin, "_version", pin->version);
	}
	return values;
}

char *pin_portable_url(const struct versions_file *file, const struct pin *pin)
{
	g_autofree char *url = pin_public_url(file, pin);
	g_autoptr(WorkTree) tree =
		url && g_path_is_absolute(url) ? work_tree_find(url, NULL) : NULL;

	if (tree && str_equal(tree->root, url) && tree->remote && !repo_url_is_local(tree->remote))
		return g_strdup(tree->remote);
	return url && !repo_url_is_relative(pin->url) ? g_steal_pointer(&url) : NULL;
}

static void keep_lines(struct pin *pin)
{
	if (pin->before)
		return;
	pin->before = g_new(struct pin_lines, 1);
	*pin->before = (struct pin_lines){ g_strdup(pin->url), g_strdup(pin->commit),
					   g_strdup(pin->describe) };
}

/* Takes `commit`. */
static void move_for_run(const struct versions_file *file, struct pin *pin, char *commit)
{
	keep_lines(pin);
	pin_set_commit(pin, commit);
	for (unsigned i = 0; i < file->pins->len; i++) {
		struct pin *follower = file->pins->pdata[i];

		if (follower->parent != pin)
			continue;
		g_clear_pointer(&follower->patched, pin_entry_unref);
		if (!follower->given)
			move_for_run(file, follower, NULL);
	}
}

bool pins_set(struct versions_file *file, struct pin *pin, const struct pin_choice *choice,
	      GError **error)
{
	g_autoptr(RepoPool) repos = repo_pool_new();
	struct pin_work work = { file, repos };

	if (!pin->url && !pins_complete(file, PINS_TO_RENDER, error))
		return false;
	keep_lines(pin);
	if (choice->url)
		str_replace(&pin->url, g_strdup(choice->url));
	struct repo *repo = pin_repo(&work, pin, error);
	char *commit = repo ? repo_resolve(repo, choice->rev, error) : NULL;

	if (!commit)
		return fail_pin(error, pin, "url");
	pin->given = true;
	move_for_run(file, pin, commit);
	if (repo_version_tag(repo, choice->rev)) {
		g_clear_pointer(&pin->version, g_free);
		if (!pin_describe(&work, pin, choice->rev, error))
			return false;
	}
	if (choice->version)
		str_replace(&pin->version, g_strdup(choice->version));
	return true;
}

void pins_take_patched(struct versions_file *file, struct pin *pin, const struct pin_entry *entry)
{
	keep_lines(pin);
	pin->patched = pin_entry_ref(entry);
	if (!pin->given && !str_equal(entry->url, pin->entry->url))
		str_replace(&pin->url, g_strdup(entry->url));
	if (!str_equal(entry->commit, pin->commit))
		move_for_run(file, pin, g_strdup(entry->commit));
}
