/* Man pages, written from the command table. */
#pragma once

#include "base/fs.h"
#include "cli/frame/command.h"

bool manual_write(const struct command *const *commands, const char *folder, GError **error);
