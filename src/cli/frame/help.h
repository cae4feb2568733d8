/* --help and the man pages, written from the command table. */
#pragma once

#include "base/fs.h"
#include "cli/frame/command.h"

void help_print_overview(const struct command *const *commands);
void help_print_command(const struct command *command);

bool manual_write(const struct command *const *commands, const char *folder, GError **error);
