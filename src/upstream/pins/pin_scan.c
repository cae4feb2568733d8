#include "upstream/pins/pin_scan.h"

#include "base/cancel.h"
#include "base/repo_url.h"
#include "base/str.h"
#include "upstream/git/tree.h"
#include "upstream/pin_formats/bazelrc.h"
#include "upstream/pins/pin_candidates.h"

/* A small repository can have one large file at a million paths. */
#define MAX_TREE_MIB 512

/* These come on top of MAX_TREE_PINS: a tree of Go modules requires many thousands of tags. */
#define MAX_UNLISTED_PINS 100000

struct pin_reader {
	struct repo *repo;
	char *project;
	bool tries_every_file;
	pin_tag_resolver resolve;
	void *resolver_data;
	struct pin_lister *lister;
};

struct pin_reader *pin_reader_new(struct repo *repo)
{
	struct pin_reader *reader = g_new0(struct pin_reader, 1);

	reader->repo = repo;
	reader->project = repo_url_base_name(repo_name(repo));
	reader->lister = pin_lister_new(repo, false);
	return reader;
}

void pin_reader_free(struct pin_reader *reader)
{
	g_free(reader->project);
	pin_lister_free(reader->lister);
	g_free(reader);
}

struct repo *pin_reader_repo(const struct pin_reader *reader)
{
	return reader->repo;
}

void pin_reader_set_resolver(struct pin_reader *reader, pin_tag_resolver resolve, void *data)
{
	reader->resolve = resolve;
	reader->resolver_data = data;
}

char *pin_reader_resolve(const struct pin_reader *reader, const char *url, const char *tag)
{
	return reader->resolve ? reader->resolve(reader->repo, url, tag, reader->resolver_data)
			       : NULL;
}

void pin_reader_try_every_file(struct pin_reader *reader)
{
	reader->tries_every_file = true;
	pin_lister_free(reader->lister);
	reader->lister = pin_lister_new(reader->repo, true);
}

void pin_findings_free(struct pin_findings *findings)
{
	g_ptr_array_unref(findings->pins);
	g_ptr_array_unref(findings->submodules);
	g_ptr_array_unref(findings->unread);
	g_free(findings);
}

/* Without .gitmodules, a submodule is still known by its path. */
static bool add_submodules(const struct pin_tree *tree, struct pin_findings *findings,
			   GError **error)
{
	g_autoptr(GError) failure = NULL;

	if (pin_tree_add_submodules(tree, findings->submodules, &failure))
		return true;
	if (!error_is(failure, ERR_NO_ANSWER))
		return fail_with(error, &failure);
	g_autoptr(GPtrArray) entries = repo_list_tree(tree->repo, tree->commit, error);

	for (guint i = 0; entries && i < entries->len; i++) {
		const struct tree_entry *entry = entries->pdata[i];

		if (entry->kind == TREE_SUBMODULE)
			pin_text_add(&(struct pin_text){ entry->path, NULL, findings->submodules },
				     pin_file_name(entry->path), NULL, entry->id, NULL)
				->classic = true;
	}
	strings_add(findings->unread, ".gitmodules");
	findings->lacks_build_file = true;
	return entries != NULL;
}

struct pin_findings *pin_findings_of_submodules(const struct pin_tree *tree, GError **error)
{
	g_autoptr(PinFindings) findings = g_new(struct pin_findings, 1);

	*findings = (struct pin_findings){ g_ptr_array_new(), tree_pins_new(), strings_new() };
	return add_submodules(tree, findings, error) ? g_steal_pointer(&findings) : NULL;
}

static bool is_named_after(const struct pin_reader *reader, const struct pin_candidate *candidate,
			   const char *name)
{
	g_autofree char *start = g_strndup(name, MIN(strcspn(name, "-_."), 3));

	/* Most paths fail the first test, which costs far less. */
	return (strcasestr(candidate->path, start) || strcasestr(name, candidate->subject)) &&
	       (pin_names_equal(candidate->subject, name) ||
		pin_name_fits_by_words(candidate->subject, NULL, reader->project, name));
}

