#include "steps/output_dir.h"

#include "base/str.h"
#include "channel/output_index.h"
#include "channel/test_results.h"
#include "conda/tie.h"
#include "steps/ci_run.h"
#include "steps/scheduler.h"
#include "steps/step_report.h"
#include "steps/step_tests.h"
#include "steps/step_wheels.h"
#include "upstream/git/work_tree.h"

/* The last run's steps, whose logs the next run removes. Unlike set.json, it is also there after a
 * run that was cut short, and names the steps that were built for another partition. */
#define BEGUN_STEPS_FILE ".steps.json"

/* Like the CI run, this is for the set, and enters no package: {"url", "commit", "dirty"} of the
 * repository that holds the recipes, or NULL. */
static json_t *run_context_repository(const struct build *build)
{
	if (!build->plan->steps->len)
		return NULL;
	g_autoptr(WorkTree) tree = work_tree_inspect(build->states[0].output->recipe_dir,
						     strings_vector(build->project->ignored), NULL);

	if (!tree)
		return NULL;
	return json_pack("{so ss sb}", "url", json_text(tree->remote), "commit", tree->commit,
			 "dirty", tree->dirty);
}

static bool belongs_to(const char *name, const GPtrArray *ids)
{
	for (guint i = 0; i < ids->len; i++) {
		const char *rest =
			g_str_has_prefix(name, ids->pdata[i]) ? name + strlen(ids->pdata[i]) : NULL;

		if (rest && (!*rest || str_equal(rest, ".log") || g_str_has_prefix(rest, ".test")))
			return true;
	}
	return false;
}

/* Only what is named for a step goes: the folder may hold files of the user's own. */
static bool remove_step_files(const struct build *build, const char *area, const GPtrArray *ids,
			      GError **error)
{
	g_autofree char *folder = path_join(build->output_dir, area);
	g_autoptr(GPtrArray) names = fs_make_dirs(folder, error) ? fs_list(folder, error) : NULL;

	for (guint i = 0; names && i < names->len; i++) {
		g_autofree char *path = path_join(folder, names->pdata[i]);

		if (belongs_to(names->pdata[i], ids) && !fs_remove(path, error))
			return false;
	}
	return names != NULL;
}

static void add_step_ids(GPtrArray *ids, const json_t *record)
{
	const json_t *steps = json_object_get(record, "steps");

	for (size_t i = 0; i < json_array_size(steps); i++)
		if (!str_empty(json_get_text(json_array_get(steps, i), "id")))
			strings_add(ids, json_get_text(json_array_get(steps, i), "id"));
}

/* A failure is remembered until the same bytes pass, so that building again does not hide it. */
static struct text_map *find_failures(const json_t *begun, const json_t *last)
{
	g_autoptr(json_t) failures = json_object();
	g_autoptr(Set) set = last ? set_from_json(last, SET_FILE, NULL) : NULL;

	json_object_update(failures, json_object_get(begun, "failures"));
	for (guint i = 0; set && i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];

		if (package->tests == TESTS_FAILED)
			json_object_set_new(failures, package->record->sha256,
					    json_integer(package->tested_at));
		else if (package->tested_at)
			json_object_del(failures, package->record->sha256);
	}
	return json_to_text_map(failures);
}

/* The set goes first, so that a run which is cut short cannot be published as the one before. */
static bool forget_last_run(struct build *build, GError **error)
{
	g_autofree char *path = path_join(build->output_dir, SET_FILE);
	g_autofree char *begun_path = path_join(build->output_dir, BEGUN_STEPS_FILE);
	g_autoptr(json_t) last = json_read(path, NULL);
	g_autoptr(json_t) begun = json_read(begun_path, NULL);
	g_autoptr(json_t) steps = json_array();
	g_autoptr(json_t) planned = json_pack("{si sO}", "format", 1, "steps", steps);
	g_autoptr(GPtrArray) ids = strings_new();

	if (json_get_int(last, "format") > SET_FORMAT)
		return json_check_format(last, SET_FORMAT, path, error);
	for (guint i = 0; i < build->plan->steps->len; i++)
		json_array_append_new(steps,
				      json_pack("{ss}", "id", plan_step(build->plan, i)->id));
	build->failures = find_failures(begun, last);
	json_object_set_new(planned, "failures", json_from_text_map(build->failures));
	add_step_ids(ids, last);
	add_step_ids(ids, begun);
	add_step_ids(ids, planned);
	return fs_remove(path, error) && remove_step_files(build, "logs", ids, error) &&
	       remove_step_files(build, "metrics", ids, error) &&
	       json_write(begun_path, planned, 0, error);
}

