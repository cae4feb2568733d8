#include "query/pinning_tree.h"

#include "base/hash.h"
#include "base/redact.h"
#include "base/repo_url.h"
#include "base/str.h"
#include "query/exported.h"
#include "upstream/git/history.h"
#include "upstream/git/tree.h"
#include "upstream/pins/pin_file.h"

#define MAX_LISTED 12

struct pinning_tree *pinning_tree_new(struct repo *repo, const char *commit,
				      const struct answer *pinned_as)
{
	struct pinning_tree *tree = g_new(struct pinning_tree, 1);

	*tree = (struct pinning_tree){ repo, strings_new(), pinned_as };
	if (commit)
		strings_add(tree->commits, commit);
	return tree;
}

void pinning_tree_free(struct pinning_tree *tree)
{
	g_ptr_array_unref(tree->commits);
	g_free(tree->basis);
	g_free(tree);
}

struct pinning_tree *pinning_tree_of(struct query *query, const struct answer *answer,
				     GError **error)
{
	g_autoptr(GError) absent = NULL;
	struct repo *repo = query_any_repo_of(query, answer, &absent);

	if (!repo && (error_is(absent, ERR_CANCELLED) || !exported_knows(query, answer->commit)))
		return or_null(fail_with(error, &absent));
	return pinning_tree_new(repo, answer->commit, answer->pinned ? answer : NULL);
}

static char *resolve_tag(struct repo *repo, const char *url, const char *tag, void *query)
{
	g_autofree char *location = repo_url_follow(url, repo_name(repo), NULL);

	return location ? query_resolve_ref(query, location, tag, NULL) : NULL;
}

static struct pin_reader *reader_of(struct query *query, struct repo *repo)
{
	struct pin_reader *reader = g_hash_table_lookup(query->pin_readers, repo);

	if (!reader) {
		reader = pin_reader_new(repo);
		pin_reader_set_resolver(reader, resolve_tag, query);
		g_hash_table_insert(query->pin_readers, repo, reader);
	}
	return reader;
}

/* Templates and scripts mention their own project, at one of its own revisions. */
static bool is_own_project(struct repo *repo, const struct tree_pin *pin)
{
	g_autofree char *own = repo_url_base_name(repo_name(repo));
	g_autofree char *named = repo_url_base_name(pin->url ?: own);
	g_autofree char *commit = repo_lookup(repo, pin->ref);

	return commit &&
	       (g_str_has_prefix(commit, pin->commit ?: pin->ref) || pin_names_equal(own, named));
}

static bool fits(struct repo *repo, const struct tree_pin *pin, enum name_fit fit)
{
	if (pin->nameless || pin->by_words)
		return fit >= (pin->nameless ? FIT_ANY : FIT_WORDS);
	return fit != FIT_NAMESAKE || !is_own_project(repo, pin);
}

static struct tree_pin *find_pin(struct query *query, struct repo *repo, const char *commit,
				 const struct pin_wish *wish, GError **error)
{
	g_autoptr(TreePin) pin =
		pin_reader_find(reader_of(query, repo), commit, wish->upstream, wish->place, error);

	if (!pin || wish->place || fits(repo, pin, wish->fit))
		return g_steal_pointer(&pin);
	return or_null(fail(error, ERR_NOT_FOUND,
			    "found no pin of %s in the tree at commit " SHORT_COMMIT,
			    wish->upstream, commit));
}

static char *candidate_line(struct repo *repo, const char *commit, const char *ref)
{
	g_autoptr(CommitInfo) info = repo_commit_info(repo, commit, NULL);
	g_autofree char *time = str_utc_minute(info ? info->time : 0);

	return g_strdup_printf("commit %s of %s pins %s", commit, time, ref);
}

/* `refs` has what each commit pins. A long list shows only where that changes. */
static bool fail_differing(const struct pinning_tree *tree, const GPtrArray *refs,
			   const char *upstream, GError **error)
{
	g_autoptr(GPtrArray) lines = strings_new();

	for (guint i = 0; i < refs->len; i++)
		if (refs->len <= MAX_LISTED || !i || !str_equal(refs->pdata[i], refs->pdata[i - 1]))
			g_ptr_array_add(lines, candidate_line(tree->repo, tree->commits->pdata[i],
							      refs->pdata[i]));
	g_autofree char *list = strings_join_first(lines, MAX_LISTED, "\n  ");

	fail(error, ERR_NO_ANSWER,
	     "ambiguous: %u commits could have this version, and they differ on %s:\n  %s",
	     refs->len, upstream, list);
	return fail_hint(error,
			 "a version with +gHASH, or a build string with gHASH, settles which");
}

