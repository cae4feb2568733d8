#include "channel/set_join.h"

#include "base/fs.h"
#include "base/str.h"
#include "channel/test_results.h"
#include "conda/wheel.h"

static int compare_platforms(const struct set *a, const struct set *b)
{
	g_autofree char *ours = set_platforms_text(a), *theirs = set_platforms_text(b);

	return strcmp(ours, theirs);
}

static int compare_partitions(const void *a, const void *b)
{
	const struct set *one = *(struct set *const *)a, *other = *(struct set *const *)b;

	return compare_platforms(one, other) ?: one->partition.index - other->partition.index;
}

static bool fail_other_plan(const struct set *first, const struct set *part, GError **error)
{
	fail(error, ERR_INVALID, "%s and %s are not partitions of one plan: their inputs differ",
	     set_folder(first), set_folder(part));
	return fail_hint(error,
			 "build every partition from the same recipes, with the VERSIONS that "
			 "`pkgtool plan` wrote");
}

static bool fail_missing_partition(const struct set *part, int index, GError **error)
{
	g_autofree char *platforms = set_platforms_text(part);

	fail(error, ERR_INVALID, "a partition is missing: --partition-index %d of %d%s%s", index,
	     part->partition.count, part->awaited->len ? " for " : "",
	     part->awaited->len ? platforms : "");
	return fail_hint(error, "name the output directory of every partition");
}

/* Checks the parts from *place on that are for the same platforms, and moves *place past them. */
static bool check_partitions(const GPtrArray *parts, guint *place, GError **error)
{
	const struct set *first = parts->pdata[*place];
	int next = 0;

	for (; *place < parts->len && !compare_platforms(first, parts->pdata[*place]); ++*place) {
		const struct set *part = parts->pdata[*place];

		if (part->partition.count != first->partition.count ||
		    !str_equal(part->partition.plan, first->partition.plan))
			return fail_other_plan(first, part, error);
		next += part->partition.index == next;
	}
	return next >= first->partition.count || fail_missing_partition(first, next, error);
}

/* Its own night's build of that platform if there is one, else any other, else NULL. */
static const struct set *find_counterpart(const GPtrArray *parts, const struct set *part,
					  const char *platform)
{
	const struct set *found = NULL;

	for (guint i = 0; i < parts->len; i++) {
		const struct set *other = parts->pdata[i];

		if (set_has_platform(other, platform) &&
		    (!found || str_equal(other->night, part->night)))
			found = other;
	}
	return found;
}

/* Only another builder's packages may fill a platform without being of the same night. */
static bool check_night(const GPtrArray *parts, const struct set *part, GError **error)
{
	for (const char *const *platform = strings_vector(part->awaited); *platform; platform++) {
		const struct set *other = find_counterpart(parts, part, *platform);

		if (!other || str_equal(other->night, part->night))
			continue;
		fail(error, ERR_INVALID, "%s and %s are not parts of one set: their inputs differ",
		     set_folder(part), set_folder(other));
		return fail_hint(error, "give each build the same recipes, VERSIONS, platforms and "
					"build number, and its own --only-platform");
	}
	return true;
}

/* `parts` is sorted. */
static bool check_parts(const GPtrArray *parts, GError **error)
{
	for (guint place = 0; place < parts->len;)
		if (!check_partitions(parts, &place, error))
			return false;
	for (guint i = 0; i < parts->len; i++)
		if (!check_night(parts, parts->pdata[i], error))
			return false;
	return true;
}

static bool fail_built_twice(const struct set *set, const struct set_package *package,
			     const struct set *part, GError **error)
{
	fail(error, ERR_INVALID, "%s is in %s too, with other bytes", package->file,
	     set_folder(part));
	if (package->is_wheel) {
		g_autofree char *other = path_join(set_folder(part), package->path);

		return wheel_explain_clash(package->file, other, error);
	}
	if (set->platforms->len > 1 && g_str_has_prefix(package->path, "noarch/"))
		fail_hint(error,
			  "give each build all the platforms and its own --only-platform, so "
			  "that only one of them delivers it");
	return false;
}

