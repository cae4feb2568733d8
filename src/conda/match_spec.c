#include "conda/match_spec.h"

#include "base/str.h"
#include "conda/platform.h"
#include "conda/version_spec.h"

#define SPACES " \t\n"
#define OPERATORS "<>=!~"

/* The bracket keys that have no member of their own, in the order in which they are written. */
static const char *const field_names[] = {
	"md5",     "sha256",         "build_number",   "fn", "url",
	"license", "license_family", "track_features", NULL,
};

void match_spec_free(struct match_spec *spec)
{
	if (!spec)
		return;
	g_free(spec->name);
	g_free(spec->version);
	g_free(spec->written_version);
	g_free(spec->build);
	g_free(spec->channel);
	g_free(spec->subdir);
	text_map_free(spec->fields);
	g_free(spec->when);
	g_clear_pointer(&spec->extras, g_ptr_array_unref);
	g_clear_pointer(&spec->flags, g_ptr_array_unref);
	g_free(spec);
}

static bool holds_only(const char *text, const char *punctuation)
{
	for (; *text; text++)
		if (!g_ascii_isalnum(*text) && !strchr(punctuation, *text))
			return false;
	return true;
}

static bool set_version(struct match_spec *spec, const char *text, GError **error)
{
	g_auto(GStrv) words = g_strsplit_set(text, SPACES, -1);

	str_replace(&spec->written_version, g_strjoinv("", words));
	str_replace(&spec->version, version_spec_normalise(text, &spec->bare_version, error));
	return spec->version != NULL;
}

static bool set_build(struct match_spec *spec, const char *text, GError **error)
{
	if (!*text || (*text != '^' && !holds_only(text, "_.+*-!")))
		return fail(error, ERR_INVALID, "'%s' is not a build string", text);
	str_replace(&spec->build, g_strdup(text));
	return true;
}

static void set_channel(struct match_spec *spec, const char *text)
{
	const char *slash = strrchr(text, '/');

	if (slash && platform_is_known(slash + 1)) {
		str_replace(&spec->subdir, g_strdup(slash + 1));
		str_replace(&spec->channel, g_strndup(text, slash - text));
	} else if (*text) {
		str_replace(&spec->channel, g_strdup(text));
	}
}

static bool set_field(struct match_spec *spec, const char *key, const char *value, GError **error)
{
	if (str_equal(key, "version"))
		return set_version(spec, value, error);
	if (str_equal(key, "build"))
		return set_build(spec, value, error);
	if (str_equal(key, "channel"))
		set_channel(spec, value);
	else if (str_equal(key, "subdir"))
		str_replace(&spec->subdir, g_strdup(value));
	else if (str_equal(key, "when"))
		str_replace(&spec->when, g_strdup(value));
	else if (g_strv_contains(field_names, key))
		text_map_set(spec->fields, key, value);
	else if (!str_equal(key, "name"))
		return fail(error, ERR_INVALID, "unknown key '%s' in brackets", key);
	return true;
}

static char *read_value(const char **at, GError **error)
{
	const char *start = *at;

	if (*start != '"' && *start != '\'') {
		*at += strcspn(start, ",]" SPACES);
		return g_strndup(start, *at - start);
	}
	g_autoptr(GString) value = g_string_new(NULL);
	const char *c = start + 1;

	/* A condition holds specs, whose own quotes are escaped. */
	for (; *c && *c != *start; c++) {
		c += *c == '\\' && c[1] == *start;
		g_string_append_c(value, *c);
	}
	if (!*c)
		return or_null(fail(error, ERR_INVALID, "a quote is not closed"));
	*at = c + 1;
	return g_string_free(g_steal_pointer(&value), false);
}

