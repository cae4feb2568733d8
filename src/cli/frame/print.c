#include "cli/frame/print.h"

#include <stdio.h>

#include "base/secret_set.h"
#include "base/str.h"

struct table {
	GPtrArray *rows; /* of string lists */
	GArray *widths;  /* of long */
};

void print_line(const char *format, ...)
{
	g_autofree char *text = STR_FORMAT_ARGS(format);
	g_autofree char *redacted = secret_set_remove(secrets_met(), text);
	g_autofree char *printable = str_printable_lines(redacted);

	puts(printable);
}

void print_json(const json_t *value)
{
	g_autoptr(json_t) redacted = secret_set_remove_json(secrets_met(), value);
	g_autofree char *text = json_pretty(redacted);
	const char *written = text;

	/* JSON escapes the C0 controls, but lets DEL and the C1 controls through. */
	for (const char *at = text; *at; at = g_utf8_next_char(at)) {
		gunichar c = (guchar)*at < 0x7f ? 0 : g_utf8_get_char(at);

		if (c < 0x7f || c > 0x9f)
			continue;
		printf("%.*s\\u%04x", (int)(at - written), written, c);
		written = g_utf8_next_char(at);
	}
	fputs(written, stdout);
}

struct table *table_new(void)
{
	struct table *table = g_new(struct table, 1);

	table->rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	table->widths = g_array_new(false, true, sizeof(long));
	return table;
}

void table_add(struct table *table, const char *const *cells)
{
	GPtrArray *row = strings_new();

	for (guint column = 0; cells[column]; column++) {
		g_autofree char *redacted = secret_set_remove(secrets_met(), cells[column]);

		g_ptr_array_add(row, str_printable(redacted));
		if (column >= table->widths->len)
			g_array_set_size(table->widths, column + 1);
		long *width = &g_array_index(table->widths, long, column);

		*width = MAX(*width, g_utf8_strlen(row->pdata[column], -1));
	}
	g_ptr_array_add(table->rows, row);
}

void table_print(const struct table *table)
{
	for (guint i = 0; i < table->rows->len; i++) {
		const GPtrArray *row = table->rows->pdata[i];
		g_autoptr(GString) line = g_string_new(NULL);

		for (guint column = 0; column < row->len; column++) {
			const char *cell = row->pdata[column];
			long gap = g_array_index(table->widths, long, column) -
				   g_utf8_strlen(cell, -1);

			g_string_append_printf(line, "%s%*s", cell, (int)gap + 2, "");
		}
		puts(g_strchomp(line->str));
	}
}

void table_free(struct table *table)
{
	g_ptr_array_unref(table->rows);
	g_array_unref(table->widths);
	g_free(table);
}

void print_json_new(json_t *value)
{
	print_json(value);
	json_decref(value);
}
