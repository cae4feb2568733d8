#include "upstream/pins/release_section.h"

#include "base/str.h"
#include "conda/tag_version.h"
#include "conda/version.h"
#include "upstream/pins/commit_text.h"

#define SHA256_DIGITS 64

static void free_commit(gpointer data)
{
	struct release_commit *fact = data;

	g_free(fact->upstream);
	g_free(fact->commit);
	g_free(fact->url);
	g_free(fact->source);
	g_free(fact->caveat);
	g_ptr_array_unref(fact->through);
	text_map_free(fact->patches);
	g_free(fact);
}

struct release *release_new(const char *package, const char *version)
{
	struct release *release = g_new(struct release, 1);

	*release = (struct release){ .package = g_ascii_strdown(package, -1),
				     .version = g_strdup(version),
				     .commits = g_ptr_array_new_with_free_func(free_commit),
				     .unknown = text_map_new() };
	return release;
}

void release_free(struct release *release)
{
	g_free(release->package);
	g_free(release->version);
	g_free(release->source);
	g_free(release->commit);
	g_free(release->url);
	g_ptr_array_unref(release->commits);
	text_map_free(release->unknown);
	g_free(release);
}

struct release_commit *release_add_commit(struct release *release, const char *upstream,
					  const char *commit)
{
	struct release_commit *fact = g_new(struct release_commit, 1);

	*fact = (struct release_commit){ .upstream = g_strdup(upstream),
					 .commit = g_strdup(commit),
					 .through = strings_new(),
					 .patches = text_map_new() };
	g_ptr_array_add(release->commits, fact);
	return fact;
}

/* For a key UPSTREAM.DETAIL, the place of the dot; else NULL. A name may have dots of its own. */
static const char *detail_of(const char *key)
{
	const char *dot = strrchr(key, '.');

	if (!dot)
		return NULL;
	g_autofree char *word = g_strndup(dot + 1, strcspn(dot + 1, G_CSET_DIGITS));

	return g_strv_contains(STRV("url", "source", "through", "caveat", "unknown"), dot + 1) ||
			       str_equal(word, "patch")
		       ? dot
		       : NULL;
}

static bool is_own_key(const char *key)
{
	return str_equal(key, "commit") || str_equal(key, "url");
}

bool release_can_name(const char *upstream)
{
	return g_regex_match_simple("^\\w[\\w.+/@-]*\\z", upstream, G_REGEX_RAW, 0) &&
	       !detail_of(upstream) && !is_own_key(upstream) && !str_equal(upstream, "source");
}

static bool read_commit(struct release *release, const struct ini_entry *entry, GError **error)
{
	struct release_commit *fact = release_add_commit(release, entry->key, NULL);
	g_autoptr(GError) failure = NULL;

	fact->where = entry->key_at;
	fact->commit = commit_at_place(entry->value, entry->value_at, &fact->url, &failure);
	if (!fact->commit && str_nearest(entry->key, STRV("source")))
		return fail_at(error, entry->key_at, "unknown key '%s'; did you mean 'source'?",
			       entry->key);
	return fact->commit || fail_with(error, &failure);
}

/* PATH, or SHA256 PATH as sha256sum prints it. */
static void read_patch(struct release_commit *fact, const char *value)
{
	g_autofree char *first = g_strndup(value, strcspn(value, " "));
	const char *rest = value + strlen(first);

	if (*rest && str_is_hex(first, SHA256_DIGITS))
		text_map_set(fact->patches, rest + 1, first);
	else
		text_map_set(fact->patches, value, "");
}

static struct release_commit *find_commit(const struct release *release, const char *upstream)
{
	for (guint i = 0; i < release->commits->len; i++)
		if (str_equal(((struct release_commit *)release->commits->pdata[i])->upstream,
			      upstream))
			return release->commits->pdata[i];
	return NULL;
}

static bool read_detail(struct release *release, const struct ini_entry *entry, GError **error)
{
	const char *detail = detail_of(entry->key);
	g_autofree char *upstream = g_strndup(entry->key, detail - entry->key);
	struct release_commit *fact = find_commit(release, upstream);
	g_auto(GStrv) words = g_strsplit(entry->value, " ", -1);

	if (str_equal(detail, ".unknown"))
		text_map_set(release->unknown, upstream, entry->value);
	else if (!fact)
		return fail_at(error, entry->key_at, "%s must come after a line `%s = COMMIT`",
			       entry->key, upstream);
	else if (str_equal(detail, ".url"))
		str_replace(&fact->url, g_strdup(entry->value));
	else if (str_equal(detail, ".source"))
		fact->source = g_strdup(entry->value);
	else if (str_equal(detail, ".caveat"))
		fact->caveat = g_strdup(entry->value);
	else if (str_equal(detail, ".through"))
		strings_add_all(fact->through, (const char *const *)words);
	else
		read_patch(fact, entry->value);
	return true;
}

