/* What is known of a package's sources short of a commit, in words and as JSON. */
#pragma once

#include "query/search_hit.h"

/* Appends sentences on its own sources and its feedstock, or on all its sources. */
void known_sources_describe(const struct search_hit *hit, bool all, GPtrArray *lines);

/* The sentence on its feedstock, or NULL. */
char *known_feedstock(const struct search_hit *hit);

json_t *known_sources_json(const struct search_hit *hit);

/* A string list: why the hit lacks a commit, and what is known in its place. */
GPtrArray *hit_reasons(const struct search_hit *hit);
