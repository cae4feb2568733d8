#include "channel/page_card.h"

#include "base/repo_url.h"
#include "base/str.h"
#include "channel/html.h"
#include "channel/offer.h"
#include "channel/test_results.h"
#include "conda/provenance.h"

/* What one card shows at most. */
#define ITEMS_SHOWN OFFER_MOST_NAMED
#define REASON_CHARACTERS_SHOWN 1000

const struct ledger_entry *card_best_entry(const GPtrArray *entries)
{
	const struct ledger_entry *best = entries->pdata[0];

	for (guint i = 1; i < entries->len; i++) {
		const struct ledger_entry *entry = entries->pdata[i];

		if (entry->state == ENTRY_PUBLISHED || !(STATE_BIT(best->state) & STATES_KEPT))
			best = entry;
	}
	return best;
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

		if (!entry->reason)
			continue;
		g_autofree char *reason = str_shorten(entry->reason, REASON_CHARACTERS_SHOWN);

		html_add(html, "<p class=\"bad\">Withdrawn from %s: %s</p>\n", entry->label,
			 reason);
	}
}

static void write_origin(GString *html, const struct ledger_entry *first)
{
	g_autoptr(GDateTime) published = g_date_time_new_from_unix_utc(first->published_at);
	g_autofree char *time = published ? g_date_time_format(published, "%H:%M UTC") : NULL;
	g_autofree char *size = str_size(set_size(first->set));
	g_autofree char *platforms = strings_join(first->set->platforms, ", ");

	html_add(html, "<p class=\"quiet\">%s · %s · %s · <span class=\"whole\">set %s</span>",
		 time, platforms, size, first->set->id);
	html_add_run(html, set_ci_url(first->set));
	html_add(html, "</p>\n");
}

static void write_rest(GString *html, guint count, const char *what)
{
	if (count > ITEMS_SHOWN)
		g_string_append_printf(html, "<p class=\"quiet\">And %u more %s.</p>\n",
				       count - ITEMS_SHOWN, what);
}

static void write_tests(GString *html, const GPtrArray *builds)
{
	static const char *const classes[] = {
		[TESTS_NOT_RUN] = "warn", [TESTS_FLAKY] = "warn", [TESTS_FAILED] = "bad"
	};
	g_autofree char *words = test_results_describe(builds);

	if (words)
		html_add(html, " <small class=\"whole %s\">· tests%s %s</small>",
			 classes[test_results_worst(builds)] ?: "quiet",
			 g_ascii_isdigit(*words) ? ":" : "", words);
}

static const char *output_name(const struct set_package *product)
{
	return product->output ?: product->record->name;
}

/* A platform for which the recipe skips the output is not named. */
static void write_places(GString *html, const struct set *set, const struct set_package *product)
{
	html_add(html, "\n<ul class=\"places\">");
	for (const char *const *platform = strings_vector(set->platforms); *platform; platform++) {
		g_autoptr(GPtrArray) builds = offer_builds(set, product, *platform);

		if (builds->len) {
			html_add(html, "<li>%s", *platform);
			write_tests(html, builds);
			html_add(html, "</li> ");
		} else if (set_is_missing_on(set, output_name(product), *platform)) {
			html_add(html, "<li class=\"missing bad\">missing on %s</li> ", *platform);
		}
	}
	html_add(html, "</ul>");
}

static void write_product(GString *html, const struct set *set, const struct set_package *product)
{
	g_autoptr(GPtrArray) builds = offer_builds(set, product, NULL);
	g_autoptr(GPtrArray) versions = strings_new();
	uint64_t bytes = 0;

	for (guint i = 0; i < builds->len; i++) {
		const struct set_package *package = builds->pdata[i];

		bytes += package->record->size;
		strings_add_unique(versions, package->record->version);
	}
	g_autofree char *version = strings_join(versions, ", ");
	g_autofree char *size = str_size(bytes);
	g_autofree char *build = builds->len == 1 ? g_strdup(product->record->build)
						  : g_strdup_printf("%u builds", builds->len);

	html_add(html,
		 "<li class=\"%s\"><span><b>%s</b> %s%s</span> "
		 "<small class=\"quiet whole\"><span>%s</span> · %s</small>",
		 !product->is_wheel && strings_contain(set->missing, output_name(product))
			 ? "partial"
			 : "present",
		 product->record->name, version, product->is_wheel ? " wheel" : "", build, size);
	if (set->platforms->len > 1)
		write_places(html, set, product);
	else
		write_tests(html, builds);
	html_add(html, "</li>\n");
}

/* An output that only some platforms lack has said so beside the others. */
static void write_missing(GString *html, const struct set *set, const char *name)
{
	g_autoptr(GPtrArray) without = offer_platforms_without(set, name);
	bool lacks_variant = false;

	for (const char *const *platform = strings_vector(set->platforms); *platform; platform++)
		lacks_variant |= !strings_contain(without, *platform) &&
				 set_is_missing_on(set, name, *platform);
	if (lacks_variant)
		html_add(html, "<li class=\"missing bad\">A variant of <b>%s</b> is missing</li>\n",
			 name);
	else if (without->len == set->platforms->len)
		html_add(html, "<li class=\"missing bad\"><b>%s</b> is missing</li>\n", name);
}

