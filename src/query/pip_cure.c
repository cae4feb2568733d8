#include "query/pip_cure.h"

#include "base/http/http.h"
#include "base/http/url.h"
#include "base/str.h"
#include "channel/simple_page.h"
#include "conda/site_packages.h"
#include "conda/version.h"
#include "conda/wheel.h"

bool pip_can_install(const struct search_hit *wheel, const char *platform, const char *prefix)
{
	g_autoptr(WheelId) id = wheel_id_from_file_name(wheel->path, NULL);
	g_autofree char *python = site_packages_python(prefix);

	return id && python && wheel_fits_platform(id, platform) && wheel_fits_python(id, python);
}

static const struct search_hit *find_installed(const GPtrArray *installed, const char *name)
{
	for (guint i = 0; i < installed->len; i++)
		if (str_equal(((struct search_hit *)installed->pdata[i])->name, name))
			return installed->pdata[i];
	return NULL;
}

static bool was_filled_by_uv(const GPtrArray *installed)
{
	for (guint i = 0; i < installed->len; i++) {
		const struct search_hit *hit = installed->pdata[i];
		g_autofree char *installer =
			hit_is_wheel(hit) ? dist_info_installer(hit->location) : NULL;

		if (str_equal(installer, "uv"))
			return true;
	}
	return false;
}

/* An environment that uv made has no pip of its own. */
static void add_installer(GPtrArray *words, const char *prefix, const GPtrArray *installed)
{
	g_autofree char *python = path_join(prefix, "bin", "python");

	if (find_installed(installed, "pip"))
		strings_add_all(words, STRV(python, "-m", "pip", "install"));
	else if (was_filled_by_uv(installed))
		strings_add_all(words, STRV("uv", "pip", "install", "--python", python));
	else
		strings_add_all(words, STRV("pip", "--python", python, "install"));
}

/*
 * No requirement can name a build tag, so the file is named. pip takes another build of the
 * installed version only by force, which would reach all its dependencies too.
 */
char *pip_install_command(const struct search_hit *wheel, const char *prefix,
			  const GPtrArray *installed)
{
	const struct search_hit *old = find_installed(installed, wheel->name);
	g_autofree char *label = channel_url(wheel->channel, wheel->label, NULL);
	g_autoptr(GPtrArray) words = strings_new();

	if (!label)
		return NULL;
	g_autofree char *file = url_join(label, wheel->path);

	add_installer(words, prefix, installed);
	if (old && version_compare(old->version, wheel->version) == 0) {
		strings_add_all(words, STRV("--force-reinstall", "--no-deps"));
	} else if (wheel->entry) {
		strings_add(words, "--extra-index-url");
		g_ptr_array_add(words, url_join(label, SIMPLE_FOLDER));
	}
	/* uv takes the fragment of a file:// URL for a part of the path. */
	g_ptr_array_add(words, g_strjoin("#sha256=", file,
					 http_is_url(file) ? wheel->record->sha256 : NULL, NULL));
	return str_shell_command(strings_vector(words));
}
