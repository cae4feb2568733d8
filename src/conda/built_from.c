#include "conda/built_from.h"

#include "base/fs.h"
#include "base/redact.h"
#include "base/repo_url.h"
#include "base/str.h"
#include "conda/tag_version.h"

/* Each source is compared with every other. */
#define MAX_SOURCES 1000

static void listed_source_free(struct listed_source *source)
{
	g_free(source->location);
	g_free(source->name);
	g_free(source->rev);
	g_free(source->folder);
	g_clear_pointer(&source->forge, archive_url_free);
	g_ptr_array_unref(source->patches);
	g_free(source);
}

void built_from_free(struct built_from *built)
{
	g_ptr_array_unref(built->sources);
	g_free(built->feedstock_url);
	g_free(built->feedstock_commit);
	g_free(built);
}

json_t *recipe_list(json_t *value)
{
	if (json_is_array(value))
		return json_incref(value);
	return value && !json_is_null(value) ? json_pack("[O]", value) : json_array();
}

static GPtrArray *texts_of(const json_t *source, const char *key)
{
	g_autoptr(json_t) list = recipe_list(json_object_get(source, key));

	return json_to_strings(list);
}

static int how_telling(const char *url)
{
	g_autoptr(ArchiveUrl) forge = archive_url_parse(url);

	if (!forge)
		return 0;
	if (forge->kind == ARCHIVE_REF_BRANCH)
		return 1;
	return forge->is_release_asset ? 2 : 3 + archive_url_names_commit(forge);
}

/* Mirrors share one checksum, so what any of them names holds for all. */
static char *best_mirror(const json_t *source)
{
	g_autoptr(GPtrArray) mirrors = texts_of(source, "url");
	const char *best = NULL;
	int most = -1;

	for (const char *const *url = strings_vector(mirrors); *url; url++) {
		int told = how_telling(*url);

		best = told > most ? *url : best;
		most = MAX(most, told);
	}
	return redact_url(best);
}

static char *file_name_of(const struct listed_source *source)
{
	g_autofree char *path = g_strndup(source->location, strcspn(source->location, "?#"));

	return g_path_get_basename(path);
}

static char *name_of(const struct listed_source *source)
{
	static GRegex *stem;

	if (source->forge || source->kind == LISTED_GIT)
		return repo_url_base_name(source->forge ? source->forge->repository
							: source->location);
	g_autofree char *file = file_name_of(source);

	return str_capture_ascii(&stem, "^(.+?)(?:[-_]v?[0-9]|\\.(?:tar|t[gbx]z|zip))", file)
		       ?: g_steal_pointer(&file);
}

static char *folder_of(const json_t *source)
{
	const char *given =
		json_get_text(source, "folder") ?: json_get_text(source, "target_directory");
	g_autofree char *rooted = g_canonicalize_filename(given ?: ".", "/");

	return g_strdup(rooted + strspn(rooted, "/"));
}

static void add_source(struct built_from *built, const json_t *json)
{
	const char *git = json_get_text(json, "git") ?: json_get_text(json, "git_url");
	const char *path = json_get_text(json, "path");
	struct listed_source source = {
		.kind = git    ? LISTED_GIT
			: path ? LISTED_PATH
			       : LISTED_ARCHIVE,
		.location = git || path ? redact_url(git ?: path) : best_mirror(json),
	};

	if (!source.location)
		return;
	source.forge = source.kind == LISTED_ARCHIVE ? archive_url_parse(source.location) : NULL;
	source.name = name_of(&source);
	source.rev = g_strdup(json_get_text(json, "rev") ?: json_get_text(json, "git_rev"));
	source.folder = folder_of(json);
	source.patches = texts_of(json, "patches");
	g_ptr_array_add(built->sources, g_memdup2(&source, sizeof(source)));
}

/* A licence, a patch or a script that is fetched beside the code. */
static bool is_accessory(const struct listed_source *source)
{
	static GRegex *accessory;
	g_autofree char *file = file_name_of(source);
	g_autoptr(GMatchInfo) match =
		str_match_ascii(&accessory,
				"(?i)^(?:licen[sc]e|copying|notice)(?:[-.][a-z]+)?$|"
				"\\.(?:patch|diff|txt|md|rst|sh|py|cmake|json|ya?ml|toml|lock)$",
				file);

	return match && source->kind != LISTED_GIT;
}

static bool lies_in_another(const struct listed_source *source, const GPtrArray *trees)
{
	for (guint i = 0; i < trees->len; i++) {
		const char *outer = ((struct listed_source *)trees->pdata[i])->folder;

		if (!str_equal(outer, source->folder) &&
		    (!*outer || path_within(source->folder, outer)))
			return true;
	}
	return false;
}

/* In lower case and without separators, in which spellings of one name or version differ. */
static char *letters_of(const char *text)
{
	GString *letters = g_string_new(NULL);

	for (; *text; text++)
		if (g_ascii_isalnum(*text))
			g_string_append_c(letters, g_ascii_tolower(*text));
	return g_string_free(letters, false);
}

/* 1.2 is in neither 11.2 nor 1.2.3. A single number would be found too easily. */
static bool has_version(const char *location, const char *version)
{
	g_autofree char *escaped = g_regex_escape_string(version, -1);
	g_autofree char *pattern = g_strconcat("(?<!\\d)(?<!\\d\\.)", escaped, "(?!\\.?\\d)", NULL);

	return strchr(version, '.') && g_regex_match_simple(pattern, location, G_REGEX_RAW, 0);
}

static int claim_of(const struct listed_source *source, const GPtrArray *trees, const char *name,
		    const char *version)
{
	g_autofree char *its = letters_of(source->name), *wanted = letters_of(name);

	return 3 * str_equal(its, wanted) + !lies_in_another(source, trees) +
	       has_version(source->location, version);
}

static void mark_own(struct built_from *built, const char *name, const char *version)
{
	g_autoptr(GPtrArray) trees = g_ptr_array_new();
	g_autofree int *claims = g_new(int, built->sources->len);
	int best = -1;

	for (guint i = 0; i < built->sources->len; i++)
		if (!is_accessory(built->sources->pdata[i]))
			g_ptr_array_add(trees, built->sources->pdata[i]);
	if (!trees->len)
		g_ptr_array_extend(trees, built->sources, NULL, NULL);
	for (guint i = 0; i < trees->len; i++) {
		const struct listed_source *source = trees->pdata[i];

		claims[i] = claim_of(source, trees, name, version);
		if (claims[i] > best ||
		    (claims[i] == best && source->kind == LISTED_GIT && !*source->folder))
			built->own = source->kind;
		best = MAX(best, claims[i]);
	}
	for (guint i = 0; i < trees->len; i++) {
		struct listed_source *source = trees->pdata[i];

		source->is_own = claims[i] == best && source->kind == built->own;
	}
}

struct built_from *built_from_new(const char *name, const char *version, const json_t *sources,
				  const json_t *extra)
{
	struct built_from *built = g_new(struct built_from, 1);
	const char *url = json_get_text(extra, "remote_url"), *sha = json_get_text(extra, "sha");

	*built = (struct built_from){
		.sources = g_ptr_array_new_with_free_func((GDestroyNotify)listed_source_free),
		.own = LISTED_GIT,
		.feedstock_url = str_empty(url) ? NULL : redact_url(url),
		.feedstock_commit = sha && str_is_hex(sha, COMMIT_DIGITS) ? g_strdup(sha) : NULL,
	};
	for (size_t i = 0; i < MIN(json_array_size(sources), MAX_SOURCES); i++)
		add_source(built, json_array_get(sources, i));
	mark_own(built, name, version);
	return built;
}
