#include "recipe/meta/late_names.h"

#include "base/str.h"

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
	"PKG_BUILD_STRING",
	"SYS_PREFIX",
	"SYS_PYTHON",
	"LD_RUN_PATH",
	"PKG_CONFIG_PATH",
	"CONDA_DEFAULT_ENV",
	NULL,
};

char *meta_late_marker(const char *name)
{
	return g_strdup_printf("__late_%s_value__", name);
}

char *meta_late_readable(const char *text)
{
	GString *readable = g_string_new(text);

	for (const char *const *name = meta_late_names; *name; name++) {
		g_autofree char *marker = meta_late_marker(*name);

		for (const char *at; (at = strstr(readable->str, marker));) {
			char next = at[strlen(marker)];
			g_autofree char *reference = g_strdup_printf(
				g_ascii_isalnum(next) || next == '_' ? "${%s}" : "$%s", *name);

			g_string_replace(readable, marker, reference, 1);
		}
	}
	return g_string_free(readable, false);
}
