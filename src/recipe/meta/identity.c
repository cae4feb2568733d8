#include "recipe/meta/identity.h"

#include "base/hash.h"
#include "base/str.h"
#include "conda/match_spec.h"
#include "recipe/meta/context.h"
#include "recipe/meta/reading.h"
#include "recipe/meta/recipe_text.h"
#include "recipe/meta/requirements.h"
#include "recipe/meta/used_keys.h"
#include "recipe/v1/identity.h"
#include "recipe/v1/values.h"

#define QUOTE "['\"]"
#define NUMPY_BY_MINOR                                                                             \
	"numpy\\s*x\\.x|pin_compatible\\(" QUOTE "numpy.*max_pin=" QUOTE "x\\.x" QUOTE
#define HASH_WANTED "h\\{\\{\\s*PKG_HASH\\s*\\}\\}"

struct subject {
	const struct meta_output *output;
	json_t *requirements;
	bool numpy_in_prefix;
	bool wants_hash; /* in the build string that the recipe gives */
	bool is_open;    /* the prefix holds a range or a pattern in place of a version */
};

void meta_identity_clear(struct meta_identity *identity)
{
	g_free(identity->hash_input);
	g_free(identity->hash);
	g_free(identity->build_string);
}

static bool finds(const char *word, const char *pattern, const char *text)
{
	return strstr(text, word) && g_regex_match_simple(pattern, text, 0, 0);
}

static void read_text_for(struct subject *subject, const struct meta_item *item, const char *text)
{
	bool apart = meta_item_is_apart(item);
	g_autofree char *own = apart ? meta_item_text(item, text) : NULL;
	g_autofree char *heading = apart ? g_strdup(own) : recipe_text_heading(text);
	g_autofree char *needs =
		apart ? recipe_text_first_requirements(own) : recipe_text_requirements(text);

	subject->numpy_in_prefix = finds("numpy", NUMPY_BY_MINOR, needs);
	subject->wants_hash = strstr(heading, "string:") && finds("PKG_HASH", HASH_WANTED, heading);
}

/* conda-build leaves out each key that merely begins with one of these, as python_min does. */
static bool is_unhashed(const struct subject *subject, const char *key, const json_t *value)
{
	g_autoptr(GPtrArray) starts =
		json_to_strings(json_object_get(subject->output->variant, "ignore_version"));

	if (strchr(json_string_value(value) ?: "", ' '))
		return false;
	strings_add_all(starts, STRV("python", "r_base", "perl", "lua"));
	for (guint i = 0; i < starts->len; i++)
		if (g_str_has_prefix(key, starts->pdata[i]))
			return true;
	return subject->numpy_in_prefix && str_equal(key, "numpy");
}

static json_t *hashed_values(const struct subject *subject, const json_t *used)
{
	const json_t *run = json_object_get(subject->requirements, "run");
	json_t *hashed = json_object(), *value;
	const char *key;

	json_object_foreach((json_t *)used, key, value)
		if (!is_unhashed(subject, key, value))
			json_object_set(hashed, key, value);
	if (json_object_size(hashed) == 1)
		json_object_del(hashed, "target_platform");
	for (size_t i = 0; i < json_array_size(run); i++) {
		const char *spec = json_string_value(json_array_get(run, i)) ?: "";

		if (g_str_has_prefix(spec, "__"))
			json_object_setn(hashed, spec, strcspn(spec, " "), json_array_get(run, i));
	}
	return hashed;
}

/* Python's json.dumps with sorted keys, which writes \u escapes in lower case. */
static char *make_hash_input(const json_t *hashed)
{
	size_t flags = JSON_SORT_KEYS | JSON_ENSURE_ASCII,
	       size = json_dumpb(hashed, NULL, 0, flags);
	char *text = g_malloc0(size + 1);

	json_dumpb(hashed, text, size, flags);
	for (char *escape = text; (escape = strchr(escape, '\\')); escape += 2)
		for (int i = 2; escape[1] == 'u' && i < 6; i++)
			escape[i] = g_ascii_tolower(escape[i]);
	return text;
}

