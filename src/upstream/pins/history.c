#include "upstream/pins/history.h"

#include "base/repo_url.h"
#include "base/str.h"
#include "conda/version.h"
#include "conda/wheel.h"
#include "upstream/pins/history_schemes.h"
#include "upstream/pins/version_files.h"

/* v0.3.4-cu121 beside v0.3.4 is a build of that version, and no version of its own. */
static bool is_flavour_tag(const struct version_tag *tag, GHashTable *names)
{
	g_autofree char *start = g_strdup(tag->name);

	for (char *end; (end = strrchr(start, '-'));) {
		*end = '\0';
		if (!g_ascii_isalpha(end[1]) || !g_hash_table_contains(names, start))
			continue;
		g_autofree char *pre_release = wheel_normalise_version(tag->version);

		return !pre_release;
	}
	return false;
}

/* The highest tag whose fit lies in a range, or NULL. */
static const struct version_tag *last_tag(const GPtrArray *tags, enum tag_fit worst,
					  enum tag_fit best)
{
	const struct version_tag *last = NULL;

	for (guint i = 0; i < tags->len; i++) {
		const struct version_tag *tag = tags->pdata[i];

		if (tag->fit >= worst && tag->fit <= best &&
		    (!last || version_compare(tag->version, last->version) > 0))
			last = tag;
	}
	return last;
}

static const struct version_tag *last_own_tag(const GPtrArray *tags)
{
	return last_tag(tags, TAG_OF_PROJECT, TAG_OF_PACKAGE);
}

/* Tags such as python-v1.2 are the package's own if the Python project there has its name. */
static GPtrArray *tags_for(struct repo *repo, const char *package)
{
	GPtrArray *tags = repo_version_tags(repo, package, NULL);

	/* v1.10.x follows a branch. */
	for (guint i = tags->len; i-- > 0;)
		if (g_str_has_suffix(((struct version_tag *)tags->pdata[i])->name, ".x"))
			g_ptr_array_remove_index(tags, i);
	const struct version_tag *binding = last_tag(tags, TAG_OF_BINDING, TAG_OF_BINDING);

	if (binding && version_files_name(repo, binding->commit, package))
		tags_refit(tags, TAG_OF_BINDING, TAG_OF_PACKAGE);
	return tags;
}

/* While a package gets tags of its own, a version without one was never released. */
static bool may_stand_in(const struct version_tag *tag, const struct version_tag *last_own)
{
	return tag->fit >= TAG_OF_SIBLING && !tag_fits(tag) && tag_is_final(tag->name) &&
	       (!last_own || version_compare(tag->version, last_own->version) > 0);
}

static void add_confirmed(struct repo *repo, const char *package, const GPtrArray *tags,
			  GPtrArray *versions)
{
	const struct version_tag *last_own = last_own_tag(tags);
	g_autoptr(GPtrArray) commits = strings_new(), unconfirmed = strings_new();

	for (guint i = 0; i < tags->len; i++) {
		const struct version_tag *tag = tags->pdata[i];

		if (!may_stand_in(tag, last_own))
			continue;
		strings_add(commits, tag->commit);
		strings_add(unconfirmed, tag->version);
	}
	if (!commits->len || !version_files_need(repo, commits, package, NULL))
		return;
	for (guint i = 0; i < commits->len; i++) {
		g_autofree char *file = version_files_confirm(repo, commits->pdata[i], package,
							      unconfirmed->pdata[i]);

		if (file)
			strings_add(versions, unconfirmed->pdata[i]);
	}
}

GPtrArray *history_versions(struct repo *repo, const char *package)
{
	g_autoptr(GPtrArray) tags = tags_for(repo, package);
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *versions = strings_new();

	/* A tag comes before those that extend its name. */
	for (guint i = 0; i < tags->len; i++) {
		struct version_tag *tag = tags->pdata[i];

		g_hash_table_add(names, tag->name);
		if (tag_fits(tag) && !is_flavour_tag(tag, names))
			strings_add(versions, tag->version);
	}
	add_confirmed(repo, package, tags, versions);
	return versions;
}

char *history_named_hash(const char *version, const char *build)
{
	g_autoptr(NightlyVersion) nightly = nightly_version_parse(version, build);

	return g_strdup(nightly->hash);
}

