/* Reading a patch. Text between diffs, such as a commit message, is passed over. */
#include "base/str.h"
#include "base/text_file.h"
#include "upstream/source/patch.h"

GArray *patch_split_lines(const char *text, size_t size)
{
	g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct patch_line));

	for (const char *end = text + size; text < end;) {
		const char *newline = memchr(text, '\n', end - text);
		struct patch_line line = { text, (newline ? newline : end) - text, ' ' };

		if (lines->len == PATCH_MAX_LINES)
			return NULL;
		text += line.length + (newline != NULL);
		line.has_newline = newline != NULL;
		line.has_cr = newline && line.length && newline[-1] == '\r';
		line.length -= line.has_cr;
		g_array_append_val(lines, line);
	}
	return g_steal_pointer(&lines);
}

struct reader {
	struct patch *patch;
	const GArray *lines;
	unsigned next;
};

static const struct patch_line *peek(const struct reader *reader, unsigned ahead)
{
	unsigned index = reader->next + ahead;

	return index < reader->lines->len ? &g_array_index(reader->lines, struct patch_line, index)
					  : NULL;
}

static bool starts(const struct reader *reader, unsigned ahead, const char *prefix)
{
	const struct patch_line *line = peek(reader, ahead);

	return line && strncmp(line->text, prefix, strlen(prefix)) == 0;
}

/* If the next line starts with `prefix`, consumes it and returns the rest. */
static char *take(struct reader *reader, const char *prefix)
{
	const struct patch_line *line = peek(reader, 0);

	if (!starts(reader, 0, prefix))
		return NULL;
	reader->next++;
	return g_strndup(line->text + strlen(prefix), line->length - strlen(prefix));
}

static bool fail_here(const struct reader *reader, GError **error, const char *problem)
{
	return fail(error, ERR_INVALID, "%s:%u: %s", reader->patch->name,
		    MIN(reader->next + 1, reader->lines->len), problem);
}

/* A path as git writes it: in quotes, with C's escapes, if it is unusual. */
static char *unquote(const char *text)
{
	size_t end = 1;

	if (*text != '"')
		return g_strdup(text);
	while (text[end] && text[end] != '"')
		end += text[end] == '\\' && text[end + 1] ? 2 : 1;
	if (!text[end])
		return g_strdup(text);
	g_autofree char *inside = g_strndup(text + 1, end - 1);

	return g_strcompress(inside);
}

/* The path of a `---` or `+++` line. */
static char *header_path(char *text)
{
	char *date = strchr(text, '\t');

	for (char *blank = text; !date && (blank = strchr(blank, ' ')); blank++)
		if (strspn(blank + 1, G_CSET_DIGITS "-") == strlen("2024-01-31") &&
		    blank[1 + strlen("2024-01-31")] == ' ' && strchr(blank, ':'))
			date = blank;
	if (date)
		*date = '\0';
	return str_equal(g_strchomp(text), "/dev/null") ? NULL : unquote(text);
}

/* diff -N dates an absent file so. */
static bool is_dated_epoch(const char *header)
{
	return strstr(header, "\t1970-01-01 ") || strstr(header, "\t1969-12-31 ");
}

static void drop_side_prefixes(struct file_patch *file)
{
	if ((file->old_path && !g_str_has_prefix(file->old_path, "a/")) ||
	    (file->new_path && !g_str_has_prefix(file->new_path, "b/")))
		return;
	file->had_prefixes = true;
	if (file->old_path)
		str_replace(&file->old_path, g_strdup(file->old_path + 2));
	if (file->new_path)
		str_replace(&file->new_path, g_strdup(file->new_path + 2));
}

/* "-START[,COUNT]" or the same with "+". Advances *at past it and a blank. */
static bool read_range(const char **at, char sign, unsigned *start, unsigned *count)
{
	char *end;

	if (**at != sign || !g_ascii_isdigit((*at)[1]))
		return false;
	guint64 first = g_ascii_strtoull(*at + 1, &end, 10);
	guint64 lines = *end == ',' ? g_ascii_strtoull(end + 1, &end, 10) : 1;

	*start = (unsigned)first;
	*count = (unsigned)lines;
	*at = end + (*end == ' ');
	return first <= G_MAXINT / 2 && lines <= PATCH_MAX_LINES;
}

