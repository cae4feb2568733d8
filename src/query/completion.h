/* Gives hits their answers, and keeps those that the question is about. Only for src/query. */
#pragma once

#include "query/search.h"

/* query_complete for each, with what partial clones lack fetched for all of them together. */
bool hits_complete(struct query *query, const GPtrArray *hits, GError **error);

/* True if any has an answer that was asked for; `with_url`, one whose repository is known. */
bool hits_answer_query(const struct query *query, const GPtrArray *hits, bool with_url);

/* Leaves the strongest answer for each upstream that --upstream and --evidence allow. */
void hit_settle(const struct query *query, struct search_hit *hit);
