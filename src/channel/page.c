#include "channel/page.h"

#include "base/http/http.h"
#include "base/repo_url.h"
#include "base/str.h"
#include "channel/backend/store.h"
#include "channel/ledger.h"
#include "conda/provenance.h"

/* The page stays below this, and half of it at most goes to the lists of files. */
#define PAGE_BUDGET_BYTES 1000000
#define FILE_LISTS_BUDGET_BYTES (PAGE_BUDGET_BYTES / 2)
#define CARD_MAX_BYTES (PAGE_BUDGET_BYTES / 4)

/* What one card shows at most. */
#define ITEMS_SHOWN 200
#define REASON_CHARACTERS_SHOWN 1000

/* Appends `markup`, with each `%s` replaced by the next argument, escaped. NULL counts as "". */
static G_GNUC_PRINTF(2, 3) void html_add(GString *html, const char *markup, ...)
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

		if (!entry->reason)
			continue;
		bool is_long = g_utf8_strlen(entry->reason, -1) > REASON_CHARACTERS_SHOWN;
		g_autofree char *reason =
			g_utf8_substring(entry->reason, 0, is_long ? REASON_CHARACTERS_SHOWN : -1);

		html_add(html, "<p class=\"bad\">Withdrawn from %s: %s%s</p>\n", entry->label,
			 reason, is_long ? "…" : "");
	}
}

