/* Results, on stdout. Secrets and control characters in them never reach the terminal. */
#pragma once

#include "base/json.h"

/* Prints the text and a newline. */
void print_line(const char *format, ...) G_GNUC_PRINTF(1, 2);
void print_json(const json_t *value);

/* Rows of cells, printed in columns two spaces apart. */
typedef struct table Table;

struct table *table_new(void);

/* Takes a NULL-terminated vector, such as STRV("a", "b"). */
void table_add(struct table *table, const char *const *cells);
void table_print(const struct table *table);
void table_free(struct table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* The same, but takes the reference. */
void print_json_new(json_t *value);
