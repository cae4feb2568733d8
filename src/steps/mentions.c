#include "steps/mentions.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "base/cancel.h"
#include "base/fs.h"
#include "base/str.h"
#include "steps/late_inputs.h"

#define BLOCK_BYTES (1 << 16)

static const struct {
	const char *word, *input;
} words[] = {
	{ "PKG_BUILDNUM", INPUT_BUILD_NUMBER },
	{ "PKG_BUILD_STRING", INPUT_BUILD_NUMBER },
	{ "PKG_HASH", INPUT_HASH },
	{ "SOURCE_DATE_EPOCH", INPUT_TIMESTAMP },
	/* Compilers take these from that variable. */
	{ "__DATE__", INPUT_TIMESTAMP },
	{ "__TIME__", INPUT_TIMESTAMP },
	{ "__TIMESTAMP__", INPUT_TIMESTAMP },
	{ "share/pkgtool", INPUT_SIBLINGS },
	{ "conda-meta", INPUT_SIBLINGS },
};

static const char *const detail_words[] = { "stat ",   "stat(",  "getsize", "du ",
					    "ls -l",   "ls -al", "-size",   "-perm",
					    "-printf", "[ -s ",  "! -s ",   "test -s " };

/* These print every variable, and so use the build number without naming it. */
static const char *const dump_words[] = { "printenv", "env |", "env >", "export -p" };

struct mentions mentions_begin(const char *root)
{
	return (struct mentions){ root, strings_new(), strings_new(), strings_new() };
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

static bool has(const char *bytes, size_t size, const char *word)
{
	return memmem(bytes, size, word, strlen(word)) != NULL;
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

/* `idle` is the file that the bytes are from if it may never run, else NULL. */
static void search(struct mentions *mentions, const char *bytes, size_t size, const char *idle)
{
	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		if (!strings_contain(mentions->inputs, words[i].input) &&
		    has(bytes, size, words[i].word))
			strings_add(mentions->inputs, words[i].input);
	mentions->names_root = mentions->names_root || has(bytes, size, mentions->root);
	if (!idle)
		add_paths(mentions, bytes, bytes + size);
	if (has(bytes, size, "RECIPE_DIR"))
		strings_add_unique(idle ? mentions->doors : mentions->inputs,
				   idle ?: INPUT_PROJECT);
	for (size_t i = 0; !idle && i < G_N_ELEMENTS(detail_words); i++)
		mentions->asks_details |= has(bytes, size, detail_words[i]);
	for (size_t i = 0; !idle && i < G_N_ELEMENTS(dump_words); i++)
		if (has(bytes, size, dump_words[i]))
			strings_add_unique(mentions->inputs, INPUT_BUILD_NUMBER);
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
