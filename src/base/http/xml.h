/* The little XML that S3 speaks. */
#pragma once

#include <glib.h>

typedef struct xml_element {
	char *name;
	char *text;          /* NULL if it has none */
	GPtrArray *children; /* of struct xml_element */
} XmlElement;

/* The document's element. NULL unless the text is well formed and the element is named `root`. */
struct xml_element *xml_parse(const GString *text, const char *root);
void xml_element_free(struct xml_element *element);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(XmlElement, xml_element_free)

/* The first child of that name, and its text. Both take and may give NULL. */
const struct xml_element *xml_child(const struct xml_element *element, const char *name);
const char *xml_text(const struct xml_element *element, const char *child);
