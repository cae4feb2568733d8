#include "upstream/git/version_tags.h"

#include <fnmatch.h>

#include "base/repo_url.h"
#include "base/str.h"
#include "conda/version.h"

/* A series with so many tags for each other one is the project's, whatever its prefix. */
#define OVERWHELMING 10

#define FILLER_WORDS STRV("v", "ver", "version", "r", "rel", "release", "releases", "tag", "tags")

/* Before a bare number or a date, these mark a moment and not a release. */
#define MARKER_WORDS                                                                               \
	STRV("backup", "ci", "daily", "latest", "main", "master", "nightly", "pr", "snapshot",     \
	     "stable", "temp", "test", "tmp", "weekly", "wip")

#define PYTHON_WORDS STRV("py", "python")
#define LANGUAGE_WORDS                                                                             \
	STRV("csharp", "dart", "dotnet", "go", "java", "js", "julia", "node", "nodejs", "npm",     \
	     "php", "r", "rs", "ruby", "rust", "swift", "wasm")

/* The tags that share a prefix. */
struct series {
	const char *key;
	char *leaf; /* the key without the folders before it: "core" for packages/core/v1.0 */
	const char *language; /* one of LANGUAGE_WORDS that is in the prefix, or NULL */
	unsigned count;
	bool is_dotted;
	const char *lowest, *highest;
	int64_t first, last;
	enum tag_fit fit;
};

static void tag_free(struct version_tag *tag)
{
	g_free(tag->name);
	g_free(tag->version);
	g_free(tag->series);
	g_free(tag);
}

static void series_free(struct series *series)
{
	g_free(series->leaf);
	g_free(series);
}

static char **words_of(const char *text)
{
	g_autofree char *lower = g_ascii_strdown(text, -1);

	return g_strsplit(g_strcanon(lower, G_CSET_a_2_z G_CSET_DIGITS, ' '), " ", -1);
}

/* "demotool" for the name Demo_Tool, and for the prefix release/demo-tool-v. */
static char *key_of(const char *text)
{
	g_auto(GStrv) words = words_of(text);
	GString *key = g_string_new(NULL);

	for (char **word = words; *word; word++)
		if (!g_strv_contains(FILLER_WORDS, *word))
			g_string_append(key, *word);
	return g_string_free(key, false);
}

static char *leaf_of(const char *prefix)
{
	g_auto(GStrv) folders = g_strsplit(prefix, "/", -1);
	char *leaf = g_strdup("");

	for (char **folder = folders; *folder; folder++) {
		g_autofree char *key = key_of(*folder);

		if (*key)
			str_replace(&leaf, g_steal_pointer(&key));
	}
	return leaf;
}

/* The r of r1.2 and of R_1_2 stands for "release", and that of r-1.2 for the language. */
static bool is_for_r(const char *name)
{
	return g_str_has_prefix(name, "r-") || g_str_has_prefix(name, "r/");
}

static const char *language_in(const char *name)
{
	g_auto(GStrv) words = words_of(name);

	for (const char *const *language = LANGUAGE_WORDS; *language; language++)
		if (str_equal(*language, "r")
			    ? is_for_r(name)
			    : g_strv_contains((const char *const *)words, *language))
			return *language;
	return NULL;
}

static bool is_dotted(const char *version)
{
	const char *end = version + strspn(version, G_CSET_DIGITS);

	return *end == '.' && g_ascii_isdigit(end[1]);
}

static bool is_hash(const char *word)
{
	return may_be_hash(word) && strpbrk(word, "abcdef");
}

/* ciflow/trunk/123, stable-2023-08-01 and master-5b8e8e0 are nobody's versions. */
static bool is_marker(const struct version_tag *tag)
{
	if (is_dotted(tag->version))
		return false;
	g_auto(GStrv) words = words_of(tag->name);

	for (char **word = words; *tag->series && *word; word++)
		if ((word > words && is_hash(*word)) || g_strv_contains(MARKER_WORDS, *word))
			return true;
	return false;
}

static struct version_tag *tag_new(const struct repo_ref *ref)
{
	char *version = tag_version(ref->name);

