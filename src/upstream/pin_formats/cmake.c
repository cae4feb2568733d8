/* Pins in CMake: calls that name a repository and a revision, with the file's own variables. */
#include "base/repo_url.h"
#include "base/str.h"
#include "conda/tag_version.h"
#include "upstream/pin_formats/cmake_commands.h"
#include "upstream/pin_formats/labels.h"
#include "upstream/pin_formats/readers.h"
#include "upstream/pin_formats/urls.h"
#include "upstream/pin_formats/variables.h"

#define MAX_PATCHES 100
#define MAX_PARAMETERS 16
#define MAX_CALL_DEPTH 4

/* All that the calls of one file may read again of its functions. */
#define MAX_CALLED_BYTES (1 << 20)

/* The functions and macros that the file defines. */
struct functions {
	GHashTable *starts; /* by name: the text from its `function(` on */
	size_t called_bytes;
};

/* Reads the file itself, or one call of one of its functions. */
struct reader {
	const struct pin_text *file;
	struct pin_variables *variables;
	struct pin_labels *labels;
	GPtrArray *hashes; /* string list: the name and value of each variable that is set to one */
	struct functions *functions;
	int open_conditions;
	int disabled_at;             /* the value of `open_conditions` within an if(FALSE), or 0 */
	const struct reader *caller; /* NULL for the file itself */
	const GPtrArray *arguments;  /* of the call */
	int depth;
};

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

static void set_variable(const struct reader *reader, const GPtrArray *words)
{
	const char *name = words->pdata[0], *word = words->pdata[1];
	g_autoptr(GPtrArray) values = values_of(reader, word);
	bool is_default = strings_contain(words, "CACHE") && !strings_contain(words, "FORCE");

	pin_variables_set(reader->variables, name, values,
			  reader->open_conditions > 0 || is_default);
	if (!reader->caller) {
		pin_labels_note(reader->labels, name, values);
		if (str_is_hex(word, COMMIT_DIGITS) && reader->hashes->len <= 2 * MAX_TREE_PINS)
			strings_add_all(reader->hashes, STRV(name, word));
	}
	if (strstr(values->pdata[0], "://")) {
		g_autofree char *dependency = pin_label_dependency(name);

		add_urls(reader, word, dependency, name);
	}
}

/*
 * set(LEGION_GIT_TAG <hash>) is a pin, even if the call that uses it is in another file. So is any
 * tag or branch that the variable may hold in its place.
 */
static void add_variable(const struct reader *reader, const char *name, const char *hash)
{
	g_autofree char *subject = pin_label_subject(name);
	const GPtrArray *values = pin_variables_own(reader->variables, name);

	if (!*subject || pin_names_equal(subject, name) ||
	    (strcasestr(name, "sha1") && !pin_label_says_commit(name)) ||
	    pin_labels_is_checksum(reader->labels, name, hash))
		return;
	pin_text_add(reader->file, subject, NULL, hash, name)->classic = true;
	for (guint i = 0; values && i < values->len && !pin_text_is_full(reader->file); i++)
		if (!str_is_hex(values->pdata[i], COMMIT_DIGITS) &&
		    pin_ref_is_plausible(values->pdata[i]))
			pin_text_add(reader->file, subject, NULL, values->pdata[i], name);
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
	for (guint i = 0; i < words->len && pin->patches->len < MAX_PATCHES; i++)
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

	/* Beside COMMIT, a project's own function may take OWNER/NAME, and know the host. */
	if (!ref && !strchr(url, ':'))
		g_clear_pointer(&url, g_free);
	for (guint i = 0; name && i < refs->len; i++) {
		struct tree_pin *pin = pin_text_add(reader->file, name, url, refs->pdata[i], name);

		pin->classic = ref && !reader->caller;
		add_patches(pin, words);
	}
}

/* CPM takes the tag vVERSION unless it is given another. */
static void add_cpm_version(const struct reader *reader, const char *name, const char *url,
			    const char *version)
{
	g_autofree char *tag = g_strconcat("v", version, NULL);

	if (url && version)
		pin_text_add(reader->file, name, url, tag, name);
}

/* CPMAddPackage("gh:owner/name@version#revision") */
static void add_short_cpm_call(const struct reader *reader, const char *word)
{
	g_autofree char *text = expand(reader, word);

	if (!text)
		return;
	if (strstr(text, "://") && pin_url_is_download(text)) {
		pin_add_urls(reader->file, text, NULL, NULL);
		return;
	}
	char *hash = strrchr(text, '#');

	if (hash)
		*hash = '\0';
	const char *host = g_str_has_prefix(text, "gh:")   ? "github.com"
			   : g_str_has_prefix(text, "gl:") ? "gitlab.com"
							   : NULL;
	const char *version = host ? strchr(text, '@') : NULL;
	g_autofree char *url = host ? g_strdup_printf("https://%s/%.*s.git", host,
						      (int)strcspn(text + 3, "@"), text + 3)
				    : g_strdup(text);
	g_autofree char *name = repo_url_base_name(url);

	if (hash)
		pin_text_add(reader->file, name, url, hash + 1, name)->classic = !reader->caller;
	else if (version)
		add_cpm_version(reader, name, url, version + 1);
}

