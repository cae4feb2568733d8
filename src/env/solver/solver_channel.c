#include "env/solver/solver_channel.h"

#include "base/fs.h"
#include "base/hash.h"
#include "base/http/http.h"
#include "base/redact.h"
#include "base/str.h"
#include "conda/channel_location.h"
#include "conda/condarc.h"
#include "conda/repodata.h"
#include "env/solver/environment.h"

#define SUBDIRS(platform) STRV(platform, "noarch")
/* A folder with larger indexes is left to the solver. */
#define MAX_LOADED_BYTES (16 << 20)

static char *index_path(const char *folder, const char *subdir)
{
	return path_join(folder, subdir, REPODATA_FILE);
}

static char *folder_url(const char *folder)
{
	g_autofree char *escaped = g_uri_escape_string(folder, "/", false);
	GString *url = g_string_new("file://");

	/* A solver would take what follows a plain /t/ for a token, and move or mask it. */
	g_string_append(url, escaped);
	g_string_append_c(url, '/');
	while (g_string_replace(url, "/t/", "/%74/", 0))
		;
	return g_string_free(g_string_truncate(url, url->len - 1), false);
}

static bool check_folder(const char *folder, const char *platform, GError **error)
{
	if (channel_folder_has_index(folder, platform) ||
	    channel_folder_has_index(folder, "noarch"))
		return true;
	fail(error, ERR_INVALID, "%s is not a channel: it has no noarch/repodata.json", folder);
	if (channel_folder_has_labels(folder))
		return fail_hint(error,
				 "nothing is on its main label; name another, as in %s/label/NAME",
				 folder);
	return fail_hint(error, "check the path, or index it with `pkgtool index`");
}

struct solver_channel *solver_channel_new(const char *text, const char *platform, GError **error)
{
	g_autoptr(SolverChannel) channel = g_new0(struct solver_channel, 1);

	g_mutex_init(&channel->mutex);
	channel->platform = g_strdup(platform);
	channel->text = g_strdup(text);
	while (strlen(channel->text) > 1 && g_str_has_suffix(channel->text, "/"))
		channel->text[strlen(channel->text) - 1] = '\0';
	g_autoptr(ChannelLocation) location =
		channel_locate(channel->text, CHANNEL_TO_SOLVE, error);

	if (!location || (location->folder && !check_folder(location->folder, platform, error)))
		return NULL;
	channel->folder = g_steal_pointer(&location->folder);
	channel->url =
		channel->folder ? folder_url(channel->folder) : g_steal_pointer(&location->url);
	if (channel->folder)
		str_replace(&channel->text, g_strdup(channel->url));
	return g_steal_pointer(&channel);
}

void solver_channel_free(struct solver_channel *channel)
{
	if (!channel)
		return;
	g_mutex_clear(&channel->mutex);
	g_free(channel->text);
	g_free(channel->folder);
	g_free(channel->url);
	g_free(channel->platform);
	g_free(channel->remote_state);
	g_free(channel);
}

static char *folder_state(const struct solver_channel *channel)
{
	g_autoptr(Hasher) hasher = hasher_new(HASH_SHA256);

	for (const char *const *subdir = SUBDIRS(channel->platform); *subdir; subdir++) {
		g_autofree char *path = index_path(channel->folder, *subdir);
		g_autofree char *digest = hash_file(HASH_SHA256, path, NULL);

		hasher_add_field(hasher, digest ?: "absent");
	}
	return hasher_finish(hasher);
}

/* False if the server does not identify the version of its index. */
static bool add_validators(struct hasher *hasher, const char *url, const char *subdir,
			   const struct http_route *route)
{
	g_autofree char *index = g_strconcat(url, "/", subdir, "/repodata.json", NULL);
	g_autoptr(HttpReply) reply = http_send(
		&(struct http_request){ .method = "HEAD", .url = index, .route = route }, NULL);

	if (!reply)
		return false;
	const char *tag = http_reply_header(reply, "etag");
	const char *modified = http_reply_header(reply, "last-modified");

	if (reply->status == 404 && !str_equal(subdir, "noarch"))
		return true;
	hasher_add_field(hasher, tag ?: "");
	hasher_add_field(hasher, modified ?: "");
	hasher_add_field(hasher, http_reply_header(reply, "content-length") ?: "");
	return reply->status == 200 && (tag || modified);
}

