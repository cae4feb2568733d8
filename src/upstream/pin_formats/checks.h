/* What a file of any format downloads and verifies, which tells a checksum from a commit. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct pin_checks *pin_checks_new(const char *text);
void pin_checks_free(struct pin_checks *checks);

/* True if a line that verifies a download has `label`, or if `dependency` (or NULL) is one. */
bool pin_checks_cover(const struct pin_checks *checks, const char *label, const char *dependency);

/* The words on the lines that verify a SHA-1, as a sorted string list. */
GPtrArray *pin_words_of_sha1_checks(const char *text);