/* If the patch's own headers end in CR, then an editor gave every line one. */
static bool read_hunk_line(struct reader *reader, struct hunk *hunk, bool saved_with_cr)
{
	if (!peek(reader, 0))
		return false;
	struct patch_line line = *peek(reader, 0);

	/* Editors strip the blank from an empty line of context. */
	if (line.length) {
		line.sign = *line.text++;
		line.length--;
	}
	if (line.sign != ' ' && line.sign != '-' && line.sign != '+')
		return false;
	reader->next++;
	line.has_newline = !starts(reader, 0, "\\");
	reader->next += !line.has_newline;
	if (saved_with_cr) {
		line.has_cr = line.length && line.text[line.length - 1] == '\r';
		line.length -= line.has_cr;
	}
	g_array_append_val(hunk->lines, line);
	return true;
}

static bool read_hunk(struct reader *reader, struct file_patch *file, GError **error)
{
	const struct patch_line *header = peek(reader, 0);
	const char *at = header->text + strlen("@@ ");
	struct hunk hunk = { (int)reader->next + 1 };
	unsigned old_left, new_left;

	if (!read_range(&at, '-', &hunk.old_start, &old_left) ||
	    !read_range(&at, '+', &hunk.new_start, &new_left) || old_left + new_left == 0)
		return fail_here(reader, error, "the hunk's header is damaged");
	hunk.lines = g_array_new(false, false, sizeof(struct patch_line));
	g_array_append_val(file->hunks, hunk);
	for (reader->next++; old_left || new_left;) {
		if (!read_hunk_line(reader, &hunk, header->has_cr))
			return fail_here(reader, error, "the hunk is shorter than its header says");
		char sign = g_array_index(hunk.lines, struct patch_line, hunk.lines->len - 1).sign;

		if ((sign != '+' && !old_left--) || (sign != '-' && !new_left--))
			return fail_here(reader, error, "the hunk is longer than its header says");
	}
	/* Changed lines that the counts leave over would be lost without a word. */
	if (starts(reader, 0, "+") || (starts(reader, 0, "-") && !starts(reader, 0, "--")))
		return fail_here(reader, error, "the hunk is longer than its header says");
	return true;
}

static bool at_unified_header(const struct reader *reader)
{
	return starts(reader, 0, "--- ") && starts(reader, 1, "+++ ");
}

static bool read_unified(struct reader *reader, struct file_patch *file, GError **error)
{
	g_autofree char *old = take(reader, "--- ");
	g_autofree char *new = take(reader, "+++ ");
	bool old_absent = is_dated_epoch(old), new_absent = is_dated_epoch(new);

	str_replace(&file->old_path, header_path(old));
	str_replace(&file->new_path, header_path(new));
	drop_side_prefixes(file);
	if (!starts(reader, 0, "@@ "))
		return fail_here(reader, error, "expected a hunk, which starts with @@");
	while (starts(reader, 0, "@@ ")) {
		if (!read_hunk(reader, file, error))
			return false;
		while (peek(reader, 0) && !peek(reader, 0)->length)
			reader->next++;
	}
	const struct hunk *first = &g_array_index(file->hunks, struct hunk, 0);

	if (old_absent && first->old_start == 0)
		g_clear_pointer(&file->old_path, g_free);
	if (new_absent && first->new_start == 0)
		g_clear_pointer(&file->new_path, g_free);
	return true;
}

/* Unless the file is renamed, which other lines then say, both halves have one length. */
static void read_git_paths(struct file_patch *file, const char *both)
{
	size_t half = strlen(both) / 2;
	g_autofree char *old = g_strndup(both, half);

	file->old_path = unquote(old);
	file->new_path = unquote(both + half + (*both != '\0'));
	drop_side_prefixes(file);
}

static bool take_mode(struct reader *reader, const char *prefix, mode_t *mode)
{
	g_autofree char *text = take(reader, prefix);

	if (text)
		*mode = (mode_t)g_ascii_strtoull(text, NULL, 8);
	return text != NULL;
}

static bool take_path(struct reader *reader, const char *prefix, char **path)
{
	g_autofree char *text = take(reader, prefix);

	if (text)
		str_replace(path, unquote(text));
	return text != NULL;
}

