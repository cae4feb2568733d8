#include "upstream/pins/pin_file.h"

#include "base/cancel.h"
#include "base/confined.h"
#include "base/repo_url.h"
#include "base/str.h"
#include "upstream/git/repo.h"
#include "upstream/git/tree.h"
#include "upstream/pins/pin_format.h"

/* A file that holds one hash, and perhaps a comment, is no larger than this. */
#define LONE_HASH_MAX_BYTES 2048

#define MAX_LISTED 12

/* What a pin that is named by its path says beyond its role: "engine" for engine-upstream.txt. */
static char *specific_name(const struct tree_pin *pin)
{
	const char *const *roles =
		STRV("upstream", "source", "src", "dep", "deps", "dependency", "dependencies",
		     "extern", "external", "third", "party", "thirdparty", "3rdparty", "vendor",
		     "ci", "cmake", "config", "versions");
	g_autofree char *subject = pin_label_subject(pin->name);
	g_auto(GStrv) words = g_strsplit_set(subject, "-/", -1);
	g_autoptr(GPtrArray) kept = strings_new();

	if (pin->url || pin->key)
		return NULL;
	for (char **word = words; *word; word++)
		if (!g_strv_contains(roles, *word))
			strings_add(kept, *word);
	return strings_join(kept, "-");
}

static bool pin_is_named(const struct tree_pin *pin, const char *name)
{
	g_autofree char *base = pin->url ? repo_url_base_name(pin->url) : specific_name(pin);

	return pin_names_equal(pin->name, name) || (base && pin_names_equal(base, name));
}

bool tree_path_is_aside(const char *path)
{
	const char *const *asides =
		STRV("test", "tests", "testing", "testdata", "fixtures", "example", "examples",
		     "samples", "doc", "docs", "benchmarks", "node_modules");
	g_auto(GStrv) parts = g_strsplit(path, "/", -1);

	for (char **part = parts; part[0] && part[1]; part++)
		if (g_strv_contains(asides, *part))
			return true;
	return g_str_has_suffix(path, "blame-ignore-revs");
}

/* Where the folder has a path of the tree, or would have it. NULL if the commit's copy counts. */
static char *placed_path(const struct pin_tree *tree, const char *path)
{
	const char *relative = str_empty(tree->within) ? path : path_within(path, tree->within);

	if (!tree->folder || !relative || !path_is_contained(relative))
		return NULL;
	g_autofree char *placed = path_join(tree->folder, relative);

	return fs_exists(placed) || globs_select(tree->filter, relative) ? g_steal_pointer(&placed)
									 : NULL;
}

char *pin_tree_read(const struct pin_tree *tree, const char *path, size_t limit, size_t *size,
		    GError **error)
{
	g_autofree char *placed = placed_path(tree, path);

	if (!placed)
		return repo_read_file(tree->repo, tree->commit, path, limit, size, error);
	g_autofree char *inside =
		confined_resolve(tree->folder, path_within(placed, tree->folder), NULL);

	if (!inside || !fs_is_file(inside))
		return or_null(fail(error, ERR_NOT_FOUND, "the source has no file %s", path));
	return fs_read(inside, limit, size, error);
}

static char *placed_submodule_commit(const struct pin_tree *tree, const char *path)
{
	g_autofree char *placed = placed_path(tree, path);
	g_autofree char *git_data = placed ? path_join(placed, ".git") : NULL;
	g_autoptr(Repo) checkout =
		git_data && fs_exists(git_data) ? repo_open_in_place(placed, NULL) : NULL;

	return checkout ? repo_lookup(checkout, "HEAD") : NULL;
}

static bool add_submodules(const struct pin_tree *tree, GPtrArray *pins, GError **error)
{
	g_autoptr(GPtrArray) submodules = repo_submodules(tree->repo, tree->commit, error);

	for (guint i = 0; submodules && i < submodules->len; i++) {
		const struct submodule *submodule = submodules->pdata[i];
		g_autofree char *name = g_path_get_basename(submodule->path);
		g_autofree char *placed = placed_submodule_commit(tree, submodule->path);

		pin_text_add(&(struct pin_text){ submodule->path, NULL, pins }, name,
			     submodule->url, placed ?: submodule->commit, NULL);
	}
	return submodules;
}

