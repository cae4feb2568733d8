#include "upstream/pins/pin_choice.h"

#include "base/repo_url.h"
#include "base/str.h"
#include "upstream/pin_formats/paths.h"

#define MAX_LISTED 12

bool pin_is_any(const struct tree_pin *pin G_GNUC_UNUSED, const char *unused G_GNUC_UNUSED)
{
	return true;
}

bool pin_is_classic(const struct tree_pin *pin, const char *unused G_GNUC_UNUSED)
{
	return pin->classic && pin->standing != PIN_OF_INVENTORY;
}

GPtrArray *pins_passing(const GPtrArray *pins, pin_test test, const char *text)
{
	GPtrArray *passing = g_ptr_array_new();

	for (guint i = 0; i < pins->len; i++) {
		struct tree_pin *pin = pins->pdata[i];

		if (pin->ref && test(pin, text))
			g_ptr_array_add(passing, pin);
	}
	return passing;
}

static enum pin_standing best_standing(const GPtrArray *pins)
{
	enum pin_standing best = PIN_OF_INVENTORY;

	for (guint i = 0; i < pins->len; i++)
		best = MIN(best, ((const struct tree_pin *)pins->pdata[i])->standing);
	return best;
}

static void add_of_standing(GPtrArray *list, const GPtrArray *pins, enum pin_standing standing)
{
	for (guint i = 0; i < pins->len; i++)
		if (((const struct tree_pin *)pins->pdata[i])->standing == standing)
			g_ptr_array_add(list, pins->pdata[i]);
}

GPtrArray *pins_of_best_standing(const GPtrArray *pins)
{
	GPtrArray *best = g_ptr_array_new();

	add_of_standing(best, pins, best_standing(pins));
	return best;
}

bool pin_is_of_project(const struct tree_pin *pin, struct repo *repo)
{
	g_autofree char *project = repo_url_base_name(repo_name(repo));

	if (pin->classic || !tree_pin_is_named(pin, project))
		return false;
	g_autofree char *own = pin->ref ? repo_lookup(repo, pin->ref) : NULL;

	/* Bindings may share both their name and their tags with the project that they wrap. */
	if (pin->standing == PIN_OF_BUILD && pin->url && !pin->commit)
		return repo_url_alike(pin->url, repo_name(repo));
	return own || !pin->commit;
}

static bool is_hash_of(const char *hash, const char *longer)
{
	return strlen(hash) >= SHORTEST_HASH && str_is_hex(longer, strlen(longer)) &&
	       g_ascii_strncasecmp(longer, hash, strlen(hash)) == 0;
}

/* Short digits without a letter are more likely a date, as in the tag 20250101. */
static bool pins_hash(const struct tree_pin *pin)
{
	return pin->commit || (may_be_hash(pin->ref) && strpbrk(pin->ref, "abcdefABCDEF"));
}

static bool fits_by_words(const struct tree_pin *pin, struct repo *repo, const char *project,
			  const char *name)
{
	g_autofree char *folder =
		tree_pin_is_whole_file(pin) ? pin_path_vendored_name(pin->path) : NULL;

	return (pin_name_fits_by_words(pin->name, pin->url, project, name) ||
		(folder && pin_names_equal(folder, name))) &&
	       !(pin->commit && !pin->url && repo_has_commit(repo, pin->commit));
}

/* The mentions of one name, other than inventories'. */
typedef struct mentions {
	GPtrArray *exact, *by_words;
	GPtrArray *open; /* the build fetches it by that very name, at a revision that is unknown */
} Mentions;

static void mentions_clear(struct mentions *mentions)
{
	g_ptr_array_unref(mentions->exact);
	g_ptr_array_unref(mentions->by_words);
	g_ptr_array_unref(mentions->open);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Mentions, mentions_clear)

