#include "channel/channeldata.h"

#include "base/str.h"
#include "channel/backend/store.h"
#include "conda/package.h"
#include "conda/version.h"

#define CHANNELDATA_FILE "channeldata.json"

/* Maps each listed name to its highest version. */
static json_t *newest_versions(const struct repodata *repodata)
{
	g_autoptr(GPtrArray) files = repodata_files(repodata);
	json_t *versions = json_object();

	for (guint i = 0; i < files->len; i++) {
		g_autoptr(PackageId) id = package_id_from_file_name(files->pdata[i]);
		const char *newest = id ? json_get_text(versions, id->name) : NULL;

		if (id && (!newest || version_compare(id->version, newest) > 0))
			json_set_text(versions, id->name, id->version);
	}
	return versions;
}

/* Returns how many subdirs the summary then has. */
static guint set_subdir(json_t *summary, const char *subdir, bool present)
{
	g_autoptr(GPtrArray) subdirs = json_to_strings(json_object_get(summary, "subdirs"));
	guint position;

	if (g_ptr_array_find_with_equal_func(subdirs, subdir, g_str_equal, &position))
		g_ptr_array_remove_index(subdirs, position);
	if (present)
		strings_add(subdirs, subdir);
	strings_sort(subdirs);
	json_object_set_new(summary, "subdirs", json_from_strings(subdirs));
	return subdirs->len;
}

static void update_packages(json_t *packages, const char *subdir, json_t *versions)
{
	const char *name;
	json_t *value;
	void *next;

	json_object_foreach(versions, name, value)
		if (!json_object_get(packages, name))
			json_object_set_new(packages, name, json_object());
	json_object_foreach_safe(packages, next, name, value) {
		const char *version = json_get_text(versions, name);
		guint subdirs = set_subdir(value, subdir, version != NULL);

		if (!subdirs)
			json_object_del(packages, name);
		else if (version &&
			 (subdirs == 1 ||
			  version_compare(version, json_get_text(value, "version") ?: "0") > 0))
			json_set_text(value, "version", version);
	}
}

static bool update_summary(GBytes *text, GBytes **replacement, void *data, GError **error)
{
	const struct listing *listing = data;
	g_autoptr(json_t) before =
		text ? json_parse(g_bytes_get_data(text, NULL), g_bytes_get_size(text), "", NULL)
		     : NULL;

	/* No client needs the file, so one that we cannot read is no reason to stop. */
	if (json_get_int(before, "channeldata_version") != 1)
		return true;
	g_autoptr(Repodata) repodata = listing_read(listing, error);

	if (!repodata)
		return false;
	g_autoptr(json_t) versions = newest_versions(repodata);
	g_autoptr(json_t) after = json_deep_copy(before);

	set_subdir(after, listing->subdir, true);
	update_packages(json_object_get(after, "packages"), listing->subdir, versions);
	if (!json_equal(before, after)) {
		char *changed = json_pretty(after);

		*replacement = g_bytes_new_take(changed, strlen(changed));
	}
	return true;
}

bool channeldata_refresh(const struct listing *listing, GError **error)
{
	g_autofree char *key = channel_key(listing->channel, listing->label, CHANNELDATA_FILE);

	return store_update(listing->channel->backend, key, JSON_MAX_BYTES, update_summary,
			    (void *)listing, error);
}
