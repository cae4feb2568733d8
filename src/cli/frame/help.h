/* --help, written from the command table. */
#pragma once

#include "cli/frame/command.h"

void help_print_overview(const struct command *const *commands);
void help_print_command(const struct command *command);