static void find_exact(struct mentions *mentions, const GPtrArray *pins, struct repo *repo,
		       const char *name)
{
	for (guint i = 0; i < pins->len; i++) {
		struct tree_pin *pin = pins->pdata[i];

		if (pin->standing == PIN_OF_INVENTORY || !tree_pin_is_named(pin, name) ||
		    pin_is_of_project(pin, repo))
			continue;
		if (pin->ref || pin->standing == PIN_OF_BUILD)
			g_ptr_array_add(pin->ref ? mentions->exact : mentions->open, pin);
	}
}

/* True if the name that was asked for is known to be another repository's. */
static bool is_taken(const struct mentions *mentions, const struct tree_pin *pin)
{
	const struct tree_pin *open = mentions->open->len ? mentions->open->pdata[0] : NULL;

	return open && open->url && pin->url && !pin_names_equal(open->alias, pin->alias);
}

/* ENGINE_COMMIT is the pin of libengine if another file says that ENGINE_URL leads there. */
static bool is_fetched_as(const struct mentions *mentions, const struct tree_pin *pin)
{
	return !pin->url && mentions->open->len &&
	       pin_names_equal(((const struct tree_pin *)mentions->open->pdata[0])->name,
			       pin->name);
}

static void find_by_words(struct mentions *mentions, const GPtrArray *pins, struct repo *repo,
			  const char *name)
{
	g_autofree char *project = repo_url_base_name(repo_name(repo));

	for (guint i = 0; i < pins->len; i++) {
		struct tree_pin *pin = pins->pdata[i];

		if (pin->ref && pin->standing != PIN_OF_INVENTORY &&
		    !tree_pin_is_named(pin, name) &&
		    (is_fetched_as(mentions, pin) || fits_by_words(pin, repo, project, name)) &&
		    !is_taken(mentions, pin) && !pin_is_of_project(pin, repo))
			g_ptr_array_add(mentions->by_words, pin);
	}
}

/*
 * Whether a secondary pin may answer, with no better one. Scripts and images download their tools
 * by tag. And where the build gets a revision from somewhere unknown, only a file that holds
 * nothing else is sure to be that place.
 */
static bool may_answer(const struct mentions *mentions, const struct tree_pin *pin)
{
	return pin->standing == PIN_OF_BUILD || tree_pin_is_meant_as_pin(pin) ||
	       (!mentions->open->len && (pin->classic || pins_hash(pin)));
}

static void drop_vendored(GPtrArray *pins)
{
	for (guint i = pins->len; i-- > 0;)
		if (((const struct tree_pin *)pins->pdata[i])->of_vendored_copy)
			g_ptr_array_remove_index(pins, i);
}

GPtrArray *pins_deciding(const GPtrArray *pins, struct repo *repo, const char *name)
{
	g_auto(Mentions) mentions = { g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new() };

	find_exact(&mentions, pins, repo, name);
	if (best_standing(mentions.exact) == PIN_OF_BUILD)
		return pins_of_best_standing(mentions.exact);
	find_by_words(&mentions, pins, repo, name);
	if (best_standing(mentions.by_words) == PIN_OF_BUILD)
		drop_vendored(mentions.exact);
	g_autoptr(GPtrArray) deciding =
		pins_of_best_standing(mentions.exact->len ? mentions.exact : mentions.by_words);

	/* A script's better name does not outweigh the build's looser one. */
	if (mentions.exact->len)
		add_of_standing(deciding, mentions.by_words, PIN_OF_BUILD);
	for (guint i = 0; i < deciding->len; i++)
		if (may_answer(&mentions, deciding->pdata[i]))
			return g_steal_pointer(&deciding);
	return g_ptr_array_new();
}

static bool may_be_one_repository(const struct tree_pin *a, const struct tree_pin *b)
{
	return !a->url || !b->url || repo_url_alike(a->url, b->url);
}

/* True if `a` says no more than `b`: the same revision, or what led to b's hash. */
static bool pin_yields_to(const struct tree_pin *a, const struct tree_pin *b)
{
	bool are_classic = a->classic && b->classic;

	if (is_hash_of(a->ref, b->ref))
		return true;
	if (!b->commit)
		return str_equal(a->ref, b->ref) && (are_classic || may_be_one_repository(a, b));
	if (a->commit)
		return false;
	return (str_equal(a->ref, b->resolves) && may_be_one_repository(a, b)) ||
	       (are_classic && str_equal(a->path, b->path) && a->url && b->url &&
		repo_url_same(a->url, b->url) && !str_equal(a->key, b->key));
}

