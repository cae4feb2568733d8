#include "query/recorded.h"

#include "base/str.h"
#include "conda/foreign_provenance.h"
#include "conda/provenance.h"
#include "conda/tag_version.h"

static void add_submodules(struct search_hit *hit, const struct provenance_source *source,
			   const char *where)
{
	for (guint i = 0; i < source->submodules->len; i++) {
		const struct provenance_submodule *submodule = source->submodules->pdata[i];
		g_autofree char *name = g_path_get_basename(submodule->path);

		if (!str_is_hex(submodule->commit, COMMIT_DIGITS) ||
		    answers_find(hit->answers, name, submodule->url))
			continue;
		struct answer *answer = hit_add_answer(hit, EVIDENCE_RECORDED, name, submodule->url,
						       submodule->commit, where);

		answer->pinned = answer->secondary = true;
	}
}

static void add_patches(struct answer *answer, const GPtrArray *patches)
{
	for (guint i = 0; i < patches->len; i++) {
		const struct provenance_patch *patch = patches->pdata[i];

		strings_add(answer->patches, patch->file);
		text_map_set(answer->patch_digests, patch->file, patch->sha256);
	}
}

static void add_source(struct search_hit *hit, const struct provenance_source *source,
		       const char *where)
{
	if (!str_is_hex(source->commit, COMMIT_DIGITS))
		return;
	struct answer *answer = hit_add_answer(hit, EVIDENCE_RECORDED, source->name, source->url,
					       source->commit, where);

	answer->dirty = source->dirty;
	answer->vendored = source->vendored;
	answer->pinned = source->via;
	/* What is not checked out by the recipe is fetched, and patched, by its parent's build. */
	add_patches(answer, source->via ? source->listed_patches : source->patches);
	for (guint i = 0; !source->via && i < source->listed_patches->len; i++) {
		const struct provenance_patch *patch = source->listed_patches->pdata[i];

		if (!patch->applied)
			strings_add(answer->unapplied, patch->file);
	}
}

static void add_indirect(struct search_hit *hit, const struct provenance_source *source,
			 const char *where)
{
	guint place = hit->answers->len;

	add_source(hit, source, where);
	if (hit->answers->len == place)
		return;
	struct answer *answer = g_ptr_array_steal_index(hit->answers, place);

	answer->via = g_strdup(source->dependency);
	answer->gives_version = source->gives_version;
	g_ptr_array_add(hit->indirect, answer);
}

static void explain_absence(struct search_hit *hit, bool has_record)
{
	g_autoptr(GPtrArray) names = strings_new();

	for (guint i = 0; i < hit->indirect->len; i++)
		strings_add_unique(names, ((struct answer *)hit->indirect->pdata[i])->upstream);
	g_autofree char *list = strings_join(names, ", ");

	if (names->len)
		strings_addf(hit->unrecorded,
			     "it was not built from a git source, but --upstream can ask for %s",
			     list);
	else
		strings_add(hit->unrecorded, has_record ? "it was not built from a git source"
							: "the ledger has no commit for it");
}

void recorded_ask_indirect(struct search_hit *hit, const char *upstream)
{
	if (answers_find(hit->answers, upstream, NULL))
		return;
	for (guint i = 0; i < hit->indirect->len;)
		if (answer_is_about(hit->indirect->pdata[i], upstream, NULL))
			g_ptr_array_add(hit->answers, g_ptr_array_steal_index(hit->indirect, i));
		else
			i++;
}

void recorded_add_sources(struct search_hit *hit, const GPtrArray *sources,
			  const GPtrArray *indirect, const char *where)
{
	for (guint i = 0; indirect && i < indirect->len; i++)
		add_indirect(hit, indirect->pdata[i], where);
	for (guint i = 0; sources && i < sources->len; i++)
		add_source(hit, sources->pdata[i], where);
	for (guint i = 0; sources && i < sources->len; i++)
		add_submodules(hit, sources->pdata[i], where);
	hit->was_read = true;
	if (!hit->answers->len)
		explain_absence(hit, sources != NULL);
}

static struct package_info *read_more(const void *hit, const char *const *wanted)
{
	return hit_read_info(hit, wanted, NULL, NULL);
}