static bool is_planned(const struct build *build, const char *name)
{
	for (guint i = 0; i < build->plan->steps->len; i++)
		if (step_is_run(build->states[i].step) &&
		    str_equal(build->states[i].output->name, name))
			return true;
	return false;
}

static bool has_other_packages(const struct build *build, const char *output_dir,
			       const char *subdir)
{
	g_autofree char *folder = path_join(output_dir, subdir);
	g_autoptr(GPtrArray) names = fs_list(folder, NULL);

	for (guint i = 0; names && i < names->len; i++) {
		g_autoptr(PackageId) id = package_id_from_file_name(names->pdata[i]);

		if (id && !tie_matches(id->name, id->version, id->build) &&
		    !is_planned(build, id->name))
			return true;
	}
	return false;
}

bool output_dir_offer_packages(struct build *build, const char *folder, GError **error)
{
	g_autoptr(GHashTable) no_changes = output_changes_new();

	bool has_any = has_other_packages(build, folder, "noarch") ||
		       has_other_packages(build, folder, build->options->machine);

	for (const char *const *target = strings_vector(build->project->targets); *target; target++)
		has_any = has_any || has_other_packages(build, folder, *target);
	if (!has_any)
		return true;
	build->earlier_packages = folder;
	return output_index_update(folder, no_changes, error);
}

bool output_dir_begin(struct build *build, GError **error)
{
	g_autofree char *lock = path_join(build->output_dir, OUTPUT_DIR_LOCK);

	build->output_lock = lock_take(lock, LOCK_EXCLUSIVE, LOCK_WAIT_FOREVER, error);
	return build->output_lock && forget_last_run(build, error) &&
	       fs_remove(build->pending, error) && fs_make_dirs(build->pending, error) &&
	       output_dir_offer_packages(build, build->output_dir, error);
}

/* A file that the cache also links to is copied, so that neither can damage the other. */
static bool place_file(const char *from, const char *to, GError **error)
{
	struct stat info;

	if (stat(from, &info) == 0 && info.st_nlink == 1 && fs_make_parent(to, NULL) &&
	    atomic_move(from, to, 0, NULL))
		return true;
	return atomic_copy(from, to, 0, error);
}

struct handover {
	const struct build *build;
	const struct input_digests *digests;
	struct set *set;
	GHashTable *changes; /* to the index */
};

static char *path_in_set(const struct env_package *package)
{
	return path_join(package->record->subdir, strrchr(package->path, '/') + 1);
}

/* `maker` is NULL for a tie. */
static bool deliver(struct handover *delivery, const struct env_package *package,
		    const struct step_state *maker, GError **error)
{
	g_autofree char *path = path_in_set(package);
	g_autofree char *target = path_join(delivery->build->output_dir, path);

	if (set_find(delivery->set, path))
		return true;
	struct set_package *member =
		set_add(delivery->set, path, package->record,
			maker ? step_artifact_provenance(maker, package)->sources : NULL);

	if (maker) {
		text_map_take(delivery->set->package_inputs, path,
			      input_digest_of_step(delivery->digests, maker->step));
		set_package_take_indirect(member,
					  step_artifact_provenance(maker, package)->indirect);
		step_enter_tests(delivery->build, maker, member);
	}
	g_hash_table_insert(delivery->changes, g_strdup(path), package_record_ref(package->record));
	return place_file(package->path, target, error);
}

/* An older file of the same name would pass for the one that was just rejected. */
static bool remove_older(struct handover *delivery, const char *path, GError **error)
{
	g_autofree char *target = path_join(delivery->build->output_dir, path);

	if (set_find(delivery->set, path) || !fs_exists(target))
		return true;
	g_hash_table_insert(delivery->changes, g_strdup(path), NULL);
	return fs_remove(target, error);
}

static bool withhold(struct handover *delivery, const struct step_state *state, GError **error)
{
	set_note_missing(delivery->set, state->output->name, state->output->subdir);
	for (guint i = 0; state->result.rejected && i < state->result.artifacts->len; i++) {
		g_autofree char *path = path_in_set(state->result.artifacts->pdata[i]);

		if (!remove_older(delivery, path, error))
			return false;
	}
	return true;
}

/* Several steps may have made the same wheel. A step's first artifact is its package. */
static void note_wheels_maker(struct set *set, const struct step_state *state)
{
	const GPtrArray *artifacts = state->result.artifacts;

	for (guint i = 1; i < artifacts->len; i++) {
		g_autofree char *package = path_in_set(artifacts->pdata[0]);
		g_autofree char *path = path_in_set(artifacts->pdata[i]);
		struct set_package *wheel = set_find(set, path);

		wheel->output = wheel->output ?: g_strdup(state->output->name);
		sorted_strings_add_unique(wheel->made_with, package);
	}
}