	if (!version)
		return NULL;
	g_autofree char *prefix = tag_prefix(ref->name);
	struct version_tag *tag = g_new(struct version_tag, 1);

	*tag = (struct version_tag){ g_strdup(ref->name), version, key_of(prefix),
				     .time = ref->time };
	memcpy(tag->commit, ref->commit, sizeof(tag->commit));
	/* The n of n7.0 is only another v. */
	if (strlen(tag->series) == 1 && is_dotted(version))
		*tag->series = '\0';
	if (!*tag->series && is_for_r(prefix))
		str_replace(&tag->series, g_strdup("r"));
	return tag;
}

static void add_to_series(GHashTable *all, const struct version_tag *tag)
{
	struct series *series = g_hash_table_lookup(all, tag->series);

	if (!series) {
		g_autofree char *prefix = tag_prefix(tag->name);

		series = g_new(struct series, 1);
		*series = (struct series){
			tag->series,         leaf_of(prefix),        language_in(prefix),
			.fit = TAG_OF_OTHER, .lowest = tag->version, .highest = tag->version,
			.first = tag->time,  .last = tag->time
		};
		g_hash_table_insert(all, tag->series, series);
	}
	series->count++;
	series->is_dotted |= is_dotted(tag->version);
	series->first = MIN(series->first, tag->time);
	series->last = MAX(series->last, tag->time);
	if (version_compare(tag->version, series->lowest) < 0)
		series->lowest = tag->version;
	if (version_compare(tag->version, series->highest) > 0)
		series->highest = tag->version;
}

/* The keys of a package's names and the repository's. */
typedef struct names {
	char *package;
	char *bare;            /* the package without what packagers add, such as `python-` */
	bool is_for_python;    /* that is what they added */
	const char *language;  /* as for a series */
	GPtrArray *repository; /* string list: by its address, and by its origin's */
} Names;

static void names_clear(struct names *names)
{
	g_free(names->package);
	g_free(names->bare);
	g_ptr_array_unref(names->repository);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Names, names_clear)

static void add_repository_name(Names *names, const char *url)
{
	g_autofree char *base = url ? repo_url_base_name(url) : NULL;
	g_autofree char *key = base ? key_of(base) : NULL;

	if (!str_empty(key))
		strings_add(names->repository, key);
}

static Names names_of(struct repo *repo, const char *package)
{
	static GRegex *pattern;
	g_autofree char *origin = repo_origin_url(repo);
	Names names = { key_of(package ?: ""), .language = language_in(package ?: ""),
			.repository = strings_new() };
	g_autoptr(GMatchInfo) match = str_match_ascii(
		&pattern, "^(?|(?:python|py|lib)(.{3,})|(.{3,}?)(?:python|py|cpp))$",
		names.package);

	names.bare = match ? g_match_info_fetch(match, 1) : g_strdup(names.package);
	names.is_for_python = match && strstr(names.package, "py") && !strstr(names.bare, "py");
	add_repository_name(&names, repo_name(repo));
	add_repository_name(&names, origin);
	return names;
}

static bool is_namesake(const Names *names)
{
	return !*names->package || strings_contain(names->repository, names->package) ||
	       strings_contain(names->repository, names->bare);
}

static bool is_joined(const char *key, const char *start, const char *end)
{
	return g_str_has_prefix(key, start) && str_equal(key + strlen(start), end);
}

/* True if the key is `word` with the repository's name before or after it. */
static bool extends_repository(const char *key, const char *word, const Names *names)
{
	for (const char *const *name = strings_vector(names->repository); *name; name++)
		if (is_joined(key, *name, word) || is_joined(key, word, *name))
			return true;
	return false;
}

/* python-v1.2, bindings/py/1.2 and py-demo-v1.2 */
static bool is_python(const struct series *series, const Names *names)
{
	for (const char *const *word = PYTHON_WORDS; *word; word++)
		if (str_equal(series->leaf, *word) || extends_repository(series->key, *word, names))
			return true;
	return false;
}

