/* CSV that is safe to open in a spreadsheet, and the monitors' tables of numbers. */
#pragma once

#include "base/fs.h"

/* Each adds a cell and a comma. NAN gives an empty cell. Text never becomes a formula. */
void csv_add_text(GString *csv, const char *text);
void csv_add_number(GString *csv, double number);

/* Ends a row that has at least one cell. */
void csv_end_row(GString *csv);

/* Drops the noise of floating-point arithmetic from a measured figure. */
double rounded(double figure);

typedef struct timeseries {
	GStrv columns;
	guint width, rows;
	GArray *cells;   /* doubles, row by row; NAN where there is no number */
	guint bad_cells; /* not empty, and not a number */
} Timeseries;

/* A header and rows of numbers. It may have been saved again by a spreadsheet. */
struct timeseries *timeseries_read(const char *path, GError **error);

/* -1 if there is none. */
int timeseries_column(const struct timeseries *series, const char *name);

/* NAN for column -1. */
double timeseries_cell(const struct timeseries *series, guint row, int column);
void timeseries_free(struct timeseries *series);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeseries, timeseries_free)
