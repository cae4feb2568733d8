/* Pins in CMake: calls that name a repository and a revision, with the file's own variables. */
#include "base/repo_url.h"
#include "base/str.h"
#include "conda/tag_version.h"
#include "upstream/pin_formats/labels.h"
#include "upstream/pin_formats/readers.h"
#include "upstream/pin_formats/urls.h"
#include "upstream/pin_formats/variables.h"

struct reader {
	const struct pin_text *file;
	const char *at;
	struct pin_variables *variables;
	struct pin_labels *labels;
	GPtrArray *hashes; /* string list: the name and value of each variable that is set to one */
	int open_conditions;
};

/* Skips [[...]] or [=[...]=] if one starts here. */
static bool skip_brackets(struct reader *reader)
{
	if (*reader->at != '[')
		return false;
	size_t level = strspn(reader->at + 1, "=");

	if (reader->at[1 + level] != '[')
		return false;
	g_autofree char *equals = g_strnfill(level, '=');
	g_autofree char *closing = g_strconcat("]", equals, "]", NULL);
	const char *end = strstr(reader->at, closing);

	reader->at = end ? end + strlen(closing) : strchr(reader->at, '\0');
	return true;
}

static void skip_blanks_and_comments(struct reader *reader)
{
	for (;;) {
		reader->at += strspn(reader->at, " \t\r\n");
		if (*reader->at != '#')
			return;
		reader->at++;
		if (!skip_brackets(reader))
			reader->at += strcspn(reader->at, "\n");
	}
}

static char *read_word(struct reader *reader)
{
	const char *start = reader->at;

	if (skip_brackets(reader))
		return g_strndup(start, reader->at - start);
	if (*start != '"') {
		reader->at += MAX(strcspn(start, " \t\r\n()#\""), 1);
		return g_strndup(start, reader->at - start);
	}
	const char *end = start + 1;

	while (*end && *end != '"')
		end += end[0] == '\\' && end[1] ? 2 : 1;
	reader->at = *end ? end + 1 : end;
	return g_strndup(start + 1, end - start - 1);
}

/* Reads from an opening parenthesis to its partner. */
static GPtrArray *read_arguments(struct reader *reader)
{
	GPtrArray *words = strings_new();
	int depth = 0;

	do {
		if (*reader->at == '(' || *reader->at == ')')
			depth += *reader->at++ == '(' ? 1 : -1;
		else
			g_ptr_array_add(words, read_word(reader));
		skip_blanks_and_comments(reader);
	} while (depth > 0 && *reader->at);
	return words;
}

static GPtrArray *values_of(const struct reader *reader, const char *word)
{
	return pin_variables_expand(reader->variables,
				    !*word || strchr(word, '<') ? PIN_UNKNOWN : word,
				    PIN_SYNTAX_CMAKE);
}

/* NULL unless this file gives the word exactly one value. */
static char *expand(const struct reader *reader, const char *word)
{
	g_autoptr(GPtrArray) values = word ? values_of(reader, word) : NULL;

	for (guint i = values ? values->len : 0; i-- > 0;)
		if (!pin_known(values->pdata[i]))
			g_ptr_array_remove_index(values, i);
	return g_strdup(pin_values_only(values));
}

static void add_urls(const struct reader *reader, const char *word, const char *name,
		     const char *key)
{
	g_autoptr(GPtrArray) values = values_of(reader, word);

	for (guint i = 0; i < values->len; i++)
		pin_add_urls(reader->file, values->pdata[i], name, key);
}

static void set_variable(const struct reader *reader, const char *name, const char *word)
{
	g_autoptr(GPtrArray) values = values_of(reader, word);

	pin_variables_set(reader->variables, name, values, reader->open_conditions > 0);
	pin_labels_note(reader->labels, name, values);
	if (str_is_hex(word, COMMIT_DIGITS) && reader->hashes->len <= 2 * MAX_TREE_PINS)
		strings_add_all(reader->hashes, STRV(name, word));
	if (strstr(values->pdata[0], "://")) {
		g_autofree char *dependency = pin_label_dependency(name);

		add_urls(reader, word, dependency, name);
	}
}

/* set(LEGION_GIT_TAG <hash>) is a pin, even if the call that uses it is in another file. */
static void add_variable(const struct reader *reader, const char *name, const char *hash)
{
	g_autofree char *subject = pin_label_subject(name);

	if (*subject && !pin_names_equal(subject, name) &&
	    (!strcasestr(name, "sha1") || pin_label_says_commit(name)) &&
	    !pin_labels_is_checksum(reader->labels, name, hash))
		pin_text_add(reader->file, subject, NULL, hash, name)->classic = true;
}

/* The word after the first of the keywords that is there, or NULL. */
static const char *keyword_value(const GPtrArray *words, const char *const *keywords)
{
	for (; *keywords; keywords++)
		for (guint i = 0; i + 1 < words->len; i++)
			if (str_equal(words->pdata[i], *keywords))
				return words->pdata[i + 1];
	return NULL;
}

static char *repository_of(const struct reader *reader, const GPtrArray *words)
{
	g_autofree char *github = expand(reader, keyword_value(words, STRV("GITHUB_REPOSITORY")));
	g_autofree char *gitlab = expand(reader, keyword_value(words, STRV("GITLAB_REPOSITORY")));

	if (github)
		return g_strdup_printf("https://github.com/%s.git", github);
	if (gitlab)
		return g_strdup_printf("https://gitlab.com/%s.git", gitlab);
	return expand(reader,
		      keyword_value(words, STRV("GIT_REPOSITORY", "REPOSITORY", "GIT_URL")));
}

