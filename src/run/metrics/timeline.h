/* report.html: a run's stages over plots of its memory and CPU use, in one file without scripts. */
#pragma once

#include "run/metrics/summary.h"

GString *timeline_page(const struct summary *summary);
