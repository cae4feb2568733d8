/* Where the values of a JSON tree that was made from a text file were written in that file. */
#pragma once

#include "base/json.h"
#include "base/text_file.h"

struct json_places *json_places_new(struct location start);
struct json_places *json_places_ref(struct json_places *places);
void json_places_unref(struct json_places *places);

/* Keeps the file of `where`, which need not be that of `start`. */
void json_places_note(struct json_places *places, json_t *value, struct location where);

/* Where the value was noted, or else `start`. Without `places` it is a place in no file. */
struct location json_places_find(const struct json_places *places, const json_t *value);