/* A subproject downloads a tag or branch when it is built alone, and else takes the submodule. */
static bool is_fallback_for(const struct tree_pin *pin, const struct tree_pin *submodule)
{
	return submodule->is_submodule && pin->subproject_length && !pins_hash(pin) &&
	       strncmp(pin->path, submodule->path, pin->subproject_length + 1) != 0;
}

static bool is_tag_of(const struct pin_reader *reader, const struct tree_pin *tag,
		      const struct tree_pin *pin)
{
	const char *url = tag->url ?: pin->url;
	g_autofree char *commit =
		url && pin->commit && !tag->commit && strpbrk(tag->ref, G_CSET_DIGITS)
			? pin_reader_resolve(reader, url, tag->ref)
			: NULL;

	return commit && str_equal(commit, pin->commit);
}

/* A hash tells most, and then a URL, patches, and the tag that was resolved. */
static int how_telling(const struct tree_pin *pin)
{
	return (pin->commit ? 16 : 0) + (pin->url ? 8 : 0) + (pin->patches->len ? 4 : 0) +
	       (pin->resolves ? 2 : 0) + (pin->classic ? 1 : 0);
}

static char *describe(const struct tree_pin *pin)
{
	return g_strdup_printf("%s at %s in %s%s%s", pin->name, pin->ref ?: "an unknown revision",
			       pin->path, pin->key ? ":" : "", pin->key ?: "");
}

/* The first few, each on a new line. */
static char *pins_describe(const GPtrArray *pins)
{
	g_autoptr(GPtrArray) lines = strings_new();

	for (guint i = 0; i < pins->len; i++) {
		g_autofree char *line = describe(pins->pdata[i]);

		if (lines->len > MAX_LISTED || !strings_contain(lines, line))
			g_ptr_array_add(lines, str_printable(line));
	}
	g_autofree char *list = strings_join_first(lines, MAX_LISTED, "\n  ");

	return g_strconcat(lines->len ? "\n  " : "", list, NULL);
}

struct tree_pin *pins_take_agreed(const struct pin_question *question, const GPtrArray *pins,
				  GError **error)
{
	const struct tree_pin *best = pins->pdata[0];

	for (guint i = 1; i < pins->len; i++)
		if (how_telling(pins->pdata[i]) > how_telling(best))
			best = pins->pdata[i];
	for (guint i = 0; i < pins->len; i++) {
		if (pin_yields_to(pins->pdata[i], best) || is_fallback_for(pins->pdata[i], best) ||
		    is_tag_of(question->reader, pins->pdata[i], best))
			continue;
		g_autofree char *list = pins_describe(pins);

		fail(error, ERR_NO_ANSWER, "the pin is ambiguous in commit " SHORT_COMMIT ":%s",
		     question->tree->commit, list);
		return or_null(fail_hint(
			error, "say which counts, as PATH[:KEY], with --pin or in VERSIONS"));
	}
	return tree_pin_copy(best);
}

const char *pins_url_for(const GPtrArray *pins, const struct tree_pin *pin)
{
	const char *url = NULL;

	for (guint i = 0; i < pins->len; i++) {
		const struct tree_pin *other = pins->pdata[i];

		if (!other->url || other->standing > pin->standing ||
		    !tree_pin_is_named(other, pin->name))
			continue;
		if (url && !repo_url_alike(url, other->url))
			return NULL;
		url = other->url;
	}
	return url;
}

bool pin_fail_unpinned(const struct pin_question *question, const GPtrArray *others,
		       const char *place, GError **error)
{
	g_autofree char *list = pins_describe(others);

	return fail(error, ERR_NOT_FOUND, "found no pin of %s in %s at commit " SHORT_COMMIT "%s%s",
		    question->name ?: "any dependency", place, question->tree->commit,
		    others->len ? ", only:" : "", list);
}
