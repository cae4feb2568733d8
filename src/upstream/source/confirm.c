#include "upstream/source/confirm.h"

#include <unistd.h>

#include "base/cancel.h"
#include "base/repo_url.h"
#include "base/str.h"
#include "upstream/git/checkout_state.h"
#include "upstream/git/tree.h"

/* A commit that the package records. */
struct claim {
	const char *name, *commit;
	char *url;    /* NULL if other checkouts of its repository say nothing about the package */
	char *folder; /* of its own checkout, or NULL */
	const char *mirrored; /* the URL that it was checked out from; NULL for a copy */
	const struct pin *followed;
	bool dirty; /* so its index may hold anything */
};

struct search {
	const char *work_dir;
	GArray *claims;
};

static void clear_claim(gpointer data)
{
	g_free(((struct claim *)data)->url);
	g_free(((struct claim *)data)->folder);
}

static const struct claim *claim_at(const struct search *search, guint index)
{
	return &g_array_index(search->claims, struct claim, index);
}

static void add_source(const struct search *search, const struct source *source)
{
	g_autofree char *folder = source_folder(source, search->work_dir);
	bool is_git = source->spec->kind == SOURCE_GIT;
	struct claim claim = { source->name,
			       source->commit,
			       source->refs || source->pin ? g_strdup(source->location) : NULL,
			       source->refs ? g_strdup(folder) : NULL,
			       is_git ? source->location : NULL,
			       .dirty = source->dirty };

	g_array_append_val(search->claims, claim);
	for (guint i = 0; i < source->submodules->len; i++) {
		const struct submodule *submodule = source->submodules->pdata[i];
		struct claim inner = { submodule->path, submodule->commit,
				       .folder = path_join(folder, submodule->path),
				       .mirrored = is_git ? submodule->url : NULL,
				       .dirty = source->dirty };

		g_array_append_val(search->claims, inner);
	}
}

/* "host/group/name" for each way to reach a remote repository, or a local one's real path. */
static char *address_of(const char *url)
{
	g_autofree char *identity = repo_url_identity(url);

	if (repo_url_is_local(identity))
		return path_resolve(identity);
	const char *scheme_end = strstr(identity, "://");
	const char *host = scheme_end ? scheme_end + strlen("://") : identity;
	const char *user_end = memchr(host, '@', strcspn(host, "/"));

	host = user_end ? user_end + 1 : host;
	const char *path = host + strcspn(host, scheme_end ? "/" : ":");
	g_autofree char *address = g_strdup_printf("%.*s/%s", (int)strcspn(host, ":/"), host,
						   path + strspn(path, ":/"));

	return g_ascii_strdown(address, -1);
}

static bool is_among(const char *url, const GPtrArray *origins)
{
	g_autofree char *wanted = address_of(url);

	for (guint i = 0; i < origins->len; i++) {
		g_autofree char *address = address_of(origins->pdata[i]);

		if (str_equal(address, wanted))
			return true;
	}
	return false;
}

/* Shared commits also tell a mirror or a fork, whatever its URL. */
static bool is_checkout_of(const struct checkout_state *state, const GPtrArray *origins,
			   const struct claim *claim)
{
	if (is_among(claim->url, origins) || repo_has_commit(state->repo, claim->commit))
		return true;
	g_autoptr(Repo) upstream =
		repo_is_at_hand(claim->url) ? repo_open_for_reading(claim->url, NULL) : NULL;

	return upstream && repo_has_commit(upstream, state->base);
}

static bool is_at(const struct checkout_state *state, const char *commit)
{
	return str_equal(state->head, commit) || str_equal(state->base, commit);
}

static char *other_commit(const struct checkout_state *state, const struct claim *claim)
{
	if (state->base && !is_at(state, claim->commit))
		return g_strdup(state->base);
	for (guint i = 0; i < state->visited->len; i++)
		if (!str_equal(state->visited->pdata[i], claim->commit))
			return g_strdup(state->visited->pdata[i]);
	return claim->dirty ? NULL : checkout_staged_commit(state, claim->mirrored);
}

static bool check_own(const struct checkout_state *state, const struct claim *claim, GError **error)
{
	g_autofree char *other = other_commit(state, claim);

	if (!other)
		return true;
	fail(error, ERR_FAILED, "the script checked out %s in %s, but the package would record %s",
	     other, claim->name, claim->commit);
	return fail_hint(error,
			 "choose the commit in VERSIONS or in the recipe's source, and not in "
			 "the script; a second commit can be a second source");
}