static char *dependency_name(const struct reader *reader, const GPtrArray *words, const char *url)
{
	const char *const *keywords =
		STRV("VERSION", "REPOSITORY", "GIT_REPOSITORY", "GIT_TAG", "GITHUB_REPOSITORY",
		     "GITLAB_REPOSITORY", "BRANCH", "URL", "DOWNLOAD");
	const char *named = keyword_value(words, STRV("NAME"));
	char *name = expand(reader, named ? named : words->pdata[0]);

	if (!name || g_strv_contains(keywords, name))
		str_replace(&name, url ? repo_url_base_name(url) : NULL);
	return name;
}

static void add_patches(struct tree_pin *pin, const GPtrArray *words)
{
	for (guint i = 0; i < words->len; i++)
		if (g_str_has_suffix(words->pdata[i], ".patch") ||
		    g_str_has_suffix(words->pdata[i], ".diff"))
			strings_add(pin->patches, words->pdata[i]);
}

/* ExternalProject_Add(NAME URL <archive> <mirror>), and file(DOWNLOAD <archive>). */
static void add_archives(const struct reader *reader, const GPtrArray *words)
{
	guint first = reader->file->pins->len;

	for (guint i = 0; i + 1 < words->len; i++) {
		if (!g_strv_contains(STRV("URL", "DOWNLOAD"), words->pdata[i]))
			continue;
		g_autofree char *name = dependency_name(reader, words, NULL);

		for (; i + 1 < words->len && strpbrk(words->pdata[i + 1], "$/"); i++)
			add_urls(reader, words->pdata[i + 1], name, name);
		break;
	}
	if (first < reader->file->pins->len)
		add_patches(reader->file->pins->pdata[first], words);
}

static void add_call(const struct reader *reader, const GPtrArray *words)
{
	g_autofree char *url = repository_of(reader, words);
	const char *ref = keyword_value(words, url ? STRV("GIT_TAG", "PINNED_TAG", "TAG", "BRANCH")
						   : STRV("GIT_TAG"));
	const char *word = ref ?: url ? keyword_value(words, STRV("COMMIT")) : NULL;

	if (!word) {
		add_archives(reader, words);
		return;
	}
	g_autofree char *name = dependency_name(reader, words, url);
	g_autoptr(GPtrArray) refs = values_of(reader, word);

	/* Beside COMMIT, a project's own function often takes OWNER/NAME, on a host that it knows.
	 */
	if (!ref && !strchr(url, ':'))
		g_clear_pointer(&url, g_free);
	for (guint i = 0; name && i < refs->len; i++) {
		struct tree_pin *pin = pin_text_add(reader->file, name, url, refs->pdata[i], name);

		pin->classic = ref != NULL;
		add_patches(pin, words);
	}
}

/* CPMAddPackage("gh:owner/name#revision") */
static void add_short_cpm_call(const struct reader *reader, const char *word)
{
	g_autofree char *text = expand(reader, word);
	char *hash = text ? strrchr(text, '#') : NULL;

	if (text && strstr(text, "://") && pin_url_is_download(text)) {
		pin_add_urls(reader->file, text, NULL, NULL);
		return;
	}
	if (!hash)
		return;
	*hash = '\0';
	const char *host = g_str_has_prefix(text, "gh:")   ? "github.com"
			   : g_str_has_prefix(text, "gl:") ? "gitlab.com"
							   : NULL;
	g_autofree char *url = host ? g_strdup_printf("https://%s/%.*s.git", host,
						      (int)strcspn(text + 3, "@"), text + 3)
				    : g_strdup(text);
	g_autofree char *name = repo_url_base_name(url);

	pin_text_add(reader->file, name, url, hash + 1, name)->classic = true;
}

static void run_command(struct reader *reader, const char *command, const GPtrArray *words)
{
	if (g_ascii_strcasecmp(command, "if") == 0) {
		reader->open_conditions++;
	} else if (g_ascii_strcasecmp(command, "endif") == 0) {
		reader->open_conditions--;
	} else if (g_ascii_strcasecmp(command, "set") == 0 && words->len >= 2) {
		set_variable(reader, words->pdata[0], words->pdata[1]);
	} else if (g_ascii_strcasecmp(command, "CPMAddPackage") == 0 && words->len == 1) {
		add_short_cpm_call(reader, words->pdata[0]);
	} else if (words->len >= 2) {
		add_call(reader, words);
	}
}

void pin_read_cmake(const struct pin_text *file)
{
	g_autoptr(PinVariables) variables = pin_variables_new(NULL);
	g_autoptr(PinLabels) labels = pin_labels_new(file);
	g_autoptr(GPtrArray) hashes = strings_new();
	struct reader reader = { file, file->text, variables, labels, hashes };

	for (skip_blanks_and_comments(&reader); *reader.at; skip_blanks_and_comments(&reader)) {
		g_autofree char *command = read_word(&reader);

		reader.at += strspn(reader.at, " \t");
		if (*reader.at != '(')
			continue;
		g_autoptr(GPtrArray) words = read_arguments(&reader);

		if (!pin_text_is_full(file))
			run_command(&reader, command, words);
	}
	for (guint i = 0; i < hashes->len; i += 2)
		add_variable(&reader, hashes->pdata[i], hashes->pdata[i + 1]);
}
