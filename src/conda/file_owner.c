#include "conda/file_owner.h"

#include "base/hash.h"
#include "base/str.h"
#include "conda/prefix.h"
#include "conda/site_packages.h"
#include "conda/wheel.h"
#include "conda/wheel_record.h"

struct inquiry {
	const char *file;    /* without links */
	char *sha256;        /* read when it is first needed */
	GPtrArray *owners;   /* struct file_owner */
	GPtrArray *titles;   /* string list, of the owners */
	GPtrArray *replaced; /* string list: the packages that installed something else there */
};

void file_owner_free(struct file_owner *owner)
{
	g_free(owner->prefix);
	package_record_unref(owner->record);
	g_free(owner->location);
	g_free(owner);
}

/* The new owner, or NULL if the file is not as the package left it. `sha256` may be NULL. */
static struct file_owner *add_claim(struct inquiry *inquiry, const char *title, const char *sha256)
{
	if (sha256 && !inquiry->sha256)
		inquiry->sha256 = hash_file(HASH_SHA256, inquiry->file, NULL);
	if (sha256 && inquiry->sha256 && !str_equal(sha256, inquiry->sha256)) {
		strings_add(inquiry->replaced, title);
		return NULL;
	}
	struct file_owner *owner = g_new0(struct file_owner, 1);

	strings_add(inquiry->titles, title);
	g_ptr_array_add(inquiry->owners, owner);
	return owner;
}

static const struct package_path *entry_at(const GPtrArray *paths, const char *relative)
{
	for (guint i = 0; paths && i < paths->len; i++)
		if (str_equal(((struct package_path *)paths->pdata[i])->path, relative))
			return paths->pdata[i];
	return NULL;
}

/* A client rewrites a file that holds the prefix, and only some note what came of it. */
static const char *installed_sha256(const struct package_path *entry)
{
	const char *noted = entry ? json_get_text(entry->stored, "sha256_in_prefix") : NULL;
	const char *sha256 = noted || !entry || entry->placeholder ? noted : entry->sha256;

	return str_empty(sha256) ? NULL : sha256;
}

static void ask_record(struct inquiry *inquiry, const char *prefix,
		       const struct package_record *record)
{
	g_autoptr(GPtrArray) paths = installed_paths(record);
	g_autofree char *title = g_strjoin("-", record->name, record->version, record->build, NULL);
	struct file_owner *owner =
		add_claim(inquiry, title,
			  installed_sha256(entry_at(paths, path_within(inquiry->file, prefix))));

	if (owner)
		*owner = (struct file_owner){ g_strdup(prefix), package_record_ref(record) };
}

/* Drops from `dist_infos` those that came with a conda package. */
static bool ask_conda(struct inquiry *inquiry, const char *prefix, GPtrArray *dist_infos,
		      GError **error)
{
	g_autoptr(GPtrArray) records = prefix_records(prefix, error);

	for (guint i = 0; records && i < records->len; i++) {
		g_autoptr(GPtrArray) files = installed_files(records->pdata[i]);

		if (package_record_is_named(records->pdata[i]) &&
		    strings_contain(files, path_within(inquiry->file, prefix)))
			ask_record(inquiry, prefix, records->pdata[i]);
		for (guint j = 0; j < files->len; j++) {
			if (!g_str_has_suffix(files->pdata[j], WHEEL_INFO_SUFFIX "/METADATA"))
				continue;
			g_autofree char *metadata = path_join(prefix, files->pdata[j]);
			g_autofree char *folder = g_path_get_dirname(metadata);
			guint place;

			if (g_ptr_array_find_with_equal_func(dist_infos, folder, g_str_equal,
							     &place))
				g_ptr_array_remove_index(dist_infos, place);
		}
	}
	return records;
}

