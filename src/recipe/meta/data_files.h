/* load_file_regex, load_file_data and load_str_data. */
#pragma once

#include "recipe/expr/expr.h"
#include "recipe/output/rendering.h"

/* Where their files are. Without `sources`, one of the work directory is undefined for now. */
struct data_place {
	struct rendering *rendering;
	const char *recipe_path;
	const GPtrArray *sources;
};

json_t *data_load_file(const struct data_place *place, const struct expr_call *call,
		       GError **error);
json_t *data_load_text(const struct expr_call *call, GError **error);

/* None, or a match: a map with each group by its number and its name, and the whole `string`. */
json_t *data_search_file(const struct data_place *place, const struct expr_call *call,
			 GError **error);

/* A match's methods: `group`, and `groups` or `groupdict`. */
json_t *data_match_group(const struct expr_call *call, GError **error);
json_t *data_match_groups(const struct expr_call *call, GError **error);