/* The last of that name. */
static const json_t *find_spec(const json_t *list, const char *package)
{
	for (size_t i = json_array_size(list); i--;) {
		const json_t *item = json_array_get(list, i);
		bool may_be = !json_is_string(item) || strstr(json_string_value(item), package);
		g_autofree char *name = may_be ? meta_spec_name(item) : NULL;

		if (str_equal(name, package))
			return item;
	}
	return NULL;
}

struct language {
	const char *letters, *package, *key;
	guint parts;
};

static const struct language languages[] = {
	{ "np", "numpy", "numpy", 2 },
	{ "py", "python", "python", 2 },
	{ "pl", "perl", "perl", 3 },
	{ "lua", "lua", "lua", 2 },
	{ "r", "r", "r_base", 2 },
	{ "r", "r-base", "r_base", 2 },
	{ "mro", "mro-base", "mro_base", 3 },
	{ "mro", "mro-base_impl", "mro_base_impl", 3 },
};

/* "3.12" from "3.12.* *_cpython" or ">=3.12,<4". */
static char *leading_version(const char *text)
{
	const char *start = text + strcspn(text, G_CSET_DIGITS);
	size_t length = strspn(start, G_CSET_DIGITS ".");

	return g_strndup(start, length - (length && start[length - 1] == '.'));
}

/*
 * For a range, conda-build names the version that it has solved. A name is needed before that, so
 * the language is held to the variant's version or, if the range excludes that, to the range's
 * first.
 */
static char *settle_range(const struct subject *subject, const struct language *language,
			  const json_t *item, json_t *list, GError **error)
{
	const char *written = json_string_value(item);
	g_autoptr(MatchSpec) spec = match_spec_parse(written, NULL);
	const char *in_variant = json_get_text(subject->output->variant, language->key) ?: "";

	for (const char *const *text = STRV(in_variant, spec->version); *text; text++) {
		g_autofree char *version = leading_version(*text);
		g_autofree char *held = meta_held_spec(language->package, version);

		if (!*version || !match_spec_matches(spec, spec->name, version, NULL))
			continue;
		if (!json_has_text(list, held))
			json_array_append_new(list, json_string(held));
		return g_steal_pointer(&version);
	}
	fail_at(error, json_places_find(subject->output->places, item),
		"the build string needs one version of %s, and the variant's (%s) does not fit",
		language->package, *in_variant ? in_variant : "none");
	return or_null(fail_hint(error, "choose one with --variant %s=VERSION", language->key));
}

static char *language_digits(struct subject *subject, const struct language *language, json_t *list,
			     GError **error)
{
	const json_t *item = find_spec(list, language->package);
	const char *written = strchr(json_string_value(item) ?: "", ' ');
	const char *version = written ? written + strspn(written, " ")
				      : json_get_text(subject->output->variant, language->key);
	g_autofree char *digits = meta_short_version(version, language->parts, "");

	if (!json_is_string(item) || !digits[strspn(digits, G_CSET_DIGITS G_CSET_a_2_z)])
		return g_steal_pointer(&digits);
	if (subject->output->rendering->options->only_shown) {
		rendering_warn(
			subject->output->rendering, json_places_find(subject->output->places, item),
			"'%s' leaves the version open, so this build string is provisional: a "
			"build holds %s to one version, and names that",
			json_string_value(item), language->package);
		subject->is_open = true;
		return g_steal_pointer(&digits);
	}
	g_autofree char *settled = settle_range(subject, language, item, list, error);

	return settled ? meta_short_version(settled, language->parts, "") : NULL;
}

