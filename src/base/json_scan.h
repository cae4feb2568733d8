/* Reads JSON of any size in bounded memory, checking all of it and keeping only what is asked for.
 */
#pragma once

#include "base/fs.h"
#include "base/json.h"

#define JSON_SCAN_MAX_DEPTH 128

/* Gives the next block of the text, which lasts until the next call. A size of 0 is the end. */
typedef bool (*json_block_reader)(void *data, const void **block, size_t *size, GError **error);

typedef struct json_scanner JsonScanner;

/* `name` is for errors, and outlives the scanner. */
struct json_scanner *json_scanner_new(json_block_reader read, void *data, const char *name);
void json_scanner_free(struct json_scanner *scanner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JsonScanner, json_scanner_free)

/* The first character of the next value, or NUL at the end. */
char json_scan_peek(struct json_scanner *scanner);

/* Passes the next value. */
bool json_scan_skip(struct json_scanner *scanner, GError **error);

/* Passes the next value and returns its text, which lasts until the scanner is next used. More than
 * `limit` bytes is an error. */
const GString *json_scan_text(struct json_scanner *scanner, size_t limit, GError **error);

/* Must pass the member's value, with one of the functions here. */
typedef bool (*json_member_visitor)(struct json_scanner *scanner, const char *key, void *data,
				    GError **error);

/* Visits each member of the next value, which must be an object. */
bool json_scan_members(struct json_scanner *scanner, json_member_visitor visit, void *data,
		       GError **error);

/* Fails unless only white space is left. */
bool json_scan_end(struct json_scanner *scanner, GError **error);