/* How much of a file is worth reading in the search for `name`, which may be NULL. */
static size_t bytes_worth_reading(const struct tree_entry *entry, const char *name)
{
	if (entry->kind != TREE_FILE)
		return 0;
	if (pin_format_is_likely(entry->path))
		return PIN_FILE_MAX_BYTES;
	g_autofree char *subject = name ? pin_path_subject(entry->path) : NULL;

	return !name || pin_names_equal(subject, name) ? LONE_HASH_MAX_BYTES : 0;
}

static bool add_file(const struct pin_tree *tree, const struct tree_entry *entry, size_t limit,
		     GPtrArray *pins, GError **error)
{
	g_autoptr(GError) unread = NULL;
	g_autofree char *text =
		tree->folder ? pin_tree_read(tree, entry->path, limit, NULL, &unread)
			     : repo_read_blob(tree->repo, entry->id, limit, NULL, &unread);

	if (!text)
		return error_is(unread, ERR_INVALID) ||
		       (tree->folder && error_is(unread, ERR_NOT_FOUND)) ||
		       fail_with(error, &unread);
	pin_format_parse(&(struct pin_text){ entry->path, text, pins });
	if (pins->len <= MAX_TREE_PINS)
		return cancel_check(error);
	fail(error, ERR_NO_ANSWER, "with %s, the tree has over %d pins", entry->path,
	     MAX_TREE_PINS);
	return fail_hint(error, "say which file counts, as PATH[:KEY], in VERSIONS");
}

static GPtrArray *search_tree(const struct pin_tree *tree, const char *name, GError **error)
{
	g_autoptr(GPtrArray) entries = repo_list_tree(tree->repo, tree->commit, error);
	g_autoptr(GPtrArray) pins = tree_pins_new();

	if (!entries || !add_submodules(tree, pins, error))
		return NULL;
	for (guint i = 0; i < entries->len; i++) {
		size_t limit = bytes_worth_reading(entries->pdata[i], name);

		if (limit && !add_file(tree, entries->pdata[i], limit, pins, error))
			return NULL;
	}
	return g_steal_pointer(&pins);
}

typedef bool (*pin_test)(const struct tree_pin *pin, const char *text);

static bool any_passes(const GPtrArray *pins, pin_test test, const char *text)
{
	for (guint i = 0; i < pins->len; i++)
		if (test(pins->pdata[i], text))
			return true;
	return false;
}

static void keep_only(GPtrArray *pins, pin_test test, const char *text)
{
	for (guint i = pins->len; i-- > 0;)
		if (!test(pins->pdata[i], text))
			g_ptr_array_remove_index(pins, i);
}

static bool pin_is_at(const struct tree_pin *pin, const char *path)
{
	return str_equal(pin->path, path);
}

static bool pin_has_key(const struct tree_pin *pin, const char *key)
{
	return (pin->key && pin_names_equal(pin->key, key)) || pin_is_named(pin, key);
}

static bool pin_is_central(const struct tree_pin *pin, const char *unused G_GNUC_UNUSED)
{
	return !tree_path_is_aside(pin->path);
}

/* Not, say, the description of a CMake function that takes a GIT_TAG. */
static bool pin_leads_somewhere(const struct tree_pin *pin, const char *unused G_GNUC_UNUSED)
{
	return pin->commit || (pin->url && strpbrk(pin->url, "/:"));
}

