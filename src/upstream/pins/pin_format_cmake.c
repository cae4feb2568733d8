/* Pins in CMake: calls that name a repository and a revision, with the file's own variables. */
#include "base/repo_url.h"
#include "base/str.h"
#include "conda/tag_version.h"
#include "upstream/pins/pin_format.h"

#define MAX_VARIABLES 4096
#define MAX_VALUE_BYTES 1024
#define MAX_ALTERNATIVES 8

struct reader {
	const struct pin_text *file;
	const char *at;
	/* Name to string list: a variable that is set under an if() may have several values. */
	GHashTable *variables;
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

/* The values of the ${NAME} at the start of `text`, whose length goes to `length`; or NULL. */
static const GPtrArray *reference(const struct reader *reader, const char *text, size_t *length)
{
	if (!g_str_has_prefix(text, "${"))
		return NULL;
	size_t name_length = strcspn(text + 2, "}$");
	g_autofree char *name = g_strndup(text + 2, name_length);

	*length = name_length + 3;
	return text[2 + name_length] == '}' ? g_hash_table_lookup(reader->variables, name) : NULL;
}

/* NULL unless the word can have only one value, and this file says which. */
static char *expand(const struct reader *reader, const char *word)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t length; word && *word; word += length) {
		const GPtrArray *values = reference(reader, word, &length);

		if (values && values->len == 1) {
			g_string_append(text, values->pdata[0]);
		} else {
			g_string_append_c(text, *word);
			length = 1;
		}
		if (text->len > MAX_VALUE_BYTES)
			return NULL;
	}
	return text->len && !strpbrk(text->str, "$<") ? g_strdup(text->str) : NULL;
}

/* Adds each value that the word may have. */
static void add_alternatives(const struct reader *reader, const char *word, GPtrArray *list)
{
	size_t length;
	const GPtrArray *values = reference(reader, word, &length);
	g_autofree char *only = expand(reader, word);

	if (only)
		strings_add_unique(list, only);
	else if (values && !word[length])
		for (guint i = 0; i < values->len && list->len < MAX_ALTERNATIVES; i++)
			strings_add_unique(list, values->pdata[i]);
}

static void set_variable(struct reader *reader, const char *name, const char *word)
{
	const GPtrArray *before = g_hash_table_lookup(reader->variables, name);

	if (!before && g_hash_table_size(reader->variables) >= MAX_VARIABLES)
		return;
	GPtrArray *values = strings_new();

	add_alternatives(reader, word, values);
	for (guint i = 0; before && reader->open_conditions > 0 && i < before->len; i++)
		if (values->len < MAX_ALTERNATIVES)
			strings_add_unique(values, before->pdata[i]);
	g_hash_table_insert(reader->variables, g_strdup(name), values);
}

/* set(LEGION_GIT_TAG <hash>) is a pin, even if the call that uses it is in another file. */
static void add_variable(const struct reader *reader, const char *name, const char *value)
{
	g_autofree char *subject = pin_label_subject(name);

	if (*subject && str_is_hex(value, COMMIT_DIGITS) && !pin_names_equal(subject, name) &&
	    !strcasestr(name, "sha1"))
		pin_text_add(reader->file, subject, NULL, value, name);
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
	return expand(reader, keyword_value(words, STRV("GIT_REPOSITORY", "REPOSITORY")));
}

static char *dependency_name(const struct reader *reader, const GPtrArray *words, const char *url)
{
	const char *const *keywords = STRV("VERSION", "REPOSITORY", "GIT_REPOSITORY", "GIT_TAG",
					   "GITHUB_REPOSITORY", "GITLAB_REPOSITORY", "BRANCH");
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

static void add_call(const struct reader *reader, const GPtrArray *words)
{
	g_autofree char *url = repository_of(reader, words);
	const char *ref = keyword_value(words, url ? STRV("GIT_TAG", "PINNED_TAG", "TAG", "BRANCH")
						   : STRV("GIT_TAG"));
	g_autofree char *name = ref ? dependency_name(reader, words, url) : NULL;
	g_autoptr(GPtrArray) refs = strings_new();

	if (name)
		add_alternatives(reader, ref, refs);
	for (guint i = 0; i < refs->len; i++)
		add_patches(pin_text_add(reader->file, name, url, refs->pdata[i], name), words);
}

/* CPMAddPackage("gh:owner/name#revision") */
static void add_short_cpm_call(const struct reader *reader, const char *word)
{
	g_autofree char *text = expand(reader, word);
	char *hash = text ? strrchr(text, '#') : NULL;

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

	pin_text_add(reader->file, name, url, hash + 1, name);
}

static void run_command(struct reader *reader, const char *command, const GPtrArray *words)
{
	if (g_ascii_strcasecmp(command, "if") == 0) {
		reader->open_conditions++;
	} else if (g_ascii_strcasecmp(command, "endif") == 0) {
		reader->open_conditions--;
	} else if (g_ascii_strcasecmp(command, "set") == 0 && words->len >= 2) {
		set_variable(reader, words->pdata[0], words->pdata[1]);
		add_variable(reader, words->pdata[0], words->pdata[1]);
	} else if (g_ascii_strcasecmp(command, "CPMAddPackage") == 0 && words->len == 1) {
		add_short_cpm_call(reader, words->pdata[0]);
	} else if (words->len >= 2) {
		add_call(reader, words);
	}
}

void pin_format_parse_cmake(const struct pin_text *file)
{
	g_autoptr(GHashTable) variables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
								(GDestroyNotify)g_ptr_array_unref);
	struct reader reader = { file, file->text, variables };

	for (skip_blanks_and_comments(&reader); *reader.at; skip_blanks_and_comments(&reader)) {
		g_autofree char *command = read_word(&reader);

		reader.at += strspn(reader.at, " \t");
		if (*reader.at != '(')
			continue;
		g_autoptr(GPtrArray) words = read_arguments(&reader);

		if (file->pins->len <= MAX_TREE_PINS)
			run_command(&reader, command, words);
	}
}