static bool read_word(const char **at, const char *pattern, GPtrArray *words, GError **error)
{
	g_autofree char *word = read_value(at, error);

	if (!word)
		return false;
	if (!g_utf8_validate(word, -1, NULL) ||
	    !g_regex_match_simple(pattern, g_strstrip(word), 0, 0))
		return fail(error, ERR_INVALID, "'%s' does not match %s", word, pattern);
	strings_add(words, word);
	return true;
}

/* One word, or `[word, word]`. */
static bool read_words(const char **at, const char *pattern, GPtrArray **words, GError **error)
{
	*words = *words ?: strings_new();
	if (**at != '[')
		return read_word(at, pattern, *words, error);
	for (++*at; *(*at += strspn(*at, "," SPACES)) != ']';)
		if (!read_word(at, pattern, *words, error))
			return false;
	++*at;
	return true;
}

static bool read_field(struct match_spec *spec, const char *key, const char **at, GError **error)
{
	if (str_equal(key, "extras"))
		return read_words(at, MATCH_SPEC_EXTRA_PATTERN, &spec->extras, error);
	if (str_equal(key, "flags"))
		return read_words(at, "^[a-z0-9_*]+(:[a-z0-9_*]+)?$", &spec->flags, error);
	g_autofree char *value = read_value(at, error);

	return value && set_field(spec, key, value, error);
}

/* `at` is what follows the opening bracket. */
static bool read_brackets(struct match_spec *spec, const char *at, GError **error)
{
	while (*(at += strspn(at, "," SPACES)) != ']') {
		size_t length = strcspn(at, "=,]");
		g_autofree char *key = g_strstrip(g_strndup(at, length));

		if (at[length] != '=')
			return fail(error, ERR_INVALID, "expected key=value or ']'");
		at += length + 1;
		at += strspn(at, SPACES);
		if (!read_field(spec, key, &at, error))
			return false;
	}
	return !at[1] || fail(error, ERR_INVALID, "unexpected text after ']'");
}

/* A version ends at a space or `=` that no operator or connective claims. */
static size_t version_length(const char *text)
{
	char previous = ',';

	for (const char *c = text; *c; c++) {
		bool complete = !strchr(OPERATORS ",|(", previous);

		if (g_ascii_isspace(*c)) {
			if (complete && !strchr(",|)", c[strspn(c, SPACES)]))
				return c - text;
			continue;
		}
		if (*c == '=' && complete)
			return c - text;
		previous = *c;
	}
	return strlen(text);
}

static bool read_version_and_build(struct match_spec *spec, const char *text, bool attached,
				   GError **error)
{
	size_t length = version_length(text);
	g_autofree char *version = g_strndup(text, length);
	const char *build = text + length;
	/* In name=1.2=build, unlike name=1.2, the first `=` only separates. */
	bool separated = attached && *build == '=' && version[0] == '=' && version[1] != '=';

	if (!set_version(spec, version + separated, error))
		return false;
	spec->bare_version &= !separated;
	if (!*build)
		return true;
	/* Published packages mix the two separators, as in `name =1.2 =build`. */
	build += strspn(build, SPACES);
	build += *build == '=';
	return set_build(spec, build + strspn(build, SPACES), error);
}

static bool read_positional(struct match_spec *spec, char *text, GError **error)
{
	char *colon = strrchr(text, ':');

	if (colon) {
		*colon = '\0';
		char *namespace = strrchr(text, ':');

		if (!namespace)
			return fail(error, ERR_INVALID, "a channel is followed by '::'");
		*namespace = '\0';
		set_channel(spec, text);
		text = g_strchug(colon + 1);
	}
	size_t length = strcspn(text, SPACES OPERATORS "(");
	const char *rest = text + length + strspn(text + length, SPACES);

	spec->name = g_ascii_strdown(text, length);
	if (!length)
		return fail(error, ERR_INVALID, "the package name is missing");
	if (!holds_only(spec->name, "_.-*"))
		return fail(error, ERR_INVALID, "'%s' is not a package name", spec->name);
	return !*rest || read_version_and_build(spec, rest, rest == text + length, error);
}

