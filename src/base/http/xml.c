#include "base/http/xml.h"

#define MAX_DEPTH 32

static void on_start(GMarkupParseContext *context G_GNUC_UNUSED, const char *name,
		     const char **attributes G_GNUC_UNUSED, const char **values G_GNUC_UNUSED,
		     void *data, GError **error)
{
	GQueue *open = data;
	json_t *parent = g_queue_peek_head(open);

	if (open->length > MAX_DEPTH) {
		fail(error, ERR_FAILED, "nested too deeply");
		return;
	}
	g_autoptr(json_t) element = json_object();

	if (!json_object_get(parent, name))
		json_object_set_new_nocheck(parent, name, json_array());
	json_array_append(json_object_get(parent, name), element);
	g_queue_push_head(open, element);
}

static void on_end(GMarkupParseContext *context G_GNUC_UNUSED, const char *name G_GNUC_UNUSED,
		   void *data, GError **error G_GNUC_UNUSED)
{
	g_queue_pop_head(data);
}

static void on_text(GMarkupParseContext *context G_GNUC_UNUSED, const char *text, gsize size,
		    void *data, GError **error G_GNUC_UNUSED)
{
	json_object_set_new(g_queue_peek_head(data), "", json_stringn(text, size));
}

const json_t *xml_child(const json_t *element, const char *name)
{
	return json_array_get(json_object_get(element, name), 0);
}

json_t *xml_parse(const GString *text, const char *root)
{
	static const GMarkupParser parser = { on_start, on_end, on_text };
	g_autoptr(json_t) document = json_object();
	g_auto(GQueue) open = G_QUEUE_INIT;
	g_autoptr(GMarkupParseContext) context =
		g_markup_parse_context_new(&parser, G_MARKUP_TREAT_CDATA_AS_TEXT, &open, NULL);

	g_queue_push_head(&open, document);
	if (!g_markup_parse_context_parse(context, text->str, (gssize)text->len, NULL) ||
	    !g_markup_parse_context_end_parse(context, NULL))
		return NULL;
	return json_incref((json_t *)xml_child(document, root));
}

const char *xml_text(const json_t *element, const char *child)
{
	return json_get_text(xml_child(element, child), "");
}
