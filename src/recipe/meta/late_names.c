#include "recipe/meta/late_names.h"

#include <stddef.h>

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