/* RECORD's paths start beside the .dist-info, and reach a program through `..`. */
static void ask_wheel(struct inquiry *inquiry, const char *dist_info)
{
	g_autofree char *path = path_join(dist_info, "RECORD");
	g_autofree char *text = fs_read(path, PACKAGE_INFO_FILE_MAX_BYTES, NULL, NULL);
	g_autoptr(GPtrArray) files = wheel_record_parse(text ?: "");
	g_autofree char *site = g_path_get_dirname(dist_info);
	g_autofree char *title = g_path_get_basename(dist_info);

	for (guint i = 0; i < files->len; i++) {
		const struct wheel_file *file = files->pdata[i];
		g_autofree char *placed = g_canonicalize_filename(file->path, site);

		if (!str_equal(placed, inquiry->file))
			continue;
		g_autofree char *sha256 = wheel_file_sha256(file);
		struct file_owner *owner = add_claim(inquiry, title, sha256);

		if (owner)
			owner->location = g_strdup(dist_info);
		return;
	}
}

/* An environment may consist of links into the package cache. */
static void ask_extracted(struct inquiry *inquiry, const char *folder)
{
	g_autofree char *index = path_join(folder, "info", "index.json");
	g_autoptr(GPtrArray) paths = fs_is_file(index) ? package_paths_read(folder, NULL) : NULL;
	const struct package_path *entry = entry_at(paths, path_within(inquiry->file, folder));
	struct file_owner *owner = entry ? add_claim(inquiry, folder, entry->sha256) : NULL;

	if (owner)
		owner->location = g_strdup(folder);
}

/* `pip install --target` leaves its wheels in a folder that is no environment's. */
static bool ask_folder(struct inquiry *inquiry, const char *folder, bool is_last_resort,
		       GError **error)
{
	g_autoptr(GPtrArray) dist_infos =
		is_last_resort ? dist_infos_in(folder) : site_packages_dist_infos(folder);

	if (is_last_resort)
		ask_extracted(inquiry, folder);
	else if (!ask_conda(inquiry, folder, dist_infos, error))
		return false;
	for (guint i = 0; i < dist_infos->len; i++)
		ask_wheel(inquiry, dist_infos->pdata[i]);
	return true;
}

static bool ask_upwards(struct inquiry *inquiry, bool is_last_resort, GError **error)
{
	g_autofree char *folder = g_strdup(inquiry->file);

	while (!inquiry->owners->len && !inquiry->replaced->len && !str_equal(folder, "/")) {
		str_replace(&folder, g_path_get_dirname(folder));
		if (!ask_folder(inquiry, folder, is_last_resort, error))
			return false;
	}
	return true;
}

static bool fail_unowned(const struct inquiry *inquiry, const char *path, GError **error)
{
	g_autofree char *owners = strings_join(inquiry->titles, " and ");
	g_autofree char *replaced = strings_join(inquiry->replaced, " or ");

	if (*owners)
		fail(error, ERR_NO_ANSWER, "%s belongs to several packages: %s", path, owners);
	else if (*replaced)
		fail(error, ERR_NO_ANSWER, "%s is no longer the file that %s installed", path,
		     replaced);
	else
		return fail(error, ERR_NOT_FOUND, "no installed package owns %s", path);
	return fail_hint(error,
			 "to ask about a package, give its name and its environment with -p");
}

struct file_owner *file_owner_find(const char *path, GError **error)
{
	g_autofree char *file = path_resolve(path);
	g_autoptr(GPtrArray) owners =
		g_ptr_array_new_with_free_func((GDestroyNotify)file_owner_free);
	g_autoptr(GPtrArray) titles = strings_new();
	g_autoptr(GPtrArray) replaced = strings_new();
	struct inquiry inquiry = { file, NULL, owners, titles, replaced };
	bool was_asked = ask_upwards(&inquiry, false, error) && ask_upwards(&inquiry, true, error);

	g_free(inquiry.sha256);
	if (!was_asked)
		return NULL;
	return owners->len == 1 ? g_ptr_array_steal_index(owners, 0)
				: or_null(fail_unowned(&inquiry, path, error));
}
