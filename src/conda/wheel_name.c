/* The part of conda/wheel.h that knows what names and tags mean. */
#include "base/str.h"
#include "conda/platform.h"
#include "conda/wheel.h"

#define EXTENSION ".whl"

#define FILE_NAME_PATTERN                                                                          \
	"^([A-Za-z0-9][\\w.]*)-([\\w.!+]+)-((?:(\\d[\\w.]*)-)?([\\w.]+)-([\\w.]+)-([\\w.]+))\\."   \
	"whl$"

bool wheel_has_extension(const char *name)
{
	return g_str_has_suffix(name, EXTENSION);
}

char *wheel_normalise_name(const char *name)
{
	GString *normal = g_string_new(NULL);

	for (const char *at = name; *at; at++)
		if (!strchr("-_.", *at))
			g_string_append_c(normal, g_ascii_tolower(*at));
		else if (at == name || !strchr("-_.", at[-1]))
			g_string_append_c(normal, '-');
	return g_string_free(normal, false);
}

bool wheel_names_equal(const char *a, const char *b)
{
	g_autofree char *one = wheel_normalise_name(a), *other = wheel_normalise_name(b);

	return str_equal(one, other);
}

bool wheel_names_contain(const GPtrArray *names, const char *name)
{
	for (guint i = 0; i < names->len; i++)
		if (wheel_names_equal(names->pdata[i], name))
			return true;
	return false;
}

struct wheel_id *wheel_id_from_file_name(const char *path, GError **error)
{
	static GRegex *pattern;
	g_autofree char *file_name = g_path_get_basename(path);
	g_autofree char *shown = str_printable(path);
	g_autoptr(GMatchInfo) match = str_match_ascii(&pattern, FILE_NAME_PATTERN, file_name);

	if (!match)
		return or_null(fail(error, ERR_INVALID,
				    "%s is not named as a wheel is: "
				    "NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM.whl",
				    shown));
	g_autoptr(WheelId) id = g_new(struct wheel_id, 1);

	*id = (struct wheel_id){ .spelled_name = g_match_info_fetch(match, 1),
				 .version = g_match_info_fetch(match, 2),
				 .build = g_match_info_fetch(match, 3),
				 .build_tag = g_match_info_fetch(match, 4),
				 .python = g_match_info_fetch(match, 5),
				 .abi = g_match_info_fetch(match, 6),
				 .platform = g_match_info_fetch(match, 7) };
	id->name = wheel_normalise_name(id->spelled_name);
	id->build_number = g_ascii_strtoll(id->build_tag, NULL, 10);
	if (!*id->build_tag)
		str_replace(&id->build_tag, NULL);
	g_autofree char *version = wheel_normalise_version(id->version);

	if (!version)
		return or_null(fail(error, ERR_INVALID,
				    "%s: pip does not take '%s' for a version (see PEP 440)", shown,
				    id->version));
	return g_steal_pointer(&id);
}

void wheel_id_free(struct wheel_id *id)
{
	if (!id)
		return;
	g_free(id->name);
	g_free(id->spelled_name);
	g_free(id->version);
	g_free(id->build);
	g_free(id->build_tag);
	g_free(id->python);
	g_free(id->abi);
	g_free(id->platform);
	g_free(id);
}

/* The globs that the platform's name does not give. */
static const struct {
	const char *platform, *tag;
} other_tags[] = {
	{ "linux-32", "*linux*_i686" },
	{ "osx-64", "macosx_*_x86_64" },
	{ "osx-64", "macosx_*_universal2" },
	{ "osx-arm64", "macosx_*_arm64" },
	{ "osx-arm64", "macosx_*_universal2" },
	{ "win-32", "win32" },
	{ "win-64", "win_amd64" },
	{ "win-arm64", "win_arm64" },
};

static bool tag_fits(const char *tag, const char *platform)
{
	g_autofree char *on_linux = g_strconcat("*linux*_", platform_arch(platform), NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(other_tags); i++)
		if (str_equal(platform, other_tags[i].platform) &&
		    g_pattern_match_simple(other_tags[i].tag, tag))
			return true;
	return str_equal(tag, "any") ||
	       (platform_is(platform, "linux") && g_pattern_match_simple(on_linux, tag));
}

bool wheel_fits_platform(const struct wheel_id *id, const char *platform)
{
	g_auto(GStrv) tags = g_strsplit(id->platform, ".", -1);

	for (char **tag = tags; *tag; tag++)
		if (tag_fits(*tag, platform))
			return true;
	return false;
}

/* A tag such as "py3", "py38" or "cp312" that starts with `kind`, and is not too new. */
static bool is_up_to(const char *tag, const char *kind, int64_t minor)
{
	return g_str_has_prefix(tag, kind) &&
	       g_ascii_strtoll(tag + strlen(kind), NULL, 10) <= minor;
}

bool wheel_fits_python(const struct wheel_id *id, const char *python)
{
	const char *rest = g_str_has_prefix(python, "3.") ? python + 2 : "";
	int64_t minor = g_ascii_strtoll(rest, NULL, 10);
	g_autofree char *own_abi = g_strconcat("cp3", rest, NULL);
	g_autofree char *own_tag = g_strdup_printf("cp3%" G_GINT64_FORMAT, minor);
	g_auto(GStrv) tags = g_strsplit(id->python, ".", -1);
	g_auto(GStrv) abis = g_strsplit(id->abi, ".", -1);
	bool needs_no_abi = g_strv_contains((const char *const *)abis, "none");
	bool is_stable = g_strv_contains((const char *const *)abis, "abi3") && !strchr(rest, 't');

	for (char **tag = tags; *tag; tag++)
		if ((needs_no_abi && (is_up_to(*tag, "py3", minor) || str_equal(*tag, own_tag))) ||
		    (is_stable && is_up_to(*tag, "cp3", minor)))
			return true;
	return g_strv_contains((const char *const *)abis, own_abi);
}
