#include "pack/link_path.h"

#include "base/fs.h"
#include "base/str.h"

/* As many as Linux follows. */
#define MAX_LINKS 40

char *link_path_folder(const char *path)
{
	const char *slash = strrchr(path, '/');

	return g_strndup(path, slash ? slash - path : 0);
}

static void leave_component(GString *path)
{
	const char *slash = strrchr(path->str, '/');

	g_string_truncate(path, slash ? slash - path->str : 0);
}

char *link_path_resolve(const char *path, GHashTable *links)
{
	g_autoptr(GString) done = g_string_new(NULL);
	g_autoptr(GString) rest = g_string_new(path);

	for (int followed = 0; rest->len > 0;) {
		size_t length = strcspn(rest->str, "/");
		g_autofree char *name = g_strndup(rest->str, length);

		g_string_erase(rest, 0, MIN(length + 1, rest->len));
		if (str_equal(name, "..") && done->len == 0)
			return NULL;
		if (str_equal(name, ".."))
			leave_component(done);
		if (g_strv_contains(STRV("", ".", ".."), name))
			continue;
		g_string_append_printf(done, "%s%s", done->len ? "/" : "", name);
		const char *target = links ? g_hash_table_lookup(links, done->str) : NULL;

		if (!target)
			continue;
		if (g_path_is_absolute(target))
			return path_join(target, rest->str);
		if (++followed > MAX_LINKS)
			return NULL;
		leave_component(done);
		g_string_prepend(g_string_prepend_c(rest, '/'), target);
	}
	return g_strdup(done->str);
}

char *link_path_in_prefix(const char *absolute, const char *prefix)
{
	if (!prefix || !g_path_is_absolute(absolute))
		return NULL;
	g_autofree char *tidy = g_canonicalize_filename(absolute, "/");

	return g_strdup(path_within(tidy, prefix));
}

GStrv search_path_entries(const struct elf_search_path *path)
{
	return g_strsplit(path->text ? path->text : "", ":", -1);
}

char *search_path_folder(const char *entry, const char *file, const char *prefix)
{
	const char *rest = path_within(entry, "$ORIGIN");

	if (!rest)
		rest = path_within(entry, "${ORIGIN}");
	if (!rest)
		return link_path_in_prefix(entry, prefix);
	g_autofree char *origin = link_path_folder(file);
	g_autofree char *joined = g_strconcat(origin, "/", rest, NULL);

	return link_path_resolve(joined, NULL);
}
