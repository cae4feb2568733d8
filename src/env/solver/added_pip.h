/* Undoes the solvers' habit of making every Python depend on pip. */
#pragma once

#include "base/json.h"

/*
 * Removes from the solved `records` what only that dependency brought in: pip, setuptools and the
 * like, unless `specs` (a string list) or another package asks for them. They would hide missing
 * requirements from tests, and their files from a recipe that packages one of them.
 */
void added_pip_remove(json_t *records, const GPtrArray *specs);
