#include "channel/page.h"

#include "base/str.h"
#include "channel/html.h"
#include "channel/page_assets.h"
#include "channel/page_card.h"
#include "channel/page_health.h"

/* The page stays below this, and half of it at most goes to the lists of files. */
#define PAGE_BUDGET_BYTES 1000000
#define FILE_LISTS_BUDGET_BYTES (PAGE_BUDGET_BYTES / 2)
#define HEALTH_BUDGET_BYTES (PAGE_BUDGET_BYTES / 10)

#define PAGE_KEY "index.html"
#define PAGE_MAX_BYTES LEDGER_MAX_BYTES

/* A page that does not begin with this is someone else's. */
#define PAGE_OPENING                                                                               \
	"<!DOCTYPE html>\n<!-- Written by pkgtool, which replaces it on every change. -->\n"

/* The page is swapped by its ETag, so two ledgers must never give the same bytes. */
static void write_head(GString *html, const char *root_url, int64_t revision)
{
	g_autofree char *number = g_strdup_printf("%" G_GINT64_FORMAT, revision);
	g_autofree char *digest = page_script_digest();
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
	g_string_append(html, page_style);
	html_add(html,
		 "</style>\n</head>\n<body>\n<h1>%s</h1>\n"
		 "<p class=\"quiet\">A conda channel. Each build names the commits it was made "
		 "from.</p>\n",
		 name);
}

static void write_filter(GString *html)
{
	html_add(html,
		 "<input id=\"filter\" type=\"search\" placeholder=\"Filter by version or commit\" "
		 "aria-label=\"Filter by version or commit\" hidden>\n"
		 "<p id=\"none\" hidden>No build matches.</p>\n");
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
		const struct ledger_entry *best = card_best_entry(card->entries);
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
	html_add_link(html, LEDGER_KEY, "the ledger");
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
	page_write_health(html, ledger, HEALTH_BUDGET_BYTES);
	if (cards->len)
		write_filter(html);
	write_cards(cards, channel, root_url,
		    PAGE_BUDGET_BYTES - html->len - strlen(page_script) - NOTE_AND_ENDING_BYTES);
	write_left_out(html, cards);
	write_days(html, cards);
	g_string_append_printf(html, "<script>%s</script>\n</body>\n</html>\n", page_script);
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
