/* Answers what recipes ask about their own sources while they are rendered. */
#pragma once

#include "recipe/output/render_options.h"
#include "upstream/source/source.h"

typedef struct source_answers SourceAnswers;

/* They come from `resolver`, which outlives them and then gives the steps the same sources. */
struct source_answers *source_answers_new(struct source_resolver *resolver);
void source_answers_free(struct source_answers *answers);

/* Removes the copies of sources that files were read from. What was read is remembered. */
void source_answers_tidy(struct source_answers *answers);

/* The two questions of struct source_probe. */
struct text_map *source_answers_describe(struct source_answers *answers, const GPtrArray *specs,
					 const char *recipe_path, GError **error);
char *source_answers_read(struct source_answers *answers, const GPtrArray *specs,
			  const char *recipe_path, const char *path, GError **error);
