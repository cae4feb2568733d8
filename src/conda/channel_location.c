#include "conda/channel_location.h"

#include "base/secret_set.h"
#include "base/str.h"
#include "conda/condarc.h"
#include "conda/platform.h"
#include "conda/repodata.h"

bool channel_folder_has_index(const char *folder, const char *subdir)
{
	const char *const *one = STRV(subdir);

	for (const char *const *name = subdir ? one : platform_names; *name; name++) {
		g_autofree char *path = path_join(folder, *name, REPODATA_FILE);

		if (fs_is_file(path))
			return true;
	}
	return false;
}

bool channel_folder_has_labels(const char *folder)
{
	g_autofree char *labels = path_join(folder, "label");

	return fs_is_dir(labels);
}

static bool is_name(const char *text, enum channel_use use)
{
	if (use == CHANNEL_TO_WRITE || strstr(text, "://") || strchr("./~", *text))
		return false;
	if (use == CHANNEL_TO_SOLVE)
		return !channel_folder_has_index(text, NULL) && !channel_folder_has_labels(text);

	return !fs_exists(text) &&
	       (use == CHANNEL_TO_SEARCH || (g_ascii_isalnum(*text) && !strchr(text, ':') &&
					     (!strchr(text, '/') || strstr(text, "/label/"))));
}

static bool place_name(const char *name, enum channel_use use, char **url, GError **error)
{
	if (use == CHANNEL_TO_SOLVE)
		return str_equal(name, "defaults") || condarc_configured_url(name, url, error);

	*url = condarc_channel_url(name, error);
	return *url || fail_context(error, "there is no folder %s, so it is a name", name);
}

static char *folder_of_path(const char *path)
{
	g_autofree char *expanded = path_expand_home(path);

	return path_resolve(expanded);
}

static char *folder_of_url(const char *url, GError **error)
{
	g_autofree char *host = NULL;
	g_autofree char *path = g_filename_from_uri(url, &host, NULL);

	if (path && (!host || str_equal(host, "localhost")))
		return path_resolve(path);
	fail(error, ERR_INVALID, "%s is not a URL of a folder on this machine", url);
	return or_null(fail_hint(error, "write file:///absolute/path, or just the path"));
}

struct channel_location *channel_locate(const char *text, enum channel_use use, GError **error)
{
	g_autoptr(ChannelLocation) location = g_new0(struct channel_location, 1);

	if (str_empty(text))
		return or_null(fail(error, ERR_INVALID, "the channel's location is empty"));
	location->is_name = is_name(text, use);
	if (location->is_name && !place_name(text, use, &location->url, error))
		return NULL;
	if (strstr(text, "://"))
		location->url = g_strdup(text);
	else if (!location->is_name)
		location->folder = folder_of_path(text);
	secret_set_add_setting(secrets_met(), "channel", location->url);
	/* A condarc may place its channels in a folder. */
	if (location->url && !strstr(location->url, "://") && strchr("./~", *location->url))
		location->folder = folder_of_path(location->url);
	if (!location->url || !str_equal(g_uri_peek_scheme(location->url), "file"))
		return g_steal_pointer(&location);
	location->folder = folder_of_url(location->url, error);
	return location->folder ? g_steal_pointer(&location) : NULL;
}

void channel_location_free(struct channel_location *location)
{
	if (!location)
		return;
	g_free(location->folder);
	g_free(location->url);
	g_free(location);
}
