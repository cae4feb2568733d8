#include "channel/backend/backend.h"

#include "base/str.h"

static const struct backend_ops *const backends[] = {
	&backend_directory, &backend_web,   &backend_s3,          &backend_anaconda,
	&backend_prefix,    &backend_quetz, &backend_artifactory,
};

static const struct backend_ops *find_ops(const char *location, GError **error)
{
	const char *mark = strstr(location, "://");
	g_autoptr(GPtrArray) schemes = strings_new();

	if (!mark)
		return &backend_directory;
	g_autofree char *scheme = g_ascii_strdown(location, mark - location);

	if (str_equal(scheme, "http"))
		return &backend_web;
	for (size_t i = 0; i < G_N_ELEMENTS(backends); i++) {
		if (str_equal(backends[i]->scheme, scheme))
			return backends[i];
		strings_addf(schemes, "%s://", backends[i]->scheme);
	}
	g_autofree char *shown = str_redact(location);
	g_autofree char *known = strings_join(schemes, ", ");

	fail(error, ERR_INVALID, "%s is not a kind of channel that pkgtool knows", shown);
	return or_null(fail_hint(error, "a channel is a path, or starts with one of %s", known));
}

struct backend *backend_open(const char *location, GError **error)
{
	if (str_empty(location))
		return or_null(fail(error, ERR_INVALID, "the channel's location is empty"));
	const struct backend_ops *ops = find_ops(location, error);
	struct backend *backend = ops ? ops->open(location, error) : NULL;

	if (!backend)
		return NULL;
	backend->ops = ops;
	backend->location = str_redact(location);
	for (char *end = strchr(backend->location, '\0') - 1;
	     end > backend->location && *end == '/';)
		*end-- = '\0';
	return backend;
}

void backend_close(struct backend *backend)
{
	if (!backend)
		return;
	g_free(backend->location);
	backend->ops->close(backend);
}