/* "index OLD..NEW MODE" is the only line that tells an unchanged mode, such as a link's. */
static bool take_index(struct reader *reader, struct file_patch *file)
{
	g_autofree char *text = take(reader, "index ");
	const char *mode = text ? strchr(text, ' ') : NULL;

	if (mode)
		file->old_mode = file->new_mode = (mode_t)g_ascii_strtoull(mode + 1, NULL, 8);
	return text != NULL;
}

static bool read_git_header_line(struct reader *reader, struct file_patch *file)
{
	if (take_mode(reader, "new file mode ", &file->new_mode))
		g_clear_pointer(&file->old_path, g_free);
	else if (take_mode(reader, "deleted file mode ", &file->old_mode))
		g_clear_pointer(&file->new_path, g_free);
	else if (take_path(reader, "rename from ", &file->old_path))
		file->renames = true;
	else if (take_path(reader, "copy from ", &file->old_path))
		file->copies = true;
	else if (starts(reader, 0, "similarity index ") ||
		 starts(reader, 0, "dissimilarity index "))
		reader->next++;
	else
		return take_path(reader, "rename to ", &file->new_path) ||
		       take_path(reader, "copy to ", &file->new_path) ||
		       take_mode(reader, "old mode ", &file->old_mode) ||
		       take_mode(reader, "new mode ", &file->new_mode) || take_index(reader, file);
	return true;
}

static void clear_hunk(gpointer hunk)
{
	g_array_unref(((struct hunk *)hunk)->lines);
}

static void free_file(gpointer data)
{
	struct file_patch *file = data;

	g_free(file->old_path);
	g_free(file->new_path);
	g_array_unref(file->hunks);
	g_free(file);
}

static bool read_file(struct reader *reader, GError **error)
{
	struct file_patch *file = g_new0(struct file_patch, 1);

	file->line = (int)reader->next + 1;
	file->hunks = g_array_new(false, false, sizeof(struct hunk));
	g_array_set_clear_func(file->hunks, clear_hunk);
	g_ptr_array_add(reader->patch->files, file);
	g_autofree char *git_paths = take(reader, "diff --git ");

	if (git_paths)
		read_git_paths(file, git_paths);
	while (git_paths && read_git_header_line(reader, file))
		continue;
	if (starts(reader, 0, "Binary files "))
		return fail_here(reader, error,
				 "the patch lacks this binary file's content; make it with `git "
				 "diff --binary`");
	bool is_binary = starts(reader, 0, "GIT binary patch");

	reader->patch->has_binary |= is_binary;
	if (at_unified_header(reader) && !read_unified(reader, file, error))
		return false;
	if (!file->old_path && !file->new_path)
		return fail_here(reader, error, "the diff names no file");
	return is_binary || file->hunks->len || file->renames || file->copies ||
	       file->old_mode != file->new_mode ||
	       fail_here(reader, error, "the diff is cut short");
}

static bool read_files(struct reader *reader, GError **error)
{
	while (peek(reader, 0)) {
		if (starts(reader, 0, "diff --git ") || at_unified_header(reader)) {
			if (!read_file(reader, error))
				return false;
		} else if (starts(reader, 0, "@@ -") && reader->patch->files->len) {
			return fail_here(reader, error,
					 "the hunk before this one is longer than its header says");
		} else {
			reader->next++;
		}
	}
	if (reader->patch->files->len)
		return true;
	fail(error, ERR_INVALID, "%s holds no unified diff", reader->patch->name);
	return fail_hint(error, "make it with `git diff` or `diff -u`");
}

struct patch *patch_parse(const char *name, const char *text, size_t size, GError **error)
{
	g_autoptr(Patch) patch = g_new0(struct patch, 1);

	patch->name = g_strdup(name);
	patch->text = memcpy(g_malloc0(size + 1), text, size);
	patch->size = size;
	patch->files = g_ptr_array_new_with_free_func(free_file);
	size_t mark = (size_t)(text_start(patch->text) - patch->text);
	g_autoptr(GArray) lines = patch_split_lines(patch->text + mark, size - mark);

	if (!lines)
		return or_null(fail(error, ERR_INVALID, "%s is over the limit of %d lines", name,
				    PATCH_MAX_LINES));
	return read_files(&(struct reader){ patch, lines }, error) ? g_steal_pointer(&patch) : NULL;
}

void patch_free(struct patch *patch)
{
	if (!patch)
		return;
	g_ptr_array_unref(patch->files);
	g_free(patch->name);
	g_free(patch->text);
	g_free(patch);
}
