#include "pack/search_path.h"

#include "base/fs.h"
#include "pack/link_path.h"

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