static void write_origin(GString *html, const struct ledger_entry *first)
{
	g_autoptr(GDateTime) published = g_date_time_new_from_unix_utc(first->published_at);
	g_autofree char *time = published ? g_date_time_format(published, "%H:%M UTC") : NULL;
	g_autofree char *size = str_size(set_size(first->set));
	const char *run = set_ci_url(first->set);

	html_add(html, "<p class=\"quiet\">%s · %s · %s · <span class=\"whole\">set %s</span>",
		 time, *strings_vector(first->set->platforms) ?: "", size, first->set->id);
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

static void write_rest(GString *html, guint count, const char *what)
{
	if (count > ITEMS_SHOWN)
		g_string_append_printf(html, "<p class=\"quiet\">And %u more %s.</p>\n",
				       count - ITEMS_SHOWN, what);
}

static void write_outputs(GString *html, const struct set *set)
{
	g_autoptr(GPtrArray) names = set_names(set);

	html_add(html, "<ul class=\"outputs\">\n");
	for (guint i = 0; i < MIN(names->len, ITEMS_SHOWN); i++)
		write_output(html, set, names->pdata[i]);
	for (guint i = 0; i < MIN(set->missing->len, ITEMS_SHOWN); i++)
		html_add(html, "<li class=\"missing bad\"><b>%s</b> is missing</li>\n",
			 (const char *)set->missing->pdata[i]);
	html_add(html, "</ul>\n");
	write_rest(html, names->len, "outputs, which the command leaves out");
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
	for (guint i = 0; i < MIN(names->len, ITEMS_SHOWN); i++) {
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
		write_files_within(html, channel, best, room_for_files);
	html_add(html, "</article>\n");
}

#define PAGE_KEY "index.html"
#define PAGE_MAX_BYTES LEDGER_MAX_BYTES

/* A page that does not begin with this is someone else's. */
#define PAGE_OPENING                                                                               \
	"<!DOCTYPE html>\n<!-- Written by pkgtool, which replaces it on every change. -->\n"

static const char style[] =
	":root{color-scheme:light dark;--page:#f5f6f8;--card:#fff;--line:#8884;--link:#0b57d0;"
	"--bad:#b3261e;--warn:#8a5a00;--good:#17753a;--quiet:#5c6370}\n"
	"@media(prefers-color-scheme:dark){:root{--page:#14161a;--card:#1e2127;--link:#8ab4f8;"
	"--bad:#ff8a80;--warn:#f2c14e;--good:#6fd08c;--quiet:#a8afbb}}\n"
	"*{box-sizing:border-box}\n"
	"[hidden]{display:none!important}\n"
	"body{font:16px/1.45 system-ui,sans-serif;max-width:56rem;margin:0 auto;"
	"padding:1rem .6rem;overflow-wrap:anywhere;background:var(--page)}\n"
	"h1{font-size:1.5rem;margin:0}\n"
	"h2{font-size:.95rem;margin:1.5rem 0 .5rem;color:var(--quiet)}\n"
	"h3{font-size:1.1rem;margin:0}\n"
	"p,ul,dl{margin:.4rem 0}\n"
	"a{color:var(--link)}\n"
	"h3 a{color:inherit;text-decoration:none}\n"
	"input,button{font:inherit;color:inherit;background:var(--card);"
	"border:1px solid #888;border-radius:.4rem}\n"
	"input{width:100%;padding:.5rem .7rem;margin-top:.5rem}\n"
	"button{font-size:.85rem;padding:.3rem .7rem;cursor:pointer;white-space:nowrap}\n"
	"article{background:var(--card);border:1px solid var(--line);border-radius:.5rem;"
	"border-left:4px solid var(--state);padding:.7rem;margin:.6rem 0}\n"
	"article:target{outline:2px solid var(--link)}\n"
	".published{--state:var(--good)}\n"
	".incomplete,.publishing{--state:var(--warn)}\n"
	".withdrawn,.withdrawing{--state:var(--bad)}\n"
	".pruned,.pruning{--state:var(--quiet)}\n"
	"article.pruned{color:var(--quiet);background:none}\n"
	"code{font:.8rem/1.6 ui-monospace,monospace}\n"
	"dl{display:grid;grid-template-columns:fit-content(40%) 1fr;gap:0 .8rem}\n"
	"dd{margin:0}\n"
	"summary{cursor:pointer}\n"
	"details{font-size:.875rem}\n"
	".quiet{color:var(--quiet);font-size:.875rem}\n"
	".whole{display:inline-block}\n"
	".bad{color:var(--bad)}\n"
	".label{font-size:.8rem;font-weight:500;color:var(--state);border:1px solid;"
	"border-radius:1rem;padding:0 .5rem;display:inline-block;vertical-align:.1em}\n"
	".outputs{list-style:none;padding:0 0 0 1.2rem}\n"
	".outputs li::before{content:'✓';color:var(--good);float:left;margin-left:-1.2rem}\n"
	".pruned .outputs li::before{content:'–';color:inherit}\n"
	".outputs li.missing::before{content:'✗';color:inherit}\n"
	".install{display:flex;gap:.5rem;align-items:start;background:#8882;border-radius:.4rem;"
	"padding:.5rem;margin:.5rem 0}\n"
	".install code{flex:1;-webkit-user-select:all;user-select:all}\n"
	"@media(max-width:30rem){dl{display:block}dd code{font-size:.75rem}"
	".install{flex-direction:column}}\n";

/* Adds the filter and the copy buttons, and names the channel as the reader reached it. */
static const char script[] =
	"const all = (selector) => [...document.querySelectorAll(selector)];\n"
	"const filter = document.getElementById('filter');\n"
	"const facts = (card) => [...card.querySelectorAll('h3, .outputs span, dd')]\n"
	"  .map((part) => part.textContent).concat(card.id).join(' ').toLowerCase();\n"
	"filter.hidden = false;\n"
	"filter.addEventListener('input', () => {\n"
	"  const words = filter.value.toLowerCase().split(/\\s+/);\n"
	"  for (const card of all('article'))\n"
	"    card.hidden = !words.every((word) => facts(card).includes(word));\n"
	"  for (const day of all('section'))\n"
	"    day.hidden = !day.querySelector('article:not([hidden])');\n"
	"  document.getElementById('none').hidden = all('article').some((card) => !card.hidden);\n"
	"});\n"
	"const here = new URL('.', location.href);\n"
	"const root = here.origin + here.pathname.slice(0, -1);\n"
	"if (/^https?:[\\w\\/.:%~-]+$/.test(root))\n"
	"  for (const place of all('.root')) place.textContent = root;\n"
	"const copy = async (command) => {\n"
	"  if (navigator.clipboard) return navigator.clipboard.writeText(command.textContent);\n"
	"  getSelection().selectAllChildren(command); // plain http has no clipboard object\n"
	"  if (!document.execCommand('copy')) throw new Error('the browser does not copy');\n"
	"};\n"
	"for (const command of all('.install code')) {\n"
	"  const button = document.createElement('button');\n"
	"  button.textContent = 'Copy';\n"
	"  button.onclick = () => copy(command).then(() => { button.textContent = 'Copied'; });\n"
	"  button.onblur = () => { button.textContent = 'Copy'; };\n"
	"  command.after(button);\n"
	"}\n";

static char *script_digest(void)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	guint8 digest[32];
	gsize size = sizeof(digest);

	g_checksum_update(checksum, (const guchar *)script, -1);
	g_checksum_get_digest(checksum, digest, &size);
	return g_base64_encode(digest, size);
}

/* The page is swapped by its ETag, so two ledgers must never give the same bytes. */
static void write_head(GString *html, const char *root_url, int64_t revision)
{
	g_autofree char *number = g_strdup_printf("%" G_GINT64_FORMAT, revision);
	g_autofree char *digest = script_digest();
	g_autofree char *escaped_name = g_path_get_basename(root_url);
	g_autofree char *name = g_uri_unescape_string(escaped_name, NULL);

	html_add(html,
		 PAGE_OPENING
		 "<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		 "<meta name=\"pkgtool-revision\" content=\"%s\">\n"
		 "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		 "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		 "style-src 'unsafe-inline'; script-src "
		 "'sha256-%s'\">\n<title>%s</title>\n<style>\n",
		 number, digest, name);
	g_string_append(html, style);
	html_add(html,
		 "</style>\n</head>\n<body>\n<h1>%s</h1>\n"
		 "<p class=\"quiet\">A conda channel. Each build names the commits it was made "
		 "from.</p>\n"
		 "<input id=\"filter\" type=\"search\" placeholder=\"Filter by version or commit\" "
		 "aria-label=\"Filter by version or commit\" hidden>\n"
		 "<p id=\"none\" hidden>No build matches.</p>\n",
		 name);
}

/* Upper bounds on the markup around the cards. */
#define DAY_HEADING_BYTES 64
#define NOTE_AND_ENDING_BYTES 1024

enum worth {
	WORTH_REMEMBERING, /* pruned */
	WORTH_A_NOTICE,    /* withdrawn, or on its way in */
	WORTH_INSTALLING,
};

struct card {
	GPtrArray *entries; /* of one set, oldest first */
	guint age;          /* 0 for the newest set */
	enum worth worth;
	guint rank;    /* how many newer cards of equal worth its series has */
	GString *html; /* NULL if it is left out */
};

static void card_free(void *data)
{
	struct card *card = data;

	g_ptr_array_unref(card->entries);
	if (card->html)
		g_string_free(card->html, true);
	g_free(card);
}

/* A card for each set, oldest first. */
static GPtrArray *cards_of(const struct ledger *ledger)
{
	GPtrArray *cards = g_ptr_array_new_with_free_func(card_free);
	g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < ledger->entries->len; i++) {
		struct ledger_entry *entry = ledger->entries->pdata[i];
		struct card *card = g_hash_table_lookup(by_id, entry->set->id);

		if (!ledger_entry_is_on(ledger, entry, NULL))
			continue;
		if (!card) {
			card = g_new0(struct card, 1);
			card->entries = g_ptr_array_new();
			g_hash_table_insert(by_id, entry->set->id, card);
			g_ptr_array_add(cards, card);
		}
		g_ptr_array_add(card->entries, entry);
	}
	return cards;
}