static void add_cpm_call(const struct reader *reader, const GPtrArray *words)
{
	if (words->len == 1) {
		add_short_cpm_call(reader, words->pdata[0]);
		return;
	}
	guint before = reader->file->pins->len;
	g_autofree char *url = repository_of(reader, words);
	g_autofree char *name = dependency_name(reader, words, url);
	g_autofree char *version = expand(reader, keyword_value(words, STRV("VERSION")));

	add_call(reader, words);
	if (reader->file->pins->len == before)
		add_cpm_version(reader, name, url, version);
}

static void bind_argument(const struct reader *call, const char *name, const char *word)
{
	g_autoptr(GPtrArray) values = values_of(call->caller, word);

	pin_variables_set(call->variables, name, values, false);
}

/* `head` has the function's name and its parameters. */
static void bind_positions(const struct reader *call, const GPtrArray *head)
{
	for (guint i = 0; i < MIN(call->arguments->len, MAX_PARAMETERS); i++) {
		g_autofree char *numbered = g_strdup_printf("ARGV%u", i);

		bind_argument(call, numbered, call->arguments->pdata[i]);
		if (i + 1 < head->len)
			bind_argument(call, head->pdata[i + 1], call->arguments->pdata[i]);
	}
}

/* cmake_parse_arguments(PKG ...) gives PKG_KEYWORD the word after each KEYWORD of the call. */
static void bind_keywords(const struct reader *call, const GPtrArray *words)
{
	bool by_position = words->len > 2 && str_equal(words->pdata[0], "PARSE_ARGV");
	const char *prefix = words->pdata[by_position ? 2 : 0];

	for (guint i = 0; i + 1 < call->arguments->len; i++) {
		g_autofree char *name =
			g_strdup_printf("%.100s_%.100s", prefix, (char *)call->arguments->pdata[i]);

		if ((call->functions->called_bytes += strlen(name)) > MAX_CALLED_BYTES)
			return;
		bind_argument(call, name, call->arguments->pdata[i + 1]);
	}
}

static void run_command(struct reader *reader, const struct cmake_command *command);

/* Reads the function at `at` once more, now that its parameters have values. */
static void call_function(const struct reader *caller, const char *at, const GPtrArray *arguments)
{
	g_autoptr(PinVariables) locals = pin_variables_new(caller->variables);
	struct reader call = *caller;

	call.variables = locals;
	call.open_conditions = 0;
	call.caller = caller;
	call.arguments = arguments;
	call.depth++;
	for (bool is_head = true; call.functions->called_bytes <= MAX_CALLED_BYTES;
	     is_head = false) {
		const char *start = at;
		g_autoptr(CmakeCommand) command = cmake_next_command(&at);

		call.functions->called_bytes += at - start;
		if (!command || g_strv_contains(STRV("endfunction", "endmacro"), command->name))
			return;
		if (is_head)
			bind_positions(&call, command->words);
		else
			run_command(&call, command);
	}
}

/* Follows the conditions. False for the commands of a block that is switched off for good. */
static bool may_run(struct reader *reader, const struct cmake_command *command)
{
	const char *name = command->name;

	if (str_equal(name, "if")) {
		g_autofree char *condition = command->words->len == 1
						     ? g_ascii_strup(command->words->pdata[0], -1)
						     : NULL;

		reader->open_conditions++;
		if (!reader->disabled_at && condition &&
		    g_strv_contains(STRV("FALSE", "OFF", "0"), condition))
			reader->disabled_at = reader->open_conditions;
		return false;
	}
	if (reader->disabled_at == reader->open_conditions &&
	    g_strv_contains(STRV("else", "elseif", "endif"), name))
		reader->disabled_at = 0;
	reader->open_conditions -= str_equal(name, "endif");
	return !reader->disabled_at;
}

static void run_command(struct reader *reader, const struct cmake_command *command)
{
	const char *name = command->name;
	const GPtrArray *words = command->words;
	const char *function = g_hash_table_lookup(reader->functions->starts, name);

	if (!may_run(reader, command) || !words->len || pin_text_is_full(reader->file))
		return;
	if (str_equal(name, "set") && words->len >= 2)
		set_variable(reader, words);
	else if (str_equal(name, "cmake_parse_arguments") && reader->caller)
		bind_keywords(reader, words);
	else if (g_strv_contains(STRV("cpmaddpackage", "cpmfindpackage"), name))
		add_cpm_call(reader, words);
	else if (words->len >= 2)
		add_call(reader, words);
	if (function && reader->depth < MAX_CALL_DEPTH)
		call_function(reader, function, words);
}

void pin_read_cmake(const struct pin_text *file)
{
	g_autoptr(PinVariables) variables = pin_variables_new(NULL);
	g_autoptr(PinLabels) labels = pin_labels_new(file);
	g_autoptr(GPtrArray) hashes = strings_new();
	g_autoptr(GHashTable) starts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct reader reader = { file, variables, labels, hashes, &(struct functions){ starts } };

	for (const char *at = file->text;;) {
		const char *start = at;
		g_autoptr(CmakeCommand) command = cmake_next_command(&at);

		if (!command)
			break;
		if (g_strv_contains(STRV("function", "macro"), command->name) &&
		    command->words->len && !reader.disabled_at)
			g_hash_table_insert(starts, g_ascii_strdown(command->words->pdata[0], -1),
					    (char *)start);
		run_command(&reader, command);
	}
	for (guint i = 0; i < hashes->len; i += 2)
		add_variable(&reader, hashes->pdata[i], hashes->pdata[i + 1]);
	pin_labels_add_checks(labels);
}
