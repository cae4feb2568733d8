#include "recipe/meta/late_names.h"

#include "base/str.h"
#include "recipe/meta/selectors.h"
#include "recipe/output/markers.h"

const char *const meta_late_names[] = {
	"PREFIX",
	"BUILD_PREFIX",
	"SRC_DIR",
	"RECIPE_DIR",
	"SP_DIR",
	"STDLIB_DIR",
	"PYTHON",
	"PERL",
	"LUA",
	"R",
	"CPU_COUNT",
	"SYS_PREFIX",
	"SYS_PYTHON",
	"LD_RUN_PATH",
	"PKG_CONFIG_PATH",
	"CONDA_DEFAULT_ENV",
	NULL,
};

char *meta_path_from_prefix(const char *path, const json_t *variant)
{
	g_autofree char *python = meta_short_version(json_get_text(variant, "python"), 2, ".");
	g_autofree char *library = g_strconcat("/lib/python", python, NULL);
	g_autofree char *prefix = marker_of("PREFIX");
	const char *const places[][3] = {
		{ "SP_DIR", library, "/site-packages" },
		{ "STDLIB_DIR", library },
		{ "PYTHON", "/bin/python" },
	};
	GString *text = g_string_new(path);

	for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
		g_autofree char *marker = marker_of(places[i][0]);
		g_autofree char *place = g_strconcat(prefix, places[i][1], places[i][2], NULL);

		g_string_replace(text, marker, place, 0);
	}
	return g_string_free(text, false);
}
