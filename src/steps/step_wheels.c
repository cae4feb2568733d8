#include "steps/step_wheels.h"

#include "base/str.h"
#include "pack/wheel_write.h"
#include "recipe/output/wheel_patterns.h"
#include "steps/step_package.h"
#include "steps/step_report.h"

#define MOST_NAMED 5

static enum walk_action note_wheel(const struct walk_entry *entry, void *found,
				   GError **error G_GNUC_UNUSED)
{
	fs_make_readable(entry);
	if (wheel_has_extension(entry->relative) && fs_is_file(entry->path))
		text_map_take(found, entry->relative,
			      g_strdup_printf("%ju %jd %" G_GINT64_FORMAT,
					      (uintmax_t)entry->info.st_ino,
					      (intmax_t)entry->info.st_size,
					      fs_nanoseconds(entry->info.st_mtim)));
	return WALK_CONTINUE;
}

/* From each wheel's path to a text that changes when it is written. */
struct text_map *step_survey_wheels(const struct step_state *state,
				    const struct workspace *workspace, GError **error)
{
	g_autoptr(GPtrArray) patterns = wheel_patterns_of(state->output);
	g_autoptr(TextMap) found = text_map_new();
	bool may_make_any = patterns->len || state->output->is_staging;

	return !may_make_any || fs_walk(workspace->work, note_wheel, found, error)
		       ? g_steal_pointer(&found)
		       : NULL;
}

static bool is_untouched(const struct text_map *before, const struct text_pair *wheel)
{
	return str_equal(text_map_get(before, wheel->key), wheel->value);
}

bool step_note_wheels_for_heirs(struct step_state *state, const struct workspace *workspace,
				const struct text_map *before, GError **error)
{
	g_autoptr(TextMap) after = step_survey_wheels(state, workspace, error);
	GPtrArray *paths = state->result.record->wheels_for_heirs = strings_new();

	for (guint i = 0; after && i < after->pairs->len; i++) {
		const struct text_pair *wheel = after->pairs->pdata[i];

		if (!is_untouched(before, wheel))
			strings_add(paths, wheel->key);
	}
	return after != NULL;
}

static bool is_from_staging(const struct step_state *state, const char *relative)
{
	return state->staging &&
	       strings_contain(state->staging->result.record->wheels_for_heirs, relative);
}

static char *draft_path(const struct step_state *state, const char *file_name)
{
	return g_strconcat(state->result.kept, "/", file_name, KEPT_WHEEL_SUFFIX, NULL);
}

struct harvest {
	struct step_state *state;
	const char *work;
	const struct text_map *before, *after;
	struct wheel_draft_request request;
	struct text_map *taken; /* from a wheel's file name to its path in the work directory */
};

/* A tool that repairs wheels may leave a copy of one that needed nothing. */
static bool check_same_file(const char *work, const char *one, const char *other, GError **error)
{
	g_autofree char *first = path_join(work, one), *second = path_join(work, other);
	g_autofree char *ours = hash_file(HASH_SHA256, first, error);
	g_autofree char *theirs = ours ? hash_file(HASH_SHA256, second, error) : NULL;

	if (!theirs || str_equal(ours, theirs))
		return theirs != NULL;
	fail(error, ERR_FAILED, "%s and %s are different wheels of one name", one, other);
	return fail_hint(error, "have extra.pkgtool.wheels match only one of them");
}

static bool keep_wheel(struct harvest *harvest, const char *relative, GPtrArray *names,
		       GError **error)
{
	g_autofree char *name = g_path_get_basename(relative);
	g_autofree char *path = path_join(harvest->work, relative);
	g_autofree char *draft = draft_path(harvest->state, name);
	const char *namesake = text_map_get(harvest->taken, name);

	if (namesake)
		return check_same_file(harvest->work, namesake, relative, error);
	text_map_set(harvest->taken, name, relative);
	strings_add(names, name);
	return wheel_write_draft(path, draft, &harvest->request, error) ||
	       fail_as(error, ERR_FAILED);
}

static bool fail_unmatched(const struct harvest *harvest, const char *pattern, GError **error)
{
	g_autoptr(GPtrArray) paths = strings_new();

	for (guint i = 0; i < harvest->after->pairs->len; i++) {
		const struct text_pair *wheel = harvest->after->pairs->pdata[i];
		bool is_old = is_untouched(harvest->before, wheel);

		strings_addf(paths, "%s%s", wheel->key, is_old ? " (from before the script)" : "");
	}
	strings_keep_first(paths, MOST_NAMED);
	g_autofree char *list = strings_join(paths, ", ");

	fail(error, ERR_FAILED, "its script left no wheel that matches '%s'", pattern);
	return fail_hint(error,
			 "the work directory has %s; if only some outputs make wheels, make "
			 "extra.pkgtool.wheels a map from their names to their globs",
			 paths->len ? list : "none");
}