static bool join_packages(struct set *set, const struct set *part, GError **error)
{
	for (guint i = 0; i < part->packages->len; i++) {
		const struct set_package *from = part->packages->pdata[i];
		struct set_package *package = set_add_copy(set, from);

		if (!package->is_tie && !str_equal(package->record->sha256, from->record->sha256))
			return fail_built_twice(set, package, part, error);
		if (!package->file)
			package->file = path_join(set_folder(part), from->path);
		test_results_join(package, from);
		package->awaits_tests |= part->defers_tests;
	}
	set->requires_tests |= part->requires_tests;
	strings_add_unique(set->folders, set_folder(part));
	test_results_settle_wheels(set);
	return true;
}

/* An output that one whole build left out may have come from another. */
static void join_missing(struct set *set, const struct set *part)
{
	bool may_be_elsewhere = !part->partition.count && set->platforms->len == 1;

	for (guint i = 0; i < part->missing->len; i++) {
		const char *name = part->missing->pdata[i];

		if (!may_be_elsewhere || set_has_name(part, name) || !set_has_name(set, name))
			strings_add_unique(set->missing, name);
		/* A build for one platform need not say where. */
		if (set->platforms->len > 1 && part->platforms->len == 1 && !part->missing_on->len)
			set_note_missing(set, name, part->platforms->pdata[0]);
	}
	sorted_strings_add_all(set->missing_on, part->missing_on);
	if (set->missing->len || (!part->complete && !part->missing->len))
		set->complete = false;
}

/* Builds that were narrowed in different ways may make up the whole project between them. */
static void join_variants(struct set *set, const GPtrArray *parts)
{
	for (guint i = 0; i < parts->len; i++) {
		const struct set *part = parts->pdata[i];

		sorted_strings_add_all(set->variants, part->variants);
		sorted_strings_add_all(set->given, part->given);
	}
	for (guint i = 0; i < parts->len; i++) {
		const struct set *part = parts->pdata[i];

		if (part->is_narrowed && !part->left_out->len) {
			set->is_narrowed = true;
			g_ptr_array_set_size(set->left_out, 0);
			return;
		}
		for (guint j = 0; j < part->left_out->len; j++)
			if (!sorted_strings_contain(set->variants, part->left_out->pdata[j]))
				sorted_strings_add_unique(set->left_out, part->left_out->pdata[j]);
	}
	set->is_narrowed = set->left_out->len > 0;
}

bool set_join_parts(struct set *set, GPtrArray *parts, GError **error)
{
	g_ptr_array_sort(parts, compare_partitions);
	const struct set *first = parts->pdata[0];

	if (!check_parts(parts, error))
		return false;
	set->series = g_strdup(first->series);
	set->input_digest = g_strdup(first->input_digest);

	for (guint i = 0; i < parts->len; i++) {
		const struct set *part = parts->pdata[i];

		sorted_strings_add_all(set->platforms, part->platforms);
		if (!join_packages(set, part, error))
			return false;
		if (!set_join_reads(set, part->reads) ||
		    !str_equal(part->input_digest, first->input_digest))
			str_replace(&set->input_digest, NULL);
		sorted_strings_add_all(set->awaited, part->awaited);
		sorted_strings_add_all(set->failed_steps, part->failed_steps);
		text_map_update(set->package_inputs, part->package_inputs);
		set_join_steps(set, part);
	}
	for (guint i = 0; i < parts->len; i++)
		join_missing(set, parts->pdata[i]);
	join_variants(set, parts);
	return true;
}

bool set_check_awaited(struct set *set, GError **error)
{
	for (const char *const *platform = strings_vector(set->awaited); *platform; platform++) {
		if (set_has_platform(set, *platform))
			continue;
		fail(error, ERR_INVALID, "a platform is missing: the set in %s is for %s too",
		     set_folder(set), *platform);
		return fail_hint(error,
				 "name that platform's output directory as well, or a folder with "
				 "another builder's packages for it");
	}
	strings_keep_first(set->awaited, 0);
	return true;
}
