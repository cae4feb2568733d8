#include "query/what.h"

#include "base/fs.h"
#include "base/http/http.h"
#include "base/str.h"
#include "conda/package.h"
#include "conda/tag_version.h"
#include "conda/version.h"
#include "conda/version_spec.h"
#include "conda/wheel_as_package.h"
#include "query/what_path.h"
#include "upstream/pins/commit_text.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-"

/* Only a Python tag tells a wheel without its extension from NAME-VERSION-BUILD with dashes. */
#define WHEEL_STEM                                                                                 \
	"(?:^|/|@ )(?|([^/ ]+)\\.whl(?:\\.metadata)?|([^/ "                                        \
	"]+-(?:cp|py|pp)\\d[\\w.]*-\\w+-[\\w.]+))$"

/* A requirement with extras, a marker or a hash, and the name of a source distribution. */
#define PIP_FORMS                                                                                  \
	"^(?|([\\w.-]+)(?:\\[[\\w.,\\s-]+\\])?\\s*==\\s*([\\w.+!*]+)\\s*(?:[;\\\\].*|--hash=.*)?|" \
	"([\\w.-]+?)-(\\d[\\w.+]*(?:-(?:alpha|beta|rc|dev|post)[\\d.]*)?)\\.(?:tar\\.gz|zip))$"

static void reading_free(struct reading *reading)
{
	g_free(reading->name);
	g_free(reading->version);
	g_free(reading->build);
	g_clear_pointer(&reading->spec, match_spec_free);
	g_free(reading);
}

static GPtrArray *readings_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)reading_free);
}

/* A version that comes with a build string was copied from somewhere, so it is whole. */
static struct reading *add_reading(struct what *what, const char *name, const char *version,
				   const char *build)
{
	struct reading *reading = g_new(struct reading, 1);

	*reading = (struct reading){ g_ascii_strdown(name, -1), g_strdup(version), !build,
				     g_strdup(build) };
	g_ptr_array_add(what->readings, reading);
	return reading;
}

static bool is_name(const char *text)
{
	return *text && *text != '-' && !text[strspn(text, NAME_CHARACTERS)];
}

/* The version in "24.06", "v24.06" or "b1234", or NULL. */
static const char *plain_version(const char *text)
{
	text += *text == 'v' || *text == 'V' || tag_is_build_number(text);
	return g_ascii_isdigit(*text) && !strpbrk(text, "*-") && version_is_valid(text) ? text
											: NULL;
}

static bool is_release_word(const char *word)
{
	g_autofree char *letters = g_strndup(word, strspn(word, G_CSET_a_2_z));
	const char *digits = word + strlen(letters);

	return g_strv_contains(STRV("rc", "dev", "post", "alpha", "beta"), letters) &&
	       !digits[strspn(digits, "." G_CSET_DIGITS)];
}

/* What `git describe` prints: TAG-N-gHASH. */
static bool add_described(struct what *what, const char *name, const char *text)
{
	g_autoptr(Description) description = description_parse(text);

	if (!description || !description->hash || !description->tag ||
	    !plain_version(description->tag))
		return false;
	g_autofree char *version = description_version(description);
	g_autofree char *build = g_strconcat("*g", description->hash, "*", NULL);

	add_reading(what, name, version, build);
	return true;
}

/* `text` is VERSION, VERSION-rc1, VERSION-BUILD or a description. */
static void add_versioned(struct what *what, const char *name, const char *text)
{
	g_auto(GStrv) parts = g_strsplit(text, "-", 3);
	const char *version = parts[0] ? plain_version(parts[0]) : NULL;

	if (!version || !is_name(name) || add_described(what, name, text) || (parts[1] && parts[2]))
		return;
	if (parts[1] && is_release_word(parts[1])) {
		g_autofree char *joined = g_strconcat(version, ".", parts[1], NULL);

		add_reading(what, name, joined, NULL);
	} else if (!parts[1] || *parts[1]) {
		add_reading(what, name, version, parts[1]);
	}
}

static void read_dashed(struct what *what, const char *text)
{
	for (const char *dash = strchr(text, '-'); dash; dash = strchr(dash + 1, '-')) {
		g_autofree char *name = g_strndup(text, dash - text);

		add_versioned(what, name, dash + 1);
	}
	if (is_name(text))
		add_reading(what, text, NULL, NULL);
}

/* NAME VERSION, NAME=VERSION=BUILD, or a line of `conda list` with whatever follows the build. */
static void read_words(struct what *what, const char *text)
{
	g_auto(GStrv) pieces = g_strsplit_set(text, " \t=", -1);
	g_autoptr(GPtrArray) list = strings_new();

	for (char **piece = pieces; *piece; piece++)
		if (**piece)
			strings_add(list, *piece);
	const char *const *words = strings_vector(list);

	if (list->len == 1)
		read_dashed(what, words[0]);
	else if (list->len == 2)
		add_versioned(what, words[0], words[1]);
	else if (list->len > 2 && is_name(words[0]) && plain_version(words[1]))
		add_reading(what, words[0], plain_version(words[1]), words[2]);
}

