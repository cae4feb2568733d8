/* Any ledger that is accepted can be questioned, and shown on the page. */
#include "channel/ledger.h"
#include "channel/ledger_query.h"
#include "channel/open.h"
#include "channel/page_card.h"
#include "channel/page_health.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(Ledger) ledger = ledger_parse((const char *)data, size, "input", NULL);
	g_autoptr(Channel) channel = channel_open("/channel", NULL, NULL);
	g_autoptr(GString) html = g_string_new(NULL);

	if (ledger)
		page_write_health(html, ledger, 100000);
	if (!ledger || !ledger->entries->len)
		return 0;
	for (guint i = 0; i < ledger->entries->len; i++)
		json_decref(ledger_entry_to_json(ledger->entries->pdata[i]));
	ledger_choose(ledger, &(struct set_choice){ "latest" }, STATES_KEPT, NULL);
	ledger_choose(ledger, &(struct set_choice){ "1.0" }, STATES_KEPT, NULL);
	card_write(html, channel, "file:///channel", ledger->entries, &(size_t){ SIZE_MAX });
	return 0;
}
