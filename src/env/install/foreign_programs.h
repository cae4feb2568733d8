/* What it takes to start the programs of an environment that is for another platform. */
#pragma once

#include "run/sandbox/view.h"

/* Where qemu looks for the loader and the C library, however it was started. */
#define LIBRARY_ROOT_VARIABLE "QEMU_LD_PREFIX"

/* Any member may be NULL. */
struct foreign_programs {
	const char *library_root;
	const char *emulator_folder;
	/* Called once the files are in the prefix, and before any of them runs. */
	bool (*prepare)(const char *prefix, void *data, GError **error);
	void *data;
};

/* Lets a sandbox see the emulator and the C library. */
static inline void foreign_programs_show(const struct foreign_programs *programs, struct view *view)
{
	view_add(view, programs->library_root, VIEW_READABLE);
	view_add_programs(view, programs->emulator_folder);
}
