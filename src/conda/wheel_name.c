/* The part of conda/wheel.h that knows what names, versions and tags mean. */
#include "base/str.h"
#include "conda/platform.h"
#include "conda/wheel.h"

#define EXTENSION ".whl"

#define FILE_NAME_PATTERN                                                                          \
	"^([A-Za-z0-9][\\w.]*)-([\\w.!+]+)-((?:(\\d[\\w.]*)-)?([\\w.]+)-([\\w.]+)-([\\w.]+))\\."   \
	"whl$"

#define VERSION_PATTERN                                                                            \
	"^v?(?:(?<epoch>\\d+)!)?(?<release>\\d+(?:\\.\\d+)*)"                                      \
	"(?:[-_.]?(?<pre>alpha|a|beta|b|preview|pre|c|rc)[-_.]?(?<pre_n>\\d*))?"                   \
	"(?<post>(?:-(?=\\d)|[-_.]?(?:post|rev|r)[-_.]?)(?<post_n>\\d*))?"                         \
	"(?<dev>[-_.]?dev[-_.]?(?<dev_n>\\d*))?"                                                   \
	"(?:\\+(?<local>[a-z0-9]+(?:[-_.][a-z0-9]+)*))?$"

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

/* NULL if the text, which must outlive the result, does not match. */
static GMatchInfo *match_ascii(const char *pattern, const char *text)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_DOLLAR_ENDONLY, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	return g_str_is_ascii(text) && g_regex_match(regex, text, 0, &match)
		       ? g_steal_pointer(&match)
		       : NULL;
}

static char *group(const GMatchInfo *match, const char *name)
{
	return g_match_info_fetch_named(match, name) ?: g_strdup("");
}

/* `lead` and then the group's parts, with dots between them and no zeros before a number. */
static void append_parts(GString *out, const char *lead, const GMatchInfo *match, const char *name)
{
	g_autofree char *text = group(match, name);
	g_auto(GStrv) parts = g_strsplit_set(*text ? text : "0", "-_.", -1);

	for (char **part = parts; *part; part++) {
		const char *start = *part;

		while (start[0] == '0' && start[1] && !start[strspn(start, "0123456789")])
			start++;
		g_string_append_printf(out, "%s%s", part == parts ? lead : ".", start);
	}
}

char *wheel_normalise_version(const char *version)
{
	g_autofree char *lower = g_strstrip(g_ascii_strdown(version, -1));
	g_autoptr(GMatchInfo) match = match_ascii(VERSION_PATTERN, lower);

	if (!match)
		return NULL;
	g_autofree char *epoch = group(match, "epoch"), *pre = group(match, "pre");
	g_autofree char *post = group(match, "post"), *dev = group(match, "dev");
	g_autofree char *local = group(match, "local");
	GString *out = g_string_new(NULL);

	if (epoch[strspn(epoch, "0")])
		append_parts(out, "", match, "epoch");
	append_parts(out, out->len ? "!" : "", match, "release");
	if (*pre)
		append_parts(out, *pre == 'a' ? "a" : *pre == 'b' ? "b" : "rc", match, "pre_n");
	if (*post)
		append_parts(out, ".post", match, "post_n");
	if (*dev)
		append_parts(out, ".dev", match, "dev_n");
	if (*local)
		append_parts(out, "+", match, "local");
	return g_string_free(out, false);
}

struct wheel_id *wheel_id_from_file_name(const char *path, GError **error)
{
	g_autofree char *file_name = g_path_get_basename(path);
	g_autofree char *shown = str_printable(path);
	g_autoptr(GMatchInfo) match = match_ascii(FILE_NAME_PATTERN, file_name);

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

static bool tag_fits(const char *tag, const char *platform)
{
	const char *arch = platform_arch(platform);
	g_autofree char *ending = g_strconcat("_", str_equal(arch, "x86") ? "i686" : arch, NULL);

	return str_equal(tag, "any") || (platform_is(platform, "linux") && strstr(tag, "linux") &&
					 g_str_has_suffix(tag, ending));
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
