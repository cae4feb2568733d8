#include "conda/tie.h"

#include "base/str.h"
#include "conda/provenance.h"
#include "pack/write.h"

/* A fixed level, so that a new default does not change a tie's bytes. */
#define TIE_LEVEL 3

/* "_PIN_commit" */
static char *tie_name(const char *pin)
{
	g_autofree char *lower = g_ascii_strdown(pin, -1);

	return g_strconcat("_", lower, "_commit", NULL);
}

char *tie_pin(const char *name)
{
	return g_strndup(name + 1, strlen(name + 1) - strlen("_commit"));
}

bool tie_matches(const char *name, const char *version, const char *build)
{
	return name && build && name[0] == '_' && g_str_has_suffix(name + 1, "_commit") &&
	       str_equal(version, "0") && build[0] == 'g' &&
	       (str_is_hex(build + 1, 40) || str_is_hex(build + 1, 64));
}

struct written_package *tie_write(const char *pin, const char *commit, const char *folder,
				  GError **error)
{
	g_autofree char *name = tie_name(pin);
	g_autofree char *build = g_strconcat("g", commit, NULL);
	g_autoptr(json_t) index =
		json_pack("{ss ss ss si s[] ss ss}", "name", name, "version", "0", "build", build,
			  "build_number", 0, "depends", "noarch", "generic", "subdir", "noarch");
	g_autoptr(json_t) about = json_pack(
		"{ss}", "summary", "Keeps packages of different upstream commits from being mixed");
	/* No sources and no builder version: either would make the bytes vary. */
	g_autoptr(json_t) provenance = provenance_new(name, "0", build);
	g_autoptr(GPtrArray) info_files = members_new();

	json_object_del(json_object_get(provenance, "builder"), "version");
	members_add_json(info_files, "info/about.json", about);
	members_add_json(info_files, "info/" PROVENANCE_FILE, provenance);
	const struct package_request request = {
		.folder = folder,
		.index = index,
		.info_files = info_files,
		.level = TIE_LEVEL,
	};

	return package_write(&request, error);
}
