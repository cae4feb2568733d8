#include "base/text_file.h"

#include "base/fs.h"
#include "base/redact.h"
#include "base/str.h"

#define SHOWN_COLUMNS 160

static void clear_file(gpointer data)
{
	struct text_file *file = data;

	g_free(file->path);
	g_free(file->text);
	g_free(file->raw);
	g_clear_pointer(&file->lines, g_array_unref);
	g_clear_pointer(&file->pieces, g_array_unref);
	g_clear_pointer(&file->sources, g_ptr_array_unref);
}

struct text_file *text_file_ref(const struct text_file *file)
{
	return g_atomic_rc_box_acquire((gpointer)file);
}

void text_file_unref(struct text_file *file)
{
	if (file)
		g_atomic_rc_box_release_full(file, clear_file);
}

static bool looks_like_utf16(const char *bytes, size_t size)
{
	if (size < 2)
		return false;
	return memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0 ||
	       (size >= 4 && ((!bytes[0] && !bytes[2]) || (!bytes[1] && !bytes[3])));
}

static int line_at(const char *text, const char *at)
{
	int line = 1;

	for (; text < at; text++)
		line += *text == '\n';
	return line;
}

static bool check_encoding(const char *path, const char *bytes, size_t size, GError **error)
{
	const char *bad;

	if (looks_like_utf16(bytes, size))
		fail(error, ERR_INVALID, "%s:1:1: the file is saved as UTF-16", path);
	else if (!g_utf8_validate_len(bytes, size, &bad))
		fail(error, ERR_INVALID, "%s:%d: byte 0x%02x is not UTF-8 text", path,
		     line_at(bytes, bad), (unsigned char)*bad);
	else
		return true;
	return fail_hint(error, "save it as UTF-8");
}

static GString *normalise(const char *raw)
{
	GString *text = g_string_sized_new(strlen(raw) + 1);

	for (raw = text_start(raw); *raw; raw++) {
		if (*raw != '\r')
			g_string_append_c(text, *raw);
		else if (raw[1] != '\n' && raw[1] != '\r')
			g_string_append_c(text, '\n');
	}
	if (text->len && text->str[text->len - 1] != '\n')
		g_string_append_c(text, '\n');
	return text;
}

static bool is_conflict_marker(const char *line)
{
	return (strspn(line, "<") == 7 || strspn(line, ">") == 7) && g_ascii_isspace(line[7]);
}

static bool check_conflicts(const struct text_file *file, GError **error)
{
	int number = 1;

	for (const char *line = file->text; *line; line = strchr(line, '\n') + 1, number++) {
		if (!is_conflict_marker(line))
			continue;
		fail_at(error, (struct location){ file, number, 1 }, "merge-conflict marker");
		return fail_hint(error, "finish the merge: keep one side and delete the markers");
	}
	return true;
}

/* Takes the text, which ends with a newline unless it is empty. */
static void set_text(struct text_file *file, GString *text)
{
	file->length = text->len;
	file->text = g_string_free(text, false);
	file->lines = g_array_sized_new(false, false, sizeof(guint32), file->length / 16);
	for (const char *line = file->text;; line = strchr(line, '\n') + 1) {
		guint32 offset = line - file->text;

		g_array_append_val(file->lines, offset);
		if (!*line)
			return;
	}
}

struct text_file *text_file_from_bytes(const char *path, const char *bytes, size_t size,
				       GError **error)
{
	if (!check_encoding(path, bytes, size, error))
		return NULL;
	g_autoptr(TextFile) file = g_atomic_rc_box_new0(struct text_file);

	file->path = g_strdup(path);
	file->raw = g_strndup(size ? bytes : "", size);
	set_text(file, normalise(file->raw));
	return check_conflicts(file, error) ? g_steal_pointer(&file) : NULL;
}

