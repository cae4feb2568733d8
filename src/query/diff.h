/* What changed from one build to another. docs/which-commit.md describes the JSON. */
#pragma once

#include "query/search.h"

/*
 * One object per upstream of either list of answers: its commits on each side, those added and
 * removed, a compare link and changed patches. Commits that cannot be listed leave an "error".
 */
json_t *diff_upstreams(struct query *query, const GPtrArray *from, const GPtrArray *to,
		       GError **error);

/* {"from", "to", "upstreams"} and, where both packages can be read, what differs in them. */
json_t *diff_builds(struct query *query, const struct search_hit *from, const struct search_hit *to,
		    GError **error);

enum diff_format {
	DIFF_TEXT,
	DIFF_MARKDOWN,
};

/* Lines without a final newline. */
char *diff_render(const json_t *diff, enum diff_format format);
char *diff_render_upstreams(const json_t *upstreams);