/* Replaces the file's pins by the value of `key`. A pin with that value has more to tell. */
static void narrow_to_value(const struct pin_text *file, const char *key)
{
	g_autoptr(GPtrArray) values = tree_pins_new();

	pin_format_parse_key(&(struct pin_text){ file->path, file->text, values }, key);
	for (guint i = file->pins->len; i-- > 0;) {
		const struct tree_pin *pin = file->pins->pdata[i];

		if (!values->len ||
		    !str_equal(pin->ref, ((struct tree_pin *)values->pdata[0])->ref))
			g_ptr_array_remove_index(file->pins, i);
	}
	if (!file->pins->len && values->len)
		g_ptr_array_add(file->pins, g_ptr_array_steal_index(values, 0));
}

static void parse_named_file(const struct pin_text *file, const char *key)
{
	pin_format_parse(file);
	if (key && any_passes(file->pins, pin_has_key, key))
		keep_only(file->pins, pin_has_key, key);
	else if (key)
		narrow_to_value(file, key);
	else if (!file->pins->len)
		pin_format_parse_any_hash(file);
}

static GPtrArray *search_place(const struct pin_tree *tree, const char *place, GError **error)
{
	const char *start = g_str_has_prefix(place, "./") ? place + 2 : place;
	const char *colon = strchr(start, ':');
	g_autofree char *path = g_strndup(start, strcspn(start, ":"));
	g_autoptr(GPtrArray) pins = tree_pins_new();

	if (g_str_has_suffix(path, "/"))
		path[strlen(path) - 1] = '\0';
	if (!add_submodules(tree, pins, error))
		return NULL;
	if (str_equal(path, ".gitmodules"))
		return g_steal_pointer(&pins);
	keep_only(pins, pin_is_at, path);
	if (pins->len)
		return g_steal_pointer(&pins);
	g_autofree char *text = pin_tree_read(tree, path, PIN_FILE_MAX_BYTES, NULL, error);

	if (!text)
		return or_null(fail_as(error, ERR_NO_ANSWER));
	parse_named_file(&(struct pin_text){ path, text, pins },
			 colon && colon[1] ? colon + 1 : NULL);
	return g_steal_pointer(&pins);
}

/* True if `a` says no more than `b`: the same revision, or what led to b's hash in one file. */
static bool pin_yields_to(const struct tree_pin *a, const struct tree_pin *b)
{
	if (!b->commit)
		return str_equal(a->ref, b->ref);
	if (a->commit)
		return str_equal(a->commit, b->commit);
	return g_str_has_prefix(b->commit, a->ref) ||
	       (str_equal(a->path, b->path) && a->url && b->url && repo_url_same(a->url, b->url) &&
		!str_equal(a->key, b->key));
}

/* The index of the most telling pin: one with a hash, and then one with a URL. */
static guint most_telling(const GPtrArray *pins)
{
	guint best = 0;
	int best_score = -1;

	for (guint i = 0; i < pins->len; i++) {
		const struct tree_pin *pin = pins->pdata[i];
		int score = (pin->commit ? 2 : 0) + (pin->url ? 1 : 0);

		if (score > best_score) {
			best = i;
			best_score = score;
		}
	}
	return best;
}

static char *list_pins(const GPtrArray *pins)
{
	GString *text = g_string_new(NULL);

	for (guint i = 0; i < MIN(pins->len, MAX_LISTED); i++) {
		const struct tree_pin *pin = pins->pdata[i];

		g_string_append_printf(text, "\n  %s at %s in %s%s%s", pin->name, pin->ref,
				       pin->path, pin->key ? ":" : "", pin->key ? pin->key : "");
	}
	if (pins->len > MAX_LISTED)
		g_string_append_printf(text, "\n  and %u more", pins->len - MAX_LISTED);
	return g_string_free(text, false);
}

static struct tree_pin *take_agreed(GPtrArray *pins, const char *commit, GError **error)
{
	guint best = most_telling(pins);

	for (guint i = 0; i < pins->len; i++) {
		if (pin_yields_to(pins->pdata[i], pins->pdata[best]))
			continue;
		g_autofree char *list = list_pins(pins);

		fail(error, ERR_NO_ANSWER, "the pin is ambiguous in commit " SHORT_COMMIT ":%s",
		     commit, list);
		return or_null(fail_hint(error, "say which counts, as PATH[:KEY], in VERSIONS"));
	}
	return g_ptr_array_steal_index(pins, best);
}

