/* Python's values, over JSON. A failure sets the evaluator's error. */
#pragma once

#include "recipe/expr/evaluator.h"
#include "recipe/expr/value.h"

enum python_kind {
	KIND_PLAIN,
	KIND_TUPLE,    /* a list; its data may be the names of its items */
	KIND_CAPTURED, /* a string that statements made; its data is the text file */
	KIND_KEYED,    /* a map, like the rest; its data has the keys that are no strings */
	KIND_NAMESPACE,
	KIND_LOOP,
	KIND_MODULE,
	KIND_MACRO,    /* its data is the struct macro */
	KIND_FUNCTION, /* its data is the struct expr_callable */
};

/* Returns the value, which then lives as long as the evaluator. `data` is freed with it. */
json_t *python_mark(struct evaluator *evaluator, json_t *value, enum python_kind kind, void *data,
		    GDestroyNotify free_data);
enum python_kind python_kind(const struct evaluator *evaluator, const json_t *value);
void *python_data(const struct evaluator *evaluator, const json_t *value);

/* Both return `items`: as a tuple, or as one if `model` is. */
json_t *python_tuple(struct evaluator *evaluator, json_t *items);
json_t *python_like(struct evaluator *evaluator, const json_t *model, json_t *items);

/* The value with lists and maps of its own, which a template may change. */
json_t *python_borrow(json_t *lent);
json_t *python_global(struct evaluator *evaluator, const char *name);

/* Must come before any change to a list or map. `added` is what goes into it, or NULL. */
bool python_may_change(struct evaluator *evaluator, json_t *container, const json_t *added);

bool python_is_true(const struct evaluator *evaluator, const json_t *value);
char *python_str(const struct evaluator *evaluator, const json_t *value);
json_t *python_text(const struct evaluator *evaluator, const json_t *value); /* str, as a value */
char *python_repr(const struct evaluator *evaluator, const json_t *value);

/* subject[index], and what a path such as "a.0" or "a[b]" leads to. NULL if there is none. */
json_t *python_index(const struct evaluator *evaluator, const json_t *subject, const json_t *index);
json_t *python_member(const struct evaluator *evaluator, const json_t *subject, const char *path);

/* A map finds a key by its text, so 1 and "1" are one key, but it remembers the type. */
void python_set(struct evaluator *evaluator, json_t *map, json_t *key, json_t *value);
void python_update(struct evaluator *evaluator, json_t *map, const json_t *from);

/* A new list of a list's items, a string's characters or a map's keys in their order. */
json_t *python_items(struct evaluator *evaluator, const json_t *value);
json_t *python_pairs(struct evaluator *evaluator, const json_t *map);
json_t *python_join(struct evaluator *evaluator, const json_t *items, const char *separator);

/* Fails with "expected WANTED, not TYPE". Returns NULL. */
void *python_refuse(struct evaluator *evaluator, const char *wanted, const json_t *value);

/* An argument of a type. One that is absent or None is the fallback; for a text that may be NULL.
 * After a wrong type the error is set and the result is harmless, so one check serves several. */
const char *python_text_argument(const struct expr_call *call, int slot, const char *fallback);
json_int_t python_integer_argument(const struct expr_call *call, int slot, json_int_t fallback);

bool python_equal(const struct evaluator *evaluator, const json_t *a, const json_t *b);

/* A comparison, `in` or `not in`; and any other binary operator. */
bool python_compares(struct evaluator *evaluator, const char *symbol, const json_t *a,
		     const json_t *b);
json_t *python_operate(struct evaluator *evaluator, const char *symbol, const json_t *a,
		       const json_t *b);

/* A new list of the items, in the stable order of their keys. */
json_t *python_sorted(struct evaluator *evaluator, const json_t *items, const json_t *keys,
		      bool reversed);

/* As Python's int() and float(), but NULL without an error for what is no number. */
json_t *python_int(const json_t *value, json_int_t base);
json_t *python_float(const json_t *value);

/* `format % values`, and `format.format(...)`. */
json_t *python_percent(struct evaluator *evaluator, const char *format, const json_t *values);
json_t *python_format(const struct expr_call *call, GError **error);

/* Pads to `width` characters; `align` is '<', '>' or '^'. */
bool python_pad(GString *text, json_int_t width, char align, const char *fill, GError **error);

json_t *python_length(const struct expr_call *call, GError **error);
json_t *python_list(const struct expr_call *call, GError **error);
json_t *python_string(const struct expr_call *call, GError **error);

extern const struct expr_callable python_string_methods[], python_list_methods[],
	python_map_methods[], jinja_loop_methods[];
extern const struct expr_callable python_functions[], jinja_functions[];
extern const struct expr_callable jinja_filters[], jinja_tests[];