/* The first `[` outside a regular expression. */
static char *find_bracket(char *text)
{
	char *found = text + strcspn(text, "[^");

	if (*found == '^')
		found = strchrnul(found, '$');
	return strchr(found, '[');
}

struct match_spec *match_spec_parse(const char *text, GError **error)
{
	if (strlen(text) > MATCH_SPEC_MAX_BYTES)
		return or_null(fail(error, ERR_INVALID, "a match spec is longer than %d bytes",
				    MATCH_SPEC_MAX_BYTES));
	g_autoptr(MatchSpec) spec = g_new0(struct match_spec, 1);
	g_autofree char *copy = g_strstrip(g_strndup(text, strcspn(text, "#")));
	char *bracket = find_bracket(copy);

	spec->fields = text_map_new();
	if (bracket)
		*bracket = '\0';
	if (read_positional(spec, g_strchomp(copy), error) &&
	    (!bracket || read_brackets(spec, bracket + 1, error)))
		return g_steal_pointer(&spec);
	return or_null(fail_context(error, "invalid match spec '%s'", text));
}

bool match_spec_needs_v3(const struct match_spec *spec)
{
	return spec->when || spec->extras || spec->flags;
}

bool match_spec_text_needs_v3(const char *text)
{
	g_autoptr(MatchSpec) spec = strchr(text, '[') ? match_spec_parse(text, NULL) : NULL;

	return spec && match_spec_needs_v3(spec);
}

bool match_specs_need_v3(const GPtrArray *specs)
{
	for (guint i = 0; i < specs->len; i++)
		if (match_spec_text_needs_v3(specs->pdata[i]))
			return true;
	return false;
}

GPtrArray *match_specs_without_v3(const GPtrArray *specs)
{
	GPtrArray *plain = strings_new();

	for (guint i = 0; i < specs->len; i++) {
		g_autoptr(MatchSpec) spec = match_spec_parse(specs->pdata[i], NULL);

		if (!spec)
			strings_add(plain, specs->pdata[i]);
		else if (!spec->when)
			g_ptr_array_add(plain, match_spec_format_plain(spec));
	}
	return plain;
}

char *match_spec_name(const char *text)
{
	g_autoptr(MatchSpec) spec = match_spec_parse(text, NULL);

	return spec ? g_steal_pointer(&spec->name) : NULL;
}

static void add_field(GPtrArray *fields, const char *key, const char *value)
{
	if (value)
		strings_addf(fields, strchr(value, '"') ? "%s='%s'" : "%s=\"%s\"", key, value);
}

/* A list is YAML. pixi 0.69 reads no quotes in one of extras, so only what needs them gets them. */
static void add_words(GPtrArray *fields, const char *key, const GPtrArray *words)
{
	g_autoptr(GPtrArray) items = strings_new();

	for (guint i = 0; words && i < words->len; i++) {
		const char *word = words->pdata[i];
		bool is_plain = g_ascii_isalpha(*word) && !strpbrk(word, ":*") &&
				!g_strv_contains(STRV("true", "false", "null"), word);

		strings_addf(items, is_plain ? "%s" : "\"%s\"", word);
	}
	g_autofree char *joined = strings_join(items, ",");

	if (items->len)
		strings_addf(fields, "%s=[%s]", key, joined);
}

static void add_v3_fields(GPtrArray *fields, const struct match_spec *spec)
{
	g_autoptr(GString) when = g_string_new(spec->when);

	add_words(fields, "extras", spec->extras);
	add_words(fields, "flags", spec->flags);
	g_string_replace(when, "\"", "\\\"", 0);
	if (spec->when)
		strings_addf(fields, "when=\"%s\"", when->str);
}