static bool fail_unpinned(const GPtrArray *others, const char *commit, const char *name,
			  const char *place, GError **error)
{
	g_autofree char *list = list_pins(others);

	return fail(error, ERR_NOT_FOUND, "found no pin of %s in %s at commit " SHORT_COMMIT "%s%s",
		    name ? name : "any dependency", place ? place : "the tree", commit,
		    others->len ? ", only:" : "", list);
}

/* A file such as UPSTREAM_COMMIT, if it is the tree's only pin, is about whatever is asked for. */
static bool is_sole_nameless(struct repo *repo, const GPtrArray *pins)
{
	const struct tree_pin *pin = pins->len == 1 ? pins->pdata[0] : NULL;
	g_autofree char *name = pin ? specific_name(pin) : NULL;

	return name && !*name && pin->commit && !repo_has_commit(repo, pin->commit);
}

static GPtrArray *central_pins(const struct pin_tree *tree, const char *name, GError **error)
{
	GPtrArray *pins = search_tree(tree, name, error);

	if (pins)
		keep_only(pins, pin_is_central, NULL);
	return pins;
}

/* The files whose names are promising come first, since reading every small one takes longer. */
static GPtrArray *search_for(const struct pin_tree *tree, const char *name, GError **error)
{
	g_autoptr(GPtrArray) pins = central_pins(tree, name, error);

	if (!pins || !name || any_passes(pins, pin_is_named, name))
		return g_steal_pointer(&pins);
	return central_pins(tree, NULL, error);
}

struct pin_reader {
	struct repo *repo;
};

struct pin_reader *pin_reader_new(struct repo *repo)
{
	struct pin_reader *reader = g_new0(struct pin_reader, 1);

	reader->repo = repo;
	return reader;
}

void pin_reader_free(struct pin_reader *reader)
{
	g_free(reader);
}

struct tree_pin *pin_reader_find(struct pin_reader *reader, const char *commit, const char *name,
				 const char *place, GError **error)
{
	return pin_tree_find(&(struct pin_tree){ reader->repo, commit }, name, place, error);
}

struct tree_pin *pin_tree_find(const struct pin_tree *tree, const char *name, const char *place,
			       GError **error)
{
	g_autoptr(GPtrArray) pins =
		place ? search_place(tree, place, error) : search_for(tree, name, error);

	if (!pins)
		return NULL;
	bool needs_no_name = !name || (place ? pins->len == 1 || strchr(place, ':')
					     : is_sole_nameless(tree->repo, pins));

	if (name && any_passes(pins, pin_is_named, name))
		keep_only(pins, pin_is_named, name);
	else if (!pins->len || !needs_no_name)
		return or_null(fail_unpinned(pins, tree->commit, name, place, error));
	struct tree_pin *pin = take_agreed(pins, tree->commit, error);

	if (pin)
		pin->nameless = name && !place && !pin_is_named(pin, name);
	return pin;
}

GPtrArray *pin_reader_names(struct pin_reader *reader, const char *commit, GError **error)
{
	g_autoptr(GPtrArray) pins =
		central_pins(&(struct pin_tree){ reader->repo, commit }, NULL, error);

	if (!pins)
		return NULL;
	GPtrArray *names = strings_new();

	keep_only(pins, pin_leads_somewhere, NULL);
	for (guint i = 0; i < pins->len; i++) {
		const struct tree_pin *pin = pins->pdata[i];
		g_autofree char *base = pin->url ? repo_url_base_name(pin->url) : NULL;
		/* Many crates may come from one repository. */
		bool by_repository = base && g_str_has_suffix(pin->path, "Cargo.lock");
		g_autofree char *name = g_ascii_strdown(by_repository ? base : pin->name, -1);

		strings_add_unique(names, name);
	}
	strings_sort(names);
	return names;
}
