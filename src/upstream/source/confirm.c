#include "upstream/source/confirm.h"

#include "base/cancel.h"
#include "base/hash.h"
#include "base/repo_url.h"
#include "base/report.h"
#include "base/str.h"
#include "upstream/git/checkout_edits.h"
#include "upstream/git/tree.h"

#define NOTES_FILE "../checkouts"
#define NOTES_MAX_BYTES (16 << 20)

/* A commit that the package records. */
struct claim {
	const char *name, *commit;
	char *url;    /* NULL if other checkouts of its repository say nothing about the package */
	char *folder; /* of its own checkout, or NULL */
	const char *mirrored; /* the URL that it was checked out from; NULL for a copy */
	const struct pin *followed;
	size_t listed; /* how many patches its parent's build may apply to it */
};

struct search {
	const char *work_dir;
	GArray *claims;
	const char *notes; /* of the checkouts before the script: a note_of on each line */
};

/* `fact` is a checkout's commit, its last reset, or one of its sets of edits. */
static char *note_of(const char *folder, const char *fact)
{
	g_autofree char *text = g_strconcat(folder, "\n", fact, NULL);

	return hash_bytes(HASH_SHA256, text, strlen(text));
}

static bool was_so_before(const struct search *search, const char *folder, const char *fact)
{
	g_autofree char *note = note_of(folder, fact);

	return strstr(search->notes, note) != NULL;
}

/* Comparing a checkout's files takes time, and only these can make them differ. */
static bool may_have_edits(const GPtrArray *sources)
{
	const struct source *only = sources->len == 1 ? sources->pdata[0] : NULL;

	return !only || only->patches->len || only->dirty;
}

bool sources_note_checkouts(const GPtrArray *sources, const char *work_dir, GError **error)
{
	g_autofree char *root = path_resolve(work_dir);
	g_autofree char *path = g_canonicalize_filename(NOTES_FILE, root);
	g_autoptr(GPtrArray) folders = checkouts_find(root);
	g_autoptr(GPtrArray) notes = strings_new();

	for (guint i = 0; i < folders->len; i++) {
		g_autoptr(CheckoutState) state = checkout_state_read(folders->pdata[i], root, NULL);

		/* What cannot be read is reported after the script, if it matters. */
		if (!state || !state->base)
			continue;
		g_autoptr(GPtrArray) facts =
			checkout_edits(state, may_have_edits(sources), NULL) ?: strings_new();

		strings_add_all(facts, STRV(state->base, state->last_reset));
		for (guint j = 0; j < facts->len; j++)
			g_ptr_array_add(notes, note_of(folders->pdata[i], facts->pdata[j]));
	}
	g_autofree char *text = strings_join(notes, "\n");

	return !*text || fs_write_scratch(path, text, strlen(text), 0644, error);
}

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
	struct claim claim = { source->name, source->commit, source_repository(source),
			       source->refs ? g_strdup(folder) : NULL,
			       is_git ? source->location : NULL };

	g_array_append_val(search->claims, claim);
	for (guint i = 0; i < source->submodules->len; i++) {
		const struct submodule *submodule = source->submodules->pdata[i];
		struct claim inner = { submodule->path, submodule->commit,
				       .folder = path_join(folder, submodule->path),
				       .mirrored = is_git ? submodule->url : NULL };

		g_array_append_val(search->claims, inner);
	}
}

