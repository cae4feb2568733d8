#include "channel/declaration.h"

#include "base/report.h"
#include "base/str.h"
#include "conda/provenance.h"

/* One of `sources` that has the upstream at another commit, unless one agrees. */
static const struct provenance_source *find_contrary(const GPtrArray *sources,
						     const struct provenance_source *source)
{
	const struct provenance_source *contrary = NULL;

	for (guint i = 0; i < sources->len; i++) {
		const struct provenance_source *other = sources->pdata[i];

		if (str_equal(other->commit, source->commit))
			return NULL;
		if (provenance_sources_have_one_upstream(other, source))
			contrary = other;
	}
	return contrary;
}

static bool check_agrees(const struct set_package *package, const GPtrArray *known,
			 const GPtrArray *sources, const char *how, GError **error)
{
	for (guint i = 0; known && i < known->len; i++) {
		const struct provenance_source *source = known->pdata[i];
		const struct provenance_source *pin = find_contrary(sources, source);

		if (!pin)
			continue;
		fail(error, ERR_INVALID, "%s %s %s at %s, but its pin is at %s", package->path, how,
		     pin->name, source->commit, pin->commit);
		return fail_hint(error, "give --versions the file that it was built with, or "
					"publish it without --declare");
	}
	return true;
}

/*
 * Without its recipe, a conda-build package records the commit of a tag, but not of which
 * repository. If that is a pin's, the pins are this build's, and say more than the package does.
 */
static bool takes_declaration(const struct set_package *package, const GPtrArray *pins)
{
	if (!package->sources)
		return !package->is_tie;
	const struct provenance_source *only =
		package->sources->len == 1 ? package->sources->pdata[0] : NULL;

	if (!only || only->url)
		return false;
	for (guint i = 0; i < pins->len; i++)
		if (str_equal(((struct provenance_source *)pins->pdata[i])->commit, only->commit))
			return true;
	report_warning("nothing is declared for %s, as it records %s, which is no pin's commit",
		       package->path, only->commit);
	return false;
}

bool set_declare(struct set *set, GPtrArray *sources, GError **error)
{
	bool any = false;

	for (guint i = 0; i < set->packages->len; i++) {
		struct set_package *package = set->packages->pdata[i];

		if (!check_agrees(package, package->sources, sources, "records", error))
			return false;
		if (!takes_declaration(package, sources))
			continue;
		set_package_declare(package, sources);
		any = true;
	}
	if (!any)
		report_info("the packages of set %s record their sources, so nothing is declared",
			    set->id);
	return true;
}

static bool enter_in(struct ledger *ledger, struct ledger_entry *entry, const struct set *set,
		     bool *is_news, GError **error)
{
	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];
		const struct set_package *held =
			package->declared ? set_find(entry->set, package->path) : NULL;

		if (!held || !set_package_matches(held, package->record))
			continue;
		if (!check_agrees(held, held->declared, package->declared, "was declared to have",
				  error))
			return false;
		if (held->declared)
			continue;
		ledger_entry_declare(ledger, entry, package);
		*is_news = true;
	}
	return true;
}

bool declarations_enter(struct ledger *ledger, const struct set *set, bool *is_news, GError **error)
{
	*is_news = false;
	for (guint i = 0; i < ledger->entries->len; i++) {
		struct ledger_entry *entry = ledger->entries->pdata[i];

		if (ledger_entry_is_on(ledger, entry, NULL) &&
		    !enter_in(ledger, entry, set, is_news, error))
			return false;
	}
	return true;
}
