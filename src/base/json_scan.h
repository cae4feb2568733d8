/* Walks JSON text without building a tree, for documents too large to parse whole. */
#pragma once

#include "base/error.h"

#define JSON_SCAN_MAX_DEPTH 128

/* A stretch of someone else's text. */
struct span {
	const char *start;
	size_t size;
};

/* `key` is decoded and lasts for the call. `value` is the member's text, which is valid JSON. */
typedef bool (*json_member_visitor)(const char *key, struct span value, void *data, GError **error);

/* Visits each member of the object that `text` holds. Anything else is an error, with `name`. */
bool json_scan_object(struct span text, const char *name, json_member_visitor visit, void *data,
		      GError **error);
