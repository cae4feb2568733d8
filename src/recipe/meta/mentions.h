/*
 * The variant keys that a text mentions, by conda-build's rules. They look at each line by itself,
 * and miss some uses, such as `{{ 1 + key }}`; a package's hash depends on missing the same ones.
 */
#pragma once

#include "base/json.h"

enum mention_kind {
	MENTION_SELECTOR, /* in a selector */
	MENTION_RECIPE,   /* the same, in Jinja, or as a bare requirement */
	MENTION_SHELL,    /* as $key or ${key} */
	MENTION_BATCH,    /* as %key% */
};

/* Copies those of `variant` into `found`. */
void mentions_find(const char *text, enum mention_kind kind, const json_t *variant, json_t *found);
