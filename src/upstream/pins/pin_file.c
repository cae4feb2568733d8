#include "upstream/pins/pin_file.h"

#include "base/str.h"
#include "upstream/git/tree.h"
#include "upstream/pins/pin_place.h"

#define MAX_UNREAD_LISTED 5

static bool pin_was_always_read(const struct tree_pin *pin, const char *name)
{
	return pin->classic && tree_pin_is_named(pin, name);
}

/* Not, say, the description of a CMake function that takes a GIT_TAG, nor a script's download. */
static bool pin_is_listed(const struct tree_pin *pin, const char *unused G_GNUC_UNUSED)
{
	return !pin->unlisted && pin->standing <= (pin->classic ? PIN_SECONDARY : PIN_OF_BUILD) &&
	       (pin->commit || (pin->url && strpbrk(pin->url, "/:")));
}

static bool pin_is_nameless(const struct tree_pin *pin, const char *unused G_GNUC_UNUSED)
{
	return pin->classic && str_equal(pin->alias, "");
}

/* Those whose names hold `name` or a word of it come first, since a long list is cut. */
static GPtrArray *worth_showing(const GPtrArray *pins, const char *name)
{
	g_autoptr(GPtrArray) words = pin_words(name ?: "");
	GPtrArray *shown = g_ptr_array_new();
	guint alike = 0;

	for (guint i = 0; i < pins->len; i++) {
		struct tree_pin *pin = pins->pdata[i];

		if (name && (tree_pin_is_named(pin, name) ||
			     (pin->ref && (strcasestr(pin->name, name) ||
					   pin_has_word(pin->name, strings_vector(words))))))
			g_ptr_array_insert(shown, alike++, pin);
		else if (pin->ref && pin_is_listed(pin, NULL))
			g_ptr_array_add(shown, pin);
	}
	return shown;
}

static GPtrArray *classic_pins(const GPtrArray *pins, const char *name)
{
	g_autoptr(GPtrArray) classic = pins_passing(pins, pin_is_classic, NULL);
	g_autoptr(GPtrArray) named =
		pins_passing(classic, name ? tree_pin_is_named : pin_is_any, name);

	return pins_of_best_standing(named);
}

/*
 * A file such as UPSTREAM_COMMIT, if it is the tree's only pin, is about whatever is asked for.
 * Sets `*pin` to a copy of it, or leaves it.
 */
static bool find_sole_nameless(const struct pin_question *question, const struct pin_findings *seen,
			       struct tree_pin **pin, GError **error)
{
	g_autoptr(GPtrArray) nameless = pins_passing(seen->pins, pin_is_nameless, NULL);

	if (nameless->len != 1)
		return true;
	const struct tree_pin *only = nameless->pdata[0];
	g_autofree char *named = pin_path_vendored_name(only->path);
	g_autoptr(PinFindings) all = pin_scan(question->reader, question->tree, NULL, error);
	g_autoptr(GPtrArray) classic = all ? pins_passing(all->pins, pin_is_classic, NULL) : NULL;

	if (all && classic->len == 1 && !all->lacks_build_file &&
	    (!named || question->prefers_classic) &&
	    !repo_has_commit(question->tree->repo, only->commit)) {
		*pin = tree_pin_copy(only);
		(*pin)->nameless = true;
	}
	return all != NULL;
}

static bool fail_unread(const struct pin_question *question, const struct pin_findings *findings,
			GError **error)
{
	g_autofree char *why = repo_why_absent(question->tree->repo);
	g_autofree char *list = strings_join_first(findings->unread, MAX_UNREAD_LISTED, ", ");
	g_autofree char *printable = str_printable(list);

	return fail(error, ERR_NO_ANSWER,
		    "the pin of %s at commit " SHORT_COMMIT
		    " may be in a file that is not at hand (%s): %s",
		    question->name ?: "a dependency", question->tree->commit, printable, why);
}

static bool fail_not_in_tree(const struct pin_question *question,
			     const struct pin_findings *findings, GError **error)
{
	if (findings->unread->len)
		return fail_unread(question, findings, error);
	g_autoptr(GPtrArray) shown = worth_showing(findings->pins, question->name);

	pin_fail_unpinned(question, shown, "the tree", error);
	if (shown->len && question->name && tree_pin_is_named(shown->pdata[0], question->name))
		fail_hint(error, "the build may use another revision than these files say; to "
				 "believe one, name it as PATH[:KEY], with --pin or in VERSIONS");
	return false;
}

static struct tree_pin *take_deciding(const struct pin_question *question,
				      const struct pin_findings *findings,
				      const GPtrArray *deciding, GError **error)
{
	g_autoptr(TreePin) pin = pins_take_agreed(question, deciding, error);

	if (!pin)
		return NULL;
	g_autoptr(GPtrArray) exact = pins_passing(
		deciding, question->name ? tree_pin_is_named : pin_is_any, question->name);

	pin->by_words = !exact->len;
	/* Such a pin counts only because no better one was seen. */
	if ((pin->by_words || pin->standing != PIN_OF_BUILD) && findings->lacks_build_file)
		return or_null(fail_unread(question, findings, error));
	if (!pin->url && !(pin->classic && question->prefers_classic))
		pin->url = g_strdup(pins_url_for(findings->pins, pin));
	if (findings->lacks_build_file || pin->standing != PIN_OF_BUILD)
		strings_add_all(pin->unread, strings_vector(findings->unread));
	return g_steal_pointer(&pin);
}

