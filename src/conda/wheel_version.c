/* The part of conda/wheel.h that spells and orders versions, as PEP 440 does. */
#include "base/str.h"
#include "conda/wheel.h"

#define VERSION_PATTERN                                                                            \
	"^v?(?:(?<epoch>\\d+)!)?(?<release>\\d+(?:\\.\\d+)*)"                                      \
	"(?:[-_.]?(?<pre>alpha|a|beta|b|preview|pre|c|rc)[-_.]?(?<pre_n>\\d*))?"                   \
	"(?<post>(?:-(?=\\d)|[-_.]?(?:post|rev|r)[-_.]?)(?<post_n>\\d*))?"                         \
	"(?<dev>[-_.]?dev[-_.]?(?<dev_n>\\d*))?"                                                   \
	"(?:\\+(?<local>[a-z0-9]+(?:[-_.][a-z0-9]+)*))?$"

static GMatchInfo *match_version(const char *lower)
{
	static GRegex *pattern;

	return str_match_ascii(&pattern, VERSION_PATTERN, lower);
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
	g_autoptr(GMatchInfo) match = match_version(lower);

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

/* A number follows its length, so that 10 sorts after 9. It sorts after any word. */
static void key_add_part(GString *key, const char *part)
{
	const char *digits = part + strspn(part, "0");

	if (part[strspn(part, G_CSET_DIGITS)])
		g_string_append_printf(key, "1%s ", part);
	else
		g_string_append_printf(key, "2%09zu%s ", strlen(digits), digits);
}

/* Fewer parts sort first. */
static void key_add_parts(GString *key, const char *lead, const char *text)
{
	g_auto(GStrv) parts = g_strsplit(text, ".", -1);

	g_string_append(key, lead);
	for (char **part = parts; *part; part++)
		key_add_part(key, *part);
	g_string_append_c(key, '!');
}

static void key_add_group(GString *key, const char *lead, const GMatchInfo *match, const char *name)
{
	g_autofree char *text = group(match, name);

	key_add_parts(key, lead, text);
}

/* A text that strcmp puts in the order of the versions. What is no version sorts first. */
static char *sort_key(const char *version)
{
	g_autofree char *normal = wheel_normalise_version(version);
	g_autoptr(GMatchInfo) match = normal ? match_version(normal) : NULL;

	if (!match)
		return g_strconcat(" ", version, NULL);
	g_autofree char *release = group(match, "release"), *pre = group(match, "pre");
	g_autofree char *post = group(match, "post"), *dev = group(match, "dev");
	/* 1.dev0 comes before 1a0, and 1 after 1rc0. */
	const char *phase = *pre ? pre : *dev && !*post ? "-" : "z";
	GString *key = g_string_new(NULL);

	while (g_str_has_suffix(release, ".0"))
		release[strlen(release) - strlen(".0")] = '\0';
	key_add_group(key, "", match, "epoch");
	key_add_parts(key, "", release);
	key_add_group(key, phase, match, "pre_n");
	key_add_group(key, "", match, "post_n");
	key_add_group(key, *dev ? "-" : "z", match, "dev_n");
	key_add_group(key, "", match, "local");
	return g_string_free(key, false);
}

int wheel_version_compare(const char *a, const char *b)
{
	g_autofree char *ours = sort_key(a), *theirs = sort_key(b);

	return strcmp(ours, theirs);
}
