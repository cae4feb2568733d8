/* The program's own name and version, as recorded in packages and sent to servers. */
#pragma once

#define PKGTOOL_NAME "pkgtool"
#define PKGTOOL_VERSION "0.1.0"
#define PKGTOOL_SUMMARY                                                                            \
	"Build and release a runtime and its profiler as conda packages, from one commit"