static enum worth worth_of(const struct ledger_entry *entry)
{
	if (entry->state == ENTRY_PUBLISHED)
		return WORTH_INSTALLING;
	return STATE_BIT(entry->state) & STATES_KEPT ? WORTH_A_NOTICE : WORTH_REMEMBERING;
}

static void rank_cards(const GPtrArray *cards)
{
	g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint age = 0; age < cards->len; age++) {
		struct card *card = cards->pdata[cards->len - 1 - age];
		const struct ledger_entry *best = best_entry(card->entries);
		char *series = g_strdup_printf("%d %s %s %s", worth_of(best), best->label,
					       *strings_vector(best->set->platforms) ?: "",
					       best->set->series ?: "");

		card->age = age;
		card->worth = worth_of(best);
		card->rank = GPOINTER_TO_UINT(g_hash_table_lookup(counts, series));
		g_hash_table_insert(counts, series, GUINT_TO_POINTER(card->rank + 1));
	}
}

/* The series take turns, so that years of one's nightlies do not crowd out another's releases. */
static int compare_claims(const void *first, const void *second)
{
	const struct card *a = *(struct card *const *)first, *b = *(struct card *const *)second;

	if (a->worth != b->worth)
		return (int)b->worth - (int)a->worth;
	return a->rank != b->rank ? (int)a->rank - (int)b->rank : (int)a->age - (int)b->age;
}

