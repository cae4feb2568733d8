/* Writes a tie: the mutex package that keeps two commits of one upstream out of one environment. */
#pragma once

#include "pack/write.h"

/* Writes the noarch package into `folder`. Its bytes follow from the pin and commit alone. */
struct written_package *tie_write(const char *pin, const char *commit, const char *folder,
				  GError **error);
