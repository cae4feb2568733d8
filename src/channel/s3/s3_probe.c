#include "channel/s3/s3_probe.h"

#include "channel/s3/s3_upload.h"

#define CONTENT "pkgtool checks with this file that the server honours conditional writes.\n"
#define NO_SUCH_VERSION "\"00000000000000000000000000000000\""

static bool try_write(struct bucket *bucket, enum write_condition condition, bool *refused,
		      GError **error)
{
	struct http_piece content = { CONTENT, .size = sizeof(CONTENT) - 1 };
	struct write_options options = { condition, NO_SUCH_VERSION };
	g_autoptr(GError) cause = NULL;
	bool written = s3_upload(bucket, S3_PROBE_KEY, &content, &options, NULL, &cause);

	*refused = error_is(cause, ERR_CONFLICT);
	return written || *refused || fail_with(error, &cause);
}

static bool refuse_store(const char *location, const char *header, GError **error)
{
	fail(error, ERR_FAILED,
	     "%s: the server ignores %s on a write, so writers could undo each other's changes",
	     location, header);
	return fail_hint(error,
			 "use a store with conditional writes, such as AWS S3 or MinIO, and "
			 "no proxy that drops the header; or publish to a folder and copy it");
}

/*
 * After the first write the file exists for good, whoever else is probing and whichever requests
 * were repeated. So each later write must be refused. The order matters: MinIO lets If-Match pass
 * for an absent key.
 */
bool s3_probe(struct bucket *bucket, const char *location, GError **error)
{
	bool refused = false;

	for (int tries = 0; tries < 2 && !refused; tries++)
		if (!try_write(bucket, WRITE_IF_ABSENT, &refused, error))
			return false;
	if (!refused)
		return refuse_store(location, "If-None-Match", error);
	return try_write(bucket, WRITE_IF_UNCHANGED, &refused, error) &&
	       (refused || refuse_store(location, "If-Match", error));
}
