/* What the options in a .bazelrc say about the files that Bazel reads. */
#pragma once

#include <stdbool.h>

/* True if every build surely passes over MODULE.bazel, unless its user gives it a --config. */
bool bazelrc_disables_modules(const char *text);