static bool is_promising(const struct pin_reader *reader, const struct pin_candidate *candidate,
			 const char *name)
{
	return candidate->prospect == PIN_PROSPECT_MANIFEST || candidate->is_generic ||
	       (name ? is_named_after(reader, candidate, name)
		     : candidate->prospect == PIN_PROSPECT_SMALL);
}

static bool is_wanted(const struct pin_reader *reader, const struct pin_candidate *candidate,
		      const char *name)
{
	return candidate->prospect == PIN_PROSPECT_DATA || is_promising(reader, candidate, name);
}

/*
 * Beside the pin of third_party/engine may lie the engine's licence, and nothing else of it. That
 * pin is named after the folder, or after nothing.
 */
static bool is_of_vendored_copy(const struct tree_pin *pin, const char *vendored)
{
	g_autofree char *stem =
		vendored ? g_strndup(vendored, strcspn(vendored, G_CSET_DIGITS)) : NULL;

	return stem && !strcasestr(pin->name, stem) && !strcasestr(pin->alias ?: "", stem) &&
	       !strcasestr(vendored, pin->name) && !str_equal(pin->alias, "");
}

static bool read_candidate(const struct pin_tree *tree, struct pin_candidate *candidate,
			   GError **error)
{
	size_t limit = candidate->prospect == PIN_PROSPECT_SMALL ? PIN_SMALL_FILE_MAX_BYTES
								 : PIN_FILE_MAX_BYTES;
	g_autoptr(GError) unread = NULL;
	g_autofree char *text =
		tree->folder ? pin_tree_read(tree, candidate->path, limit, NULL, &unread)
			     : repo_read_blob(tree->repo, candidate->id, limit, NULL, &unread);

	if (!text && !error_is(unread, ERR_INVALID) &&
	    !(tree->folder && error_is(unread, ERR_NOT_FOUND)))
		return fail_with(error, &unread);
	candidate->pins = tree_pins_new();
	if (text)
		pin_format_parse(&(struct pin_text){ candidate->path, text, candidate->pins });
	candidate->bytes = text ? strlen(text) : 0;
	for (guint i = 0; i < candidate->pins->len; i++) {
		struct tree_pin *pin = candidate->pins->pdata[i];

		pin->of_vendored_copy =
			is_of_vendored_copy(pin, pin_path_copy_name(candidate->licensed));
		pin->subproject_length = strlen(candidate->licensed ?: "");
		if (pin->of_vendored_copy)
			tree_pin_demote(pin, PIN_SECONDARY);
	}
	return cancel_check(error);
}

static void note_unread(const struct pin_reader *reader, const struct pin_candidate *candidate,
			const char *name, struct pin_findings *findings)
{
	enum pin_standing standing = pin_format_standing(candidate->path);

	if (standing == PIN_OF_INVENTORY || !is_promising(reader, candidate, name) ||
	    str_equal(candidate->path, ".gitmodules"))
		return;
	strings_add(findings->unread, candidate->path);
	findings->lacks_build_file |=
		standing == PIN_OF_BUILD || candidate->prospect != PIN_PROSPECT_MANIFEST;
}

static bool add_pins(struct pin_findings *findings, const struct pin_candidate *candidate,
		     GError **error)
{
	g_ptr_array_extend(findings->pins, candidate->pins, NULL, NULL);
	for (guint i = 0; i < candidate->pins->len; i++)
		findings->unlisted +=
			((const struct tree_pin *)candidate->pins->pdata[i])->unlisted;
	findings->bytes += candidate->bytes;
	if (candidate->pins->len > MAX_TREE_PINS ||
	    findings->pins->len - MIN(findings->unlisted, MAX_UNLISTED_PINS) > MAX_TREE_PINS)
		fail(error, ERR_NO_ANSWER, "with %s, the tree has over %d pins", candidate->path,
		     MAX_TREE_PINS);
	else if (findings->bytes > (size_t)MAX_TREE_MIB << 20)
		fail(error, ERR_NO_ANSWER, "with %s, the files that may hold pins have over %d MiB",
		     candidate->path, MAX_TREE_MIB);
	else
		return true;
	return fail_hint(error, "say which file counts, as PATH[:KEY], with --pin or in VERSIONS");
}

