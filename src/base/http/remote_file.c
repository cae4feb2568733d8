#include "base/http/remote_file.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/http/url.h"
#include "base/str.h"

#define TAIL_BYTES (64 << 10)
/* Reading on from where the last fetch ended doubles the next one, between these sizes. */
#define MIN_FETCH_BYTES (16 << 10)
#define MAX_FETCH_BYTES (16 << 20)

struct range {
	uint64_t start, size;
};

struct remote_file {
	struct byte_source source;
	char *url, *name, *etag;
	const struct http_auth *auth;
	TempDir *scratch;
	struct atomic_file *spool; /* holds the bytes of `spooled` */
	struct range spooled;
	char tail_bytes[TAIL_BYTES];
	struct range tail;
};

static bool range_has(struct range range, uint64_t offset)
{
	return offset >= range.start && offset - range.start < range.size;
}

static bool take_number(const char **at, const char *before, uint64_t *number)
{
	char *end;

	if (!g_str_has_prefix(*at, before) || !g_ascii_isdigit((*at)[strlen(before)]))
		return false;
	*number = g_ascii_strtoull(*at + strlen(before), &end, 10);
	*at = end;
	return true;
}

/* Works out which bytes the reply left in the spool, and of how large a file. */
static bool locate_spool(struct remote_file *file, const struct http_reply *reply, uint64_t *total,
			 GError **error)
{
	const char *at = http_reply_header(reply, "content-range");
	struct range got = { 0, (uint64_t)lseek(file->spool->fd, 0, SEEK_END) };
	uint64_t last;

	*total = got.size;
	if (reply->status == 206 &&
	    (!at || !take_number(&at, "bytes ", &got.start) || !take_number(&at, "-", &last) ||
	     !take_number(&at, "/", total) || last < got.start || last >= *total ||
	     last - got.start + 1 != got.size))
		return fail(error, ERR_FAILED, "%s: the server sent a malformed range", file->name);
	file->spooled = got;
	return true;
}

/* `range` is a Range header, or NULL for the whole file. */
static struct http_reply *fetch(struct remote_file *file, const char *range, GError **error)
{
	g_autoptr(GPtrArray) headers = strings_new();

	if (range)
		strings_add(headers, range);
	if (file->etag)
		strings_addf(headers, "If-Range: %s", file->etag);
	struct http_request request = { .url = file->url,
					.headers = strings_vector(headers),
					.auth = file->auth,
					.into = file->spool };

	file->spooled.size = 0;
	return http_send(&request, error);
}

static bool fetch_from(struct remote_file *file, uint64_t offset, uint64_t wanted, GError **error)
{
	bool reads_on = offset == file->spooled.start + file->spooled.size;
	uint64_t size = MAX(wanted, reads_on ? 2 * file->spooled.size : 0);
	uint64_t end =
		MIN(offset + CLAMP(size, MIN_FETCH_BYTES, MAX_FETCH_BYTES), file->tail.start);
	g_autofree char *range =
		g_strdup_printf("Range: bytes=%" PRIu64 "-%" PRIu64, offset, end - 1);
	g_autoptr(HttpReply) reply = fetch(file, range, error);
	uint64_t total;

	if (!reply || !http_reply_check(reply, error) || !locate_spool(file, reply, &total, error))
		return false;
	const char *etag = http_reply_header(reply, "etag");

	if (total != file->source.size || (file->etag && etag && !str_equal(etag, file->etag)))
		return fail(error, ERR_FAILED, "%s changed while it was being read", file->name);
	return range_has(file->spooled, offset) ||
	       fail(error, ERR_FAILED, "%s: the server sent the wrong range", file->name);
}

static bool read_spool(struct remote_file *file, struct range range, void *buffer, GError **error)
{
	off_t offset = (off_t)(range.start - file->spooled.start);

	return pread(file->spool->fd, buffer, range.size, offset) == (ssize_t)range.size ||
	       fail_errno(error, "cannot read %s", file->spool->temp_path);
}

static bool read_at(struct byte_source *source, uint64_t offset, void *buffer, size_t size,
		    GError **error)
{
	struct remote_file *file = (struct remote_file *)source;
	char *out = buffer;

	while (size > 0 && !range_has(file->tail, offset)) {
		if (!range_has(file->spooled, offset) && !fetch_from(file, offset, size, error))
			return false;
		size_t run = MIN(size, file->spooled.start + file->spooled.size - offset);

		if (!read_spool(file, (struct range){ offset, run }, out, error))
			return false;
		out += run;
		offset += run;
		size -= run;
	}
	if (size > 0)
		memcpy(out, file->tail_bytes + (offset - file->tail.start), size);
	return true;
}

static bool fetch_tail(struct remote_file *file, GError **error)
{
	g_autofree char *suffix = g_strdup_printf("Range: bytes=-%d", TAIL_BYTES);
	g_autoptr(HttpReply) reply = fetch(file, suffix, error);
	uint64_t *total = &file->source.size;

	/* Some servers refuse a suffix that is longer than the file. */
	if (reply && reply->status == 416) {
		http_reply_free(reply);
		reply = fetch(file, NULL, error);
	}
	if (!reply || !http_reply_check_data(reply, error) ||
	    !locate_spool(file, reply, total, error))
		return false;
	const char *etag = http_reply_header(reply, "etag");

	if (etag && !g_str_has_prefix(etag, "W/"))
		file->etag = g_strdup(etag);
	if (file->spooled.start + file->spooled.size != *total)
		return fail(error, ERR_FAILED, "%s: the server sent the wrong range", file->name);
	file->tail.size = MIN(file->spooled.size, TAIL_BYTES);
	file->tail.start = *total - file->tail.size;
	return read_spool(file, file->tail, file->tail_bytes, error);
}

static void free_file(struct byte_source *source)
{
	struct remote_file *file = (struct remote_file *)source;

	atomic_file_free(file->spool);
	g_clear_pointer(&file->scratch, temp_dir_free);
	g_free(file->url);
	g_free(file->name);
	g_free(file->etag);
	g_free(file);
}

struct byte_source *remote_file_open_as(const char *url, const struct http_auth *auth,
					GError **error)
{
	struct remote_file *file = g_new0(struct remote_file, 1);
	g_autoptr(ByteSource) source = &file->source;

	file->url = g_strdup(url);
	file->name = url_for_display(url);
	file->auth = auth;
	*source = (struct byte_source){ file->name, 0, read_at, free_file };
	file->scratch = temp_dir_new(NULL, error);
	if (!file->scratch)
		return NULL;
	g_autofree char *path = path_join(file->scratch, "download");

	file->spool = atomic_file_open(path, error);
	return file->spool && fetch_tail(file, error) ? g_steal_pointer(&source) : NULL;
}

struct byte_source *remote_file_open(const char *url, GError **error)
{
	return remote_file_open_as(url, NULL, error);
}
