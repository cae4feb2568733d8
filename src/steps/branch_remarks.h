/* What a night says about git sources that nothing holds at one commit. */
#pragma once

#include "steps/project.h"

/*
 * Warns of each git source of the chosen outputs that follows a branch and is no pin. The project's
 * own HEAD is spared. Faults are left for the build to report.
 */
void branch_remarks_report(struct project *project);

/* The same for those that are at a pin's commit now, which a later job cannot count on. */
void branch_remarks_report_pinned(struct project *project);