static char *remote_state(const struct solver_channel *channel)
{
	g_autoptr(Hasher) hasher = hasher_new(HASH_SHA256);
	struct http_route *route = condarc_route(NULL, NULL);
	bool is_known = http_is_url(channel->url);

	for (const char *const *subdir = SUBDIRS(channel->platform); is_known && *subdir; subdir++)
		is_known = add_validators(hasher, channel->url, *subdir, route);
	condarc_route_free(route);
	return is_known ? hasher_finish(hasher) : NULL;
}

char *solver_channel_state(struct solver_channel *channel)
{
	if (channel->folder)
		return folder_state(channel);
	if (!channel->url)
		return g_strdup("");
	g_mutex_lock(&channel->mutex);
	if (!channel->was_asked)
		channel->remote_state = remote_state(channel);
	channel->was_asked = true;
	g_mutex_unlock(&channel->mutex);
	return g_strdup(channel->remote_state);
}

static void add_listed(GPtrArray *packages, const struct repodata *index, const char *folder,
		       const char *extension)
{
	g_autoptr(GPtrArray) files = repodata_files(index);

	for (guint i = 0; i < files->len; i++) {
		const char *file = files->pdata[i];

		if (!g_str_has_suffix(file, extension) || strchr(file, '/'))
			continue;
		g_autoptr(PackageRecord) record = repodata_get(index, file);
		g_autofree char *path = path_join(folder, file);

		if (package_record_is_named(record))
			env_packages_add(packages, path, record);
	}
}

/* False if the subdir's index is too large or is damaged. */
static bool add_subdir(GPtrArray *packages, const char *channel_folder, const char *subdir)
{
	g_autofree char *folder = path_join(channel_folder, subdir);
	g_autofree char *path = index_path(channel_folder, subdir);
	size_t size;
	char *text = fs_read(path, MAX_LOADED_BYTES, &size, NULL);

	if (!text)
		return !fs_exists(path);
	g_autoptr(GBytes) bytes = g_bytes_new_take(text, size);
	g_autoptr(Repodata) index = repodata_parse(bytes, subdir, path, NULL);

	if (!index)
		return false;
	add_listed(packages, index, folder, ".conda");
	add_listed(packages, index, folder, ".tar.bz2");
	return true;
}

GPtrArray *solver_channel_packages(const struct solver_channel *channel)
{
	g_autoptr(GPtrArray) packages = env_packages_new();

	for (const char *const *subdir = SUBDIRS(channel->platform); *subdir; subdir++)
		if (!channel->folder || !add_subdir(packages, channel->folder, *subdir))
			return NULL;
	return g_steal_pointer(&packages);
}

bool solver_channel_lists_v3(const struct solver_channel *channel)
{
	for (const char *const *subdir = SUBDIRS(channel->platform); channel->folder && *subdir;
	     subdir++) {
		g_autofree char *path = index_path(channel->folder, *subdir);
		size_t size;
		g_autofree char *text = fs_read(path, MAX_LOADED_BYTES, &size, NULL);

		if (text && strstr(text, "\"" REPODATA_V3 "\""))
			return true;
	}
	return false;
}

static bool write_index(const char *folder, const char *subdir, const GPtrArray *locals,
			GError **error)
{
	g_autofree char *path = index_path(folder, subdir);
	g_autoptr(Repodata) index = repodata_parse(NULL, subdir, path, error);

	for (guint i = 0; i < locals->len; i++) {
		const struct env_package *local = locals->pdata[i];
		g_autofree char *file = g_path_get_basename(local->path);

		if (str_equal(local->record->subdir, subdir))
			repodata_set(index, file, local->record);
	}
	g_autoptr(GBytes) text = repodata_to_bytes(index);

	return atomic_write(path, g_bytes_get_data(text, NULL), g_bytes_get_size(text), 0, error);
}

char *solver_channel_write(const char *folder, const char *platform, const GPtrArray *locals,
			   GError **error)
{
	for (const char *const *subdir = SUBDIRS(platform); *subdir; subdir++)
		if (!write_index(folder, *subdir, locals, error))
			return NULL;
	return folder_url(folder);
}