/* A fork may have a tag of the same name on another commit. */
static char *pinned_revision(const struct tree_pin *pin)
{
	if (!pin || pin->commit)
		return g_strdup(pin ? pin->commit : "nothing");
	g_autofree char *url = pin->url ? redact_url(pin->url) : NULL;

	return g_strconcat(pin->ref, url ? " of " : NULL, url, NULL);
}

static struct tree_pin *find_agreed_pin(struct query *query, const struct pinning_tree *tree,
					const struct pin_wish *wish, GError **error)
{
	g_autoptr(GPtrArray) refs = strings_new();
	g_autoptr(GError) unpinned = NULL;
	g_autoptr(TreePin) first = NULL;
	bool agreed = true;

	if (!repo_need_trees(tree->repo, tree->commits, error))
		return NULL;
	for (guint i = 0; i < tree->commits->len; i++) {
		g_clear_error(&unpinned);
		g_autoptr(TreePin) pin =
			find_pin(query, tree->repo, tree->commits->pdata[i], wish, &unpinned);

		if (!pin && !error_is(unpinned, ERR_NOT_FOUND))
			return or_null(fail_with(error, &unpinned));
		g_ptr_array_add(refs, pinned_revision(pin));
		agreed &= str_equal(refs->pdata[i], refs->pdata[0]);
		if (!first)
			first = g_steal_pointer(&pin);
	}
	if (!agreed)
		return or_null(fail_differing(tree, refs, wish->upstream, error));
	return first ? g_steal_pointer(&first) : or_null(fail_with(error, &unpinned));
}

/* Where a tag of the pin can be looked up, or NULL. */
static char *tag_repository(const struct query *query, const struct pin_wish *wish, const char *url)
{
	const struct pin *pin = query_pin(query, wish->upstream, url);
	const struct history *section = query_history_named(query, wish->upstream);

	if (wish->repository || url)
		return g_strdup(wish->repository ?: url);
	if (pin && pin->url)
		return pin_location(query->files->pdata[0], pin);
	return section ? g_strdup(section->url) : NULL;
}

/* A tag or a short hash leads to one commit. Where a branch stood back then, nothing says. */
static char *resolve_pin(struct query *query, const struct tree_pin *pin,
			 const struct pin_wish *wish, const char *url, GError **error)
{
	if (pin->commit)
		return g_strdup(pin->commit);
	g_autofree char *location = tag_repository(query, wish, url);
	bool may_be_tag = !g_str_has_prefix(pin->ref, "refs/heads/") &&
			  (strpbrk(pin->ref, G_CSET_DIGITS) ||
			   (location && repo_history_is_at_hand(location)));
	g_autoptr(GError) cause = NULL;
	char *commit = location && may_be_tag ? query_resolve_ref(query, location, pin->ref, &cause)
					      : NULL;

	if (commit)
		return commit;
	/* An old clone may just lack the tag. */
	if (!may_be_tag ||
	    (error_is(cause, ERR_NOT_FOUND) && !g_ascii_isdigit(pin->ref[*pin->ref == 'v'])))
		return or_null(
			fail(error, ERR_NO_ANSWER,
			     "it built %s from the branch '%s' (see %s), so no commit was pinned",
			     pin->name, pin->ref, pin->path));
	if (!cause) {
		fail(&cause, ERR_NO_ANSWER, "nothing says where its repository is");
		fail_hint(&cause, "if that is a tag or a short hash, name a clone with --repo");
	}
	fail_context(&cause, "%s pins %s at '%s'", pin->path, pin->name, pin->ref);
	fail_as(&cause, ERR_NO_ANSWER);
	return or_null(fail_with(error, &cause));
}

/* The digests let `diff` see a patch that changed under the same name. */
static void add_patches(struct answer *answer, const struct tree_pin *pin, struct repo *repo,
			const char *commit)
{
	for (guint i = 0; i < pin->patches->len; i++) {
		const char *path = pin->patches->pdata[i];
		g_autofree char *text = g_strdup(text_map_get(pin->patch_texts, path))
						?: repo_read_file(repo, commit, path,
								  PIN_FILE_MAX_BYTES, NULL, NULL);
		g_autofree char *digest = text ? hash_text(HASH_SHA256, text) : NULL;

		strings_add(answer->patches, path);
		text_map_set(answer->patch_digests, path, digest);
	}
}