static void write_outputs(GString *html, const struct set *set)
{
	g_autoptr(GPtrArray) products = set_products(set);

	html_add(html, "<ul class=\"outputs\">\n");
	for (guint i = 0; i < MIN(products->len, ITEMS_SHOWN); i++)
		write_product(html, set, products->pdata[i]);
	for (guint i = 0; i < MIN(set->missing->len, ITEMS_SHOWN); i++)
		write_missing(html, set, set->missing->pdata[i]);
	html_add(html, "</ul>\n");
	write_rest(html, products->len, "outputs, which the command leaves out");
	write_rest(html, set->missing->len, "that are missing");
}

static void write_commits(GString *html, const struct set *set)
{
	g_autoptr(GPtrArray) sources = set_sources(set);

	html_add(html, "<dl>\n");
	for (guint i = 0; i < MIN(sources->len, ITEMS_SHOWN); i++) {
		const struct provenance_source *source = sources->pdata[i];
		const char *commit = source->commit;
		g_autofree char *link = repo_url_commit_page(source->url, commit);

		html_add(html, "<dt>%s</dt><dd>", source->name);
		if (link)
			html_add(html, "<a href=\"%s\"><code>%s</code></a>", link, commit);
		else
			html_add(html, "<code>%s</code>", commit);
		if (source->is_declared)
			html_add(html, " declared");
		html_add(html, source->dirty ? " <b class=\"bad\">dirty</b></dd>\n" : "</dd>\n");
	}
	html_add(html, "</dl>\n");
	write_rest(html, sources->len, "commits");
}

/* The script replaces each root by the address at which the reader found the channel. */
static void write_word(GString *html, const char *word, const char *root_url)
{
	bool is_place = g_str_has_prefix(word, root_url);
	const char *rest = is_place ? word + strlen(root_url) : word;
	g_autofree char *root = str_shell_word(root_url);
	g_autofree char *quoted = *rest ? str_shell_word(rest) : NULL;

	if (is_place)
		html_add(html, " <span class=\"root\">%s</span>%s", root, quoted);
	else
		html_add(html, " <span class=\"whole\">%s</span>", quoted);
}

static void write_command(GString *html, const GPtrArray *words, const char *root_url)
{
	html_add(html, "<div class=\"install\"><code>%s", (const char *)words->pdata[0]);
	for (guint i = 1; i < words->len; i++)
		write_word(html, words->pdata[i], root_url);
	html_add(html, "</code></div>\n");
}

/* One command serves all platforms, unless some of them lack what it names. */
static void write_commands(GString *html, const struct set *set, enum installer installer,
			   const char *label_url, const char *root_url)
{
	bool is_uniform = offer_is_uniform(set, installer);

	for (guint i = 0; i < (is_uniform ? 1 : set->platforms->len); i++) {
		const char *platform = is_uniform ? NULL : set->platforms->pdata[i];
		g_autoptr(GPtrArray) words = offer_command(set, installer, platform, label_url);

		if (words && platform)
			html_add(html, "<p class=\"quiet\">On %s:</p>\n", platform);
		if (words)
			write_command(html, words, root_url);
	}
}

static void write_install(GString *html, const struct channel *channel, const char *root_url,
			  const struct ledger_entry *entry)
{
	g_autofree char *folder = channel_key(channel, entry->label, "");
	g_autofree char *url =
		*folder ? g_strdup_printf("%s/%.*s", root_url, (int)strlen(folder) - 1, folder)
			: g_strdup(root_url);

	write_commands(html, entry->set, INSTALLER_CONDA, url, root_url);
	write_commands(html, entry->set, INSTALLER_PIP, url, root_url);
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
		html_add_link(html, key, package->path);
		html_add(html, " <span class=\"quiet\">%s</span></li>\n", size);
	}
	for (guint i = 0; i < attachments->len; i++) {
		g_autofree char *key = g_strconcat(folder, attachments->pdata[i], NULL);

		html_add(html, "<li>");
		html_add_link(html, key, attachments->pdata[i]);
		html_add(html, "</li>\n");
	}
	html_add(html, "</ul></details>\n");
}

/* Loose packages have no series, and go by the first one's name. */
static void write_title(GString *html, const struct set *set, const GPtrArray *entries)
{
	g_autoptr(GPtrArray) products = set_products(set);
	const struct set_package *first = products->len ? products->pdata[0] : NULL;
	const char *name = set->series ?: (first ? first->record->name : NULL);

	html_add(html, "<h3><a href=\"#set-%s\">%s %s</a>", set->id, name, set_version(set));
	write_labels(html, entries);
	if (!set->complete)
		html_add(html, " <span class=\"label incomplete\">incomplete</span>");
	html_add(html, "</h3>\n");
}

/* Writes the list of files if it fits into *room, and takes its size from that. */
static void write_files_within(GString *html, const struct channel *channel,
			       const struct ledger_entry *entry, size_t *room)
{
	size_t before = html->len;

	if (*room)
		write_files(html, channel, entry);
	size_t size = html->len - before;

	if (size && size <= *room && html->len <= CARD_MAX_BYTES) {
		*room -= size;
		return;
	}
	/* One set's endless list does not cost the others theirs. */
	if (html->len <= CARD_MAX_BYTES)
		*room = 0;
	g_string_truncate(html, before);
	html_add(html, "<p class=\"quiet\">Its files are listed in the ledger.</p>\n");
}

void card_write(GString *html, const struct channel *channel, const char *root_url,
		const GPtrArray *entries, size_t *room_for_files)
{
	const struct ledger_entry *best = card_best_entry(entries);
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
		write_files_within(html, channel, best, room_for_files);
	html_add(html, "</article>\n");
}