/* A language is named if it is needed both to build and to run. */
static char *make_prefix(struct subject *subject, GError **error)
{
	const json_t *run = json_object_get(subject->requirements, "run");
	bool has_host = json_object_get(meta_get(subject->output->merged, "requirements"), "host");
	json_t *list = json_object_get(subject->requirements, has_host ? "host" : "build");
	const json_t *build = json_object_get(subject->output->merged, "build");
	const char *noarch = meta_is_set(meta_get(build, "noarch_python"))
				     ? "python"
				     : json_get_text(build, "noarch");
	g_autoptr(GPtrArray) parts = strings_new();

	for (size_t i = 0; i < G_N_ELEMENTS(languages); i++) {
		const struct language *language = &languages[i];

		if (!find_spec(run, language->package) || !find_spec(list, language->package) ||
		    (str_equal(language->package, "numpy") && !subject->numpy_in_prefix))
			continue;
		g_autofree char *digits = str_equal(noarch, language->package)
						  ? g_strdup("")
						  : language_digits(subject, language, list, error);
		g_autofree char *part = g_strconcat(language->letters, digits, NULL);

		if (!digits)
			return NULL;
		strings_add_unique(parts, part);
	}
	return strings_join(parts, "");
}

static char *default_string(const struct subject *subject, const char *prefix, json_int_t number)
{
	g_autoptr(json_t) features =
		meta_items(meta_get(subject->output->merged, "build/features"));
	g_autoptr(GPtrArray) parts = json_to_strings(features);

	if (*prefix)
		g_ptr_array_insert(parts, 0, g_strdup(prefix));
	strings_addf(parts, "%" JSON_INTEGER_FORMAT, number);
	return strings_join(parts, "_");
}

/* `mark` replaces what looks like a hash, or else goes before the last `_`. It may be empty. */
static char *insert_hash(const char *text, const char *mark)
{
	g_autoptr(GRegex) hashes =
		g_regex_new("h[0-9a-f]{" G_STRINGIFY(IDENTITY_HASH_DIGITS) "}", 0, 0, NULL);
	const char *last = strrchr(text, '_') ?: text + strlen(text);

	if (g_regex_match(hashes, text, 0, NULL))
		return g_regex_replace_literal(hashes, text, -1, 0, mark, 0, NULL);
	if (*mark && text + strspn(text, G_CSET_DIGITS) == last)
		return g_strconcat(mark, "_", text, NULL);
	return g_strdup_printf("%.*s%s%s", (int)(last - text), text, mark, last);
}

/* `hash` is NULL if the string is to have none. */
static char *make_build_string(struct subject *subject, const char *hash, json_int_t number,
			       GError **error)
{
	const struct meta_output *output = subject->output;
	const json_t *written = meta_get(output->merged, "build/string");
	const char *given = json_string_length(written) ? json_string_value(written) : NULL;
	g_autofree char *prefix = given ? NULL : make_prefix(subject, error);

	if (!given && !prefix)
		return NULL;
	g_autofree char *plain = g_strdup(given) ?: default_string(subject, prefix, number);
	g_autofree char *mark = hash ? g_strconcat("h", hash, NULL) : g_strdup("");
	g_autofree char *text =
		given && !subject->wants_hash ? g_strdup(plain) : insert_hash(plain, mark);

	if (!subject->is_open && !check_build_string(text, error))
		return or_null(fail_invalid_at(error, json_places_find(output->places, written)));
	return g_steal_pointer(&text);
}

bool meta_identity_make(const struct meta_recipe *recipe, const struct meta_item *item,
			const json_t *used, json_t *rendered, struct meta_identity *identity,
			GError **error)
{
	struct subject subject = { &item->output, json_object_get(rendered, "requirements") };
	json_int_t number = json_get_int(json_object_get(rendered, "build"), "number");
	bool is_stage = item->output.role == META_STAGE;

	read_text_for(&subject, item, recipe->selected->text);
	g_autoptr(json_t) hashed =
		is_stage ? json_incref((json_t *)used) : hashed_values(&subject, used);

	identity->hash_input = make_hash_input(hashed);
	identity->hash = hash_text(HASH_SHA1, identity->hash_input);
	identity->hash[IDENTITY_HASH_DIGITS] = '\0';
	if (is_stage)
		identity->build_string = g_strdup_printf("h%s_0", identity->hash);
	else
		identity->build_string = make_build_string(
			&subject, json_object_size(hashed) ? identity->hash : NULL, number, error);
	return identity->build_string != NULL;
}
