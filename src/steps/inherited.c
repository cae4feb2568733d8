#include "steps/inherited.h"

#include "base/archive/extract.h"
#include "base/archive/tree_archive.h"
#include "base/str.h"
#include "conda/match_spec.h"

bool inherited_keep_records(const struct step_state *state, const char *prefix, GError **error)
{
	g_autofree char *records = path_join(prefix, PROVENANCE_FOLDER);
	g_autofree char *archive = path_join(state->result.kept, KEPT_HOST_PROVENANCE);

	return !fs_is_dir(records) || tree_archive_write(records, NULL, archive, error);
}

struct search {
	const struct build *build;
	GPtrArray *found; /* of borrowed struct provenance, one for each dependency that has any */
	GPtrArray *read;  /* owns those that came from files */
};

/* A sibling's record can change while its files, and so the step's key, stay the same. */
static struct provenance *of_sibling(const struct build *build, const struct step_state *state,
				     const struct env_package *package)
{
	for (guint i = 0; i < state->step->build_needs->len; i++) {
		const struct step_state *need =
			build_state(build, state->step->build_needs->pdata[i]);

		if (step_package(need) && str_equal(step_package(need)->path, package->path))
			return need->setup.provenance;
	}
	return NULL;
}

/* `prefix` has the kept records in their usual place. One that another build left does not count.
 */
static struct provenance *of_installed(struct search *search, const char *prefix,
				       const struct package_record *record)
{
	g_autoptr(GError) failure = NULL;
	struct provenance *provenance = provenance_read_installed(prefix, record, &failure);

	if (provenance)
		g_ptr_array_add(search->read, provenance);
	if (failure)
		report_warning("the commits of the host dependency %s are not recorded: %s",
			       record->name, failure->message);
	return provenance;
}

static bool find_records(struct search *search, const struct step_state *state, GError **error)
{
	const GPtrArray *host = state->result.dependencies->host->packages;
	g_autofree char *archive = path_join(state->result.kept, KEPT_HOST_PROVENANCE);

	if (!fs_exists(archive) && !state->step->build_needs->len)
		return true;
	g_autoptr(TempDir) prefix = temp_dir_new(search->build->pending, error);
	g_autofree char *records = prefix ? path_join(prefix, PROVENANCE_FOLDER) : NULL;

	if (!prefix || (fs_exists(archive) && !extract_archive(archive, records, error)))
		return false;
	for (guint i = 0; i < host->len; i++) {
		const struct env_package *package = host->pdata[i];
		struct provenance *provenance =
			of_sibling(search->build, state, package)
				?: of_installed(search, prefix, package->record);

		if (provenance)
			g_ptr_array_add(search->found, provenance);
	}
	return true;
}

/* Of several that have one commit, it is best known through one that is installed beside it. */
static int closeness(const struct step_state *state, const char *name)
{
	bool is_needed_to_run = false;

	for (const char *const *spec = strings_vector(state->result.dependencies->depends); *spec;
	     spec++) {
		g_autofree char *needed = match_spec_name(*spec);

		is_needed_to_run |= str_equal(needed, name);
	}
	return 2 * is_needed_to_run + output_requires(state->output, REQUIRES_HOST, name);
}

static int closest_first(const void *left, const void *right, void *state)
{
	const char *a = (*(struct provenance *const *)left)->name;
	const char *b = (*(struct provenance *const *)right)->name;

	return closeness(state, b) - closeness(state, a) ?: strcmp(a, b);
}

/* With a NULL `commit`, any commit of the upstream counts. */
static bool has_upstream(const GPtrArray *sources, const struct provenance_source *source,
			 const char *commit)
{
	for (guint i = 0; i < sources->len; i++) {
		const struct provenance_source *known = sources->pdata[i];

		if (provenance_sources_have_one_upstream(known, source) &&
		    (!commit || str_equal(known->commit, commit)))
			return true;
	}
	return false;
}

/*
 * What a dependency has inherited in its turn counts only where nothing closer is known: it may
 * have been built against another commit of a package that is now in the same environment.
 */
static void inherit_from(struct provenance *own, const struct provenance *dependency,
			 bool at_second_hand)
{
	const GPtrArray *sources = at_second_hand ? dependency->indirect : dependency->sources;

	for (guint i = 0; i < sources->len; i++) {
		const struct provenance_source *source = sources->pdata[i];
		const char *commit = at_second_hand ? NULL : source->commit;

		if ((!at_second_hand || source->dependency) &&
		    !has_upstream(own->sources, source, commit) &&
		    !has_upstream(own->indirect, source, commit))
			provenance_sources_inherit(own->indirect, source, dependency->name);
	}
}

bool inherited_record(const struct build *build, struct step_state *state, GError **error)
{
	g_autoptr(GPtrArray) found = g_ptr_array_new();
	g_autoptr(GPtrArray) read = g_ptr_array_new_with_free_func((GDestroyNotify)provenance_free);
	struct search search = { build, found, read };

	for (const struct step_state *user = state; user; user = user->staging)
		if (!find_records(&search, user, error))
			return false;
	g_ptr_array_sort_with_data(found, closest_first, state);
	for (int at_second_hand = false; at_second_hand <= true; at_second_hand++)
		for (guint i = 0; i < found->len; i++)
			inherit_from(state->setup.provenance, found->pdata[i], at_second_hand);
	return true;
}
