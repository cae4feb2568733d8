#include "pack/tie_package.h"

#include "conda/provenance.h"
#include "conda/tie.h"

/* A fixed level, so that a new default does not change a tie's bytes. */
#define TIE_LEVEL 3

struct written_package *tie_write(const char *pin, const char *commit, const char *folder,
				  GError **error)
{
	g_autofree char *name = tie_name(pin);
	g_autofree char *build = g_strconcat("g", commit, NULL);
	g_autoptr(json_t) written =
		json_pack("{ss ss ss si s[] ss ss}", "name", name, "version", "0", "build", build,
			  "build_number", 0, "depends", "noarch", "generic", "subdir", "noarch");
	g_autoptr(PackageRecord) index = package_record_from_json(written);
	g_autoptr(json_t) about = json_pack(
		"{ss}", "summary", "Keeps packages of different upstream commits from being mixed");
	/* No sources and no builder version: either would make the bytes vary. */
	g_autoptr(Provenance) provenance = provenance_new(name, "0", build);
	g_autofree char *text = provenance_text(provenance, NULL);
	g_autoptr(GPtrArray) info_files = members_new();

	members_add_json(info_files, "info/about.json", about);
	members_add_text(info_files, "info/" PROVENANCE_FILE, text);
	const struct package_request request = {
		.folder = folder,
		.index = index,
		.info_files = info_files,
		.level = TIE_LEVEL,
	};

	return package_write(&request, error);
}
