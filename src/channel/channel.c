#include "channel/channel.h"

#include "base/fs.h"
#include "base/str.h"
#include "channel/backend/store.h"
#include "channel/ledger.h"
#include "conda/platform.h"
#include "conda/repodata.h"
#include "upstream/pins/versions_file.h"

#define LABEL_FOLDER "label/"
#define LABEL_MAX_LENGTH 128

static bool can_read(struct backend *backend, const char *key, GError **error)
{
	struct object_info info = { 0 };

	if (backend->ops->stat)
		return backend->ops->stat(backend, key, &info, error);
	g_autoptr(GBytes) content =
		backend->ops->read(backend, key, REPODATA_MAX_BYTES, NULL, error);

	return content != NULL;
}

/* CHANNEL/label/NAME is how clients name a label, but the ledger lies at CHANNEL. */
static void move_to_root(struct channel *channel, const char *location)
{
	const char *mark = g_strrstr(location, "/" LABEL_FOLDER);

	if (!mark || backend_is_service(channel->backend))
		return;
	g_autofree char *above = g_strndup(location, (size_t)(mark - location));
	g_autofree char *label =
		g_strdup(g_strrstr(channel->backend->location, "/" LABEL_FOLDER) ?: "");
	const char *name = *label ? label + strlen("/" LABEL_FOLDER) : "";
	g_autoptr(Backend) root = label_check(name, NULL) ? backend_open(above, NULL) : NULL;

	if (!root || !can_read(root, LEDGER_KEY, NULL) ||
	    can_read(channel->backend, LEDGER_KEY, NULL))
		return;
	backend_close(channel->backend);
	channel->backend = g_steal_pointer(&root);
	channel->label = g_strdup(name);
}

static bool open_records(struct channel *channel, const char *ledger, GError **error)
{
	if (ledger && backend_is_store(channel->backend)) {
		report_warning("%s holds its own ledger; the one that was named is not used",
			       channel->backend->location);
		ledger = NULL;
	}
	if (!ledger) {
		channel->records = backend_is_service(channel->backend) ? NULL : channel->backend;
		return true;
	}
	channel->records = backend_open(ledger, error);
	channel->owns_records = true;
	if (channel->records && backend_is_service(channel->records))
		return fail(error, ERR_INVALID,
			    "a ledger is kept in a directory or bucket, not in %s",
			    channel->records->location);
	return channel->records != NULL;
}

struct channel *channel_open(const char *location, const char *ledger, GError **error)
{
	g_autoptr(Channel) channel = g_new0(struct channel, 1);

	channel->backend = backend_open(location, error);
	if (!channel->backend)
		return NULL;
	move_to_root(channel, location);
	return open_records(channel, ledger, error) ? g_steal_pointer(&channel) : NULL;
}

static bool is_same_channel(const struct backend *backend, const char *location)
{
	g_autoptr(Backend) other = backend_open(location, NULL);

	return other && str_equal(other->location, backend->location);
}

static bool open_nightly_ledger(struct channel *channel, const char *versions, GError **error)
{
	g_autofree char *path = versions_file_find(versions, NULL);
	g_autoptr(VersionsFile) file = path ? versions_file_load(path, error) : NULL;

	if (!file)
		return !path;
	if (file->nightly.channel && !is_same_channel(channel->backend, file->nightly.channel))
		return true;
	return open_records(channel, file->nightly.ledger, error);
}

struct channel *channel_open_in_project(const char *location, const char *ledger,
					const char *versions, GError **error)
{
	g_autoptr(Channel) channel = channel_open(location, ledger, error);

	if (channel && !channel->records && !open_nightly_ledger(channel, versions, error))
		return NULL;
	return g_steal_pointer(&channel);
}

struct channel *channel_open_sibling(const struct channel *channel, const char *location,
				     const char *name, GError **error)
{
	size_t length = strlen(location);

	while (location[length - 1] == '/')
		length--;
	while (location[length - 1] != '/')
		length--;
	g_autofree char *url = strstr(name, "://")
				       ? g_strdup(name)
				       : g_strdup_printf("%.*s%s", (int)length, location, name);
	g_autoptr(Channel) sibling = channel_open(url, NULL, error);

	if (!sibling)
		return NULL;
	if (!backend_is_service(sibling->backend))
		return or_null(fail(error, ERR_INVALID, "%s is not a channel of a hosted service",
				    sibling->backend->location));
	sibling->records = channel->records;
	return g_steal_pointer(&sibling);
}

