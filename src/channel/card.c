#include "channel/card.h"

#include "base/http/http.h"
#include "base/repo_url.h"
#include "base/str.h"
#include "channel/ledger.h"
#include "conda/provenance.h"

void html_add(GString *html, const char *markup, ...)
{
	va_list arguments;

	va_start(arguments, markup);
	for (const char *slot; (slot = strstr(markup, "%s")); markup = slot + 2) {
		g_autofree char *printable = str_printable(va_arg(arguments, const char *) ?: "");
		g_autofree char *escaped = g_markup_escape_text(printable, -1);

		g_string_append(g_string_append_len(html, markup, slot - markup), escaped);
	}
	va_end(arguments);
	g_string_append(html, markup);
}

/* The entry to install from and link to: the newest that is published, else that has files. */
static const struct ledger_entry *best_entry(const GPtrArray *entries)
{
	const struct ledger_entry *best = entries->pdata[0];

	for (guint i = 1; i < entries->len; i++) {
		const struct ledger_entry *entry = entries->pdata[i];

		if (entry->state == ENTRY_PUBLISHED || !(STATE_BIT(best->state) & STATES_KEPT))
			best = entry;
	}
	return best;
}

static void write_link(GString *html, const char *key, const char *text)
{
	g_autofree char *href = g_uri_escape_string(key, "/", false);

	html_add(html, "<a href=\"./%s\">%s</a>", href, text);
}

static void write_labels(GString *html, const GPtrArray *entries)
{
	for (guint i = 0; i < entries->len; i++) {
		const struct ledger_entry *entry = entries->pdata[i];
		const char *state = entry_state_name(entry->state);

		if (entry->state == ENTRY_PUBLISHED)
			html_add(html, " <span class=\"label published\">%s</span>", entry->label);
		else
			html_add(html, " <span class=\"label %s\">%s: %s</span>", state,
				 entry->label, state);
	}
}

static void write_withdrawals(GString *html, const GPtrArray *entries)
{
	for (guint i = 0; i < entries->len; i++) {
		const struct ledger_entry *entry = entries->pdata[i];

		if (entry->reason)
			html_add(html, "<p class=\"bad\">Withdrawn from %s: %s</p>\n", entry->label,
				 entry->reason);
	}
}

static void write_origin(GString *html, const struct ledger_entry *first)
{
	g_autoptr(GDateTime) published = g_date_time_new_from_unix_utc(first->published_at);
	g_autofree char *time = published ? g_date_time_format(published, "%H:%M UTC") : NULL;
	g_autofree char *size = str_size(set_size(first->set));
	const char *run = set_ci_url(first->set);

	html_add(html, "<p class=\"quiet\">%s · %s · %s · <span class=\"whole\">set %s</span>",
		 time, first->set->platform ?: "", size, first->set->id);
	if (run && http_is_url(run))
		html_add(html, " · <a href=\"%s\">CI run</a>", run);
	html_add(html, "</p>\n");
}

/* The packages of one output: one for each variant. */
static GPtrArray *builds_of(const struct set *set, const char *name)
{
	GPtrArray *builds = g_ptr_array_new();

	for (guint i = 0; i < set->packages->len; i++)
		if (str_equal(((const struct set_package *)set->packages->pdata[i])->record->name,
			      name))
			g_ptr_array_add(builds, set->packages->pdata[i]);
	return builds;
}

static void write_output(GString *html, const struct set *set, const char *name)
{
	g_autoptr(GPtrArray) builds = builds_of(set, name);
	g_autoptr(GPtrArray) versions = strings_new();
	const struct set_package *first = builds->pdata[0];
	uint64_t bytes = 0;

	for (guint i = 0; i < builds->len; i++) {
		const struct set_package *package = builds->pdata[i];

		bytes += package->record->size;
		strings_add_unique(versions, package->record->version);
	}
	g_autofree char *version = strings_join(versions, ", ");
	g_autofree char *size = str_size(bytes);
	g_autofree char *build = builds->len == 1 ? g_strdup(first->record->build)
						  : g_strdup_printf("%u builds", builds->len);

	html_add(html,
		 "<li class=\"present\"><span><b>%s</b> %s</span> "
		 "<small class=\"quiet whole\"><span>%s</span> · %s</small></li>\n",
		 name, version, build, size);
}

static void write_outputs(GString *html, const struct set *set)
{
	g_autoptr(GPtrArray) names = set_names(set);

	html_add(html, "<ul class=\"outputs\">\n");
	for (guint i = 0; i < names->len; i++)
		write_output(html, set, names->pdata[i]);
	for (guint i = 0; i < set->missing->len; i++)
		html_add(html, "<li class=\"missing bad\"><b>%s</b> is missing</li>\n",
			 (const char *)set->missing->pdata[i]);
	html_add(html, "</ul>\n");
}

