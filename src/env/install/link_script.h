/* The scripts that a package runs as it is installed. Either may be absent. */
#pragma once

#include "env/install/link_package.h"

/* Before any file is placed. */
bool link_script_before(const struct extracted_package *package, const char *prefix,
			const struct install_options *options, GError **error);

/*
 * Once all are placed, in the activated prefix. micromamba goes on if it exits with an error, and
 * published packages rely on that. So for a package from a server that is only a warning, which
 * also sets *options->in_doubt.
 */
bool link_script_after(const struct extracted_package *package, const char *prefix,
		       const struct install_options *options, GError **error);
