/* Two runs side by side. */
#pragma once

#include "run/metrics/summary.h"

/*
 * [{stage, folder, only_in, figures: {NAME: {before, after, change_percent}}}], with stages matched
 * by folder. A side that lacks a figure is left out, as is the change from zero.
 */
json_t *summaries_compare(const struct summary *before, const struct summary *after);
