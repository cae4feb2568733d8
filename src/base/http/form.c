#include "base/http/form.h"

#include "base/str.h"

struct form {
	char *boundary;
	GString *before_file;
	char *after_file;
	char *headers[2];
	struct http_piece pieces[3];
};

struct form *form_new(void)
{
	struct form *form = g_new0(struct form, 1);

	form->boundary = g_uuid_string_random();
	form->before_file = g_string_new(NULL);
	return form;
}

static void add_parameter(GString *text, const char *name, const char *value)
{
	g_string_append_printf(text, "; %s=\"", name);
	for (; *value; value++)
		g_string_append_printf(text, strchr("\"\\\r\n", *value) ? "%%%02X" : "%c", *value);
	g_string_append_c(text, '"');
}

static void begin_part(struct form *form, const char *name)
{
	g_string_append_printf(form->before_file, "--%s\r\nContent-Disposition: form-data",
			       form->boundary);
	add_parameter(form->before_file, "name", name);
}

void form_add_field(struct form *form, const char *name, const char *value)
{
	begin_part(form, name);
	g_string_append_printf(form->before_file, "\r\n\r\n%s\r\n", value);
}

void form_finish(struct form *form, const struct form_file *file, struct http_request *request)
{
	GString *text = form->before_file;

	begin_part(form, file->field);
	add_parameter(text, "filename", file->name);
	g_string_append(text, "\r\nContent-Type: application/octet-stream\r\n");
	for (const char *const *header = file->headers; header && *header; header++) {
		g_autofree char *one_line = str_printable(*header);

		g_string_append_printf(text, "%s\r\n", one_line);
	}
	g_string_append(text, "\r\n");
	form->after_file = g_strdup_printf("\r\n--%s--\r\n", form->boundary);
	form->headers[0] =
		g_strconcat("Content-Type: multipart/form-data; boundary=", form->boundary, NULL);
	form->pieces[0] = (struct http_piece){ text->str, .size = text->len };
	form->pieces[1] = file->content;
	form->pieces[2] = (struct http_piece){ form->after_file, .size = strlen(form->after_file) };
	request->method = "POST";
	request->headers = (const char *const *)form->headers;
	request->body = form->pieces;
	request->body_pieces = G_N_ELEMENTS(form->pieces);
}

void form_free(struct form *form)
{
	g_free(form->boundary);
	g_string_free(form->before_file, true);
	g_free(form->after_file);
	g_free(form->headers[0]);
	g_free(form);
}
