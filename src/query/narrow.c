/* Of all that matches WHAT, what the user means. */
#include "base/str.h"
#include "query/search.h"

/* 25.03.00 means the release if there is one, and not its candidates and nightlies as well. */
static void drop_extensions(const struct what *what, GPtrArray *sightings)
{
	bool has_whole = false;

	for (guint i = 0; i < sightings->len; i++) {
		const struct sighting *sighting = sightings->pdata[i];

		has_whole |= reading_is_whole(
			what_matches(what, sighting->name, sighting->version, NULL),
			sighting->version);
	}
	for (guint i = sightings->len; has_whole && i-- > 0;) {
		const struct sighting *sighting = sightings->pdata[i];

		if (reading_is_extended_by(
			    what_matches(what, sighting->name, sighting->version, NULL),
			    sighting->version))
			g_ptr_array_remove_index(sightings, i);
	}
}

static bool is_same_package(const struct sighting *a, const struct sighting *b)
{
	const char *first = json_get_text(a->record, "sha256");
	const char *second = json_get_text(b->record, "sha256");

	return str_equal(a->name, b->name) && str_equal(a->version, b->version) &&
	       str_equal(a->build, b->build) &&
	       (str_empty(first) || str_empty(second) || str_equal(first, second));
}

/* A channel's copy of an installed package stands in for it if that has left the cache. */
static void merge_copy(GPtrArray *sightings, guint installed)
{
	const struct sighting *own = sightings->pdata[installed];

	for (guint i = installed + 1; i < sightings->len; i++) {
		struct sighting *copy = sightings->pdata[i];

		if (!copy->channel || !is_same_package(own, copy))
			continue;
		if (!own->was_read && copy->was_read) {
			copy->installed = true;
			sightings->pdata[i] = sightings->pdata[installed];
			sightings->pdata[installed] = copy;
		}
		g_ptr_array_remove_index(sightings, i);
		return;
	}
}

/* Installed packages come first among the sightings. */
void search_narrow(const struct query *query, const struct what *what, GPtrArray *sightings)
{
	guint installed = 0;

	while (installed < sightings->len &&
	       ((struct sighting *)sightings->pdata[installed])->installed)
		merge_copy(sightings, installed++);
	if (installed && query->options.prefix)
		g_ptr_array_set_size(sightings, (int)installed);
	drop_extensions(what, sightings);
}
