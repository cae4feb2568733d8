/* Whether this machine can run the tests of a platform, and through what. */
#pragma once

#include "base/error.h"

struct test_machine {
	const char *platform;
	const char *emulator; /* --emulator, or NULL */
	bool native_only;     /* --test native */
};

/* Why tests of that platform are not run here, with the way forward; NULL if they are run. */
char *test_machine_obstacle(const struct test_machine *machine, const char *platform);

/*
 * What starts a program of that platform: a string list whose first word is an absolute path. It is
 * empty if no emulator is to be used. One that is not installed is ERR_INVALID.
 */
GPtrArray *test_machine_emulator(const struct test_machine *machine, const char *platform,
				 GError **error);

/* ERR_INVALID unless the text of --emulator, which may be NULL, splits into words. */
bool emulator_check_text(const char *text, GError **error);