/* Digits alone are a hash only if the repository has it. */
static bool add_hashed(const struct history_question *question, GPtrArray *commits, GError **error)
{
	const struct nightly_version *version = question->version;
	const char *hash = version->hash ?: version->digits;
	char *commit = hash ? repo_complete_hash(question->repo, hash) : NULL;

	if (commit)
		g_ptr_array_add(commits, commit);
	if (commit || !version->hash)
		return true;
	fail(error, ERR_NO_ANSWER,
	     "it was built from commit %s, which is not in %s, or is the start of several", hash,
	     repo_name(question->repo));
	return fail_hint(error, "without the hash, the rest of the version answers");
}

/* The `struct version_tag`s of any fit that have the version, in any spelling. */
static GPtrArray *tags_of_version(const GPtrArray *tags, const char *version)
{
	g_autofree char *wanted = version_canonical(version);
	GPtrArray *found = g_ptr_array_new();

	for (guint i = 0; i < tags->len; i++) {
		const struct version_tag *tag = tags->pdata[i];
		g_autofree char *tagged = version_canonical(tag->version);

		if (version_compare(tagged, wanted) == 0)
			g_ptr_array_add(found, tags->pdata[i]);
	}
	return found;
}

/* 1.0 and 1.0.0 are equal versions, so of two tags that fit alike, the same spelling wins. */
static int tag_rank(const struct version_tag *tag, const char *version)
{
	g_autofree char *tagged = version_canonical(tag->version);
	g_autofree char *wanted = version_canonical(version);

	return 3 * (int)tag->fit + str_equal(tagged, wanted) + str_equal(tag->version, version);
}

/* Under another name than its own, a package could be any of those that the repository tags. */
static bool is_rival(const struct version_tag *tag, const struct version_tag *best)
{
	return best->fit == TAG_OF_PROJECT &&
	       (tag->fit == TAG_OF_BINDING ||
		(*best->series && tag->fit != TAG_UNRELATED && strchr(tag->version, '.')));
}

static void add_tagged(const GPtrArray *tags, const char *version, GPtrArray *commits, char **basis)
{
	g_autoptr(GPtrArray) found = tags_of_version(tags, version);
	const struct version_tag *best = NULL;

	for (guint i = 0; i < found->len; i++)
		if (!best || tag_rank(found->pdata[i], version) > tag_rank(best, version))
			best = found->pdata[i];
	if (!best || !tag_fits(best))
		return;
	for (guint i = 0; i < found->len; i++) {
		const struct version_tag *tag = found->pdata[i];

		if (tag_rank(tag, version) == tag_rank(best, version) || is_rival(tag, best))
			strings_add_unique(commits, tag->commit);
	}
	if (best->fit == TAG_OF_PROJECT && *best->series)
		str_replace(basis, g_strdup_printf("by the tag %s", best->name));
}

/* Packagers make the version 0.0.1234 of the tag b1234. */
static void add_build_tag(const GPtrArray *tags, const char *number, GPtrArray *commits,
			  char **basis)
{
	for (guint i = 0; i < tags->len; i++) {
		const struct version_tag *tag = tags->pdata[i];

		if (!tag_fits(tag) || !tag_is_build_number(tag->name) ||
		    !str_equal(tag->version, number))
			continue;
		strings_add(commits, tag->commit);
		str_replace(basis, g_strdup_printf("by the tag %s", tag->name));
	}
}

/* 0.3.4+cu121 may be from v0.3.4-cu121, or from v0.3.4 if that tag was made afterwards. */
static void add_own_tags(const struct history_question *question, const char *whole,
			 GPtrArray *commits, char **basis)
{
	const struct nightly_version *version = question->version;

	add_tagged(question->tags, whole, commits, basis);
	if (!commits->len && g_str_has_prefix(whole, "0.0."))
		add_build_tag(question->tags, whole + strlen("0.0."), commits, basis);
	if (commits->len || !version->local)
		return;
	g_autofree char *flavoured = g_strconcat(version->public, ".", version->local, NULL);

	if (g_ascii_isalpha(*version->local))
		add_tagged(question->tags, flavoured, commits, basis);
	if (commits->len || version->is_plain)
		add_tagged(question->tags, version->public, commits, basis);
}