struct text_file *text_file_load(const char *path, GError **error)
{
	size_t size;
	g_autofree char *bytes = fs_read(path, TEXT_FILE_MAX_BYTES, &size, error);

	if (!bytes)
		return or_null(fail_as(error, ERR_INVALID));
	return text_file_from_bytes(path, bytes, size, error);
}

static const char *line_start(const struct text_file *file, int line)
{
	return file->text +
	       g_array_index(file->lines, guint32, CLAMP(line, 1, (int)file->lines->len) - 1);
}

/* The last item that starts at or before `offset`. Each begins with its own, as a guint32. */
static guint index_at(GArray *items, size_t offset)
{
	size_t size = g_array_get_element_size(items);
	guint low = 0, high = items->len;

	while (high - low > 1) {
		guint middle = (low + high) / 2;

		if (*(guint32 *)(items->data + middle * size) <= offset)
			low = middle;
		else
			high = middle;
	}
	return low;
}

struct location location_of(const struct text_file *file, const char *at)
{
	int line = (int)index_at(file->lines, at - file->text) + 1;

	return (struct location){ file, line,
				  (int)g_utf8_pointer_to_offset(line_start(file, line), at) + 1 };
}

/* It ends where the next begins. Its file is one that was written, not made. */
struct piece {
	guint32 offset;
	bool copied; /* else all of it stands for the one place */
	const struct text_file *file;
	const char *from;
};

/* Where the text from `at` on was written. */
static struct piece piece_at(const struct text_file *file, const char *at, size_t *length)
{
	size_t offset = at - file->text;

	*length = file->length - offset;
	if (!file->pieces || !file->pieces->len)
		return (struct piece){ 0, true, file, at };
	guint index = index_at(file->pieces, offset);
	struct piece piece = g_array_index(file->pieces, struct piece, index);

	if (index + 1 < file->pieces->len)
		*length = g_array_index(file->pieces, struct piece, index + 1).offset - offset;
	if (piece.copied)
		piece.from = MIN(piece.from + (offset - piece.offset),
				 piece.file->text + piece.file->length);
	return piece;
}

struct location location_as_written(struct location where)
{
	if (!where.file || !where.file->pieces || !where.file->length)
		return where;
	const char *at = line_start(where.file, where.line);
	size_t length;

	for (int column = 1; column < where.column && *at && *at != '\n'; column++)
		at = g_utf8_next_char(at);
	struct piece piece = piece_at(where.file, *at ? at : at - 1, &length);

	return location_of(piece.file, piece.from);
}

struct text_builder text_builder_new(void)
{
	return (struct text_builder){
		g_string_new(NULL), g_array_new(false, false, sizeof(struct piece)),
		g_ptr_array_new_with_free_func((GDestroyNotify)text_file_unref)
	};
}

void text_builder_clear(struct text_builder *builder)
{
	if (!builder->text)
		return;
	g_string_free(g_steal_pointer(&builder->text), true);
	g_array_unref(builder->pieces);
	g_ptr_array_unref(builder->sources);
}

static void add_piece(struct text_builder *builder, struct piece piece, const char *text,
		      size_t length)
{
	if (!length)
		return;
	piece.offset = builder->text->len;
	g_array_append_val(builder->pieces, piece);
	g_string_append_len(builder->text, text, (gssize)length);
	if (!g_ptr_array_find(builder->sources, piece.file, NULL))
		g_ptr_array_add(builder->sources, text_file_ref(piece.file));
}

void text_builder_copy(struct text_builder *builder, const struct text_file *file, const char *at,
		       size_t length)
{
	for (const char *end = at + length; at < end; at += length) {
		struct piece piece = piece_at(file, at, &length);

		length = MIN(length, (size_t)(end - at));
		add_piece(builder, piece, at, length);
	}
}

void text_builder_insert(struct text_builder *builder, const struct text_file *file, const char *at,
			 const char *text)
{
	size_t length;
	struct piece piece = piece_at(file, at, &length);

	piece.copied = false;
	add_piece(builder, piece, text, strlen(text));
}

