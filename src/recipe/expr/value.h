/* What JSON values mean in expressions. */
#pragma once

#include "base/json.h"

/* About what one value costs in memory, besides its text. */
#define VALUE_OVERHEAD_BYTES 128

bool value_is_true(const json_t *value);

/* As it appears in expanded text. */
char *value_text(const json_t *value);

/* A string value; frees the text. */
json_t *value_take(char *text);
json_t *value_take_string(GString *text);

/* "a string", "a list": for errors. */
const char *value_type(const json_t *value);

/* A total order. Values of different types are never equal, but 1, 1.0 and true are. */
int value_compare(const json_t *a, const json_t *b);

/* A number or a boolean. */
bool value_is_numeric(const json_t *value);
double value_real(const json_t *value);
json_int_t value_integer(const json_t *value);

/* A new array of a list's items, a string's characters or a map's keys. */
json_t *value_items(const json_t *value, GError **error);
json_t *value_join(const json_t *items, const char *separator, GError **error);

/* Its size in memory were nothing shared, counted no further than just past `limit`. */
size_t value_weight(const json_t *value, size_t limit);

/* The same, but VALUE_TOO_DEEP or more if lists and maps nest more than `depth` deep. */
#define VALUE_TOO_DEEP (SIZE_MAX / 2)
size_t value_weight_within(const json_t *value, size_t limit, unsigned depth);

/* Fails if a value of this size would be over EXPR_MAX_VALUE_BYTES. */
bool value_check_size(double bytes, GError **error);
