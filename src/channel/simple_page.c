#include "channel/simple_page.h"

#include "base/http/url.h"
#include "base/str.h"
#include "conda/wheel.h"

#define PAGE_FILE "index.html"
#define PAGE_MAX_BYTES (64 << 20)
#define TO_WHEELS "../../" WHEEL_SUBDIR "/"
#define REVISION_NAME "pkgtool:revision"

/* A comment, or a tag that matters with its attributes and the text after it. */
#define TAG_PATTERN "<!--.*?-->|<(a|base|meta)(\\s(?:\"[^\"]*+\"|'[^']*+'|[^'\">]++)*+)>([^<]*+)"
#define ATTRIBUTE_PATTERN "([^\\s=/]++)(?:\\s*+=\\s*+(?|\"([^\"]*+)\"|'([^']*+)'|(\\S*+)))?"

static void link_free(void *data)
{
	struct simple_link *link = data;

	g_free(link->markup);
	g_free(link->file);
	g_free(link->sha256);
	g_free(link);
}

void simple_page_free(struct simple_page *page)
{
	if (!page)
		return;
	g_free(page->project);
	g_free(page->key);
	g_free(page->version);
	g_ptr_array_unref(page->links);
	g_free(page);
}

GPtrArray *simple_pages_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)simple_page_free);
}

/* The key of simple/PROJECT/index.html on a label. `project` may be NULL. */
static char *simple_page_key(const struct channel *channel, const char *label, const char *project)
{
	g_autofree char *path = g_build_path("/", SIMPLE_FOLDER, project ?: "", PAGE_FILE, NULL);

	return channel_key(channel, label, path);
}

GPtrArray *simple_page_keys(const struct channel *channel, const char *label, const char *project)
{
	GPtrArray *keys = strings_new();
	char *key = simple_page_key(channel, label, project);

	g_ptr_array_add(keys, key);
	if (channel->store && !channel->backend->folder)
		strings_addf(keys, "%.*s", (int)(strlen(key) - strlen(PAGE_FILE)), key);
	return keys;
}

char *simple_page_project(const char *path)
{
	g_auto(GStrv) parts = g_strsplit(path, "/", -1);

	if (g_strv_length(parts) != 3 || !str_equal(parts[0], SIMPLE_FOLDER) ||
	    !str_equal(parts[2], PAGE_FILE))
		return NULL;
	g_autofree char *name = wheel_normalise_name(parts[1]);

	return *name && str_equal(name, parts[1]) ? g_steal_pointer(&name) : NULL;
}

/* From each lower-case name to its value. */
static struct text_map *parse_attributes(const GRegex *pattern, const char *text)
{
	struct text_map *attributes = text_map_new();
	g_autoptr(GMatchInfo) match = NULL;

	for (g_regex_match(pattern, text, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *name = g_match_info_fetch(match, 1);
		g_autofree char *lower = g_ascii_strdown(name, -1);
		g_autofree char *value = g_match_info_fetch(match, 2);

		text_map_set(attributes, lower, value ?: "");
	}
	return attributes;
}

static char *sha256_in(const char *text)
{
	const char *digits = text ? strstr(text, "sha256=") : NULL;

	return digits ? g_ascii_strdown(digits + strlen("sha256="), -1) : NULL;
}

/* Takes `markup`. */
static struct simple_link *link_new(char *markup, const struct text_map *attributes)
{
	const char *href = text_map_get(attributes, "href") ?: "";
	g_autofree char *path = g_strndup(href, strcspn(href, "?#"));
	g_autofree char *last = g_path_get_basename(path);
	g_autofree char *local = g_strconcat(TO_WHEELS, last, NULL);
	struct simple_link link = {
		markup,
		g_uri_unescape_string(last, "/") ?: g_strdup(last),
		sha256_in(strchr(href, '#')),
		str_equal(path, local),
		text_map_get(attributes, "data-core-metadata") ||
			text_map_get(attributes, "data-dist-info-metadata"),
		text_map_get(attributes, "data-yanked") != NULL,
	};

