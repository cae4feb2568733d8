/* The digest that tells the ledger whether a night has anything new. */
#pragma once

#include "steps/project.h"

/* Of commits, recipe files and variants. Build numbers, partitions and checkouts do not enter it.
 */
char *project_input_digest(struct project *project, GError **error);
