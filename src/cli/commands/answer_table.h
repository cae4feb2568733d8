/* How which-commit shows its answers. `is_narrowed` means that one upstream was asked for. */
#pragma once

#include "query/search_hit.h"

/* Says what is missing from the answers, and returns how many of the matches have gaps. */
unsigned hits_warn_of_gaps(const GPtrArray *hits, bool is_narrowed);

/* For a whole environment, where most packages have no answer and are passed over. */
void hits_report_passed_over(const GPtrArray *hits);

/* All that the recipes list, with or without a commit. */
void hits_print_sources(const GPtrArray *hits, bool as_json);

void hits_print_table(const GPtrArray *hits, bool is_narrowed);

/* Prints the one commit. It is ERR_NO_ANSWER if there are several, or any match has a gap. */
bool answers_print_short(const GPtrArray *answers, unsigned unanswered, GError **error);
