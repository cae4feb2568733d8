/* A multipart/form-data body of text fields and then one file, which is streamed from disk. */
#pragma once

#include "base/http/http.h"

typedef struct form Form;

struct form *form_new(void);
void form_add_field(struct form *form, const char *name, const char *value);

struct form_file {
	const char *field, *name;
	const char *const *headers; /* more of the part's own; may be NULL */
	struct http_piece content;
};

/* Ends the form with its file. `request` gets its method, headers and body, which the form owns. */
void form_finish(struct form *form, const struct form_file *file, struct http_request *request);
void form_free(struct form *form);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Form, form_free)
