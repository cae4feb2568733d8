/* Picks records out of repodata as it streams past. What is skipped is only checked for balance. */
#include <archive.h>
#include <fcntl.h>

#include "base/archive/tar_writer.h"
#include "base/cancel.h"
#include "base/fs.h"
#include "base/http/url.h"
#include "base/str.h"
#include "conda/remote_index.h"

#define BLOCK_BYTES (256 << 10)
#define MAX_RECORD_BYTES (4 << 20)

typedef struct stream {
	const struct index_query *query;
	struct archive *archive;
	const char *at, *end; /* what is left of the current block */
	bool keeping;         /* whether what is passed goes to `kept` */
	GString *kept;
	json_t *found, *info;
	GError *error;
} Stream;

static void stream_clear(struct stream *stream)
{
	archive_read_free(stream->archive);
	g_string_free(stream->kept, true);
	json_decref(stream->found);
	json_decref(stream->info);
	g_clear_error(&stream->error);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stream, stream_clear)

static bool fault(struct stream *stream, const char *cause)
{
	return !stream->error && fail(&stream->error, ERR_FAILED, "not a channel index: %s", cause);
}

/* False at the end, or on an error. */
static bool refill(struct stream *stream)
{
	while (stream->at == stream->end) {
		const void *block;
		size_t size;
		la_int64_t offset;

		if (stream->error || !cancel_check(&stream->error))
			return false;
		int status = archive_read_data_block(stream->archive, &block, &size, &offset);

		if (status != ARCHIVE_OK)
			return status != ARCHIVE_EOF && fault(stream, "it cannot be decompressed");
		stream->at = block;
		stream->end = stream->at + size;
	}
	return true;
}

static bool pass_to(struct stream *stream, const char *to)
{
	if (stream->keeping)
		g_string_append_len(stream->kept, stream->at, to - stream->at);
	stream->at = to;
	return stream->kept->len <= MAX_RECORD_BYTES || fault(stream, "a record is over 4 MiB");
}

/* The next character that is not white space, which is not consumed; -1 if there is none. */
static int peek(struct stream *stream)
{
	for (; refill(stream); stream->at++)
		if (!g_ascii_isspace(*stream->at))
			return (unsigned char)*stream->at;
	return -1;
}

static bool take(struct stream *stream, char expected)
{
	return peek(stream) == expected && pass_to(stream, stream->at + 1);
}

/* Where the scan of one value stands between blocks. */
struct nesting {
	size_t depth;
	bool in_string, escaped, ended;
};

static const char *scan_string(struct nesting *nesting, const char *at, const char *end)
{
	if (nesting->escaped) {
		nesting->escaped = false;
		return at + 1;
	}
	while (at < end && *at != '"' && *at != '\\')
		at++;
	if (at == end)
		return end;
	nesting->in_string = nesting->escaped = *at == '\\';
	nesting->ended = !nesting->in_string && nesting->depth == 0;
	return at + 1;
}

static const char *scan_value(struct nesting *nesting, const char *at, const char *end)
{
	while (at < end && !nesting->ended) {
		if (nesting->in_string) {
			at = scan_string(nesting, at, end);
			continue;
		}
		bool closes = *at == '}' || *at == ']';

		if (nesting->depth == 0 && (closes || *at == ',')) {
			nesting->ended = true;
			break;
		}
		if (closes)
			nesting->ended = --nesting->depth == 0;
		nesting->depth += *at == '{' || *at == '[';
		nesting->in_string = *at++ == '"';
	}
	return at;
}

/* Passes one value, and leaves its text in `kept` if asked to. */
static bool pass_value(struct stream *stream, bool keep)
{
	struct nesting nesting = { 0 };
	bool passed = true;

	g_string_truncate(stream->kept, 0);
	stream->keeping = keep;
	while (passed && !nesting.ended)
		passed = refill(stream) &&
			 pass_to(stream, scan_value(&nesting, stream->at, stream->end));
	stream->keeping = false;
	return passed;
}

static json_t *read_value(struct stream *stream)
{
	if (!pass_value(stream, true))
		return NULL;
	return json_loadb(stream->kept->str, stream->kept->len, JSON_DECODE_ANY, NULL);
}

