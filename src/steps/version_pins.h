/* The pins that give a package its version, though it is not built from them. */
#pragma once

#include "steps/state.h"

/* Adds them to a step's provenance, which has its sources. */
void version_pins_record(const struct project *project, const struct step_state *state);
