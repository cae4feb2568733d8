/* Which places a question is put to, and which of their hits it means. Only for src/query. */
#pragma once

#include "query/search.h"

/* The package at WHAT's location, else the installed ones. A NULL `what` names all of those. */
bool gather_first(struct query *query, const struct what *what, GPtrArray *hits, GError **error);

/* Adds what channels, sections and histories have. It runs again when the query goes online. */
bool gather_more(struct query *query, const struct what *what, GPtrArray *hits, GError **error);