static bool fail_fetched(const struct claim *claim, const char *commit, const char *where,
			 GError **error)
{
	fail(error, ERR_FAILED, "the build has %s at %s in %s, but the package would record %s",
	     claim->name, commit, where, claim->commit);
	if (claim->followed)
		return fail_hint(
			error,
			"have the build fetch what the pin file of %s names; to ship another "
			"commit, change that file with a patch in the recipe",
			claim->followed->from);
	return fail_hint(error,
			 "fetch the recorded commit, or make the other one a source of the recipe");
}

static bool check_fetched(const struct search *search, const struct checkout_state *state,
			  const char *folder, GError **error)
{
	for (guint i = 0; i < search->claims->len; i++)
		if (!state->base || is_at(state, claim_at(search, i)->commit))
			return true;
	g_autoptr(GPtrArray) origins = checkout_origins(state);
	const char *where = path_within(folder, search->work_dir);

	for (guint i = 0; i < search->claims->len; i++) {
		const struct claim *claim = claim_at(search, i);

		if (claim->url && is_checkout_of(state, origins, claim))
			return fail_fetched(claim, state->base, *where ? where : ".", error);
	}
	return true;
}

/* Of two sources in one folder, the later has its .git there. */
static bool check_checkout(const struct search *search, const char *folder, GError **error)
{
	g_autoptr(CheckoutState) state = checkout_state_read(folder, search->work_dir);

	for (guint i = search->claims->len; state && i--;) {
		const struct claim *claim = claim_at(search, i);

		if (str_equal(claim->folder, folder) && repo_has_commit(state->repo, claim->commit))
			return check_own(state, claim, error);
	}
	return !state || check_fetched(search, state, folder, error);
}

static enum walk_action visit(const struct walk_entry *entry, void *search, GError **error)
{
	if (!g_str_has_suffix(entry->path, "/.git"))
		return S_ISDIR(entry->info.st_mode) && access(entry->path, R_OK | X_OK) < 0
			       ? WALK_SKIP
			       : WALK_CONTINUE;
	g_autofree char *folder = g_path_get_dirname(entry->path);

	return check_checkout(search, folder, error) ? WALK_SKIP : WALK_FAIL;
}

/* A pin file that the script has removed or garbled names no other commit. A submodule is a
 * checkout, and is checked as one. */
static bool check_pin_file(const struct versions_file *versions, const struct followed *followed,
			   const char *work_dir, GError **error)
{
	g_autoptr(PinEntry) entry =
		followed->source ? followed_read(versions, followed, work_dir, NULL) : NULL;

	if (!entry || str_equal(entry->commit, followed_commit(followed)))
		return cancel_check(error);
	g_autofree char *folder = source_folder(followed->source, work_dir);
	g_autofree char *path = path_join(folder, entry->path);

	if (fs_is_dir(path))
		return true;
	fail(error, ERR_FAILED, "the script made %s pin %s at %s, but the package would record %s",
	     entry->path, followed->pin->name, entry->commit, followed_commit(followed));
	return fail_hint(error, "make that change with a patch in the recipe, which pin %s follows",
			 followed->pin->name);
}

bool sources_confirm(const struct versions_file *versions, const GPtrArray *sources,
		     const GPtrArray *followed, const char *work_dir, GError **error)
{
	g_autofree char *root = path_resolve(work_dir);
	g_autoptr(GArray) claims = g_array_new(false, false, sizeof(struct claim));
	struct search search = { root, claims };

	g_array_set_clear_func(claims, clear_claim);
	for (guint i = 0; i < followed->len; i++) {
		const struct followed *one = followed->pdata[i];
		struct claim claim = { one->pin->name, followed_commit(one),
				       pin_location(versions, one->pin), .followed = one->pin };

		g_array_append_val(claims, claim);
		if (!check_pin_file(versions, one, root, error))
			return false;
	}
	for (guint i = 0; i < sources->len; i++)
		if (((const struct source *)sources->pdata[i])->commit)
			add_source(&search, sources->pdata[i]);
	return !claims->len || !fs_is_dir(root) || fs_walk(root, visit, &search, error);
}