void channel_close(struct channel *channel)
{
	if (!channel)
		return;
	if (channel->owns_records)
		backend_close(channel->records);
	backend_close(channel->backend);
	g_free(channel->label);
	g_free(channel);
}

bool channel_need_ledger(const struct channel *channel, GError **error)
{
	if (channel->records)
		return true;
	fail(error, ERR_INVALID, "this needs a ledger, and %s cannot hold one",
	     channel->backend->location);
	return fail_hint(error, "name a directory or bucket for it with --ledger, or with `ledger` "
				"in the [nightly] section of VERSIONS");
}

bool channel_need_writable(const struct channel *channel, GError **error)
{
	const struct backend *backend = channel->backend;

	if (backend_is_service(backend) && channel->records)
		backend = channel->records;
	if (backend_is_store(backend) || backend_is_service(backend))
		return true;
	fail(error, ERR_INVALID, "%s can only be read", backend->location);
	return fail_hint(error, "name the directory, bucket or service behind it");
}

bool channel_need_existing(const struct channel *channel, GError **error)
{
	g_autoptr(GError) cause = NULL;

	if (channel->records && can_read(channel->records, LEDGER_KEY, &cause))
		return true;
	if (cause && !error_is(cause, ERR_NOT_FOUND) && backend_is_store(channel->records))
		return fail_with(error, &cause);
	for (const char *const *subdir = STRV("noarch", platform_native()); *subdir; subdir++) {
		g_autofree char *key = g_strconcat(*subdir, "/" REPODATA_FILE, NULL);

		g_clear_error(&cause);
		if (can_read(channel->backend, key, &cause))
			return true;
		if (!error_is(cause, ERR_NOT_FOUND))
			return fail_with(error, &cause);
	}
	return fail(error, ERR_NO_ANSWER, "there is no channel at %s: no ledger, and no noarch/%s",
		    channel->backend->location, REPODATA_FILE);
}

bool channel_has_labels(const struct channel *channel)
{
	return !backend_is_service(channel->backend) || channel->backend->ops->set_label;
}

char *channel_describe(const struct channel *channel, const char *label)
{
	return g_strdup_printf("%s of %s", label, channel->backend->location);
}

/* A part must not climb out of the label's folder, nor be taken for a subdir of another label. */
static bool label_parts_are_plain(const char *label)
{
	g_auto(GStrv) parts = g_strsplit(label, "/", -1);

	for (char **part = parts; *part; part++)
		if (!**part || **part == '.' || platform_is_known(*part))
			return false;
	return true;
}

bool label_check(const char *label, GError **error)
{
	size_t length = strspn(label, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_./-");

	if (g_ascii_isalpha(*label) && !label[length] && length <= LABEL_MAX_LENGTH &&
	    label_parts_are_plain(label))
		return true;
	g_autofree char *shown = str_redact(label);

	fail(error, ERR_INVALID, "'%s' cannot be a label", shown);
	return fail_hint(
		error,
		"a label starts with a letter, holds up to %d letters, digits and _ . / -, "
		"and is not a platform's name",
		LABEL_MAX_LENGTH);
}

char *channel_key(const struct channel *channel, const char *label, const char *path)
{
	if (str_equal(label, LABEL_MAIN) || !channel_has_labels(channel))
		return g_strdup(path);
	return g_strconcat(LABEL_FOLDER, label, "/", path, NULL);
}

char *channel_url(const struct channel *channel, const char *label, GError **error)
{
	g_autofree char *root = channel->backend->ops->client_url(channel->backend, error);
	g_autofree char *folder = channel_key(channel, label, "");

	if (!root)
		return NULL;
	char *url = g_build_path("/", root, folder, NULL);

	if (*folder)
		url[strlen(url) - 1] = '\0';
	return url;
}

char *channel_fetch(const struct channel *channel, const char *label, const char *path,
		    const char *scratch, GError **error)
{
	struct backend *backend = channel->backend;
	g_autofree char *key = channel_key(channel, label, path);

	if (backend->ops->local_path)
		return can_read(backend, key, error) ? backend->ops->local_path(backend, key)
						     : NULL;
	g_autofree char *file = path_join(scratch, path);
	g_autoptr(Task) task = task_begin("download %s", path);

	return backend->ops->download(backend, key, file, task, error) ? g_steal_pointer(&file)
								       : NULL;
}