/* One of a repository's several packages may have versions of its own, and yet no tags. */
static bool check_shares_version(const struct history_question *question, const GPtrArray *commits,
				 GError **error)
{
	const char *package = question->package;
	g_autofree char *project = repo_url_base_name(repo_name(question->repo));

	if (wheel_names_equal(project, package) ||
	    last_tag(question->tags, TAG_OF_PACKAGE, TAG_OF_PACKAGE))
		return true;
	for (guint i = 0; i < commits->len; i++) {
		g_autofree char *file = version_files_deny(question->repo, commits->pdata[i],
							   package, question->version->public);

		if (file)
			return fail(
				error, ERR_NO_ANSWER,
				"the tag with this version is the repository's, and there %s gives "
				"%s another version",
				file, package);
	}
	return true;
}

/* The tag v2.0.dev0 may only open the work on 2.0, all of whose builds then have its version. */
static bool check_is_one_commit(const struct history_question *question, const GPtrArray *commits,
				GError **error)
{
	g_autofree char *version = version_canonical(question->version->public);
	bool may_open = g_str_has_suffix(version, ".dev0") || g_str_has_suffix(version, "a0");

	for (guint i = 0; may_open && i < commits->len; i++) {
		g_autofree char *file = version_files_spell(question->repo, commits->pdata[i],
							    question->package, version);

		if (!file)
			continue;
		fail(error, ERR_NO_ANSWER,
		     "this version is written in %s, so the commits after its tag have it too",
		     file);
		return fail_hint(
			error,
			"a version with +gHASH, or a build string with gHASH, settles which");
	}
	return true;
}

/* Another package's tag answers only if the files there give this one the same version. */
static bool add_sibling_tags(const struct history_question *question, GPtrArray *commits,
			     char **basis, GError **error)
{
	const char *version = question->version->public, *package = question->package;
	g_autoptr(GPtrArray) found = tags_of_version(question->tags, version);
	const struct version_tag *last_own = last_own_tag(question->tags), *refused = NULL;

	for (guint i = 0; i < found->len; i++) {
		const struct version_tag *tag = found->pdata[i];
		g_autofree char *file = may_stand_in(tag, last_own)
						? version_files_confirm(question->repo, tag->commit,
									package, version)
						: NULL;

		if (!file) {
			refused = tag->fit >= TAG_OF_SIBLING ? tag : refused;
			continue;
		}
		strings_add_unique(commits, tag->commit);
		str_replace(basis, g_strdup_printf("by the tag %s, where %s gives %s this version",
						   tag->name, file, package));
	}
	if (commits->len || !refused)
		return true;
	return fail(error, ERR_NO_ANSWER,
		    "%s has no tag for this version. The tag %s is another package's, and nothing "
		    "shows that %s %s was made from it",
		    package, refused->name, package, version);
}

static GPtrArray *untagged_commits(const struct history_question *question, char **basis,
				   GError **error)
{
	const struct nightly_version *version = question->version;
	g_autoptr(GPtrArray) commits = strings_new();

	if (!version->is_plain) {
		fail(error, ERR_NO_ANSWER, "+%s is neither a commit nor a known flavour of build",
		     version->local);
		return or_null(fail_hint(error, "if it has the sources of %s, ask for that version",
					 version->public));
	}
	if (!add_sibling_tags(question, commits, basis, error))
		return NULL;
	if (commits->len)
		return g_steal_pointer(&commits);
	*basis =
		g_strdup(version->day ? "by the version's date" : "by counting commits from a tag");
	return version->day ? history_dated(question, error) : history_counted(question, error);
}

GPtrArray *history_commits(struct repo *repo, const char *package, const char *version,
			   const char *build, char **basis, GError **error)
{
	g_autoptr(NightlyVersion) nightly = nightly_version_parse(version, build);
	g_autoptr(GPtrArray) tags = tags_for(repo, package);
	struct history_question question = { repo, package, tags, nightly };
	g_autoptr(GPtrArray) commits = strings_new();
	g_autofree char *words = NULL;

	if (!add_hashed(&question, commits, error))
		return NULL;
	if (!commits->len) {
		add_own_tags(&question, version, commits, &words);
		if (!check_shares_version(&question, commits, error) ||
		    !check_is_one_commit(&question, commits, error))
			return NULL;
	}
	g_autoptr(GPtrArray) found = commits->len ? g_ptr_array_ref(commits)
						  : untagged_commits(&question, &words, error);

	if (found && !found->len)
		return or_null(fail(error, ERR_NOT_FOUND, "no tag or commit of %s has version %s",
				    repo_name(repo), version));
	if (found && basis)
		*basis = g_steal_pointer(&words);
	return g_steal_pointer(&found);
}
