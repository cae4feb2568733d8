/* The little XML that S3 speaks, read into JSON. */
#pragma once

#include "base/json.h"

/*
 * The document's element as an object. Each maps its children's names to arrays of them, and ""
 * to its text. NULL unless the text is well formed and the element is named `root`.
 */
json_t *xml_parse(const GString *text, const char *root);

/* The first child of that name, and its text. Both take and may give NULL. */
const json_t *xml_child(const json_t *element, const char *name);
const char *xml_text(const json_t *element, const char *child);
