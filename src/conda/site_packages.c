#include "conda/site_packages.h"

#include "base/str.h"
#include "conda/wheel.h"

#define INSTALLER_MAX_BYTES 4096

bool prefix_is_virtual_environment(const char *prefix)
{
	g_autofree char *settings = path_join(prefix, "pyvenv.cfg");

	return fs_is_file(settings);
}

bool prefix_is_environment(const char *prefix)
{
	g_autofree char *records = path_join(prefix, "conda-meta");

	return fs_is_dir(records) || prefix_is_virtual_environment(prefix);
}

/* lib64 and conda's python3.1 are mostly links to folders that are found anyway. */
static void add_folders(GPtrArray *folders, const char *prefix, const char *library)
{
	g_autofree char *parent = path_join(prefix, library);
	g_autoptr(GPtrArray) names = fs_list(parent, NULL);

	for (const char *const *name = strings_vector(names); *name; name++) {
		g_autofree char *given = path_join(parent, *name, "site-packages");

		if (!g_str_has_prefix(*name, "python") || !fs_is_dir(given))
			continue;
		g_autofree char *folder = path_resolve(given);

		strings_add_unique(folders, folder);
	}
}

static GPtrArray *folders_of(const char *prefix)
{
	GPtrArray *folders = strings_new();

	add_folders(folders, prefix, "lib");
	add_folders(folders, prefix, "lib64");
	return folders;
}

/* pip renames what it is replacing to start with a tilde, and leaves it so if it is killed. */
GPtrArray *dist_infos_in(const char *folder)
{
	g_autoptr(GPtrArray) names = fs_list(folder, NULL);
	GPtrArray *found = strings_new();

	for (const char *const *name = strings_vector(names); *name; name++)
		if (g_str_has_suffix(*name, WHEEL_INFO_SUFFIX) && **name != '~')
			g_ptr_array_add(found, path_join(folder, *name));
	return found;
}

GPtrArray *site_packages_dist_infos(const char *prefix)
{
	g_autoptr(GPtrArray) folders = folders_of(prefix);
	GPtrArray *found = strings_new();

	for (guint i = 0; i < folders->len; i++) {
		g_autoptr(GPtrArray) inside = dist_infos_in(folders->pdata[i]);

		strings_add_all(found, strings_vector(inside));
	}
	return found;
}

char *site_packages_python(const char *prefix)
{
	g_autoptr(GPtrArray) folders = folders_of(prefix);
	g_autofree char *parent = folders->len ? g_path_get_dirname(folders->pdata[0]) : NULL;
	const char *name = parent ? g_strrstr(parent, "/python") : NULL;

	return name ? g_strdup(name + strlen("/python")) : NULL;
}

char *dist_info_installer(const char *dist_info)
{
	g_autofree char *path = path_join(dist_info, "INSTALLER");
	char *text = fs_read(path, INSTALLER_MAX_BYTES, NULL, NULL);

	return text ? g_strstrip(text) : NULL;
}

char *dist_info_direct_url(const char *dist_info)
{
	g_autofree char *path = path_join(dist_info, "direct_url.json");
	g_autoptr(json_t) json = json_read(path, NULL);

	return g_strdup(json_get_text(json, "url"));
}