/* The X of `==X`, or of an `=X` that was typed without a star; else NULL. */
static char *version_of_spec(const struct match_spec *spec, const char *text)
{
	const char *version = spec->version ? spec->version : "";
	bool is_fuzzy = g_str_has_suffix(version, ".*") && !strchr(text, '*');
	g_autofree char *bare = g_str_has_prefix(version, "==") ? g_strdup(version + 2)
				: is_fuzzy ? g_strndup(version, strlen(version) - 2)
					   : NULL;

	return bare && plain_version(bare) ? g_steal_pointer(&bare) : NULL;
}

static bool read_spec(struct what *what, const char *text, GError **error)
{
	struct match_spec *spec = match_spec_parse(text, error);

	if (!spec) {
		fail_context(error, "'%s' names no package", what->text);
		return fail_hint(error,
				 "write NAME-VERSION, a match spec, a package file or its URL");
	}
	g_autofree char *version = version_of_spec(spec, text);
	struct reading *reading = add_reading(what, spec->name, version, spec->build);

	reading->partial = false;
	reading->spec = spec;
	return true;
}

/* CHANNEL::NAME-VERSION-BUILD, as `conda list --canonical` and conda-meta/history have it. */
static void read_channelled(struct what *what, const char *text)
{
	const char *mark = g_strrstr(text, "::");
	struct what rest = { .readings = readings_new() };
	g_autoptr(GPtrArray) readings = rest.readings;

	if (mark)
		read_dashed(&rest, mark + 2);
	for (guint i = 0; i < readings->len; i++) {
		const struct reading *reading = readings->pdata[i];
		g_autofree char *words =
			g_strjoin("=", reading->name, reading->version, reading->build, NULL);
		g_autofree char *spec =
			g_strdup_printf("%.*s::%s", (int)(mark - text), text, words);

		read_spec(what, spec, NULL);
	}
}

static bool read_path(struct what *what, const char *path, GError **error)
{
	g_autoptr(FileOwner) owner = what_path_follow(path, error);

	if (!owner)
		return false;
	what->location = g_strdup(owner->location);
	what->prefix = g_strdup(owner->prefix);
	if (owner->record) {
		what->kind = WHAT_CONDA;
		add_reading(what, owner->record->name, owner->record->version,
			    owner->record->build);
	}
	return true;
}

/* `conda list --explicit` puts a checksum after a `#`, and `pip freeze` a name before an `@`. */
static char *url_in(const char *text)
{
	if (g_str_has_prefix(text + strspn(text, NAME_CHARACTERS), " @ "))
		text = strchr(text, '@') + strlen("@ ");
	if (strstr(text, "::") && !strstr(text, "://["))
		return NULL;
	g_autofree char *url = g_strndup(text, strcspn(text, "#"));

	if (g_str_has_prefix(url, "file://"))
		return g_filename_from_uri(url, NULL, NULL);
	return http_is_url(url) ? g_steal_pointer(&url) : NULL;
}

static bool check_not_a_commit(const char *url, GError **error)
{
	g_autofree char *commit = commit_from_text(url, NULL);

	if (!commit || strstr(url, ".conda") || strstr(url, ".tar.bz2") || strstr(url, ".whl"))
		return true;
	fail(error, ERR_INVALID, "%s is the page of a commit, not a package", url);
	return fail_hint(error, LIST_BUILDS_HINT, commit);
}

static bool read_file_name(struct what *what, const char *text, GError **error)
{
	g_autoptr(PackageId) id = package_id_from_file_name(text);

	if (!id)
		return fail(error, ERR_INVALID, "there is no file %s", what->text);
	add_reading(what, id->name, id->version, id->build);
	return true;
}

/* A wheel's name as a link or a log has it: escaped, with a checksum, or without its extension. */
static bool read_wheel_name(struct what *what, const char *text)
{
	static GRegex *pattern;
	g_autofree char *path = g_strndup(text, strcspn(text, "?#"));
	g_autofree char *plain = g_uri_unescape_string(path, "/") ?: g_strdup(path);
	g_autofree char *stem = str_capture_ascii(&pattern, WHEEL_STEM, plain);
	g_autofree char *name = stem ? g_strconcat(stem, ".whl", NULL) : NULL;
	g_autoptr(WheelId) id = name ? wheel_id_from_file_name(name, NULL) : NULL;

	if (!id)
		return false;
	what->kind = WHAT_WHEEL;
	add_reading(what, id->name, id->version, id->build);
	return true;
}

