#include "channel/attachments.h"

#include "base/cancel.h"
#include "base/fs.h"
#include "base/parallel.h"
#include "base/str.h"
#include "channel/backend/store.h"
#include "channel/ledger.h"

struct search {
	const char *kind;
	struct text_map *found;
};

/* A link could lead to any file of the build machine, so only plain files go up. */
static enum walk_action add_file(const struct walk_entry *entry, void *data,
				 GError **error G_GNUC_UNUSED)
{
	const struct search *search = data;
	g_autofree char *name = path_join(search->kind, entry->relative);

	if (S_ISREG(entry->info.st_mode) && !strstr(name, "/.") && g_utf8_validate(name, -1, NULL))
		text_map_set(search->found, name, entry->path);
	return WALK_CONTINUE;
}

struct text_map *attachments_find(const struct set *set, GError **error)
{
	g_autoptr(TextMap) found = text_map_new();

	for (guint i = 0; i < set->folders->len; i++) {
		for (const char *const *kind = STRV("logs", "metrics"); *kind; kind++) {
			g_autofree char *folder = path_join(set->folders->pdata[i], *kind);

			if (fs_is_dir(folder) &&
			    !fs_walk(folder, add_file, &(struct search){ *kind, found }, error))
				return NULL;
		}
	}
	return g_steal_pointer(&found);
}

static bool is_covered_by_report(const struct text_map *attachments, const char *name)
{
	g_autofree char *folder = g_path_get_dirname(name);

	for (; !str_equal(folder, "."); str_replace(&folder, g_path_get_dirname(folder))) {
		g_autofree char *report = path_join(folder, "report.html");

		if (text_map_get(attachments, report))
			return !str_equal(report, name);
	}
	return false;
}

GPtrArray *attachments_to_link(const struct text_map *attachments)
{
	GPtrArray *names = strings_new();

	for (guint i = 0; i < attachments->pairs->len; i++) {
		const struct text_pair *file = attachments->pairs->pdata[i];

		if (!is_covered_by_report(attachments, file->key))
			strings_add(names, file->key);
	}
	return names;
}

struct upload {
	struct store *records;
	const char *folder;
	const GPtrArray *files; /* of struct text_pair */
};

static bool upload_file(size_t index, void *data, GError **error)
{
	const struct upload *upload = data;
	const struct text_pair *file = upload->files->pdata[index];
	g_autofree char *key = g_strconcat(upload->folder, file->key, NULL);

	return cancel_check(error) &&
	       (upload->records->ops->upload(upload->records, key, file->value,
					     &(struct write_options){ WRITE_ALWAYS }, NULL,
					     error) ||
		fail_context(error, "cannot upload %s", file->value));
}

bool attachments_upload(struct store *records, const struct set *set,
			const struct text_map *attachments, GError **error)
{
	g_autofree char *folder = ledger_set_folder(set->id);

	return parallel_for(attachments->pairs->len, STORE_PARALLEL_REQUESTS, upload_file,
			    &(struct upload){ records, folder, attachments->pairs }, error);
}

/* A web server cannot list its files, so from there only those that the ledger links are known. */
static GPtrArray *find_keys(const struct channel *channel, const struct ledger_entry *entry,
			    const char *folder, GError **error)
{
	if (channel->record_store)
		return channel->record_store->ops->list(channel->record_store, folder, error);
	GPtrArray *keys = strings_new();

	for (guint i = 0; i < entry->attachments->len; i++)
		strings_addf(keys, "%s%s", folder, (const char *)entry->attachments->pdata[i]);
	return keys;
}

bool attachments_download(const struct channel *channel, const struct ledger_entry *entry,
			  const char *into, GError **error)
{
	g_autofree char *folder = ledger_set_folder(entry->set->id);
	g_autoptr(GPtrArray) keys = find_keys(channel, entry, folder, error);

	for (guint i = 0; keys && i < keys->len; i++) {
		const char *key = keys->pdata[i], *name = key + strlen(folder);
		g_autofree char *path = path_join(into, name);
		g_autoptr(GError) cause = NULL;

		if (path_is_contained(name) &&
		    !channel->records->ops->download(channel->records, key, path, NULL, &cause) &&
		    !error_is(cause, ERR_NOT_FOUND))
			return fail_with(error, &cause);
	}
	return keys != NULL;
}
