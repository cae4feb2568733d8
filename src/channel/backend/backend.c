#include "channel/backend/backend.h"

#include "base/str.h"

void backend_close(struct backend *backend)
{
	if (!backend)
		return;
	g_free(backend->location);
	g_free(backend->folder);
	backend->ops->close(backend);
}

char *backend_name(const struct backend *backend, const char *key)
{
	return g_strconcat(backend->location, "/", key, NULL);
}

bool backend_read_optional(struct backend *backend, const char *key, size_t limit, GBytes **content,
			   GError **error)
{
	g_autoptr(GError) cause = NULL;

	*content = backend->ops->read(backend, key, limit, NULL, &cause);
	return *content || error_is(cause, ERR_NOT_FOUND) || fail_with(error, &cause);
}

struct object_info object_info_of(uint64_t size, const char *sha256)
{
	struct object_info info = { .size = size };

	if (sha256 && str_is_hex(sha256, sizeof info.sha256 - 1))
		for (size_t i = 0; sha256[i]; i++)
			info.sha256[i] = g_ascii_tolower(sha256[i]);
	return info;
}

bool object_info_from_head(const struct http_reply *reply, const char *sha256_header,
			   struct object_info *info, GError **error)
{
	const char *length = http_reply_header(reply, "content-length");
	guint64 size;

	if (!length || !g_ascii_string_to_unsigned(length, 10, 0, G_MAXINT64, &size, NULL))
		return fail(error, ERR_FAILED, "%s: the reply gives no size", reply->request);
	*info = object_info_of(size, http_reply_header(reply, sha256_header));
	return true;
}
