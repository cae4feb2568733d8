/* A file that holds one hash or one tag, and whose path names the dependency. */
#include "base/str.h"
#include "conda/tag_version.h"
#include "upstream/pin_formats/labels.h"
#include "upstream/pin_formats/paths.h"
#include "upstream/pin_formats/readers.h"
#include "upstream/pin_formats/urls.h"

#define BLANKS " \t\r\n"

static const char *skip_blanks_and_comments(const char *at)
{
	at += strspn(at, BLANKS);
	while (*at == '#') {
		at += strcspn(at, "\n");
		at += strspn(at, BLANKS);
	}
	return at;
}

static struct tree_pin *add_word(const struct pin_text *file, const char *word)
{
	g_autofree char *name = pin_path_subject(file->path);
	struct tree_pin *pin = pin_text_add(file, name, NULL, word, NULL);

	pin->alias = pin_specific_name(name);
	return pin;
}

/* As engine-1.0.tar.gz.sha1 is. */
static bool is_checksum_file(const char *path)
{
	const char *dot = strrchr(pin_file_name(path), '.');
	g_autofree char *checked = dot ? g_strndup(path, dot - path) : NULL;

	return pin_has_word(path, STRV("checksum", "checksums", "sha1sum", "sha1sums")) ||
	       (checked && pin_url_is_download(checked));
}

/* tool.sha1 is how large files are kept out of git: it is the checksum of `tool`. */
static void add_hash(const struct pin_text *file, const char *hash)
{
	struct tree_pin *pin = add_word(file, hash);

	pin->classic = true;
	if (g_str_has_suffix(file->path, ".sha1") && !pin_label_says_commit(file->path))
		tree_pin_demote(pin, PIN_OF_INVENTORY);
}

/* Any folder may have a VERSION of its own, so there only a dependency's counts. */
static void add_tag(const struct pin_text *file, const char *tag)
{
	const char *name = pin_file_name(file->path);
	g_autofree char *subject = pin_label_subject(name);
	bool is_dependency = pin_path_is_among_dependencies(file->path);
	bool says_version = pin_has_word(name, STRV("version"));
	bool says_pin = pin_has_word(file->path, STRV("commit", "tag", "pin", "pins", "ref", "rev",
						      "revision", "hash", "last"));

	if (!(*subject || is_dependency) || !(says_pin || says_version || is_dependency) ||
	    !(says_pin || strpbrk(tag, G_CSET_DIGITS)))
		return;
	/* A version may only describe the commit that another file pins. */
	tree_pin_demote(add_word(file, tag), says_version ? PIN_SECONDARY : PIN_OF_BUILD);
}

bool pin_read_one_word(const struct pin_text *file)
{
	const char *start = skip_blanks_and_comments(file->text);
	size_t length = strcspn(start, BLANKS);

	if (*skip_blanks_and_comments(start + length))
		return false;
	g_autofree char *word = g_strndup(start, length);

	if (!pin_ref_is_plausible(word))
		return false;
	if (is_checksum_file(file->path))
		return true;
	if (str_is_hex(word, COMMIT_DIGITS))
		add_hash(file, word);
	else
		add_tag(file, word);
	return true;
}
