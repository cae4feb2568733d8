#include "channel/health.h"

#include "base/str.h"

static void series_health_free(void *data)
{
	g_ptr_array_unref(((struct series_health *)data)->failures);
	g_free(data);
}

void health_free(struct health *health)
{
	g_ptr_array_unref(health->series);
	g_ptr_array_unref(health->traces);
	g_free(health);
}

static struct series_health *add_series(struct health *health, const struct ledger *ledger,
					struct series series)
{
	const struct ledger_entry *last = trace_find_last_success(ledger, &series);
	struct series_health one = { series, last, NULL, last ? last->published_at : 0,
				     g_ptr_array_new() };

	g_ptr_array_add(health->series, g_memdup2(&one, sizeof one));
	return health->series->pdata[health->series->len - 1];
}

/* Counts the series that this one may be, and gives the last of them. */
static guint find_series(const struct health *health, const struct series *series,
			 struct series_health **found)
{
	guint count = 0;

	for (guint i = 0; i < health->series->len; i++) {
		struct series_health *one = health->series->pdata[i];

		if (series_may_be(&one->series, series) && (one->series.name || !series->name)) {
			*found = one;
			count++;
		}
	}
	return count;
}

static bool was_promoted(const struct ledger *ledger, guint place)
{
	const struct ledger_entry *entry = ledger->entries->pdata[place];

	while (place-- > 0) {
		const struct ledger_entry *earlier = ledger->entries->pdata[place];

		if (str_equal(earlier->set->id, entry->set->id) &&
		    ledger_entry_is_on(ledger, earlier, NULL))
			return true;
	}
	return false;
}

/* A series has the platforms of its newest set. */
static void add_series_of_sets(struct health *health, const struct ledger *ledger)
{
	for (guint i = ledger->entries->len; i-- > 0;) {
		const struct ledger_entry *entry = ledger->entries->pdata[i];
		struct series series = ledger_entry_series(entry);
		struct series_health *one;

		if (!series.name || !(STATE_BIT(entry->state) & STATES_KEPT) ||
		    !ledger_entry_is_on(ledger, entry, NULL))
			continue;
		if (!find_series(health, &series, &one)) {
			one = add_series(health, ledger, series);
			one->is_release =
				str_equal(entry->label, LABEL_MAIN) || was_promoted(ledger, i);
		}
		if (!one->newest && entry->state == ENTRY_PUBLISHED)
			one->newest = entry;
	}
}

static struct series_health *find_same(const struct health *health, const struct series *series)
{
	for (guint i = 0; i < health->series->len; i++) {
		struct series_health *one = health->series->pdata[i];

		if (str_equal(one->series.name, series->name) &&
		    str_equal(one->series.label, series->label) &&
		    g_strv_equal(one->series.platforms, series->platforms))
			return one;
	}
	return NULL;
}

/* One that could be of several series is blamed on none, and stands by itself. */
static void add_failure(struct health *health, const struct ledger *ledger, struct trace *failure)
{
	struct series_health *one;

	if (find_series(health, &failure->series, &one) != 1)
		one = find_same(health, &failure->series)
			      ?: add_series(health, ledger, failure->series);
	g_ptr_array_add(one->failures, failure);
	one->failure_count = MAX(one->failure_count, MAX(failure->number, one->failures->len));
	one->is_release = false;
}

static void add_success(const struct health *health, const struct trace *success)
{
	for (guint i = 0; i < health->series->len; i++) {
		struct series_health *one = health->series->pdata[i];

		if (!series_may_be(&one->series, &success->series))
			continue;
		one->succeeded_at = MAX(one->succeeded_at, success->at);
		one->is_release = false;
	}
}

static int compare_series(const void *first, const void *second)
{
	const struct series *a = &(*(struct series_health *const *)first)->series;
	const struct series *b = &(*(struct series_health *const *)second)->series;

	return g_strcmp0(a->name, b->name) ?: g_strcmp0(a->label, b->label)
				?: g_strcmp0(*a->platforms, *b->platforms);
}

struct health *health_read(const struct ledger *ledger)
{
	struct health health = { g_ptr_array_new_with_free_func(series_health_free),
				 traces_read(ledger) };

	add_series_of_sets(&health, ledger);
	for (guint i = health.traces->len; i-- > 0;)
		if (((const struct trace *)health.traces->pdata[i])->id)
			add_failure(&health, ledger, health.traces->pdata[i]);
	for (guint i = 0; i < health.traces->len; i++)
		if (!((const struct trace *)health.traces->pdata[i])->id)
			add_success(&health, health.traces->pdata[i]);
	g_ptr_array_sort(health.series, compare_series);
	return g_memdup2(&health, sizeof health);
}

GPtrArray *health_select(const struct health *health, const char *name, const char *label)
{
	g_autoptr(GPtrArray) nightlies = g_ptr_array_new();
	g_autoptr(GPtrArray) releases = g_ptr_array_new();

	for (guint i = 0; i < health->series->len; i++) {
		struct series_health *one = health->series->pdata[i];

		if (series_may_be(&one->series,
				  &(struct series){ name, label ?: one->series.label }))
			g_ptr_array_add(one->is_release ? releases : nightlies, one);
	}
	return g_ptr_array_ref(nightlies->len ? nightlies : releases);
}

char *health_describe_failures(const struct series_health *one)
{
	if (!one->failure_count)
		return NULL;
	return g_strdup_printf("%" G_GINT64_FORMAT " %s failed%s", one->failure_count,
			       one->failure_count == 1 ? "night has" : "nights have",
			       one->succeeded_at ? " since" : "");
}
