#include "channel/open.h"

#include "base/redact.h"
#include "base/str.h"
#include "channel/delivery.h"
#include "channel/s3/s3.h"
#include "conda/channel_location.h"
#include "upstream/pins/versions_file.h"

/* A back end, and what else it is. */
struct connection {
	struct backend *backend;
	struct store *store;
	struct service *service;
};

/* One that opens neither is a web server's. */
static const struct scheme {
	const char *name;
	struct store *(*open_store)(const char *url, GError **error);
	struct service *(*open_service)(const char *url, GError **error);
} schemes[] = {
	{ "https" },
	{ "http" },
	{ "s3", s3_open },
	{ "anaconda", NULL, anaconda_open },
	{ "prefix", NULL, prefix_open },
	{ "quetz", NULL, quetz_open },
	{ "artifactory", NULL, artifactory_open },
};

static const struct scheme *find_scheme(const char *url, GError **error)
{
	g_autofree char *name = g_ascii_strdown(url, strstr(url, "://") - url);
	g_autoptr(GString) known = g_string_new("file://");

	for (size_t i = 0; i < G_N_ELEMENTS(schemes); i++) {
		if (str_equal(schemes[i].name, name))
			return &schemes[i];
		g_string_append_printf(known, ", %s://", schemes[i].name);
	}
	fail(error, ERR_INVALID, "%s is not a kind of channel that pkgtool knows", url);
	return or_null(
		fail_hint(error, "a channel is a path, or starts with one of %s", known->str));
}

static void connect_to_url(const char *url, struct connection *to, GError **error)
{
	const struct scheme *scheme = find_scheme(url, error);

	if (scheme && scheme->open_store)
		to->store = scheme->open_store(url, error);
	else if (scheme && scheme->open_service)
		to->service = scheme->open_service(url, error);
	else if (scheme)
		to->backend = web_open(url);
}

static bool connect_to(const char *text, struct connection *to, GError **error)
{
	g_autoptr(ChannelLocation) location = channel_locate(text, CHANNEL_TO_WRITE, error);

	*to = (struct connection){ 0 };
	if (!location)
		return false;
	if (!location->folder)
		connect_to_url(location->url, to, error);
	else if (!fs_exists(location->folder) || fs_is_dir(location->folder))
		to->store = directory_open(location->folder);
	else
		fail(error, ERR_INVALID, "the channel %s is not a folder", text);
	if (to->store)
		to->backend = &to->store->backend;
	if (to->service)
		to->backend = &to->service->backend;
	if (!to->backend)
		return false;
	char *shown = to->backend->location = redact_channel(text);

	for (char *end = strchr(shown, '\0') - 1; end > shown && *end == '/';)
		*end-- = '\0';
	return true;
}

struct store *store_open(const char *location, GError **error)
{
	struct connection to;

	if (connect_to(location, &to, error) && !to.store) {
		fail(error, ERR_INVALID, "%s is not a directory or bucket", to.backend->location);
		backend_close(to.backend);
	}
	return to.store;
}

static struct channel *open_at(const char *location, GError **error)
{
	struct connection to;

	if (!connect_to(location, &to, error))
		return NULL;
	struct channel *channel = g_new(struct channel, 1);

	*channel = (struct channel){ to.backend, to.store, to.service };
	if (to.service) {
		channel->has_labels = to.service->ops->set_label;
		channel->method = channel->has_labels ? &delivery_by_label : &delivery_in_order;
		channel->labels_share_files = true;
		channel->name_in_ledger = to.backend->location;
	} else {
		channel->has_labels = true;
		channel->method = to.store ? &delivery_to_store : NULL;
		channel->records = to.backend;
		channel->record_store = to.store;
	}
	return channel;
}

/* CHANNEL/label/NAME is how clients name a label, but the ledger lies at CHANNEL. NULL if the
 * location is not of that kind. */
static struct channel *open_root(const struct channel *channel, const char *location)
{
	const char *mark = g_strrstr(location, "/" LABEL_FOLDER);
	const char *label = g_strrstr(channel->backend->location, "/" LABEL_FOLDER);

	if (!mark || !label || !channel->records)
		return NULL;
	const char *name = label + strlen("/" LABEL_FOLDER);
	g_autofree char *above = g_strndup(location, (size_t)(mark - location));
	g_autoptr(Channel) root = label_check(name, NULL) ? open_at(above, NULL) : NULL;

	if (!root || !channel_has_ledger(root) || channel_has_ledger(channel))
		return NULL;
	root->label = g_strdup(name);
	return g_steal_pointer(&root);
}

static bool open_records(struct channel *channel, const char *ledger, GError **error)
{
	struct connection to;

	if (ledger && channel->store)
		report_warning("%s holds its own ledger; the one that was named is not used",
			       channel->backend->location);
	if (!ledger || channel->store)
		return true;
	if (!connect_to(ledger, &to, error))
		return false;
	channel->records = to.backend;
	channel->record_store = to.store;
	channel->owns_records = true;
	return !to.service ||
	       fail(error, ERR_INVALID, "a ledger is kept in a directory or bucket, not in %s",
		    to.backend->location);
}

struct channel *channel_open(const char *location, const char *ledger, GError **error)
{
	g_autoptr(Channel) named = open_at(location, error);

	if (!named)
		return NULL;
	g_autoptr(Channel) channel = open_root(named, location) ?: g_steal_pointer(&named);

	return open_records(channel, ledger, error) ? g_steal_pointer(&channel) : NULL;
}

static bool is_at(const struct channel *channel, const char *location)
{
	g_autoptr(Channel) other = open_at(location, NULL);

	return other && str_equal(other->backend->location, channel->backend->location);
}

static bool open_nightly_ledger(struct channel *channel, const char *versions, GError **error)
{
	g_autofree char *path = versions_file_find(versions, NULL);
	g_autoptr(VersionsFile) file = path ? versions_file_load(path, error) : NULL;

	if (!file)
		return !path;
	if (file->nightly.channel && !is_at(channel, file->nightly.channel))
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
	if (!sibling->service)
		return or_null(fail(error, ERR_INVALID, "%s is not a channel of a hosted service",
				    sibling->backend->location));
	sibling->records = channel->records;
	sibling->record_store = channel->record_store;
	return g_steal_pointer(&sibling);
}