char *match_spec_format_v3(const struct match_spec *spec)
{
	const char *number = text_map_get(spec->fields, "build_number");
	g_autoptr(GPtrArray) fields = strings_new();

	if (spec->channel || spec->subdir || spec->fields->pairs->len > (number != NULL))
		return NULL;
	add_field(fields, "version", str_equal(spec->version, "*") ? NULL : spec->version);
	add_field(fields, "build", spec->build);
	add_field(fields, "build_number", number);
	add_v3_fields(fields, spec);
	g_autofree char *joined = strings_join(fields, ",");

	return fields->len ? g_strdup_printf("%s[%s]", spec->name, joined) : g_strdup(spec->name);
}

char *match_spec_format(const struct match_spec *spec)
{
	GString *text = g_string_new(spec->channel);
	g_autoptr(GPtrArray) fields = strings_new();

	if (spec->channel && spec->subdir)
		g_string_append_printf(text, "/%s", spec->subdir);
	g_string_append_printf(text, "%s%s", spec->channel ? "::" : "", spec->name);
	if (spec->version || spec->build)
		g_string_append_printf(text, " %s", spec->version ? spec->version : "*");
	if (spec->build)
		g_string_append_printf(text, " %s", spec->build);
	add_field(fields, "subdir", spec->channel ? NULL : spec->subdir);
	for (const char *const *key = field_names; *key; key++)
		add_field(fields, *key, text_map_get(spec->fields, *key));
	add_v3_fields(fields, spec);
	g_autofree char *joined = strings_join(fields, ", ");

	if (fields->len)
		g_string_append_printf(text, "[%s]", joined);
	return g_string_free(text, false);
}

char *match_spec_format_plain(const struct match_spec *spec)
{
	struct match_spec plain = *spec;

	plain.when = NULL;
	plain.extras = plain.flags = NULL;
	return match_spec_format(&plain);
}

bool match_spec_matches(const struct match_spec *spec, const char *name, const char *version,
			const char *build)
{
	return name && spec_text_matches(spec->name, name) &&
	       (!spec->version || !version || version_spec_matches(spec->version, version)) &&
	       (!spec->build || !build || spec_text_matches(spec->build, build));
}

static bool field_matches(const struct package_record *record, const char *key, const char *pattern)
{
	bool is_number;
	g_autofree char *value = package_record_field(record, key, &is_number);

	return value && (is_number ? version_spec_matches : spec_text_matches)(pattern, value);
}

/* A record names its channel by name or URL, with or without the subdir. */
static bool channel_matches(const char *wanted, const char *channel)
{
	g_autofree char *padded = g_strconcat("/", channel ? channel : "", "/", NULL);
	g_autofree char *pattern =
		g_strconcat("*/", wanted, g_str_has_suffix(wanted, "/") ? "*" : "/*", NULL);

	return spec_text_matches(pattern, padded);
}

static bool has_flag(const struct package_record *record, const char *pattern)
{
	g_autoptr(GPtrArray) flags = json_to_strings(json_object_get(record->stored, "flags"));

	for (guint i = 0; i < flags->len; i++)
		if (spec_text_matches(pattern, flags->pdata[i]))
			return true;
	return false;
}

bool match_spec_matches_flags(const struct match_spec *spec, const struct package_record *record)
{
	for (guint i = 0; spec->flags && i < spec->flags->len; i++)
		if (!has_flag(record, spec->flags->pdata[i]))
			return false;
	return true;
}

bool match_spec_matches_record(const struct match_spec *spec, const struct package_record *record)
{
	if (!match_spec_matches(spec, record->name, record->version, record->build))
		return false;
	for (guint i = 0; i < spec->fields->pairs->len; i++) {
		const struct text_pair *field = spec->fields->pairs->pdata[i];

		if (!field_matches(record, field->key, field->value))
			return false;
	}
	return match_spec_matches_flags(spec, record) &&
	       (!spec->subdir || field_matches(record, "subdir", spec->subdir)) &&
	       (!spec->channel || channel_matches(spec->channel, record->channel));
}