static char *without_trimmings(const char *text)
{
	static GRegex *pattern;

	/* The bullets of an environment.yml and of a solver's transaction. */
	if (g_str_has_prefix(text, "- ") || g_str_has_prefix(text, "+ "))
		text += 2;
	g_autoptr(GMatchInfo) match = str_match_ascii(&pattern, PIP_FORMS, text);

	return match ? g_match_info_expand_references(match, "\\1==\\2", NULL) : g_strdup(text);
}

static bool read_text(struct what *what, const char *pasted, GError **error)
{
	g_autofree char *text = without_trimmings(pasted);

	if (package_has_extension(text) && !strchr(text, ' '))
		return read_file_name(what, text, error);
	if (read_wheel_name(what, text))
		return true;
	if ((wheel_has_extension(text) && !strchr(text, ' ')) ||
	    (strchr("./~", *text) && strchr(text, '/') && !strstr(text, "::")))
		return fail(error, ERR_INVALID, "there is no file %s", what->text);
	read_channelled(what, text + (*text == '+'));
	if (!what->readings->len && (!strstr(text, "==") || strstr(text, "==v")) &&
	    !strpbrk(text, "[|,"))
		read_words(what, text);
	return what->readings->len || read_spec(what, text, error);
}

struct what *what_parse(const char *text, GError **error)
{
	g_autofree char *trimmed = g_strstrip(g_strdup(text));
	g_autoptr(What) what = g_new0(struct what, 1);

	what->text = g_strdup(trimmed);
	what->readings = readings_new();
	if (what_is_path(trimmed))
		return read_path(what, trimmed, error) ? g_steal_pointer(&what) : NULL;
	what->location = url_in(trimmed);
	if (what->location && !check_not_a_commit(what->location, error))
		return NULL;
	if (!what->location && !read_text(what, trimmed, error))
		return NULL;
	return g_steal_pointer(&what);
}

struct what *what_by_wheel_name(const struct what *what)
{
	g_autoptr(What) named = g_new0(struct what, 1);

	named->text = g_strdup(what->text);
	named->readings = readings_new();
	return what->location && read_wheel_name(named, what->location) ? g_steal_pointer(&named)
									: NULL;
}

void what_free(struct what *what)
{
	g_free(what->text);
	g_free(what->location);
	g_free(what->prefix);
	g_ptr_array_unref(what->readings);
	g_free(what);
}

static bool reading_matches(const struct reading *reading, const char *name, const char *version,
			    const char *build)
{
	if (reading->spec)
		return match_spec_matches(reading->spec, name, version, build);
	if (g_ascii_strcasecmp(reading->name, name) != 0)
		return false;
	if (build && reading->build && !spec_text_matches(reading->build, build))
		return false;
	if (!version || !reading->version)
		return true;
	return reading->partial ? version_has_prefix(version, reading->version)
				: version_compare(version, reading->version) == 0;
}

const struct reading *what_matches(const struct what *what, const char *name, const char *version,
				   const char *build)
{
	for (guint i = 0; i < what->readings->len; i++)
		if (reading_matches(what->readings->pdata[i], name, version, build))
			return what->readings->pdata[i];
	return NULL;
}

const struct reading *what_matches_wheel(const struct what *what, const char *name,
					 const char *version, const char *build)
{
	for (guint i = 0; i < what->readings->len; i++) {
		const struct reading *reading = what->readings->pdata[i];

		if (wheel_names_equal(reading->name, name) &&
		    reading_matches(reading, reading->name, version, build))
			return reading;
	}
	return what_matches(what, name, version, build);
}

/* 3 for 25.03.00.rc1, for 1_1_1w and for 2.19.3_1 */
static unsigned count_numbers(const char *version)
{
	char separator = strchr(version, '.') ? '.' : '_';
	unsigned count = 1;

	for (const char *at = version; *at && !g_ascii_isalpha(*at) && *at != '+'; at++)
		count += at[0] == separator && g_ascii_isdigit(at[1]);
	return count;
}

bool reading_is_whole(const struct reading *reading, const char *version)
{
	return reading->version && version_compare(reading->version, version) == 0 &&
	       count_numbers(reading->version) == count_numbers(version);
}

bool reading_is_extended_by(const struct reading *reading, const char *version)
{
	return reading->version && version_compare(reading->version, version) != 0 &&
	       count_numbers(reading->version) == count_numbers(version);
}

GPtrArray *what_names(const struct what *what)
{
	GPtrArray *names = strings_new();

	for (guint i = 0; i < what->readings->len; i++)
		strings_add_unique(names, ((struct reading *)what->readings->pdata[i])->name);
	return names;
}
