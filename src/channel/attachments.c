#include "channel/attachments.h"

#include "base/cancel.h"
#include "base/fs.h"
#include "base/parallel.h"
#include "base/str.h"
#include "channel/backend/store.h"
#include "channel/ledger.h"

struct search {
	const char *kind;
	json_t *found;
};

/* A link could lead to any file of the build machine, so only plain files go up. */
static enum walk_action add_file(const struct walk_entry *entry, void *data,
				 GError **error G_GNUC_UNUSED)
{
	const struct search *search = data;
	g_autofree char *name = path_join(search->kind, entry->relative);

	if (S_ISREG(entry->info.st_mode) && !strstr(name, "/."))
		json_object_set_new(search->found, name, json_string_nocheck(entry->path));
	return WALK_CONTINUE;
}

json_t *attachments_find(const struct set *set, GError **error)
{
	g_autoptr(json_t) found = json_object();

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

static bool is_covered_by_report(const json_t *attachments, const char *name)
{
	g_autofree char *folder = g_path_get_dirname(name);

	for (; !str_equal(folder, "."); str_replace(&folder, g_path_get_dirname(folder))) {
		g_autofree char *report = path_join(folder, "report.html");

		if (json_object_get(attachments, report))
			return !str_equal(report, name);
	}
	return false;
}

json_t *attachments_to_link(const json_t *attachments)
{
	json_t *names = json_array(), *path;
	const char *name;

	json_object_foreach((json_t *)attachments, name, path)
		if (!is_covered_by_report(attachments, name))
			json_array_append_new(names, json_string(name));
	return names;
}

struct upload {
	struct backend *records;
	const char *folder;
	const json_t *attachments;
	const GPtrArray *names;
};

static bool upload_file(size_t index, void *data, GError **error)
{
	const struct upload *upload = data;
	const char *name = upload->names->pdata[index];
	g_autofree char *key = g_strconcat(upload->folder, name, NULL);

	return cancel_check(error) &&
	       upload->records->ops->upload(upload->records, key,
					    json_get_text(upload->attachments, name),
					    &(struct write_options){ WRITE_ALWAYS }, NULL, error);
}

bool attachments_upload(struct backend *records, const struct set *set, const json_t *attachments,
			GError **error)
{
	g_autofree char *folder = ledger_set_folder(set->id);
	g_autoptr(GPtrArray) names = strings_new();
	const char *name;
	json_t *path;

	json_object_foreach((json_t *)attachments, name, path)
		strings_add(names, name);
	return parallel_for(names->len, STORE_PARALLEL_REQUESTS, upload_file,
			    &(struct upload){ records, folder, attachments, names }, error);
}