static bool deliver_step(struct handover *delivery, const struct step_state *state, GError **error)
{
	const GPtrArray *variants = delivery->build->variant_names.of_outputs;
	enum step_role role = state->step->role;

	if (role != STEP_MEMBER && role != STEP_LEFT_OUT)
		return true;
	json_array_append_new(delivery->set->steps, step_report_json(delivery->build, state));
	if (step_fails_build(state))
		sorted_strings_add_unique(delivery->set->failed_steps, state->step->id);
	if (state->output->is_staging)
		return true;
	if (state->progress.phase != PHASE_DONE)
		return withhold(delivery, state, error);
	if (variants->len)
		sorted_strings_add_unique(delivery->set->variants,
					  variants->pdata[state->step->index]);
	for (guint i = 0; i < state->result.artifacts->len; i++)
		if (!deliver(delivery, state->result.artifacts->pdata[i], state, error))
			return false;
	note_wheels_maker(delivery->set, state);
	return true;
}

static bool deliver_ties(struct handover *delivery, const struct step_state *state, GError **error)
{
	for (guint i = 0; state->progress.phase == PHASE_DONE && i < state->setup.ties->len; i++)
		if (!deliver(delivery, state->setup.ties->pdata[i], NULL, error))
			return false;
	return true;
}

/* The same in every partition that was built from the same inputs with the same choices. */
static char *plan_digest(const struct build *build, const char *input_digest)
{
	g_autoptr(json_t) plan = json_pack("[s i]", input_digest, build->options->partition_count);

	for (guint i = 0; i < build->plan->steps->len; i++) {
		const struct step *step = plan_step(build->plan, i);
		g_autofree char *path = output_package_path(step->output);

		if (step_is_of_platform(step, build->options->only_platform))
			json_array_append_new(
				plan,
				json_pack("[s i]", path,
					  step->role == STEP_LEFT_OUT ? -1 : step->partition));
	}
	return json_sha256(plan);
}

static void describe_platforms(struct set *set, const struct build *build,
			       const struct input_digests *digests)
{
	const struct project *project = build->project;
	const char *only = build->options->only_platform;

	strings_add_all(set->platforms, only ? STRV(only) : strings_vector(project->targets));
	for (const char *const *name = strings_vector(project->platforms); *name; name++)
		if (!set_has_platform(set, *name))
			strings_add(set->awaited, *name);
	if (!set->awaited->len)
		return;
	g_autoptr(json_t) night =
		json_pack("[s I]", digests->written, (json_int_t)project->build_number);

	set->night = json_sha256(night);
}

static struct set *describe_set(const struct build *build, const struct input_digests *digests)
{
	const struct build_options *options = build->options;
	struct set *set = set_new();

	set->series = g_strdup(project_series(build->project));
	describe_platforms(set, build, digests);
	set->input_digest = g_strdup(digests->whole);
	set->defers_tests = options->defers_tests;
	set->requires_tests = project_requires_tests(build->project);
	set->is_narrowed = build->variant_names.is_narrowed;
	strings_add_all(set->left_out, strings_vector(build->variant_names.left_out));
	strings_add_all(set->given, strings_vector(build->variant_names.given));
	for (guint i = 0; i < build->plan->steps->len; i++) {
		const struct step_state *state = &build->states[i];
		g_autoptr(TextMap) reads =
			input_reads_of(state->setup.folder, state->result.late_inputs);

		/* Files were edited during the run, so no later night has the same inputs. */
		if (!set_join_reads(set, reads) || state->result.disowned)
			str_replace(&set->input_digest, NULL);
	}
	set->repository = run_context_repository(build);
	set->ci = ci_run_describe();
	if (!set->steps)
		set->steps = json_array();
	if (options->partition_count)
		set->partition =
			(struct set_partition){ options->partition_index, options->partition_count,
						plan_digest(build, digests->written) };
	return set;
}

struct set *output_dir_finish(struct build *build, const struct input_digests *digests,
			      GError **error)
{
	g_autoptr(Set) set = describe_set(build, digests);
	g_autoptr(GHashTable) changes = output_changes_new();
	struct handover delivery = { build, digests, set, changes };

	scheduler_skip_dependents(build);
	for (guint i = 0; i < build->plan->steps->len; i++)
		if (!deliver_step(&delivery, &build->states[i], error))
			return NULL;
	for (guint i = 0; i < build->plan->steps->len; i++)
		if (!deliver_ties(&delivery, &build->states[i], error))
			return NULL;
	test_results_settle_wheels(set);
	set_seal(set);
	if (!output_index_update(build->output_dir, changes, error) ||
	    !set_write(set, build->output_dir, error))
		return NULL;
	return g_steal_pointer(&set);
}
