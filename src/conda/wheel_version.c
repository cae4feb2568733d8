/* The part of conda/wheel.h that spells, orders and matches versions, as PEP 440 does. */
#include "base/str.h"
#include "conda/version.h"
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

static char *cut_at(const char *text, const char *mark)
{
	const char *end = strstr(text, mark);

	return end ? g_strndup(text, end - text) : g_strdup(text);
}

/* ~=1.4.2 is >=1.4.2 and ==1.4.* */
static bool is_compatible(const char *version, const char *bound)
{
	g_autofree char *release = g_strndup(bound, strspn(bound, G_CSET_DIGITS "!."));

	if (g_str_has_suffix(release, "."))
		release[strlen(release) - 1] = '\0';
	char *last = strrchr(release, '.');

	if (last)
		*last = '\0';
	return wheel_version_compare(version, bound) >= 0 && version_has_prefix(version, release);
}

static bool is_equal(const char *version, const char *bound)
{
	g_autofree char *prefix = cut_at(bound, ".*");

	return strchr(bound, '*') ? version_has_prefix(version, prefix)
				  : wheel_version_compare(version, bound) == 0;
}

/* <2 keeps out 2rc1 as well. */
static bool is_below(const char *version, const char *bound)
{
	bool is_final = !bound[strspn(bound, G_CSET_DIGITS "!.")];
	g_autofree char *limit = g_strconcat(bound, is_final ? ".dev0" : "", NULL);

	return wheel_version_compare(version, limit) < 0;
}

/* >2 keeps out 2.post1 as well. */
static bool is_above(const char *version, const char *bound)
{
	g_autofree char *base = cut_at(version, ".post");

	return wheel_version_compare(strstr(bound, "post") ? version : base, bound) > 0;
}

/* A local version counts only where the clause has one. */
static bool meets_clause(const char *whole, const char *clause)
{
	g_autofree char *sign = g_strndup(clause, strspn(clause, "<>=!~"));
	const char *bound = clause + strlen(sign) + strspn(clause + strlen(sign), " ");
	g_autofree char *public = cut_at(whole, "+");
	const char *version = strchr(bound, '+') ? whole : public;

	if (str_equal(sign, "<"))
		return is_below(version, bound);
	if (str_equal(sign, ">"))
		return is_above(version, bound);
	if (str_equal(sign, "<="))
		return wheel_version_compare(version, bound) <= 0;
	if (str_equal(sign, ">="))
		return wheel_version_compare(version, bound) >= 0;
	if (str_equal(sign, "~="))
		return is_compatible(version, bound);
	return is_equal(version, bound) != str_equal(sign, "!=");
}

bool wheel_version_meets(const char *version, const char *specifiers)
{
	g_auto(GStrv) clauses = g_strsplit(specifiers ?: "", ",", -1);

	for (char **clause = clauses; *clause; clause++)
		if (*g_strstrip(*clause) && !meets_clause(version, *clause))
			return false;
	return true;
}