/* A wheel that the script did not write is the staging output's, or else came with the sources. */
static bool keep_matches(struct harvest *harvest, const char *pattern, GError **error)
{
	struct step_record *record = harvest->state->result.record;
	bool found = false;

	for (guint i = 0; i < harvest->after->pairs->len; i++) {
		const struct text_pair *wheel = harvest->after->pairs->pdata[i];
		bool is_old = is_untouched(harvest->before, wheel);

		if (!glob_matches_as(GLOB_SHELL, pattern, wheel->key))
			continue;
		if (is_old && !is_from_staging(harvest->state, wheel->key)) {
			strings_addf(record->warnings,
				     "%s came with the sources, so it is not among the wheels",
				     wheel->key);
			continue;
		}
		found = true;
		if (!keep_wheel(harvest, wheel->key,
				is_old ? record->staged_wheels : record->wheels, error))
			return false;
	}
	return found || fail_unmatched(harvest, pattern, error);
}

bool step_keep_wheels(struct step_state *state, const struct workspace *workspace,
		      const struct text_map *before, GError **error)
{
	struct step_record *record = state->result.record;
	g_autoptr(GPtrArray) patterns = wheel_patterns_of(state->output);

	if (!patterns->len)
		return true;
	g_autoptr(GPtrArray) secrets = step_secret_assignments(state);
	g_autoptr(TextMap) after = step_survey_wheels(state, workspace, error);
	g_autoptr(TextMap) taken = text_map_new();
	struct harvest harvest = { state,
				   workspace->work,
				   before,
				   after,
				   { state->output->subdir, strings_vector(secrets),
				     record->warnings },
				   taken };

	task_phase(state->progress.task, "packing its wheels", 0);
	record->wheels = strings_new();
	record->staged_wheels = strings_new();
	for (guint i = 0; after && i < patterns->len; i++)
		if (!keep_matches(&harvest, patterns->pdata[i], error))
			return false;
	return after != NULL;
}

bool step_has_wheels(const struct step_state *state)
{
	const struct step_record *record = state->result.record;

	return *strings_vector(record->wheels) || *strings_vector(record->staged_wheels);
}

static bool finish_wheels(const struct build *build, struct step_state *state,
			  const GPtrArray *names, const struct step_state *maker, GError **error)
{
	int64_t given = build->project->wheel_number;
	g_autofree char *folder = g_strconcat(state->result.kept, "-" WHEEL_SUBDIR, NULL);

	for (const char *const *name = strings_vector(names); *name; name++) {
		const struct wheel_stamp stamp = { given == NO_BUILD_NUMBER
							   ? state->output->build_number
							   : given,
						   maker->setup.provenance };
		g_autofree char *draft = draft_path(state, *name);
		g_autofree char *path = wheel_write_final(draft, *name, &stamp, folder, error);
		g_autoptr(PackageRecord) record = path ? wheel_record_read(path, error) : NULL;

		if (!record)
			return false;
		env_packages_add(state->result.artifacts, path, record);
	}
	return true;
}

/*
 * A staging output's wheels record its sources, so that every output which inherits them has the
 * same bytes. They are the last artifacts.
 */
bool step_finish_wheels(const struct build *build, struct step_state *state, GError **error)
{
	const struct step_record *record = state->result.record;

	return state->step->role != STEP_MEMBER ||
	       (finish_wheels(build, state, record->wheels, state, error) &&
		finish_wheels(build, state, record->staged_wheels, state->staging, error));
}

const struct provenance *step_artifact_provenance(const struct step_state *state,
						  const struct env_package *artifact)
{
	const GPtrArray *staged = state->result.record->staged_wheels;
	guint place = 0;

	g_ptr_array_find(state->result.artifacts, artifact, &place);
	bool is_staged = staged && place >= state->result.artifacts->len - staged->len;

	return (is_staged ? state->staging : state)->setup.provenance;
}

/* The artifact of this step that has the same file name, or NULL. */
static const struct env_package *namesake_in(const struct step_state *state,
					     const struct env_package *wheel)
{
	for (guint i = 0; i < state->result.artifacts->len; i++) {
		const struct env_package *other = state->result.artifacts->pdata[i];

		if (str_equal(strrchr(other->path, '/'), strrchr(wheel->path, '/')))
			return other;
	}
	return NULL;
}

static bool check_against(const struct step_state *state, const struct step_state *earlier,
			  GError **error)
{
	for (guint i = 1; i < state->result.artifacts->len; i++) {
		const struct env_package *ours = state->result.artifacts->pdata[i];
		const struct env_package *theirs = namesake_in(earlier, ours);

		if (!theirs || package_records_same_bytes(ours->record, theirs->record))
			continue;
		fail(error, ERR_FAILED, "step %s made another %s than step %s", state->step->id,
		     strrchr(ours->path, '/') + 1, earlier->step->id);
		return wheel_explain_clash(ours->path, theirs->path, error);
	}
	return true;
}

static void claim_names(struct build *build, struct step_state *state, GPtrArray *holders)
{
	g_autoptr(GError) error = NULL;

	for (guint i = 0; i < holders->len; i++) {
		if (check_against(state, holders->pdata[i], &error))
			continue;
		step_reject(build, state, error);
		return;
	}
	g_ptr_array_add(holders, state);
}

/* An optional output gives way to one that is needed. */
void set_check_wheel_names(struct build *build)
{
	g_autoptr(GPtrArray) holders = g_ptr_array_new();

	for (int optional = 0; optional <= 1; optional++)
		for (guint i = 0; i < build->plan->steps->len; i++) {
			struct step_state *state = &build->states[i];

			if (state->step->settings.optional == optional &&
			    step_delivers_package(state) && step_has_wheels(state))
				claim_names(build, state, holders);
		}
}
