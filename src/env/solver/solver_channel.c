#include "env/solver/solver_channel.h"

#include "base/fs.h"
#include "base/hash.h"
#include "base/http/http.h"
#include "base/str.h"
#include "conda/condarc.h"
#include "conda/platform.h"

#define SUBDIRS STRV(platform_native(), "noarch")

static char *index_path(const char *folder, const char *subdir)
{
	return path_join(folder, subdir, "repodata.json");
}

static bool has_index(const char *folder)
{
	for (const char *const *subdir = SUBDIRS; *subdir; subdir++) {
		g_autofree char *path = index_path(folder, *subdir);

		if (fs_is_file(path))
			return true;
	}
	return false;
}

static bool has_labels(const char *folder)
{
	g_autofree char *labels = path_join(folder, "label");

	return fs_is_dir(labels);
}

/* NULL unless `text` names a place on this machine. */
static char *folder_of(const char *text)
{
	if (g_str_has_prefix(text, "file://")) {
		g_autofree char *path = g_uri_unescape_string(text + strlen("file://"), NULL);

		return path_resolve(path ?: text + strlen("file://"));
	}
	if (g_str_has_prefix(text, "~/"))
		return path_join(g_get_home_dir(), text + 2);
	if (text[0] == '/' || text[0] == '.' || has_index(text) || has_labels(text))
		return path_resolve(text);
	return NULL;
}

static char *folder_url(const char *folder)
{
	g_autofree char *escaped = g_uri_escape_string(folder, "/", false);

	return g_strconcat("file://", escaped, NULL);
}

struct solver_channel *solver_channel_new(const char *text, const json_t *settings, GError **error)
{
	g_autoptr(SolverChannel) channel = g_new0(struct solver_channel, 1);

	g_mutex_init(&channel->mutex);
	channel->text = g_strdup(text);
	while (strlen(channel->text) > 1 && g_str_has_suffix(channel->text, "/"))
		channel->text[strlen(channel->text) - 1] = '\0';
	channel->folder = folder_of(text);
	if (strstr(text, "://"))
		channel->url = g_strdup(channel->text);
	else if (!channel->folder && !str_equal(text, "defaults"))
		channel->url = condarc_configured_url(settings, text);
	if (!channel->folder && channel->url)
		channel->folder = folder_of(channel->url);
	if (!channel->folder)
		return g_steal_pointer(&channel);

	if (!has_index(channel->folder)) {
		fail(error, ERR_INVALID, "%s is not a channel: it has no noarch/repodata.json",
		     channel->folder);
		if (has_labels(channel->folder))
			return or_null(fail_hint(
				error,
				"nothing is on its main label; name another, as in %s/label/NAME",
				channel->folder));
		return or_null(
			fail_hint(error, "check the path, or index it with `pkgtool index`"));
	}
	str_replace(&channel->text, folder_url(channel->folder));
	str_replace(&channel->url, g_strdup(channel->text));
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
	g_free(channel->remote_state);
	g_free(channel);
}

static char *folder_state(const char *folder)
{
	g_autoptr(Hasher) hasher = hasher_new(HASH_SHA256);

	for (const char *const *subdir = SUBDIRS; *subdir; subdir++) {
		g_autofree char *path = index_path(folder, *subdir);
		g_autofree char *digest = hash_file(HASH_SHA256, path, NULL);

		hasher_add_field(hasher, digest ?: "absent");
	}
	return hasher_finish(hasher);
}

/* False if the server does not identify the version of its index. */
static bool add_validators(struct hasher *hasher, const char *url, const char *subdir)
{
	g_autofree char *index = g_strconcat(url, "/", subdir, "/repodata.json", NULL);
	g_autoptr(HttpReply) reply =
		http_send(&(struct http_request){ .method = "HEAD", .url = index }, NULL);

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

static char *remote_state(const char *url)
{
	g_autoptr(Hasher) hasher = hasher_new(HASH_SHA256);

	for (const char *const *subdir = SUBDIRS; *subdir; subdir++)
		if (!http_is_url(url) || !add_validators(hasher, url, *subdir))
			return NULL;
	return hasher_finish(hasher);
}

char *solver_channel_state(struct solver_channel *channel)
{
	if (channel->folder)
		return folder_state(channel->folder);
	if (!channel->url)
		return g_strdup("");
	g_mutex_lock(&channel->mutex);
	if (!channel->was_asked)
		channel->remote_state = remote_state(channel->url);
	channel->was_asked = true;
	g_mutex_unlock(&channel->mutex);
	return g_strdup(channel->remote_state);
}

static void add_listed(GPtrArray *packages, const char *folder, const char *subdir, json_t *listed)
{
	const char *file_name;
	json_t *record;

	json_object_foreach(listed, file_name, record) {
		if (strchr(file_name, '/') || !json_get_text(record, "name") ||
		    !json_get_text(record, "version") || !json_get_text(record, "build"))
			continue;
		g_autofree char *path = path_join(folder, subdir, file_name);

		local_packages_add(packages, path, record);
	}
}

GPtrArray *solver_channel_packages(const struct solver_channel *channel)
{
	g_autoptr(GPtrArray) packages = local_packages_new();

	if (!channel->folder)
		return NULL;
	for (const char *const *subdir = SUBDIRS; *subdir; subdir++) {
		g_autofree char *path = index_path(channel->folder, *subdir);
		size_t size;

		if (!fs_exists(path))
			continue;
		g_autofree char *text = fs_read(path, SOLVER_CHANNEL_MAX_LOADED_BYTES, &size, NULL);
		g_autoptr(json_t) index = text ? json_parse(text, size, path, NULL) : NULL;

		if (!index)
			return NULL;
		add_listed(packages, channel->folder, *subdir,
			   json_object_get(index, "packages.conda"));
		add_listed(packages, channel->folder, *subdir, json_object_get(index, "packages"));
	}
	return g_steal_pointer(&packages);
}

char *solver_channel_authorize(const struct solver_channel *channel, const char *url)
{
	g_autofree char *public_url = str_redact(channel->url);
	const char *rest = public_url ? path_within(url, public_url) : NULL;

	return rest ? g_strconcat(channel->url, "/", rest, NULL) : NULL;
}

static json_t *index_of(const GPtrArray *locals, const char *subdir)
{
	json_t *index =
		json_pack("{s{ss}s{}s{}}", "info", "subdir", subdir, "packages", "packages.conda");

	for (guint i = 0; locals && i < locals->len; i++) {
		const struct local_package *local = locals->pdata[i];
		g_autofree char *file_name = g_path_get_basename(local->path);
		const char *kind =
			g_str_has_suffix(file_name, ".conda") ? "packages.conda" : "packages";

		if (str_equal(json_get_text(local->record, "subdir"), subdir))
			json_object_set_new(json_object_get(index, kind), file_name,
					    json_deep_copy(local->record));
	}
	return index;
}

char *solver_channel_write(const char *folder, const GPtrArray *locals, GError **error)
{
	for (const char *const *subdir = SUBDIRS; *subdir; subdir++) {
		g_autofree char *path = index_path(folder, *subdir);
		g_autoptr(json_t) index = index_of(locals, *subdir);

		if (!json_write(path, index, 0, error))
			return NULL;
	}
	return folder_url(folder);
}
