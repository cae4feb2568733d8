#include "conda/prefix.h"

#include "base/fs.h"
#include "base/str.h"
#include "conda/package.h"

json_t *prefix_records(const char *prefix, GError **error)
{
	g_autofree char *folder = path_join(prefix, "conda-meta");
	g_autoptr(GPtrArray) names = fs_is_dir(folder) ? fs_list(folder, error) : strings_new();
	g_autoptr(json_t) records = json_array();

	if (!names)
		return NULL;
	for (guint i = 0; i < names->len; i++) {
		if (!g_str_has_suffix(names->pdata[i], ".json"))
			continue;
		g_autofree char *path = path_join(folder, names->pdata[i]);
		g_autoptr(json_t) record = json_read(path, error);

		if (!record)
			return NULL;
		if (json_get_text(record, "name"))
			json_array_append(records, record);
	}
	return g_steal_pointer(&records);
}

/* "3.12" for "3.12.4". */
static char *major_minor(const char *version)
{
	size_t length = strspn(version, "0123456789");

	if (version[length] == '.')
		length += 1 + strspn(version + length + 1, "0123456789");
	return g_strndup(version, length);
}

struct prefix_python *prefix_python_from_record(const char *prefix, const json_t *record)
{
	const char *version = json_get_text(record, "version");
	const char *declared = json_get_text(record, "python_site_packages_path"); /* CEP 17 */
	struct prefix_python *python = g_new(struct prefix_python, 1);

	python->version = major_minor(version ? version : "");
	python->program = path_join(prefix, "bin", "python");
	python->site_packages =
		declared && path_is_contained(declared)
			? g_strdup(declared)
			: g_strdup_printf("lib/python%s/site-packages", python->version);
	return python;
}

static bool is_python_record(const char *file_name)
{
	g_autofree char *as_package = g_strconcat(file_name, ".conda", NULL);
	g_autoptr(PackageId) id = package_id_from_file_name(as_package);

	return g_str_has_suffix(file_name, ".json") && id && str_equal(id->name, "python");
}

struct prefix_python *prefix_python_find(const char *prefix)
{
	g_autofree char *folder = path_join(prefix, "conda-meta");
	g_autoptr(GPtrArray) names = fs_list(folder, NULL);

	for (guint i = 0; names && i < names->len; i++) {
		if (!is_python_record(names->pdata[i]))
			continue;
		g_autofree char *path = path_join(folder, names->pdata[i]);
		g_autoptr(json_t) record = json_read(path, NULL);

		if (record)
			return prefix_python_from_record(prefix, record);
	}
	return NULL;
}

void prefix_python_free(struct prefix_python *python)
{
	if (!python)
		return;
	g_free(python->version);
	g_free(python->program);
	g_free(python->site_packages);
	g_free(python);
}
