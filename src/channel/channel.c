#include "channel/channel.h"

#include "base/fs.h"
#include "base/str.h"
#include "channel/backend/store.h"
#include "conda/platform.h"
#include "conda/repodata.h"

#define LABEL_MAX_LENGTH 128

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
	if (channel->method && (!channel->records || channel->record_store))
		return true;
	fail(error, ERR_INVALID, "%s can only be read",
	     (channel->method ? channel->records : channel->backend)->location);
	return fail_hint(error, "name the directory, bucket or service behind it");
}

/* `store` is the same back end if it is one, which spares the download. */
static bool can_read(struct backend *backend, struct store *store, const char *key, GError **error)
{
	struct object_info info;

	if (store)
		return store->ops->stat(store, key, &info, error);
	g_autoptr(GBytes) content =
		backend->ops->read(backend, key, REPODATA_MAX_BYTES, NULL, error);

	return content != NULL;
}

bool channel_need_existing(const struct channel *channel, const char *platform, GError **error)
{
	g_autoptr(GError) cause = NULL;

	if (channel->records &&
	    can_read(channel->records, channel->record_store, LEDGER_KEY, &cause))
		return true;
	if (cause && !error_is(cause, ERR_NOT_FOUND) && channel->records->ops->admits_absence)
		return fail_with(error, &cause);
	for (const char *const *subdir = STRV("noarch", platform); *subdir; subdir++) {
		g_autofree char *key = g_strconcat(*subdir, "/" REPODATA_FILE, NULL);

		g_clear_error(&cause);
		if (can_read(channel->backend, channel->store, key, &cause))
			return true;
		if (!error_is(cause, ERR_NOT_FOUND))
			return fail_with(error, &cause);
	}
	return fail(error, ERR_NO_ANSWER, "there is no channel at %s: no ledger, and no noarch/%s",
		    channel->backend->location, REPODATA_FILE);
}

bool channel_keep_private(struct channel *channel, GError **error)
{
	if (channel->service && channel->service->ops->has_private_packages) {
		channel->service->creates_private = true;
		return true;
	}
	fail(error, ERR_INVALID, "--private is for anaconda:// channels, and %s is none",
	     channel->backend->location);
	return fail_hint(error, "leave it out, and restrict who can read the whole channel");
}

static char *identity(const struct backend *backend)
{
	return backend->folder ? realpath(backend->folder, NULL) : g_strdup(backend->location);
}

bool channels_are_one(const struct channel *a, const struct channel *b)
{
	g_autofree char *first = identity(a->backend);
	g_autofree char *second = identity(b->backend);

	return first && str_equal(first, second);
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
	fail(error, ERR_INVALID, "'%s' cannot be a label", label);
	return fail_hint(
		error,
		"a label starts with a letter, holds up to %d letters, digits and _ . / -, "
		"and is not a platform's name",
		LABEL_MAX_LENGTH);
}

bool channel_check_new_label(const struct channel *channel, const char *label, GError **error)
{
	if (!label_check(label, error))
		return false;
	if (str_equal(label, LABEL_NONE)) {
		fail(error, ERR_INVALID,
		     "'%s' cannot be a label: conda reserves it for files that have none", label);
		return fail_hint(error, "choose another name, such as '%s'", LABEL_NIGHTLY);
	}
	if (!channel->service || !channel->has_labels || !strchr(label, '/'))
		return true;
	g_autofree char *flat = g_strdelimit(g_strdup(label), "/", '-');

	fail(error, ERR_INVALID, "'%s' cannot be a label of %s, which serves no label with a '/'",
	     label, channel->backend->location);
	return fail_hint(error, "choose another name, such as '%s'", flat);
}

char *channel_key(const struct channel *channel, const char *label, const char *path)
{
	if (str_equal(label, LABEL_MAIN) || !channel->has_labels)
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

	if (backend->folder)
		return can_read(backend, channel->store, key, error)
			       ? path_join(backend->folder, key)
			       : NULL;
	g_autofree char *file = path_join(scratch, path);
	g_autoptr(Task) task = task_begin("download %s", path);

	return backend->ops->download(backend, key, file, task, error) ? g_steal_pointer(&file)
								       : NULL;
}

bool channel_has_ledger(const struct channel *channel)
{
	return channel->records &&
	       can_read(channel->records, channel->record_store, LEDGER_KEY, NULL);
}