static bool is_among(const char *url, const GPtrArray *origins)
{
	for (guint i = 0; i < origins->len; i++)
		if (repo_url_alike(origins->pdata[i], url))
			return true;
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

/* No error: a script may just as well remove a .git. */
static void warn_unchecked(const char *folder, const GError *failure)
{
	if (failure)
		report_warning("the checkout in %s was not checked: %s", folder, failure->message);
}

/* The commit whose files the script has put in place of those of the claim's, or NULL. */
static char *find_replacement(const struct search *search, const struct checkout_state *state,
			      const char *folder, const struct claim *claim)
{
	/* Without a reset, edits that git has no record of are the work of other tools. */
	bool was_reset = state->last_reset && !was_so_before(search, folder, state->last_reset);
	g_autoptr(GError) failure = NULL;
	g_autoptr(GPtrArray) sets = checkout_edits(state, was_reset, &failure);
	char *commit = NULL;

	warn_unchecked(folder, failure);
	for (guint i = 0; sets && !commit && i < sets->len; i++)
		if (!was_so_before(search, folder, sets->pdata[i]))
			commit = checkout_edits_origin(state, sets->pdata[i], claim->mirrored,
						       claim->listed);
	return commit;
}

static char *other_commit(const struct search *search, const struct checkout_state *state,
			  const char *folder, const struct claim *claim)
{
	if (!is_at(state, claim->commit) && !was_so_before(search, folder, state->base))
		return g_strdup(state->base);
	for (guint i = 0; i < state->visited->len; i++)
		if (!str_equal(state->visited->pdata[i], claim->commit) &&
		    !was_so_before(search, folder, state->visited->pdata[i]))
			return g_strdup(state->visited->pdata[i]);
	return NULL;
}

static bool check_own(const struct search *search, struct checkout_state *state, const char *folder,
		      const struct claim *claim, GError **error)
{
	/* Its reflog starts with the script, so it need not name the commit that it had then. */
	if (!state->base)
		state->base = g_strdup(claim->commit);
	g_autofree char *other = other_commit(search, state, folder, claim)
					 ?: find_replacement(search, state, folder, claim);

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

static const struct claim *claim_of(const struct search *search, const char *commit)
{
	for (guint i = 0; i < search->claims->len; i++)
		if (str_equal(claim_at(search, i)->commit, commit))
			return claim_at(search, i);
	return NULL;
}

/* True if the claim's commit has a submodule in `folder`, at `commit`. */
static bool has_gitlink(const struct claim *claim, const char *folder, const char *commit)
{
	const char *path = claim->folder ? path_within(folder, claim->folder) : NULL;
	g_autoptr(Repo) repo = path ? repo_open_in_place(claim->folder, NULL) : NULL;
	g_autoptr(GPtrArray) submodules = repo ? repo_submodules(repo, claim->commit, NULL) : NULL;

	for (guint i = 0; submodules && i < submodules->len; i++) {
		const struct submodule *submodule = submodules->pdata[i];

		if (str_equal(submodule->path, path))
			return str_equal(submodule->commit, commit);
	}
	return false;
}

/* The claim of the checkout's repository, unless that provides for its commit. */
static const struct claim *broken_claim(const struct search *search,
					const struct checkout_state *state, const char *folder)
{
	g_autoptr(GPtrArray) origins = checkout_origins(state);

	for (guint i = 0; i < search->claims->len; i++) {
		const struct claim *claim = claim_at(search, i);

		if (claim->url && is_checkout_of(state, origins, claim) &&
		    !has_gitlink(claim, folder, state->base))
			return claim;
	}
	return NULL;
}

static bool check_fetched(const struct search *search, const struct checkout_state *state,
			  const char *folder, GError **error)
{
	if (!state->base || !state->has_index)
		return true;
	const struct claim *claim = claim_of(search, state->head) ?: claim_of(search, state->base);
	g_autofree char *where = path_relative_to(folder, search->work_dir);

	if (claim) {
		g_autofree char *other = find_replacement(search, state, folder, claim);

		return !other || claim_of(search, other) ||
		       fail_fetched(claim, other, where, error);
	}
	claim = was_so_before(search, folder, state->base) ? NULL
							   : broken_claim(search, state, folder);
	return !claim || fail_fetched(claim, state->base, where, error);
}

/* Of two sources in one folder, the later has its .git there. */
static bool check_checkout(const struct search *search, const char *folder, GError **error)
{
	g_autofree char *step_folder = g_path_get_dirname(search->work_dir);
	g_autoptr(GError) failure = NULL;
	g_autoptr(CheckoutState) state = checkout_state_read(folder, step_folder, &failure);

	warn_unchecked(folder, failure);
	for (guint i = search->claims->len; state && i--;) {
		const struct claim *claim = claim_at(search, i);

		if (str_equal(claim->folder, folder) && repo_has_commit(state->repo, claim->commit))
			return check_own(search, state, folder, claim, error);
	}
	return !state || check_fetched(search, state, folder, error);
}

static bool check_below(const struct search *search, const char *root, GError **error)
{
	g_autoptr(GPtrArray) folders = checkouts_find(root);

	for (guint i = 0; i < folders->len; i++)
		if (!check_checkout(search, folders->pdata[i], error))
			return false;
	return cancel_check(error);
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
		     const GPtrArray *followed, const char *work_dir, const GPtrArray *folders,
		     GError **error)
{
	g_autofree char *root = path_resolve(work_dir);
	g_autoptr(GArray) claims = g_array_new(false, false, sizeof(struct claim));
	g_autofree char *notes_path = g_canonicalize_filename(NOTES_FILE, root);
	g_autofree char *notes = fs_read(notes_path, NOTES_MAX_BYTES, NULL, NULL);
	struct search search = { root, claims, notes ?: "" };

	g_array_set_clear_func(claims, clear_claim);
	for (guint i = 0; i < followed->len; i++) {
		const struct followed *one = followed->pdata[i];
		struct claim claim = { one->pin->name, followed_commit(one),
				       pin_location(versions, one->pin), .followed = one->pin,
				       .listed = one->entry ? one->entry->patches->len : 0 };

		g_array_append_val(claims, claim);
		if (!check_pin_file(versions, one, root, error))
			return false;
	}
	for (guint i = 0; i < sources->len; i++)
		if (((const struct source *)sources->pdata[i])->commit)
			add_source(&search, sources->pdata[i]);
	for (guint i = 0; claims->len && i < folders->len; i++)
		if (!check_below(&search, folders->pdata[i], error))
			return false;
	return true;
}