	return g_memdup2(&link, sizeof link);
}

/* False for a page whose links lead elsewhere than they seem to. */
static bool take_tag(struct simple_page *page, const GMatchInfo *match, const GRegex *attribute)
{
	g_autofree char *name = g_match_info_fetch(match, 1);

	if (str_empty(name))
		return true;
	g_autofree char *inside = g_match_info_fetch(match, 2);
	g_autofree char *text = g_match_info_fetch(match, 3);
	g_autoptr(TextMap) attributes = parse_attributes(attribute, inside);

	if (g_ascii_strcasecmp(name, "a") == 0)
		g_ptr_array_add(page->links,
				link_new(g_strdup_printf("<a%s>%s</a>", inside, text), attributes));
	else if (str_equal(text_map_get(attributes, "name"), REVISION_NAME))
		page->revision =
			g_ascii_strtoll(text_map_get(attributes, "content") ?: "", NULL, 10);
	return g_ascii_strcasecmp(name, "base") != 0;
}

static bool add_links(struct simple_page *page, const char *html, size_t size)
{
	g_autoptr(GRegex) tag =
		g_regex_new(TAG_PATTERN, G_REGEX_CASELESS | G_REGEX_DOTALL | G_REGEX_RAW, 0, NULL);
	g_autoptr(GRegex) attribute = g_regex_new(ATTRIBUTE_PATTERN, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autoptr(GError) fault = NULL;

	for (g_regex_match_full(tag, size ? html : "", (gssize)size, 0, 0, &match, &fault);
	     g_match_info_matches(match); g_match_info_next(match, &fault))
		if (!take_tag(page, match, attribute))
			return false;
	return !fault;
}

/* `text` is untrusted, and NULL for an absent page. */
static struct simple_page *parse(const struct channel *channel, const char *key, GBytes *text,
				 GError **error)
{
	g_autoptr(SimplePage) page = g_new0(struct simple_page, 1);

	page->key = g_strdup(key);
	page->links = g_ptr_array_new_with_free_func(link_free);
	if (!text || add_links(page, g_bytes_get_data(text, NULL), g_bytes_get_size(text)))
		return g_steal_pointer(&page);
	fail(error, ERR_FAILED,
	     "%s/%s has a <base> or markup that cannot be read, so its links "
	     "could not be kept",
	     channel->backend->location, key);
	return or_null(fail_hint(error, "give it plain links, or publish under another label"));
}

struct simple_page *simple_page_read(const struct channel *channel, const char *key,
				     const char *project, GError **error)
{
	struct backend *backend = channel->backend;
	g_autoptr(GError) cause = NULL;
	g_autofree char *version = NULL;
	g_autoptr(GBytes) text = backend->ops->read(backend, key, PAGE_MAX_BYTES, &version, &cause);

	if (!text && !error_is(cause, ERR_NOT_FOUND))
		return or_null(fail_with(error, &cause));
	struct simple_page *page = parse(channel, key, text, error);

	if (page) {
		page->project = g_strdup(project);
		page->version = g_steal_pointer(&version);
	}
	return page;
}

static char *escape(const char *text)
{
	g_autofree char *printable = str_printable(text);

	return g_markup_escape_text(printable, -1);
}

static int compare_links(const void *a, const void *b)
{
	return strcmp((*(struct simple_link *const *)a)->file,
		      (*(struct simple_link *const *)b)->file);
}

static GBytes *render(struct simple_page *page)
{
	g_autofree char *title = escape(page->project ?: "Simple index");
	GString *html = g_string_new("<!DOCTYPE html>\n<html>\n<head>\n<meta charset=\"utf-8\">\n"
				     "<meta name=\"pypi:repository-version\" content=\"1.0\">\n");

	if (page->revision)
		g_string_append_printf(html, "<meta name=\"" REVISION_NAME "\" content=\"%lld\">\n",
				       (long long)page->revision);
	g_string_append_printf(html, "<title>%s</title>\n</head>\n<body>\n", title);
	g_ptr_array_sort(page->links, compare_links);
	for (guint i = 0; i < page->links->len; i++)
		g_string_append_printf(html, "%s<br>\n",
				       ((const struct simple_link *)page->links->pdata[i])->markup);
	return g_string_free_to_bytes(g_string_append(html, "</body>\n</html>\n"));
}

bool simple_page_swap(const struct channel *channel, struct simple_page *page, GError **error)
{
	g_autoptr(GBytes) text = render(page);
	struct write_options options = { page->version ? WRITE_IF_UNCHANGED : WRITE_IF_ABSENT,
					 page->version };

	return channel->store->ops->write(channel->store, page->key, text, &options, error);
}

const struct simple_link *simple_page_find(const struct simple_page *page, const char *file)
{
	for (guint i = 0; i < page->links->len; i++) {
		const struct simple_link *link = page->links->pdata[i];

		if (link->is_local && str_equal(link->file, file))
			return link;
	}
	return NULL;
}

const struct simple_link *simple_page_find_wheel(const struct simple_page *page,
						 const struct set_package *wheel)
{
	const struct simple_link *link = simple_page_find(page, set_package_file_name(wheel));

	return link && (!link->sha256 || str_equal(link->sha256, wheel->record->sha256)) ? link
											 : NULL;
}

void simple_page_unlist(struct simple_page *page, const char *file)
{
	for (const struct simple_link *link; (link = simple_page_find(page, file));)
		g_ptr_array_remove(page->links, (void *)link);
}

/* Does nothing for a NULL value. */
static void add_attribute(GString *markup, const char *name, const char *prefix, const char *value)
{
	g_autofree char *escaped = value ? escape(value) : NULL;

	if (value)
		g_string_append_printf(markup, " %s=\"%s%s\"", name, prefix, escaped);
}

static char *wheel_markup(const struct set_package *wheel, const char *yanked_for)
{
	g_autofree char *in_url = url_escape(set_package_file_name(wheel));
	g_autofree char *before_hash = g_strconcat(TO_WHEELS, in_url, "#sha256=", NULL);
	g_autofree char *text = escape(set_package_file_name(wheel));
	const char *of_metadata = set_wheel_field(wheel, WHEEL_METADATA_SHA256);
	GString *markup = g_string_new("<a");

	add_attribute(markup, "href", before_hash, wheel->record->sha256);
	add_attribute(markup, "data-requires-python", "",
		      set_wheel_field(wheel, WHEEL_REQUIRES_PYTHON));
	/* PEP 714 gave PEP 658's attribute a new name. Older installers know only the first. */
	add_attribute(markup, "data-dist-info-metadata", "sha256=", of_metadata);
	add_attribute(markup, "data-core-metadata", "sha256=", of_metadata);
	add_attribute(markup, "data-yanked", "", yanked_for);
	g_string_append_printf(markup, ">%s</a>", text);
	return g_string_free(markup, false);
}

bool simple_link_is_current(const struct simple_link *link, const struct set_package *wheel,
			    const char *yanked_for)
{
	g_autofree char *markup = wheel_markup(wheel, yanked_for);

	return str_equal(link->markup, markup);
}

bool simple_page_list(struct simple_page *page, const struct set_package *wheel,
		      const char *yanked_for)
{
	const char *file = set_package_file_name(wheel);
	const struct simple_link *old = simple_page_find(page, file);

	if (old && simple_link_is_current(old, wheel, yanked_for))
		return false;
	struct simple_link link = { wheel_markup(wheel, yanked_for),
				    g_strdup(file),
				    g_strdup(wheel->record->sha256),
				    .is_local = true,
				    .has_metadata = true,
				    .is_yanked = yanked_for != NULL };

	simple_page_unlist(page, file);
	g_ptr_array_add(page->links, g_memdup2(&link, sizeof link));
	return true;
}

static bool add_project(struct simple_page *root, const char *project)
{
	for (guint i = 0; i < root->links->len; i++)
		if (str_equal(((const struct simple_link *)root->links->pdata[i])->file, project))
			return false;
	struct simple_link link = { g_markup_printf_escaped("<a href=\"%s/\">%s</a>", project,
							    project),
				    g_strdup(project) };

	g_ptr_array_add(root->links, g_memdup2(&link, sizeof link));
	return true;
}

struct root_update {
	const struct channel *channel;
	const char *key;
	const GPtrArray *projects;
};

static bool add_projects(GBytes *text, GBytes **replacement, void *data, GError **error)
{
	const struct root_update *update = data;
	g_autoptr(SimplePage) root = parse(update->channel, update->key, text, error);
	bool is_changed = false;

	for (guint i = 0; root && i < update->projects->len; i++)
		is_changed |= add_project(root, update->projects->pdata[i]);
	if (is_changed)
		*replacement = render(root);
	return root != NULL;
}

bool simple_root_add(const struct channel *channel, const char *label, const GPtrArray *projects,
		     GError **error)
{
	g_autoptr(GPtrArray) keys = simple_page_keys(channel, label, NULL);

	for (guint i = 0; projects->len && i < keys->len; i++)
		if (!store_update(channel->store, keys->pdata[i], PAGE_MAX_BYTES, add_projects,
				  &(struct root_update){ channel, keys->pdata[i], projects },
				  error))
			return false;
	return true;
}
