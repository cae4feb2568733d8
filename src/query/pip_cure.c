#include "query/pip_cure.h"

#include "base/http/http.h"
#include "base/http/url.h"
#include "base/str.h"
#include "channel/simple_page.h"
#include "conda/site_packages.h"
#include "conda/wheel_as_package.h"

/* An environment's folders do not tell the patch level of its Python, so either end may fit. */
static bool accepts_python(const struct search_hit *wheel, const char *python)
{
	const char *needed = json_get_text(wheel->record->stored, WHEEL_REQUIRES_PYTHON);
	g_autofree char *first = g_strndup(python, strcspn(python, "t"));
	g_autofree char *last = g_strconcat(first, ".999", NULL);

	return wheel_version_meets(first, needed) || wheel_version_meets(last, needed);
}

bool pip_can_install(const struct search_hit *wheel, const char *platform, const char *prefix)
{
	g_autoptr(WheelId) id = wheel_id_from_file_name(wheel->path, NULL);
	g_autofree char *python = site_packages_python(prefix);

	return id && python && wheel_fits_platform(id, platform) && wheel_fits_python(id, python) &&
	       accepts_python(wheel, python);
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
static GPtrArray *installer_words(const char *prefix, const GPtrArray *installed)
{
	g_autofree char *python = path_join(prefix, "bin", "python");
	GPtrArray *words = strings_new();

	if (hits_find(installed, "pip"))
		strings_add_all(words, STRV(python, "-m", "pip", "install"));
	else if (was_filled_by_uv(installed))
		strings_add_all(words, STRV("uv", "pip", "install", "--python", python));
	else
		strings_add_all(words, STRV("pip", "--python", python, "install"));
	return words;
}

static bool is_met(const char *requirement, const GPtrArray *installed)
{
	g_autofree char *spec = wheel_requirement_spec(requirement);
	g_auto(GStrv) words = g_strsplit(spec, " ", 2);
	const struct search_hit *found = hits_find(installed, words[0]);

	return found && wheel_version_meets(found->version, words[1]);
}

bool pip_accepts(const GPtrArray *depends, const struct search_hit *runtime)
{
	for (guint i = 0; i < depends->len; i++) {
		g_auto(GStrv) words = g_strsplit(depends->pdata[i], " ", 2);

		if (str_equal(words[0], runtime->name) &&
		    !wheel_version_meets(runtime->version, words[1]))
			return false;
	}
	return true;
}

/* What the wheel needs beyond what is installed, without its extras. pip judges other markers. */
static GPtrArray *unmet_requirements(const struct search_hit *wheel, const GPtrArray *installed)
{
	g_autoptr(PackageInfo) info = hit_read_info(wheel, STRV("index.json"), NULL, NULL);
	g_autoptr(json_t) index = info ? package_info_json(info, "index.json", NULL) : NULL;
	g_autoptr(GPtrArray) all = json_to_strings(json_object_get(index, WHEEL_REQUIRES_DIST));
	GPtrArray *unmet = strings_new();

	for (const char *const *text = strings_vector(all); *text; text++)
		if (g_ascii_isalnum(**text) &&
		    !g_regex_match_simple(";.*\\bextra\\b", *text, 0, 0) &&
		    !is_met(*text, installed))
			strings_add(unmet, *text);
	return unmet;
}

/* Adds the command that installs them, from the wheel's label as well if that has an index. */
static void add_requirements(GString *line, const struct search_hit *wheel, const char *label,
			     const char *prefix, const GPtrArray *installed)
{
	g_autoptr(GPtrArray) unmet = unmet_requirements(wheel, installed);
	g_autoptr(GPtrArray) words = installer_words(prefix, installed);
	g_autofree char *index = url_join(label, SIMPLE_FOLDER);

	if (!unmet->len)
		return;
	if (wheel->entry)
		strings_add_all(words, STRV("--extra-index-url", index));
	strings_add_all(words, strings_vector(unmet));
	g_autofree char *command = str_shell_command(strings_vector(words));

	g_string_append_printf(line, " && %s", command);
}

/*
 * No requirement can name a build tag, so the file is named, and pip takes another build of the
 * installed version only by force. Its requirements come apart, as resolving them together could
 * replace the runtime.
 */
char *pip_install_command(const struct search_hit *wheel, const char *prefix,
			  const GPtrArray *installed)
{
	g_autofree char *label = channel_url(wheel->channel, wheel->label, NULL);
	g_autoptr(GPtrArray) words = installer_words(prefix, installed);

	if (!label)
		return NULL;
	g_autofree char *file = url_join(label, wheel->path);
	/* uv takes the fragment of a file:// URL for a part of the path. */
	const char *sha256 = http_is_url(file) ? wheel->record->sha256 : NULL;

	strings_add_all(words, STRV("--force-reinstall", "--no-deps"));
	g_ptr_array_add(words, g_strjoin("#sha256=", file, sha256, NULL));
	g_autofree char *command = str_shell_command(strings_vector(words));
	GString *line = g_string_new(command);

	add_requirements(line, wheel, label, prefix, installed);
	return g_string_free(line, false);
}