/* Writes the cards with the best claims, until `room` is used up. */
static void write_cards(const GPtrArray *cards, const struct channel *channel, const char *root_url,
			size_t room)
{
	g_autoptr(GPtrArray) by_claim = g_ptr_array_new();
	size_t room_for_files = FILE_LISTS_BUDGET_BYTES;

	rank_cards(cards);
	g_ptr_array_extend(by_claim, (GPtrArray *)cards, NULL, NULL);
	g_ptr_array_sort(by_claim, compare_claims);
	for (guint i = 0; i < by_claim->len; i++) {
		struct card *card = by_claim->pdata[i];
		g_autoptr(GString) html = g_string_new(NULL);

		card_write(html, channel, root_url, card->entries, &room_for_files);
		if (html->len > CARD_MAX_BYTES)
			continue;
		if (html->len + DAY_HEADING_BYTES > room)
			break;
		room -= html->len + DAY_HEADING_BYTES;
		card->html = g_steal_pointer(&html);
	}
}

static void write_left_out(GString *html, const GPtrArray *cards)
{
	guint count = 0, installable = 0;

	for (guint i = 0; i < cards->len; i++) {
		const struct card *card = cards->pdata[i];

		count += !card->html;
		installable += !card->html && card->worth == WORTH_INSTALLING;
	}
	if (!count)
		return;
	g_string_append_printf(
		html,
		"<p id=\"left-out\">To stay small, this page leaves out %u of %u sets, "
		"of which %u can be installed. <code>pkgtool list CHANNEL "
		"--all</code> shows them all, and so does ",
		count, cards->len, installable);
	write_link(html, LEDGER_KEY, "the ledger");
	html_add(html, ".</p>\n");
}

static void write_days(GString *html, const GPtrArray *cards)
{
	g_autofree char *open_day = NULL;

	for (guint i = cards->len; i-- > 0;) {
		const struct card *card = cards->pdata[i];

		if (!card->html)
			continue;
		g_autofree char *day = str_utc_time(
			((const struct ledger_entry *)card->entries->pdata[0])->published_at);

		day[strcspn(day, "T")] = '\0';
		if (!str_equal(day, open_day)) {
			g_string_append(html, open_day ? "</section>\n" : "");
			html_add(html, "<section>\n<h2>%s</h2>\n", day);
			str_replace(&open_day, g_steal_pointer(&day));
		}
		g_string_append(html, card->html->str);
	}
	g_string_append(html, open_day ? "</section>\n" : "");
}

static GBytes *render(const struct channel *channel, const struct ledger *ledger,
		      const char *root_url)
{
	GString *html = g_string_new(NULL);
	g_autoptr(GPtrArray) cards = cards_of(ledger);

	write_head(html, root_url, ledger->revision);
	write_cards(cards, channel, root_url,
		    PAGE_BUDGET_BYTES - html->len - sizeof(script) - NOTE_AND_ENDING_BYTES);
	write_left_out(html, cards);
	write_days(html, cards);
	g_string_append_printf(html, "<script>%s</script>\n</body>\n</html>\n", script);
	return g_string_free_to_bytes(html);
}

static bool is_ours(GBytes *page)
{
	return g_bytes_get_size(page) >= strlen(PAGE_OPENING) &&
	       memcmp(g_bytes_get_data(page, NULL), PAGE_OPENING, strlen(PAGE_OPENING)) == 0;
}

/* The ledger is read after the page, so a writer that holds an older ledger loses the swap. */
static bool replace_page(GBytes *page, GBytes **replacement, void *data, GError **error)
{
	const struct channel *channel = data;

	if (page && !is_ours(page)) {
		report_info("%s/" PAGE_KEY " was not written by pkgtool, and is left as it is",
			    channel->backend->location);
		return true;
	}
	g_autofree char *root_url = channel_url(channel, LABEL_MAIN, error);
	g_autoptr(Ledger) ledger = root_url ? ledger_read(channel, error) : NULL;

	if (ledger)
		*replacement = render(channel, ledger, root_url);
	return ledger != NULL;
}

bool page_refresh(const struct channel *channel, GError **error)
{
	return !channel->store || store_update(channel->store, PAGE_KEY, PAGE_MAX_BYTES,
					       replace_page, (void *)channel, error);
}
