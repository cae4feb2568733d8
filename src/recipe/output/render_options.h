/* What to render, and for which variants and platforms. */
#pragma once

#include "base/text_map.h"

#include <stdbool.h>
#include <stdint.h>

/* Combinations of variant values for one output. */
#define RENDER_MAX_VARIANTS 4096

/* Items of one recipe's `outputs`. */
#define RECIPE_MAX_OUTPUTS 1024

enum git_question {
	GIT_HEAD_REV,
	GIT_LATEST_TAG,
	GIT_LATEST_TAG_REV,
};

/* Answers one of the `git.*` functions for a recipe in `folder`. */
typedef char *(*git_asker)(void *data, enum git_question question, const char *url,
			   const char *folder, GError **error);

/*
 * What a meta.yaml may ask about its own sources, a list of struct source_spec, while it is
 * rendered. The answers are those of the very commits and files that its steps will get.
 */
struct source_probe {
	/* GIT_FULL_HASH, GIT_DESCRIBE_TAG and their like; empty if no source is a repository. */
	struct text_map *(*describe)(void *data, const GPtrArray *sources, const char *recipe_path,
				     GError **error);

	/* The text of a file of the work directory. ERR_NOT_FOUND if there is none. */
	char *(*read)(void *data, const GPtrArray *sources, const char *recipe_path,
		      const char *path, GError **error);
	void *data;
};

/* Every member but `recipes` and `machine` may be zero. Vectors end with NULL. */
struct render_options {
	const char *const *recipes;       /* recipe files, or folders that hold one */
	const char *const *variant_files; /* -m; later ones win, all over those beside a recipe */
	const struct text_map *variant_values; /* as from pins; they win over files */
	const char *const *variant_overrides;  /* --variant KEY=VALUE[,VALUE]; they win over all */
	const char *variant_text;   /* --variants YAML; it wins over files, not over pins */
	const struct text_map *env; /* from [env] and --env; they win over our own environment */
	bool ignore_recipe_variants;
	bool only_shown; /* nothing will be built, so a name that needs a solve may stay provisional
			  */
	const char *machine;                 /* the platform that the next two default to */
	const char *const *target_platforms; /* each once */
	const char *build_platform;
	bool is_native; /* as if each target were built on a machine of its own platform */
	bool override_build_number;
	int64_t build_number;
	git_asker ask_git;
	void *git_data;
	struct source_probe probe;
	GHashTable *warned; /* if set, the warnings of earlier renders, which are not given again */
};
