/* A run's figures, worked out from its record and its monitors' files. */
#pragma once

#include "base/json.h"

enum unit {
	UNIT_NONE,
	UNIT_SECONDS,
	UNIT_BYTES,
	UNIT_PERCENT,
};

struct figure {
	const char *name;
	const char *title; /* for the few that tables for people show; else NULL */
	enum unit unit;
	enum {
		FIGURE_SUM,
		FIGURE_MAX,
		FIGURE_MEAN
	} rule;
	const char *monitor, *column; /* NULL if it does not come from a monitor's file */
};

/* In the order of the CSV columns, ending with a zeroed entry. */
extern const struct figure figures[];

/* NAN if the row lacks it. */
double figure_value(const json_t *row, const char *name);

/* For people: "1.5 GiB", or "-" for NAN. */
char *figure_text(const struct figure *figure, double value);

/* A stretch of time in a plot. */
struct stage_span {
	double from_s, to_s, value;
};

typedef struct summary {
	json_t *record;
	bool staged;
	json_t *rows;         /* of figures: one per stage, or a single one for a flat run */
	GArray *memory, *cpu; /* spans of bytes, and of cores in use */
} Summary;

/* Warns of what is missing from the files. Fails with ERR_LAUNCH if the command never started. */
struct summary *summary_new(const char *folder, json_t *record, GError **error);

/* The record, with the rows as `stages` or the one row as `overall`. */
json_t *summary_json(const struct summary *summary);

/* True if any row has the figure. */
bool summary_has(const struct summary *summary, const char *name);

/* A row's name for people, which tells repeated stages apart. */
char *summary_row_title(const json_t *row);

/* Rows of string lists for people, the first being the header. */
GPtrArray *summary_table(const struct summary *summary);
void summary_free(struct summary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Summary, summary_free)
