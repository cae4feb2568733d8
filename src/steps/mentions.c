#include "steps/mentions.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "base/cancel.h"
#include "base/fs.h"
#include "base/str.h"
#include "steps/late_inputs.h"

#define BLOCK_BYTES (1 << 16)

enum word_kind {
	WORD_VARIABLE,
	WORD_RECIPE_DIR,
	/* These count only in what runs. */
	WORD_DETAIL,
	WORD_DUMP, /* prints every variable, and so uses the build number without naming it */
};

/* Each has three bytes or more. */
static const struct word {
	const char *text;
	enum word_kind kind;
	const char *input;
} words[] = {
	{ "PKG_BUILDNUM", WORD_VARIABLE, INPUT_BUILD_NUMBER },
	{ "PKG_BUILD_STRING", WORD_VARIABLE, INPUT_BUILD_NUMBER },
	{ "PKG_HASH", WORD_VARIABLE, INPUT_HASH },
	{ "SOURCE_DATE_EPOCH", WORD_VARIABLE, INPUT_TIMESTAMP },
	/* Compilers take these three from that variable. */
	{ "__DATE__", WORD_VARIABLE, INPUT_TIMESTAMP },
	{ "__TIME__", WORD_VARIABLE, INPUT_TIMESTAMP },
	{ "__TIMESTAMP__", WORD_VARIABLE, INPUT_TIMESTAMP },
	{ "share/pkgtool", WORD_VARIABLE, INPUT_SIBLINGS },
	{ "conda-meta", WORD_VARIABLE, INPUT_SIBLINGS },
	{ "RECIPE_DIR", WORD_RECIPE_DIR, INPUT_PROJECT },
	{ "stat ", WORD_DETAIL },
	{ "stat(", WORD_DETAIL },
	{ "getsize", WORD_DETAIL },
	{ "du ", WORD_DETAIL },
	{ "ls -l", WORD_DETAIL },
	{ "ls -al", WORD_DETAIL },
	{ "-size", WORD_DETAIL },
	{ "-perm", WORD_DETAIL },
	{ "-printf", WORD_DETAIL },
	{ "[ -s ", WORD_DETAIL },
	{ "! -s ", WORD_DETAIL },
	{ "test -s ", WORD_DETAIL },
	{ "printenv", WORD_DUMP, INPUT_BUILD_NUMBER },
	{ "env |", WORD_DUMP, INPUT_BUILD_NUMBER },
	{ "env >", WORD_DUMP, INPUT_BUILD_NUMBER },
	{ "export -p", WORD_DUMP, INPUT_BUILD_NUMBER },
};

/* A set of words, with one bit for each. */
typedef uint32_t WordSet;
G_STATIC_ASSERT(G_N_ELEMENTS(words) <= 32);

struct mentions mentions_begin(const char *root, const GPtrArray *variables)
{
	return (struct mentions){ root, strings_new(), strings_new(), strings_new(), variables };
}

void mentions_clear(struct mentions *mentions)
{
	g_ptr_array_unref(mentions->inputs);
	g_ptr_array_unref(mentions->doors);
	g_ptr_array_unref(mentions->paths);
}

bool mentions_enter_project(const struct mentions *mentions)
{
	return strings_contain(mentions->inputs, INPUT_PROJECT);
}

/* Few places have the first bytes of any word, so one pass can look for them all. */
struct word_filter {
	WordSet starting_with[256];
	bool has_pair[1 << 16]; /* as its first two bytes, or as its second and third */
};

static uint16_t pair_at(const char *bytes)
{
	uint16_t pair;

	memcpy(&pair, bytes, sizeof(pair));
	return pair;
}

static const struct word_filter *word_filter(void)
{
	static struct word_filter filter;
	static gsize filled;

	if (!g_once_init_enter(&filled))
		return &filter;
	for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
		filter.starting_with[(unsigned char)words[i].text[0]] |= 1U << i;
		filter.has_pair[pair_at(words[i].text)] = true;
		filter.has_pair[pair_at(words[i].text + 1)] = true;
	}
	g_once_init_leave(&filled, 1);
	return &filter;
}

static WordSet words_at(const struct word_filter *filter, const char *bytes, size_t size)
{
	WordSet found = 0;

	for (WordSet left = filter->starting_with[(unsigned char)*bytes]; left; left &= left - 1) {
		int index = __builtin_ctz(left);
		const char *word = words[index].text;

		if (size > 2 && pair_at(bytes + 1) == pair_at(word + 1) && strlen(word) <= size &&
		    memcmp(bytes, word, strlen(word)) == 0)
			found |= 1U << index;
	}
	return found;
}