static void mention_unread(struct answer *answer, const struct tree_pin *pin, struct repo *repo)
{
	if (!pin->unread->len)
		return;
	g_autofree char *why = repo_why_absent(repo);
	g_autofree char *list = strings_join_first(pin->unread, MAX_LISTED, ", ");

	strings_addf(answer->caveats, "%s was not read, and may pin it too: %s", list, why);
}

static struct answer *read_answer(struct query *query, const struct pinning_tree *tree,
				  const struct pin_wish *wish, struct search_hit *hit,
				  GError **error)
{
	const char *commit = tree->commits->pdata[0];
	g_autoptr(TreePin) pin = find_agreed_pin(query, tree, wish, error);

	if (!pin)
		return NULL;
	g_autofree char *url =
		pin->url ? repo_url_follow(pin->url, repo_name(tree->repo), NULL) : NULL;
	g_autofree char *pinned = resolve_pin(query, pin, wish, url, error);
	g_autofree char *tag = pin->commit ? NULL : g_strdup_printf(", as %s", pin->ref);
	g_autofree char *others = tree->commits->len > 1 ? g_strdup_printf(" and %u more commits",
									   tree->commits->len - 1)
							 : NULL;
	g_autofree char *basis = tree->basis ? g_strdup_printf(" (%s)", tree->basis) : NULL;
	g_autofree char *where = g_strdup_printf("%s at " SHORT_COMMIT "%s%s%s", pin->path, commit,
						 others ?: "", basis ?: "", tag ?: "");

	if (!pinned)
		return NULL;
	struct answer *answer =
		hit_add_answer(hit, EVIDENCE_INFERRED, wish->upstream, url, pinned, where);

	add_patches(answer, pin, tree->repo, commit);
	mention_unread(answer, pin, tree->repo);
	answer->doubtful =
		pin->standing == PIN_SECONDARY && !wish->place && !tree_pin_is_meant_as_pin(pin);
	if (answer->doubtful)
		strings_addf(answer->caveats, "only %s pins it, and the build may not use that",
			     pin->path);
	return answer;
}

static void prepend_way(struct answer *answer, const struct answer *step)
{
	g_autoptr(GPtrArray) farther = answer->through;

	answer->through = strings_copy(step->through);
	strings_add(answer->through, step->upstream);
	strings_add_all(answer->through, strings_vector(farther));
	strings_add_all(answer->caveats, strings_vector(step->caveats));
	if (step->evidence == EVIDENCE_INFERRED)
		str_replace(&answer->source, g_strdup_printf("%s > %s: %s", step->source,
							     step->upstream, answer->source));
}

struct answer *pinning_tree_answer(struct query *query, const struct pinning_tree *tree,
				   const struct pin_wish *wish, struct search_hit *hit,
				   GError **error)
{
	g_autoptr(GError) unread = NULL;
	struct answer *answer = tree->repo ? read_answer(query, tree, wish, hit, &unread) : NULL;

	/* An export may have had a repository or a file that is not at hand now. */
	if (!answer && !error_is(unread, ERR_CANCELLED) && tree->commits->len == 1)
		answer = exported_answer(query, tree->commits->pdata[0], wish->upstream, hit,
					 unread ? NULL : &unread);
	if (!answer)
		return or_null(fail_with(error, &unread));
	answer->pinned = true;
	if (tree->pinned_as)
		prepend_way(answer, tree->pinned_as);
	return answer;
}

GPtrArray *pinning_tree_names(struct query *query, const struct pinning_tree *tree,
			      const char *place, GError **error)
{
	const char *commit = tree->commits->pdata[0];

	if (!tree->repo)
		return exported_names(query, commit);
	if (!place)
		return pin_reader_names(reader_of(query, tree->repo), commit, error);
	g_autoptr(TreePin) only =
		pin_reader_find(reader_of(query, tree->repo), commit, NULL, place, error);
	GPtrArray *names = only ? strings_new() : NULL;

	if (only)
		g_ptr_array_add(names, g_ascii_strdown(only->name, -1));
	return names;
}
