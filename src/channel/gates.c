#include "channel/gates.h"

#include "base/repo_url.h"
#include "base/str.h"
#include "channel/ledger_query.h"
#include "conda/provenance.h"
#include "conda/version.h"

struct candidate {
	const struct set *set;
	const struct set *baseline; /* the series' newest complete set; may be NULL */
	const char *label;
};

/* Each objection says what is wrong with the set, or returns NULL. */

static char *object_to_incomplete(const struct candidate *candidate)
{
	g_autofree char *missing = strings_join(candidate->set->missing, ", ");

	if (candidate->set->complete)
		return NULL;
	return g_strdup_printf("it is incomplete: it lacks %s", *missing ? missing : "an output");
}

static bool is_same_upstream(const struct provenance_source *a, const struct provenance_source *b)
{
	return str_equal(a->name, b->name) || (a->url && b->url && repo_url_same(a->url, b->url));
}

static const char *user_of(const struct set *set, const struct provenance_source *source)
{
	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];

		if (package->sources && g_ptr_array_find(package->sources, source, NULL))
			return package->record->name;
	}
	return NULL;
}

static char *object_to_mixed_commits(const struct candidate *candidate)
{
	g_autoptr(GPtrArray) sources = set_sources(candidate->set);

	for (guint i = 0; i < sources->len; i++) {
		for (guint j = 0; j < i; j++) {
			const struct provenance_source *a = sources->pdata[j],
						       *b = sources->pdata[i];

			if (!str_equal(a->commit, b->commit) && is_same_upstream(a, b))
				return g_strdup_printf(
					"it has %s at two commits: %s in %s, and %s in %s", a->name,
					a->commit, user_of(candidate->set, a), b->commit,
					user_of(candidate->set, b));
		}
	}
	return NULL;
}

static char *object_to_dirty(const struct candidate *candidate)
{
	for (guint i = 0; i < candidate->set->packages->len; i++) {
		const struct set_package *package = candidate->set->packages->pdata[i];

		for (guint j = 0; package->sources && j < package->sources->len; j++) {
			const struct provenance_source *source = package->sources->pdata[j];

			if (source->dirty)
				return g_strdup_printf("%s was built from a dirty source: %s had "
						       "uncommitted changes",
						       package->record->name, source->name);
		}
	}
	return NULL;
}

static const char *highest_version(const struct set *set, const char *name)
{
	const char *highest = NULL;

	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];

		if (str_equal(package->record->name, name) &&
		    (!highest || version_compare(package->record->version, highest) > 0))
			highest = package->record->version;
	}
	return highest;
}

/* A release may well be a fix to an older version. */
static char *object_to_older(const struct candidate *candidate)
{
	if (!candidate->baseline || str_equal(candidate->label, LABEL_MAIN))
		return NULL;
	for (guint i = 0; i < candidate->baseline->packages->len; i++) {
		const struct set_package *newest = candidate->baseline->packages->pdata[i];
		const char *version = highest_version(candidate->set, newest->record->name);

		if (version && version_compare(version, newest->record->version) < 0)
			return g_strdup_printf(
				"%s %s is older than %s, the newest of its series on "
				"%s, so no solver would pick it",
				newest->record->name, version, newest->record->version,
				candidate->label);
	}
	return NULL;
}

/* What the set admits to missing is the business of the gate for incomplete sets. */
static char *object_to_dropped(const struct candidate *candidate)
{
	g_autoptr(GPtrArray) dropped = strings_new();

	for (guint i = 0; candidate->baseline && i < candidate->baseline->packages->len; i++) {
		const struct set_package *had = candidate->baseline->packages->pdata[i];

		if (!had->is_tie && !highest_version(candidate->set, had->record->name) &&
		    !strings_contain(candidate->set->missing, had->record->name))
			strings_add_unique(dropped, had->record->name);
	}
	g_autofree char *names = strings_join(dropped, ", ");

	if (!dropped->len)
		return NULL;
	return g_strdup_printf(
		"it lacks %s, which the newest complete set of its series had (%s, %s)", names,
		set_version(candidate->baseline), candidate->baseline->id);
}

static const struct {
	enum gate gate;
	const char *option;
	char *(*object)(const struct candidate *candidate);
} gates[] = {
	{ GATE_INCOMPLETE, GATE_INCOMPLETE_OPTION, object_to_incomplete },
	{ GATE_MIXED_COMMITS, GATE_MIXED_COMMITS_OPTION, object_to_mixed_commits },
	{ GATE_DIRTY, GATE_DIRTY_OPTION, object_to_dirty },
	{ GATE_OLDER, GATE_OLDER_OPTION, object_to_older },
	{ GATE_DROPPED, GATE_DROPPED_OPTION, object_to_dropped },
};

bool gates_check(const struct ledger *ledger, const struct set *set, const char *label,
		 unsigned open_gates, GError **error)
{
	const struct ledger_entry *newest = ledger_newest_complete(
		ledger, &(struct series){ set->series, label, set->platform });
	struct candidate candidate = { set, newest ? newest->set : NULL, label };
	g_autoptr(GString) objections = g_string_new(NULL);
	g_autoptr(GString) overrides = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(gates); i++) {
		g_autofree char *objection =
			open_gates & gates[i].gate ? NULL : gates[i].object(&candidate);

		if (!objection)
			continue;
		g_string_append_printf(objections, "\n  %s", objection);
		g_string_append_printf(overrides, " --%s", gates[i].option);
	}
	if (!objections->len)
		return true;
	fail(error, ERR_FAILED, "set %s is refused, and nothing was uploaded:%s", set->id,
	     objections->str);
	return fail_hint(error, "if that is what you want, add%s", overrides->str);
}

static bool fail_taken(const struct set_package *package, const char *place, const char *sha256,
		       int64_t highest, GError **error)
{
	fail(error, ERR_CONFLICT, "%s is already taken in %s by other bytes (SHA-256 %s, not %s)",
	     package->path, place, str_empty(sha256) ? "unknown" : sha256, package->record->sha256);
	return fail_hint(error,
			 "a published name is never reused: build again with --build-num %lld",
			 (long long)(MAX(highest, package->record->build_number) + 1ULL));
}

bool fail_name_taken(const struct set_package *package, const char *place, const char *sha256,
		     GError **error)
{
	return fail_taken(package, place, sha256, -1, error);
}

bool gates_check_names(const struct ledger *ledger, const struct set *set, GError **error)
{
	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];
		const struct set_package *holder = ledger_find_taken(ledger, package->path);

		if (holder && !str_equal(holder->record->sha256, package->record->sha256))
			return fail_taken(package, "the ledger", holder->record->sha256,
					  ledger_highest_build_number(ledger, package->record->name,
								      package->record->version),
					  error);
	}
	return true;
}