static WordSet words_in(const char *bytes, size_t size)
{
	const struct word_filter *filter = word_filter();
	WordSet found = 0;

	for (size_t at = 1; at + 2 <= size; at += 2)
		if (G_UNLIKELY(filter->has_pair[pair_at(bytes + at)]))
			found |= words_at(filter, bytes + at - 1, size - at + 1) |
				 words_at(filter, bytes + at, size - at);
	return found;
}

/* Each ends where the shell would end it, or go on with a variable or a pattern. */
static void add_paths(struct mentions *mentions, const char *bytes, const char *end)
{
	size_t length = strlen(mentions->root);

	for (const char *at = bytes; (at = memmem(at, end - at, mentions->root, length));) {
		const char *start = at;

		for (at += length; at < end && !strchr(" \t\n\"':;)$*?[{", *at);)
			at++;
		g_autofree char *path = g_strndup(start, at - start);

		if ((start == bytes || strchr(" \t\n\"':=(<", start[-1])) &&
		    path_within(path, mentions->root))
			strings_add(mentions->paths, path);
	}
}

static void note_variable(struct mentions *mentions, const char *name)
{
	g_autofree char *input = g_strconcat(INPUT_VARIABLE, name, NULL);

	strings_add_unique(mentions->inputs, input);
}

void mentions_add_variables(struct mentions *mentions)
{
	for (const char *const *name = strings_vector(mentions->variables); *name; name++)
		note_variable(mentions, *name);
}

/* With ${!NAME}, a shell reads a variable whose name it has put together. */
static void search_variables(struct mentions *mentions, const char *bytes, size_t size, bool runs)
{
	for (const char *const *name = strings_vector(mentions->variables); *name; name++)
		if (memmem(bytes, size, *name, strlen(*name)) ||
		    (runs && memmem(bytes, size, "${!", strlen("${!"))))
			note_variable(mentions, *name);
}

static void note_word(struct mentions *mentions, const struct word *word, const char *idle)
{
	if (!idle && word->kind == WORD_DUMP)
		mentions_add_variables(mentions);
	if (idle && word->kind == WORD_RECIPE_DIR)
		strings_add_unique(mentions->doors, idle);
	else if (!idle && word->kind == WORD_DETAIL)
		mentions->asks_details = true;
	else if (!idle || word->kind == WORD_VARIABLE)
		strings_add_unique(mentions->inputs, word->input);
}

/* `idle` is the file that the bytes are from if it may never run, else NULL. */
static void search(struct mentions *mentions, const char *bytes, size_t size, const char *idle)
{
	WordSet found = words_in(bytes, size);

	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		if (found & 1U << i)
			note_word(mentions, &words[i], idle);
	search_variables(mentions, bytes, size, !idle);
	if (!memmem(bytes, size, mentions->root, strlen(mentions->root)))
		return;
	mentions->names_root = true;
	if (!idle)
		add_paths(mentions, bytes, bytes + size);
}

void mentions_add_text(struct mentions *mentions, const char *text)
{
	if (text)
		search(mentions, text, strlen(text), NULL);
}

/* Blocks overlap, so that no word is cut in two. */
static void search_file(struct mentions *mentions, const char *path, bool is_idle)
{
	AUTO_CLOSE int fd = fs_is_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	g_autofree char *block = g_malloc(BLOCK_BYTES);
	ssize_t size = BLOCK_BYTES;

	for (off_t at = 0; size == BLOCK_BYTES && !cancel_signal(); at += BLOCK_BYTES - PATH_MAX)
		if ((size = pread(fd, block, BLOCK_BYTES, at)) > 0)
			search(mentions, block, (size_t)size, is_idle ? path : NULL);
}

void mentions_add_file(struct mentions *mentions, const char *path)
{
	search_file(mentions, path, false);
}

static enum walk_action add_entry(const struct walk_entry *entry, void *mentions,
				  GError **error G_GNUC_UNUSED)
{
	mode_t mode = entry->info.st_mode;
	g_autofree char *target = S_ISLNK(mode) ? path_resolve(entry->path) : NULL;

	if (target)
		search(mentions, target, strlen(target), entry->path);
	if (S_ISREG(mode))
		search_file(mentions, entry->path, true);
	return g_str_has_suffix(entry->path, "/.git") || access(entry->path, R_OK) < 0
		       ? WALK_SKIP
		       : WALK_CONTINUE;
}

void mentions_add_folder(struct mentions *mentions, const char *folder)
{
	fs_walk(folder, add_entry, mentions, NULL);
}
