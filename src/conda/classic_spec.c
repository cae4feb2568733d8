#include "conda/classic_spec.h"

#include "base/str.h"
#include "conda/match_spec.h"

static bool is_plain_version(const char *version)
{
	return !version[strspn(version, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._")];
}

char *classic_spec_widen(const char *text)
{
	g_autoptr(MatchSpec) spec = match_spec_parse(text, NULL);
	bool is_loose = spec && spec->bare_version && !spec->build &&
			is_plain_version(spec->written_version) &&
			g_str_has_suffix(text, spec->written_version);

	return g_strconcat(text, is_loose ? ".*" : "", NULL);
}

static char *classic_version(const struct match_spec *spec)
{
	const char *version = spec->written_version ?: "*";
	bool is_single = !strpbrk(version, ",|");
	bool is_series = is_single && *version == '=' && version[1] != '=';

	version += g_str_has_prefix(version, "==") ? strspn(version, "=") : is_series;
	size_t length = strcspn(version, "*");
	g_autofree char *start = g_strndup(version, length);
	bool is_glob = version[length] ? !version[length + 1] : is_series && !spec->build;

	if (is_glob && length && is_plain_version(start) && start[length - 1] != '.')
		return g_strconcat(start, ".*", NULL);
	return is_series && !spec->build ? g_strdup(spec->version) : g_strdup(version);
}

/* Channels and the keys in brackets are left out, but for those that change what is needed. */
static char *classic_text(const char *text)
{
	g_autofree char *widened = classic_spec_widen(text);
	g_autoptr(MatchSpec) spec = match_spec_parse(widened, NULL);

	if (!spec || match_spec_needs_v3(spec))
		return g_steal_pointer(&widened);
	g_autofree char *version = spec->version || spec->build ? classic_version(spec) : NULL;

	return g_strjoin(" ", spec->name, version, spec->build, NULL);
}

/* 0 for a bare name, 2 for a single build, and else 1. */
static int precision(const char *text)
{
	const char *space = strchr(text, ' ');

	if (!space)
		return 0;
	return strchr(space + 1, ' ') && !strpbrk(space, "*<>=!~,|^[") ? 2 : 1;
}

static bool gives_way(const char *text, const GPtrArray *all)
{
	g_autofree char *start = g_strdup_printf("%.*s ", (int)strcspn(text, " "), text);

	for (guint i = 0; i < all->len; i++)
		if (g_str_has_prefix(all->pdata[i], start) &&
		    precision(all->pdata[i]) > precision(text))
			return true;
	return false;
}

GPtrArray *classic_depends(const GPtrArray *specs)
{
	g_autoptr(GPtrArray) all = strings_new();
	GPtrArray *depends = strings_new();

	for (guint i = 0; i < specs->len; i++)
		g_ptr_array_add(all, classic_text(specs->pdata[i]));
	strings_sort_unique(all);
	for (guint i = 0; i < all->len; i++)
		if (!gives_way(all->pdata[i], all))
			strings_add(depends, all->pdata[i]);
	return depends;
}