/* How well the prefix names the package; 0 for not at all. */
static int naming(const struct series *series, const Names *names)
{
	if (!*series->key)
		return 0;
	if (str_equal(series->key, names->package) ||
	    (names->is_for_python && is_python(series, names)))
		return 3;
	if (str_equal(series->leaf, names->package) ||
	    (!series->language && extends_repository(names->package, series->key, names)))
		return 2;
	return str_equal(series->key, names->bare);
}

static bool is_general(const struct series *series, const Names *names)
{
	return !*series->key || strings_contain(names->repository, series->key);
}

/* True if `later` took over from `earlier`, as when a project changes how it spells its tags. */
static bool continues(const struct series *earlier, const struct series *later)
{
	return earlier->last <= later->first &&
	       version_compare(earlier->highest, later->lowest) < 0;
}

/* Beside tags that name the package, bare ones are its own only if they cannot be another's. */
static void fit_beside(const struct series *named, const GPtrArray *all, const Names *names)
{
	for (guint i = 0; i < all->len; i++) {
		struct series *series = all->pdata[i];

		if (naming(series, names) == naming(named, names))
			series->fit = TAG_OF_PACKAGE;
		else if (!*series->key && (is_namesake(names) || continues(series, named) ||
					   continues(named, series)))
			series->fit = TAG_OF_PROJECT;
		else if (is_general(series, names) || i == 0)
			series->fit = TAG_OF_SIBLING;
	}
}

static bool mentions_project(const struct series *series, const Names *names)
{
	for (guint i = 0; i < names->repository->len; i++)
		if (g_str_has_suffix(series->key, names->repository->pdata[i]))
			return true;
	return *names->bare && g_str_has_suffix(series->key, names->bare);
}

/* Whether the largest series is the project's own, though its prefix is not the project's name. */
static bool leads(const struct series *largest, unsigned others, bool has_general,
		  const Names *names)
{
	if (has_general && !largest->is_dotted && strlen(largest->key) > 1)
		return false;
	return largest->count >= OVERWHELMING * others ||
	       (!has_general && largest->count > others && mentions_project(largest, names));
}

static bool takes_over(const struct series *series, const GPtrArray *all, const Names *names)
{
	for (guint i = 0; i < all->len; i++)
		if (is_general(all->pdata[i], names) && !continues(all->pdata[i], series))
			return false;
	return true;
}

/* True if it was made wholly before or after the general ones, as under a former name. */
static bool is_other_era(const struct series *series, const GPtrArray *all, const Names *names)
{
	for (guint i = 0; i < all->len; i++) {
		const struct series *general = all->pdata[i];

		if (is_general(general, names) && general->first <= series->last &&
		    series->first <= general->last)
			return false;
	}
	return true;
}

static void fit_unnamed(const GPtrArray *all, bool is_polyglot, const Names *names)
{
	struct series *largest = all->pdata[0];
	bool has_general = false;
	unsigned others = 0;

	for (guint i = 0; i < all->len; i++) {
		struct series *series = all->pdata[i];

		others += i ? series->count : 0;
		has_general |= is_general(series, names);
		if (is_general(series, names))
			series->fit = TAG_OF_PROJECT;
	}
	if (is_polyglot && is_python(largest, names))
		return;
	if (leads(largest, others, has_general, names) ||
	    (has_general && largest->is_dotted &&
	     (takes_over(largest, all, names) ||
	      (largest->count >= OVERWHELMING && is_other_era(largest, all, names)))))
		largest->fit = TAG_OF_PROJECT;
	else if (!has_general)
		largest->fit = TAG_OF_SIBLING;
}

static int by_size(gconstpointer a, gconstpointer b)
{
	const struct series *one = *(struct series *const *)a, *other = *(struct series *const *)b;

	return (int)other->count - (int)one->count ?: strcmp(one->key, other->key);
}

/* A series for another language stays only as the largest, where there is none for Python. */
static bool drop_other_languages(GPtrArray *all, const Names *names)
{
	guint before = all->len;
	bool has_python = false;

	for (guint i = 0; i < all->len; i++)
		has_python |= is_python(all->pdata[i], names);
	for (guint i = all->len; i-- > (has_python ? 0 : 1);) {
		struct series *series = all->pdata[i];

		if (!series->language || names->language || naming(series, names) ||
		    is_general(series, names))
			continue;
		series->fit = TAG_UNRELATED;
		g_ptr_array_remove_index(all, i);
	}
	return all->len < before;
}