static void add_foreign(struct search_hit *hit, struct provenance *provenance, const char *where)
{
	guint first = hit->answers->len;

	for (guint i = 0; i < provenance->sources->len; i++)
		add_source(hit, provenance->sources->pdata[i], where);
	for (guint i = first; i < hit->answers->len; i++)
		((struct answer *)hit->answers->pdata[i])->unnamed = true;
	strings_add_all(hit->unrecorded, strings_vector(provenance->doubts));
	hit->was_read = true;
	g_clear_pointer(&hit->built_from, built_from_free);
	hit->built_from = g_steal_pointer(&provenance->built_from);
	hit->is_uncertain = hit->unrecorded->len;
	if (!hit->answers->len && !hit->unrecorded->len)
		strings_add(hit->unrecorded, "the package records no git source");
}

static bool add_info(struct search_hit *hit, const struct package_info *info,
		     const struct package_record *index, GError **error)
{
	if (hit_is_wheel(hit) && !package_info_text(info, PROVENANCE_FILE, NULL)) {
		hit->was_read = true;
		strings_add(hit->unrecorded, "its wheel records no commit");
		return true;
	}
	g_autoptr(Provenance) provenance =
		package_info_text(info, PROVENANCE_FILE, NULL)
			? provenance_from_info(info, error)
			: provenance_from_builder(
				  &(struct foreign_package){ info, index, read_more, hit }, error);

	if (!provenance)
		return false;
	if (provenance->is_foreign)
		add_foreign(hit, provenance, info->origin);
	else
		recorded_add_sources(hit, provenance->sources, provenance->indirect, info->origin);
	return true;
}

#define WANTED STRV("index.json", PROVENANCE_FILE, FOREIGN_PROVENANCE_FILES)

struct search_hit *recorded_open(const char *location, GError **error)
{
	uint64_t size;
	g_autoptr(PackageInfo) info = hit_read_info(
		&(struct search_hit){ .location = (char *)location }, WANTED, &size, error);
	g_autoptr(PackageRecord) index = info ? package_info_index(info, error) : NULL;

	if (!index)
		return NULL;
	g_autoptr(PackageRecord) sized = package_record_with_size(index, size);
	g_autoptr(SearchHit) hit = hit_from_record(sized);

	hit->location = g_strdup(location);
	return add_info(hit, info, index, error) ? g_steal_pointer(&hit) : NULL;
}

/* A file may have been replaced under its name, and a range read cannot check its hash. */
static bool is_as_listed(const struct package_record *listed, const struct package_record *index,
			 uint64_t size)
{
	int64_t listed_time = package_record_seconds(listed), time = package_record_seconds(index);

	return (!listed->size || size == listed->size) &&
	       (!listed_time || !time || time == listed_time) &&
	       package_records_name_one_build(listed, index);
}

/* The files that tell of its sources. `index` receives a reference. */
static struct package_info *read_as_listed(const struct search_hit *hit,
					   struct package_record **index, GError **error)
{
	uint64_t size;
	g_autoptr(PackageInfo) info = hit_read_info(hit, WANTED, &size, error);

	*index = info ? package_info_index(info, error) : NULL;
	if (!*index)
		return NULL;
	if (!is_as_listed(hit->record, *index, size))
		return or_null(fail(error, ERR_NO_ANSWER, "%s is not the package that was %s",
				    info->origin, hit->installed ? "installed" : "listed"));
	return g_steal_pointer(&info);
}

bool recorded_read(struct search_hit *hit, GError **error)
{
	g_autoptr(PackageRecord) index = NULL;
	g_autoptr(PackageInfo) info = read_as_listed(hit, &index, error);

	return info && add_info(hit, info, index, error);
}

void recorded_read_recipe(struct search_hit *hit)
{
	g_autoptr(PackageRecord) index = NULL;
	g_autoptr(PackageInfo) info = read_as_listed(hit, &index, NULL);
	g_autoptr(Provenance) provenance =
		info ? provenance_from_builder(
			       &(struct foreign_package){ info, index, read_more, hit }, NULL)
		     : NULL;

	hit->recipe_was_sought = true;
	if (provenance)
		hit->built_from = g_steal_pointer(&provenance->built_from);
}
