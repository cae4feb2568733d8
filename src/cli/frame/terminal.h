/* Shows the library's reports on stderr: live progress lines on a terminal, else plain lines. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

void terminal_start(bool quiet);
void terminal_stop(void);