static bool read_entry(struct release *release, const struct ini_entry *entry, GError **error)
{
	bool is_own = release->is_inferred && is_own_key(entry->key);
	/* In a declared section, an upstream may have any name. */
	bool is_detail = detail_of(entry->key) &&
			 (release->is_inferred || !str_is_hex(entry->value, strlen(entry->value)));

	if (!is_own && !is_detail && !str_equal(entry->key, "source"))
		return read_commit(release, entry, error);
	if (!*entry->value)
		return true;
	if (is_detail)
		return read_detail(release, entry, error);
	char **slot = !is_own                        ? &release->source
		      : str_equal(entry->key, "url") ? &release->url
						     : &release->commit;

	*slot = g_strdup(entry->value);
	return true;
}

static bool check_whole(const struct release *release, GError **error)
{
	if (!release->is_inferred)
		return release->commits->len ||
		       fail_at(error, release->where,
			       "the release needs a line `UPSTREAM = COMMIT`");
	if (release->commit && str_is_hex(release->commit, COMMIT_DIGITS))
		return true;
	fail_at(error, release->where, "an inferred release needs the full hash of its `commit`");
	return fail_hint(error, "write the section again with `pkgtool which-commit --export`");
}

struct release *release_read(const struct ini_section *section, GError **error)
{
	const char *const *words = strings_vector(section->words);
	const char *version = words[2];

	version += g_ascii_tolower(version[0]) == 'v' && g_ascii_isdigit(version[1]);
	g_autoptr(Release) release = release_new(words[1], version);

	release->where = section->where;
	release->is_inferred = words[3];
	if (words[3] && g_ascii_strcasecmp(words[3], RELEASE_INFERRED) != 0)
		return or_null(fail_at(error, section->where,
				       "write the heading as [release PACKAGE VERSION], which only "
				       "the word `" RELEASE_INFERRED "` may follow"));
	if (!version_is_valid(version))
		return or_null(
			fail_at(error, section->where, "'%s' is not a conda version", version));
	for (unsigned i = 0; i < section->entries->len; i++)
		if (!read_entry(release, section->entries->pdata[i], error))
			return NULL;
	if (release->commit)
		str_replace(&release->commit, g_ascii_strdown(release->commit, -1));
	return check_whole(release, error) ? g_steal_pointer(&release) : NULL;
}

/* The values come from a repository's files, so they may hold anything. */
static void write_line(GString *text, const char *key, const char *detail, const char *value)
{
	if (str_empty(value))
		return;
	g_autofree char *line = str_printable(value);
	g_autofree char *spelled = ini_spell(line);

	g_string_append_printf(text, "%s%s = %s\n", key, detail, spelled);
}

static void write_commit(GString *text, const struct release_commit *fact)
{
	g_autofree char *through = strings_join(fact->through, " ");

	write_line(text, fact->upstream, "", fact->commit);
	write_line(text, fact->upstream, ".url", fact->url);
	write_line(text, fact->upstream, ".through", through);
	write_line(text, fact->upstream, ".source", fact->source);
	write_line(text, fact->upstream, ".caveat", fact->caveat);
	for (guint i = 0; i < fact->patches->pairs->len; i++) {
		const struct text_pair *patch = fact->patches->pairs->pdata[i];
		g_autofree char *detail = g_strdup_printf(".patch%u", i + 1);
		g_autofree char *value =
			g_strconcat(patch->value, *patch->value ? " " : "", patch->key, NULL);

		write_line(text, fact->upstream, detail, value);
	}
}

char *release_text(const struct release *release)
{
	GString *text = g_string_new(NULL);

	g_string_printf(text, "[release %s %s " RELEASE_INFERRED "]\n", release->package,
			release->version);
	write_line(text, "commit", "", release->commit);
	write_line(text, "url", "", release->url);
	for (guint i = 0; i < release->commits->len; i++)
		write_commit(text, release->commits->pdata[i]);
	for (guint i = 0; i < release->unknown->pairs->len; i++) {
		const struct text_pair *gap = release->unknown->pairs->pdata[i];

		write_line(text, gap->key, ".unknown", gap->value);
	}
	return g_string_free(text, false);
}
