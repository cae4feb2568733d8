/* What a night says about git sources that nothing holds at one commit. */
#pragma once

#include "steps/project.h"

/*
 * Warns of each git source of the chosen outputs that follows a branch and is no pin. The project's
 * own repository is spared. Faults are left for the build to report.
 */
void branch_remarks_report(struct project *project);
