/* Man pages, written from the command table. */
#pragma once

#include "base/error.h"
#include "base/fs.h"

bool manual_write(const char *folder, GError **error);