static void write_commits(GString *html, const struct set *set)
{
	g_autoptr(GPtrArray) sources = set_sources(set);

	html_add(html, "<dl>\n");
	for (guint i = 0; i < sources->len; i++) {
		const struct provenance_source *source = sources->pdata[i];
		const char *commit = source->commit;
		g_autofree char *link = repo_url_commit_page(source->url, commit);

		html_add(html, "<dt>%s</dt><dd>", source->name);
		if (link)
			html_add(html, "<a href=\"%s\"><code>%s</code></a>", link, commit);
		else
			html_add(html, "<code>%s</code>", commit);
		html_add(html, source->dirty ? " <b class=\"bad\">dirty</b></dd>\n" : "</dd>\n");
	}
	html_add(html, "</dl>\n");
}

/* Among several variants the solver chooses, but not those of a later build of this version. */
static char *install_spec(const struct set *set, const char *name)
{
	g_autoptr(GPtrArray) builds = builds_of(set, name);
	const struct set_package *first = builds->pdata[0];
	g_autofree char *ending = g_strdup_printf("_%lld", (long long)first->record->build_number);

	if (builds->len == 1)
		return g_strdup_printf("%s=%s=%s", name, first->record->version,
				       first->record->build);
	for (guint i = 0; i < builds->len; i++)
		if (!g_str_has_suffix(((const struct set_package *)builds->pdata[i])->record->build,
				      ending))
			return g_strdup_printf("%s==%s", name, first->record->version);
	return g_strdup_printf("%s=%s=*%s", name, first->record->version, ending);
}

static void write_install(GString *html, const struct channel *channel, const char *root_url,
			  const struct ledger_entry *entry)
{
	g_autofree char *folder = channel_key(channel, entry->label, "");
	g_autofree char *below =
		*folder ? g_strdup_printf("/%.*s", (int)strlen(folder) - 1, folder) : g_strdup("");
	g_autofree char *root = str_shell_word(root_url);
	g_autoptr(GPtrArray) names = set_names(entry->set);
	bool options_ended = false;

	html_add(html,
		 "<div class=\"install\"><code>conda install -c <span class=\"root\">%s</span>%s",
		 root, below);
	for (guint i = 0; i < names->len; i++) {
		g_autofree char *spec = install_spec(entry->set, names->pdata[i]);
		g_autofree char *word = str_shell_word(spec);
		bool end_options = *spec == '-' && !options_ended;

		html_add(html, "%s <span class=\"whole\">%s</span>", end_options ? " --" : "",
			 word);
		options_ended |= end_options;
	}
	html_add(html, "</code></div>\n");
}

static void write_files(GString *html, const struct channel *channel,
			const struct ledger_entry *entry)
{
	const GPtrArray *attachments = entry->attachments;
	g_autofree char *folder = ledger_set_folder(entry->set->id);

	html_add(html, "<details><summary>%s</summary><ul>\n",
		 attachments->len ? "Files, logs and metrics" : "Files");
	for (guint i = 0; i < entry->set->packages->len; i++) {
		const struct set_package *package = entry->set->packages->pdata[i];
		g_autofree char *key = channel_key(channel, entry->label, package->path);
		g_autofree char *size = str_size(package->record->size);

		html_add(html, "<li>");
		write_link(html, key, package->path);
		html_add(html, " <span class=\"quiet\">%s</span></li>\n", size);
	}
	for (guint i = 0; i < attachments->len; i++) {
		g_autofree char *key = g_strconcat(folder, attachments->pdata[i], NULL);

		html_add(html, "<li>");
		write_link(html, key, attachments->pdata[i]);
		html_add(html, "</li>\n");
	}
	html_add(html, "</ul></details>\n");
}

/* Loose packages have no series, and go by the first one's name. */
static void write_title(GString *html, const struct set *set, const GPtrArray *entries)
{
	g_autoptr(GPtrArray) names = set_names(set);
	const char *name = set->series ?: strings_vector(names)[0];

	html_add(html, "<h3><a href=\"#set-%s\">%s %s</a>", set->id, name, set_version(set));
	write_labels(html, entries);
	if (!set->complete)
		html_add(html, " <span class=\"label incomplete\">incomplete</span>");
	html_add(html, "</h3>\n");
}

void card_write(GString *html, const struct channel *channel, const char *root_url,
		const GPtrArray *entries)
{
	const struct ledger_entry *best = best_entry(entries);
	const struct set *set = best->set;

	html_add(html, "<article id=\"set-%s\" class=\"%s\">\n", set->id,
		 best->state == ENTRY_PUBLISHED && !set->complete ? "incomplete"
								  : entry_state_name(best->state));
	write_title(html, set, entries);
	write_origin(html, entries->pdata[0]);
	write_withdrawals(html, entries);
	write_outputs(html, set);
	write_commits(html, set);
	if (best->state == ENTRY_PUBLISHED)
		write_install(html, channel, root_url, best);
	if (best->state == ENTRY_PUBLISHED || best->state == ENTRY_WITHDRAWN)
		write_files(html, channel, best);
	html_add(html, "</article>\n");
}
