#include "query/what_path.h"

#include "base/str.h"
#include "conda/site_packages.h"
#include "conda/wheel_as_package.h"

/* By its name or shape. It may yet prove damaged. */
static bool is_meant_as_package(const char *path)
{
	g_autofree char *index = path_join(path, "info", "index.json");

	return fs_is_file(index) || (fs_is_file(path) && package_has_extension(path)) ||
	       (fs_exists(path) && location_is_wheel(path));
}

bool what_is_path(const char *text)
{
	return is_meant_as_package(text) ||
	       (strchr(text, '/') ? fs_exists(text)
				  : fs_is_file(text) && g_regex_match_simple("\\.(a|so(\\.\\d+)*)$",
									     text, G_REGEX_RAW, 0));
}

/* A download may have any name, or be left as NAME.conda.part. */
static bool is_package_by_another_name(const char *path)
{
	g_autofree char *name = g_path_get_basename(path);
	g_autoptr(PackageInfo) info = package_info_read(path, STRV("index.json"), NULL);

	return strstr(name, ".conda.") || (info && package_info_text(info, "index.json", NULL));
}

static bool fail_not_a_file(const char *path, GError **error)
{
	g_autofree char *git_data = path_join(path, ".git");

	if (!fs_is_dir(path))
		return fail(error, ERR_INVALID, "%s is neither a file nor a link to one", path);
	if (prefix_is_environment(path)) {
		fail(error, ERR_INVALID, "%s is an environment, not a package", path);
		return fail_hint(error, "give it with -p");
	}
	fail(error, ERR_INVALID, "%s is a folder, but not an extracted package or a .dist-info",
	     path);
	return fail_hint(error,
			 fs_exists(git_data)
				 ? "give a project's repository with --history, and name a version"
				 : "name a package, or a file that one has installed");
}

static bool fail_stray_file(const char *path, GError **error)
{
	g_autofree char *target = path_resolve(path);
	bool is_link = g_file_test(path, G_FILE_TEST_IS_SYMLINK);

	fail(error, ERR_INVALID,
	     "%s is not a conda package or a wheel, and no installed one owns %s", path,
	     is_link ? target : "it");
	return fail_hint(error, "name a package, or a file that conda or pip has installed");
}

static struct file_owner *package_at(const char *path)
{
	struct file_owner *package = g_new0(struct file_owner, 1);

	package->location = g_strdup(path);
	return package;
}

struct file_owner *what_path_follow(const char *path, GError **error)
{
	if (is_meant_as_package(path))
		return package_at(path);
	if (!fs_is_file(path))
		return or_null(fail_not_a_file(path, error));
	g_autoptr(GError) unowned = NULL;
	struct file_owner *owner = file_owner_find(path, &unowned);

	if (owner)
		return owner;
	if (!error_is(unowned, ERR_NOT_FOUND))
		return or_null(fail_with(error, &unowned));
	return is_package_by_another_name(path) ? package_at(path)
						: or_null(fail_stray_file(path, error));
}