static char *read_key(struct stream *stream)
{
	const GString *text = stream->kept;

	if (peek(stream) != '"' || !pass_value(stream, true))
		return NULL;
	if (!memchr(text->str, '\\', text->len))
		return g_strndup(text->str + 1, text->len - 2);
	g_autoptr(json_t) decoded = json_loadb(text->str, text->len, JSON_DECODE_ANY, NULL);

	return g_strdup(json_string_value(decoded));
}

/* `member` passes the value that follows `key`. */
static bool read_object(struct stream *stream, bool (*member)(struct stream *, const char *key))
{
	if (!take(stream, '{'))
		return false;
	if (take(stream, '}'))
		return true;
	do {
		g_autofree char *key = read_key(stream);

		if (!key || !take(stream, ':') || !member(stream, key))
			return false;
	} while (take(stream, ','));
	return take(stream, '}');
}

/* A file is named NAME-VERSION-BUILD.EXTENSION, and only NAME may hold dashes. */
static bool is_wanted(const struct index_query *query, const char *file)
{
	const char *build = strrchr(file, '-');
	const char *version = build ? memrchr(file, '-', (size_t)(build - file)) : NULL;

	for (const char *const *name = query->names; version && name && *name; name++)
		if (strlen(*name) == (size_t)(version - file) &&
		    g_ascii_strncasecmp(file, *name, (size_t)(version - file)) == 0)
			return !strchr(file, '/');
	return query->files && g_strv_contains(query->files, file);
}

static bool read_record(struct stream *stream, const char *file)
{
	if (!is_wanted(stream->query, file))
		return pass_value(stream, false);
	g_autoptr(json_t) record = read_value(stream);

	return json_is_object(record) && json_object_set(stream->found, file, record) == 0;
}

static bool read_section(struct stream *stream, const char *key)
{
	if ((str_equal(key, "packages") || str_equal(key, "packages.conda")) && peek(stream) == '{')
		return read_object(stream, read_record);
	if (!str_equal(key, "info"))
		return pass_value(stream, false);
	json_decref(stream->info);
	stream->info = read_value(stream);
	return stream->info != NULL;
}

static bool read_document(struct stream *stream, int fd)
{
	struct archive_entry *entry;

	archive_read_support_filter_zstd(stream->archive);
	archive_read_support_format_raw(stream->archive);
	archive_read_support_format_empty(stream->archive);
	if (archive_read_open_fd(stream->archive, fd, BLOCK_BYTES) != ARCHIVE_OK)
		return fault(stream, "it cannot be decompressed");
	int status = archive_read_next_header(stream->archive, &entry);

	/* To conda, an empty file is an empty index. */
	if (status == ARCHIVE_EOF)
		return true;
	if (status == ARCHIVE_OK && peek(stream) == '<')
		return fault(stream, "it is a web page");
	if (status != ARCHIVE_OK || !read_object(stream, read_section) || peek(stream) >= 0)
		return fault(stream, "its JSON is damaged or cut short");
	return !stream->error;
}

/* The subdir, unless the index says that its files live elsewhere (CEP 15). */
static char *files_folder(const struct stream *stream)
{
	const char *moved = json_get_text(stream->info, "base_url");
	const struct index_query *query = stream->query;
	g_autofree char *channel = str_redact(query->channel);
	g_autofree char *subdir = url_join(channel, query->subdir);
	g_autofree char *inside = g_strconcat(subdir, "/", NULL);
	g_autoptr(GUri) base = moved ? url_parse(NULL, inside, NULL) : NULL;
	g_autoptr(GUri) resolved = moved ? url_parse(base, moved, NULL) : NULL;

	return resolved ? g_uri_to_string(resolved) : g_steal_pointer(&subdir);
}

json_t *index_file_find(const char *path, const struct index_query *query, GError **error)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return or_null(fail_errno(error, "cannot read %s", path));
	g_auto(Stream) stream = { query, archive_read_new(), .kept = g_string_new(NULL),
				  .found = json_object() };

	if (!read_document(&stream, fd)) {
		g_autofree char *channel = url_for_display(query->channel);

		fail_with(error, &stream.error);
		return or_null(
			fail_context(error, "the repodata of %s/%s", channel, query->subdir));
	}
	g_autofree char *folder = files_folder(&stream);
	const char *file;
	json_t *record;

	json_object_foreach(stream.found, file, record) {
		g_autofree char *url = url_join(folder, file);

		json_set_text(record, "url", url);
	}
	return g_steal_pointer(&stream.found);
}