/* The candidates to read, of which a partial clone has fetched what it may. */
static GPtrArray *wanted_files(struct pin_reader *reader, const struct pin_folder *root,
			       const char *name, GError **error)
{
	g_autoptr(GPtrArray) wanted = g_ptr_array_new();
	g_autoptr(GPtrArray) ids = strings_new();

	for (guint i = 0; i < root->candidates->len; i++) {
		struct pin_candidate *candidate = root->candidates->pdata[i];

		if (!is_wanted(reader, candidate, name))
			continue;
		g_ptr_array_add(wanted, candidate);
		if (!candidate->pins)
			strings_add(ids, candidate->id);
	}
	return reader->tries_every_file || repo_need_blobs(reader->repo, ids, error)
		       ? g_steal_pointer(&wanted)
		       : NULL;
}

/*
 * Leaves out a hash that another file verifies a download with. And if the tree `has_copy` of the
 * dependency, what its other vendored projects would fetch says nothing about that copy.
 */
static void drop_false_pins(struct pin_findings *findings, bool has_copy)
{
	g_autoptr(GHashTable) checksums = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *all = findings->pins;

	for (guint i = 0; i < all->len; i++) {
		const struct tree_pin *pin = all->pdata[i];

		if (pin->checks_download && pin->key)
			g_hash_table_add(checksums, pin->key);
	}
	if (!has_copy && !g_hash_table_size(checksums))
		return;
	findings->pins = g_ptr_array_sized_new(all->len);
	for (guint i = 0; i < all->len; i++) {
		struct tree_pin *pin = all->pdata[i];

		if (!(has_copy && pin->of_vendored_copy) &&
		    (pin->url || !pin->key || !g_hash_table_contains(checksums, pin->key)))
			g_ptr_array_add(findings->pins, pin);
	}
	g_ptr_array_unref(all);
}

/* A project on its way to Bazel's modules keeps a MODULE.bazel that its builds do not read yet. */
static bool is_switched_off(const struct pin_tree *tree, const struct pin_candidate *candidate)
{
	g_autofree char *options = str_equal(candidate->path, "MODULE.bazel")
					   ? repo_read_file(tree->repo, tree->commit, ".bazelrc",
							    PIN_FILE_MAX_BYTES, NULL, NULL)
					   : NULL;

	return options && bazelrc_disables_modules(options);
}

struct pin_findings *pin_scan(struct pin_reader *reader, const struct pin_tree *tree,
			      const char *name, GError **error)
{
	const struct pin_folder *root = pin_lister_root(reader->lister, tree->commit, error);
	g_autoptr(GPtrArray) files = root ? wanted_files(reader, root, name, error) : NULL;
	g_autoptr(PinFindings) findings = files ? pin_findings_of_submodules(tree, error) : NULL;

	if (!findings)
		return NULL;
	for (guint i = 0; i < findings->submodules->len; i++) {
		struct tree_pin *submodule = findings->submodules->pdata[i];

		submodule->is_submodule = true;
		/* An example's submodule never answers, but a message may point to it. */
		if (tree_path_is_aside(submodule->path)) {
			submodule->classic = false;
			tree_pin_demote(submodule, PIN_OF_INVENTORY);
		}
		g_ptr_array_add(findings->pins, submodule);
	}
	for (guint i = 0; i < files->len; i++) {
		struct pin_candidate *candidate = files->pdata[i];

		if (is_switched_off(tree, candidate))
			continue;
		if (!candidate->pins && !repo_has_blob(reader->repo, candidate->id))
			note_unread(reader, candidate, name, findings);
		else if ((!candidate->pins && !read_candidate(tree, candidate, error)) ||
			 !add_pins(findings, candidate, error))
			return NULL;
	}
	drop_false_pins(findings, name && pin_names_contain(root->copies, name));
	return g_steal_pointer(&findings);
}