struct text_file *text_builder_finish(struct text_builder *builder, const char *path)
{
	struct text_file *file = g_atomic_rc_box_new0(struct text_file);
	GString *text = g_steal_pointer(&builder->text);

	if (text->len && text->str[text->len - 1] != '\n')
		g_string_append_c(text, '\n');
	*file = (struct text_file){ .path = g_strdup(path),
				    .raw = g_strdup(text->str),
				    .pieces = builder->pieces,
				    .sources = builder->sources };
	set_text(file, text);
	return file;
}

bool text_files_are_alike(const struct text_file *a, const struct text_file *b)
{
	bool alike = a->pieces->len == b->pieces->len && str_equal(a->text, b->text);

	for (guint i = 0; alike && i < a->pieces->len; i++)
		alike = g_array_index(a->pieces, struct piece, i).from ==
			g_array_index(b->pieces, struct piece, i).from;
	return alike;
}

/* Text pasted from a web page has them. A parser may stumble only on the line after one. */
static void hint_no_break_space(GError **error, struct location where)
{
	for (int line = where.line; line >= MAX(where.line - 1, 1); line--) {
		const char *start = line_start(where.file, line);
		const char *found = g_strstr_len(start, (gssize)strcspn(start, "\n"), "\u00a0");

		if (found) {
			fail_hint(error, "line %d has a no-break space (U+00A0); type a plain one",
				  location_as_written(location_of(where.file, found)).line);
			return;
		}
	}
}

/* The line and a caret under the column, cut to the part around it; NULL past the end. */
static char *excerpt(struct location where)
{
	const char *start = line_start(where.file, where.line);

	if (!*start)
		return NULL;
	g_autofree char *written = g_strndup(start, strcspn(start, "\n"));
	g_autofree char *line = g_strdelimit(redact_message(written), "\t", ' ');
	long length = g_utf8_strlen(line, -1);
	long column = CLAMP(where.column - 1, 0, length);
	long first = column < SHOWN_COLUMNS ? 0 : column - SHOWN_COLUMNS / 2;
	g_autofree char *shown = g_utf8_substring(line, first, MIN(length, first + SHOWN_COLUMNS));

	return g_strdup_printf("\n%5d | %s\n      | %*s^", where.line, shown, (int)(column - first),
			       "");
}

bool fail_at(GError **error, struct location where, const char *format, ...)
{
	g_autofree char *message = STR_FORMAT_ARGS(format);

	if (!where.file)
		return fail(error, ERR_INVALID, "%s", message);
	struct location written = location_as_written(where);
	g_autofree char *line = excerpt(written);

	fail(error, ERR_INVALID, "%s:%d:%d: %s%s", written.file->path, written.line, written.column,
	     message, line ? line : "");
	hint_no_break_space(error, where);
	return false;
}

bool fail_locate(GError **error, struct location where)
{
	if (!error || !*error || error_is(*error, ERR_CANCELLED))
		return false;
	const char *message = (*error)->message;
	int length = (int)strcspn(message, "\n");
	g_autoptr(GError) placed = NULL;

	fail_at(&placed, where, "%.*s", length, message);
	str_replace(&(*error)->message, g_strconcat(placed->message, message + length, NULL));
	return false;
}

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

const char *text_start(const char *bytes)
{
	return g_str_has_prefix(bytes, BYTE_ORDER_MARK) ? bytes + strlen(BYTE_ORDER_MARK) : bytes;
}

char *text_read(const char *path, size_t limit, GError **error)
{
	g_autofree char *bytes = fs_read(path, limit, NULL, error);

	return bytes ? g_strdup(text_start(bytes)) : NULL;
}

bool fail_invalid_at(GError **error, struct location where)
{
	fail_as(error, ERR_INVALID);
	return fail_locate(error, where);
}
