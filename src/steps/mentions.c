#include "steps/mentions.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"
#include "steps/late_inputs.h"

#define BLOCK_BYTES (1 << 18)

static const struct {
	const char *word, *input;
} words[] = {
	{ "RECIPE_DIR", INPUT_PROJECT },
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

static void search(struct mentions *mentions, const char *bytes, size_t size)
{
	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		if (!strings_contain(mentions->inputs, words[i].input) &&
		    memmem(bytes, size, words[i].word, strlen(words[i].word)))
			strings_add(mentions->inputs, words[i].input);
	mentions->names_root =
		mentions->names_root || memmem(bytes, size, mentions->root, strlen(mentions->root));
}

void mentions_add_text(struct mentions *mentions, const char *text)
{
	if (text)
		search(mentions, text, strlen(text));
}

/* Blocks overlap, so that no word is cut in two. */
void mentions_add_file(struct mentions *mentions, const char *path)
{
	AUTO_CLOSE int fd = fs_is_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	g_autofree char *block = g_malloc(BLOCK_BYTES);
	ssize_t size = BLOCK_BYTES;

	for (off_t at = 0; size == BLOCK_BYTES; at += BLOCK_BYTES - PATH_MAX)
		if ((size = pread(fd, block, BLOCK_BYTES, at)) > 0)
			search(mentions, block, (size_t)size);
}

static enum walk_action add_entry(const struct walk_entry *entry, void *mentions,
				  GError **error G_GNUC_UNUSED)
{
	mode_t mode = entry->info.st_mode;
	g_autofree char *target = S_ISLNK(mode) ? path_resolve(entry->path) : NULL;

	mentions_add_text(mentions, target);
	if (S_ISREG(mode))
		mentions_add_file(mentions, entry->path);
	return g_str_has_suffix(entry->path, "/.git") || access(entry->path, R_OK) < 0
		       ? WALK_SKIP
		       : WALK_CONTINUE;
}

void mentions_add_folder(struct mentions *mentions, const char *folder)
{
	fs_walk(folder, add_entry, mentions, NULL);
}