/* A package that is called as its repository is the Python one, if no other is tagged beside it. */
static void fit_bindings(const GPtrArray *all, bool has_own_series, const Names *names)
{
	bool is_project = !has_own_series && strings_contain(names->repository, names->package);

	for (guint i = 0; i < all->len; i++) {
		struct series *series = all->pdata[i];

		if (series->fit < TAG_OF_PROJECT && is_python(series, names))
			series->fit = is_project && is_other_era(series, all, names)
					      ? TAG_OF_PROJECT
					      : TAG_OF_BINDING;
	}
}

static void fit_series(GHashTable *by_key, const Names *names)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new();
	const struct series *named = NULL;
	struct series *series;
	GHashTableIter each;

	g_hash_table_iter_init(&each, by_key);
	while (g_hash_table_iter_next(&each, NULL, (void **)&series))
		g_ptr_array_add(all, series);
	g_ptr_array_sort(all, by_size);
	bool is_polyglot = drop_other_languages(all, names);

	for (guint i = 0; i < all->len; i++)
		if (naming(all->pdata[i], names) > (named ? naming(named, names) : 0))
			named = all->pdata[i];
	if (named)
		fit_beside(named, all, names);
	else if (all->len)
		fit_unnamed(all, is_polyglot, names);
	fit_bindings(all, named, names);
}

/* A number in a folder, such as build/123, is a version only where the folder is the package. */
static bool is_in_series(const struct version_tag *tag, const Names *names)
{
	if (*tag->series && str_equal(tag->series, names->package))
		return true;
	return !is_marker(tag) &&
	       (is_dotted(tag->version) || !strchr(tag->name, '/') || !*tag->series ||
		strings_contain(names->repository, tag->series));
}

static void fit_tags(const GPtrArray *tags, const Names *names)
{
	g_autoptr(GHashTable) all =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)series_free);
	g_autoptr(GPtrArray) members = g_ptr_array_new();

	for (guint i = 0; i < tags->len; i++) {
		if (!is_in_series(tags->pdata[i], names))
			continue;
		g_ptr_array_add(members, tags->pdata[i]);
		add_to_series(all, tags->pdata[i]);
	}
	fit_series(all, names);
	for (guint i = 0; i < members->len; i++) {
		struct version_tag *tag = members->pdata[i];

		tag->fit = ((struct series *)g_hash_table_lookup(all, tag->series))->fit;
	}
}

/* Whoever asks for tags that do not fit knows better than the rule. */
static void fit_asked(const GPtrArray *tags, const char *asked)
{
	g_autoptr(GHashTable) chosen = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < tags->len; i++) {
		const struct version_tag *tag = tags->pdata[i];

		if (fnmatch(asked, tag->name, 0) != 0)
			continue;
		if (tag_fits(tag))
			return;
		g_hash_table_add(chosen, tag->series);
	}
	for (guint i = 0; g_hash_table_size(chosen) && i < tags->len; i++) {
		struct version_tag *tag = tags->pdata[i];

		tag->fit =
			g_hash_table_contains(chosen, tag->series) ? TAG_OF_PACKAGE : TAG_OF_OTHER;
	}
}

GPtrArray *repo_version_tags(struct repo *repo, const char *package, const char *asked)
{
	g_autoptr(GPtrArray) refs = repo_tags(repo);
	g_auto(Names) names = names_of(repo, package);
	GPtrArray *tags = g_ptr_array_new_with_free_func((GDestroyNotify)tag_free);

	for (guint i = 0; i < refs->len; i++) {
		struct version_tag *tag = tag_new(refs->pdata[i]);

		if (tag)
			g_ptr_array_add(tags, tag);
	}
	fit_tags(tags, &names);
	if (asked)
		fit_asked(tags, asked);
	return tags;
}

void tags_refit(const GPtrArray *tags, enum tag_fit from, enum tag_fit to)
{
	for (guint i = 0; i < tags->len; i++) {
		struct version_tag *tag = tags->pdata[i];

		if (tag->fit == from)
			tag->fit = to;
	}
}