static struct tree_pin *find_in_tree(const struct pin_question *question, GError **error)
{
	const char *name = question->name;
	g_autoptr(PinFindings) findings = pin_scan(question->reader, question->tree, name, error);
	struct tree_pin *nameless = NULL;

	if (!findings)
		return NULL;
	g_autoptr(GPtrArray) classic = classic_pins(findings->pins, name);

	if (question->prefers_classic && classic->len)
		return take_deciding(question, findings, classic, error);
	g_autoptr(GPtrArray) deciding =
		name ? pins_deciding(findings->pins, question->tree->repo, name)
		     : pins_passing(findings->pins, pin_is_listed, NULL);

	if (name && (question->prefers_classic || !deciding->len) &&
	    !find_sole_nameless(question, findings, &nameless, error))
		return NULL;
	if (nameless)
		return nameless;
	return deciding->len ? take_deciding(question, findings, deciding, error)
			     : or_null(fail_not_in_tree(question, findings, error));
}

struct tree_pin *pin_reader_find(struct pin_reader *reader, const char *commit, const char *name,
				 const char *place, GError **error)
{
	const struct pin_tree tree = { pin_reader_repo(reader), commit };
	const struct pin_question question = { reader, &tree, name };

	return place ? pin_find_at_place(&question, place, error) : find_in_tree(&question, error);
}

/* A `from` pin also reads small JSON files of any name, and in the end believes an inventory. */
static struct tree_pin *find_anywhere(const struct pin_question *question, GError **unpinned,
				      GError **error)
{
	g_autoptr(PinReader) reader = pin_reader_new(question->tree->repo);

	pin_reader_try_every_file(reader);
	g_autoptr(PinFindings) findings = pin_scan(reader, question->tree, NULL, error);

	if (!findings)
		return NULL;
	g_autoptr(GPtrArray) named =
		pins_passing(findings->pins, pin_was_always_read, question->name);
	g_autoptr(GPtrArray) best = pins_of_best_standing(named);

	return best->len ? pins_take_agreed(question, best, error)
			 : or_null(fail_with(error, unpinned));
}

struct tree_pin *pin_tree_find(const struct pin_tree *tree, const char *name, const char *place,
			       GError **error)
{
	g_autoptr(PinReader) reader = pin_reader_new(tree->repo);
	g_autoptr(GError) failure = NULL;
	const struct pin_question question = { reader, tree, name, true };

	if (place)
		return pin_find_at_place(&question, place, error);
	struct tree_pin *pin = find_in_tree(&question, &failure);

	if (name && error_is(failure, ERR_NOT_FOUND))
		return find_anywhere(&question, &failure, error);
	return pin ?: or_null(fail_with(error, &failure));
}

/* Many crates may come from one repository, and a file may be named only by its folder. */
static char *listed_name(const struct tree_pin *pin)
{
	bool by_repository =
		pin->url && (g_str_has_suffix(pin->path, "Cargo.lock") || !pin->classic);
	g_autofree char *folder =
		pin_is_nameless(pin, NULL) ? pin_path_vendored_name(pin->path) : NULL;

	return g_ascii_strdown(folder ?: by_repository ? pin->alias : pin->name, -1);
}

static bool is_among(const GPtrArray *names, const struct tree_pin *pin)
{
	return pin_names_contain(names, pin->name) || pin_names_contain(names, pin->alias);
}

/* True if a classic pin has its repository, under whatever name. */
static bool is_repeated(const GPtrArray *classic, const struct tree_pin *pin)
{
	for (guint i = 0; pin->url && i < classic->len; i++)
		if (tree_pin_is_named(classic->pdata[i], pin->alias))
			return true;
	return false;
}

GPtrArray *pin_reader_names(struct pin_reader *reader, const char *commit, GError **error)
{
	const struct pin_tree tree = { pin_reader_repo(reader), commit };
	g_autoptr(PinFindings) findings = pin_scan(reader, &tree, NULL, error);

	if (!findings)
		return NULL;
	g_autoptr(GPtrArray) pins = pins_passing(findings->pins, pin_is_listed, NULL);
	g_autoptr(GPtrArray) classic = pins_passing(pins, pin_is_classic, NULL);

	if (!pins->len && findings->unread->len)
		return or_null(
			fail_unread(&(struct pin_question){ reader, &tree }, findings, error));
	GPtrArray *names = strings_new();

	for (guint i = 0; i < classic->len; i++) {
		g_autofree char *name = listed_name(classic->pdata[i]);

		if (!pin_names_contain(names, name))
			strings_add(names, name);
	}
	for (guint i = 0; i < pins->len; i++) {
		const struct tree_pin *pin = pins->pdata[i];

		if (!pin->classic && !is_among(names, pin) && !is_repeated(classic, pin) &&
		    !pin_is_of_project(pin, tree.repo))
			g_ptr_array_add(names, listed_name(pin));
	}
	strings_sort_unique(names);
	return names;
}
