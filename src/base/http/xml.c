#include "base/http/xml.h"

#include "base/fs.h"
#include "base/str.h"

#define MAX_DEPTH 32

static struct xml_element *element_new(const char *name)
{
	struct xml_element element = { g_strdup(name), NULL,
				       g_ptr_array_new_with_free_func(
					       (GDestroyNotify)xml_element_free) };

	return g_memdup2(&element, sizeof(element));
}

void xml_element_free(struct xml_element *element)
{
	g_free(element->name);
	g_free(element->text);
	g_ptr_array_unref(element->children);
	g_free(element);
}

static void on_start(GMarkupParseContext *context G_GNUC_UNUSED, const char *name,
		     const char **attributes G_GNUC_UNUSED, const char **values G_GNUC_UNUSED,
		     void *data, GError **error)
{
	GQueue *open = data;
	struct xml_element *parent = g_queue_peek_head(open);

	if (open->length > MAX_DEPTH) {
		fail(error, ERR_FAILED, "nested too deeply");
		return;
	}
	struct xml_element *element = element_new(name);

	g_ptr_array_add(parent->children, element);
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
	struct xml_element *element = g_queue_peek_head(data);

	str_replace(&element->text, g_strndup(text, size));
}

const struct xml_element *xml_child(const struct xml_element *element, const char *name)
{
	for (guint i = 0; element && i < element->children->len; i++) {
		const struct xml_element *child = element->children->pdata[i];

		if (str_equal(child->name, name))
			return child;
	}
	return NULL;
}

struct xml_element *xml_parse(const GString *text, const char *root)
{
	static const GMarkupParser parser = { on_start, on_end, on_text };
	g_autoptr(XmlElement) document = element_new("");
	g_auto(GQueue) open = G_QUEUE_INIT;
	g_autoptr(GMarkupParseContext) context =
		g_markup_parse_context_new(&parser, G_MARKUP_TREAT_CDATA_AS_TEXT, &open, NULL);

	g_queue_push_head(&open, document);
	if (!g_markup_parse_context_parse(context, text->str, (gssize)text->len, NULL) ||
	    !g_markup_parse_context_end_parse(context, NULL) || document->children->len != 1 ||
	    !xml_child(document, root))
		return NULL;
	return g_ptr_array_steal_index(document->children, 0);
}

const char *xml_text(const struct xml_element *element, const char *child)
{
	const struct xml_element *found = xml_child(element, child);

	return found ? found->text : NULL;
}
