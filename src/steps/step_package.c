#include "steps/step_package.h"

#include "base/archive/extract.h"
#include "base/archive/tree_archive.h"
#include "base/hash.h"
#include "base/report.h"
#include "base/str.h"
#include "conda/paths.h"
#include "conda/provenance.h"
#include "env/script_traces.h"
#include "pack/collect.h"
#include "pack/licenses.h"
#include "pack/member.h"
#include "pack/write.h"
#include "steps/metadata.h"
#include "steps/step_sources.h"
#include "steps/tests/stored_tests.h"

#define MOST_NAMED 10

static struct globs patterns_of(const struct output *output)
{
	return output->recipe->about.license_files;
}

/*
 * Such as LICENSE, COPYING.LIB or THIRDPARTY-NOTICES.txt, with no folder or wildcard. A step keeps
 * the files with such names, so that a new `license_file` among them needs no script.
 */
static bool is_usual_name(const char *name)
{
	g_autofree char *lower = g_ascii_strdown(name, -1);

	return str_contains_any(lower,
				STRV("licen", "copying", "copyright", "notice", "authors")) &&
	       !strpbrk(name, "/*?[{");
}

static bool has_only_usual_names(const struct output *output)
{
	const struct globs patterns = patterns_of(output);

	for (const char *const *pattern = strings_vector(patterns.include); *pattern; pattern++)
		if (!is_usual_name(*pattern))
			return false;
	return !*strings_vector(patterns.exclude);
}

/* A pattern that matches nothing here is for the caller to find elsewhere, or to report. */
static void add_matches(GPtrArray *members, const char *pattern, const char *folder)
{
	g_autoptr(GPtrArray) one = strings_new();

	strings_add(one, pattern);
	licenses_add(members, (struct globs){ one }, &(struct late_folders){ .recipe_dir = folder },
		     false, NULL);
}

json_t *step_licenses_identity(const struct output *output)
{
	if (has_only_usual_names(output))
		return NULL;
	const struct globs patterns = patterns_of(output);
	g_autoptr(GPtrArray) found = members_new();
	json_t *identity = json_from_strings(patterns.include);

	if (*strings_vector(patterns.exclude))
		json_array_append_new(identity, json_from_strings(patterns.exclude));
	/* A path such as ../../LICENSE leads out of the folder that the key covers. */
	for (const char *const *pattern = strings_vector(patterns.include); *pattern; pattern++)
		add_matches(found, *pattern, output->recipe_dir);
	for (guint i = 0; i < found->len; i++) {
		const struct member *member = found->pdata[i];
		g_autofree char *digest = hash_file(HASH_SHA256, member->source, NULL);

		json_array_append_new(identity, json_pack("[o s? b]", json_text(member->path),
							  digest, member->executable));
	}
	return identity;
}

static GPtrArray *usual_licenses_in(const char *folder)
{
	g_autoptr(GPtrArray) names = fs_list(folder, NULL);
	GPtrArray *members = members_new();

	for (guint i = 0; names && i < names->len; i++)
		if (is_usual_name(names->pdata[i]))
			add_matches(members, names->pdata[i], folder);
	return members;
}

static bool keep(const struct step_state *state, const GPtrArray *members, GError **error)
{
	g_autofree char *archive = path_join(state->result.kept, KEPT_LICENSES);
	g_autoptr(TempDir) tree = members->len ? temp_dir_new(state->result.kept, error) : NULL;

	for (guint i = 0; tree && i < members->len; i++) {
		const struct member *member = members->pdata[i];
		g_autofree char *copy = path_join(tree, path_within(member->path, "info/licenses"));

		if (!fs_make_parent(copy, error) || !fs_remove(copy, error) ||
		    !fs_copy_file(member->source, copy, error))
			return false;
	}
	return !members->len || (tree && tree_archive_write(tree, NULL, archive, error));
}

/* Adds the licences to `members`, and keeps what step_licenses_restore needs with the result. */
static bool step_licenses_collect(const struct step_state *state, const struct workspace *workspace,
				  GPtrArray *members, GError **error)
{
	const struct output *output = state->output;
	g_autoptr(GPtrArray) named = members_new();
	g_autoptr(GPtrArray) usual =
		has_only_usual_names(output) ? usual_licenses_in(workspace->work) : NULL;
	const struct late_folders folders = step_late_folders(state, workspace);

	if (!licenses_add(named, patterns_of(output), &folders,
			  output->recipe->about.prefers_source_licenses, error) ||
	    !keep(state, usual ?: named, error))
		return false;
	g_ptr_array_extend_and_steal(members, g_steal_pointer(&named));
	return true;
}

/* The same members for a cached step. `scratch` is an empty folder that outlives them. */
static bool step_licenses_restore(const struct step_state *state, const char *scratch,
				  GPtrArray *members, GError **error)
{
	const struct output *output = state->output;
	g_autofree char *archive = path_join(state->result.kept, KEPT_LICENSES);
	g_autoptr(GPtrArray) everything = strings_new();
	bool is_usual = has_only_usual_names(output);
	const struct late_folders folders = { .src_dir = scratch,
					      .recipe_dir = is_usual ? output->recipe_dir : NULL };

	if (fs_exists(archive)) {
		if (!extract_archive(archive, scratch, error))
			return false;
		strings_add(everything, ".");
	}
	return licenses_add(members, is_usual ? patterns_of(output) : (struct globs){ everything },
			    &folders, output->recipe->about.prefers_source_licenses, error);
}

static void add_secrets(GPtrArray *assignments, const struct step_state *state)
{
	for (const char *const *name = strings_vector(state->setup.script->secrets); *name;
	     name++) {
		const char *given = text_map_get(state->output->env, *name);

		if (g_getenv(*name))
			strings_addf(assignments, "%s=%s", *name, g_getenv(*name));
		if (given)
			strings_addf(assignments, "%s=%s", *name, given);
	}
}

GPtrArray *step_secret_assignments(const struct step_state *state)
{
	GPtrArray *assignments = strings_new();

	for (; state; state = state->staging)
		add_secrets(assignments, state);
	return assignments;
}

/* Installers can mend a C string, but cannot tell whether the program has counted its bytes. */
static void name_binaries_with_prefix(const struct step_state *state, const GPtrArray *paths)
{
	g_autoptr(GPtrArray) names = strings_new();

	for (guint i = 0; i < paths->len; i++) {
		const struct package_path *entry = paths->pdata[i];

		if (str_equal(entry->file_mode, "binary"))
			strings_add(names, entry->path);
	}
	guint more = strings_keep_first(names, MOST_NAMED);

	if (more)
		strings_addf(names, "and %u more that inspect shows", more);
	g_autofree char *list = strings_join(names, ", ");

	if (names->len)
		report_info("%s: installers will replace the prefix inside %s", state->step->id,
			    list);
}

static struct step_record *write_package(const struct step_state *state,
					 const struct metadata *metadata, const char *folder,
					 GError **error)
{
	g_autoptr(GPtrArray) secrets = step_secret_assignments(state);
	struct package_request request = { .folder = folder,
					   .index = metadata->index,
					   .payload = state->result.payload,
					   .extra_files = metadata->extra_files,
					   .info_files = metadata->info_files,
					   .style = state->output->recipe->packing.archive,
					   .timestamp = state->setup.timestamp,
					   .level = metadata->level,
					   .threads = state->progress.cpu_count,
					   .secrets = strings_vector(secrets),
					   .task = state->progress.task };
	g_autoptr(WrittenPackage) written = package_write(&request, error);

	if (!written)
		return NULL;
	struct step_record *record = g_new(struct step_record, 1);

	*record = (struct step_record){ .package = package_record_ref(written->record),
					.file = g_path_get_basename(written->path),
					.metadata_digest = g_strdup(metadata->digest),
					.payload_sha256 = g_strdup(written->payload_sha256),
					.installed_sha256 = g_strdup(written->installed_sha256),
					.warnings = strings_copy(written->warnings) };
	name_binaries_with_prefix(state, written->paths);
	return record;
}

/* Others know the package by its first payload digest, which a repackaging does not change. */
static void adopt_package(struct step_state *state, const char *folder,
			  const struct step_record *facts)
{
	g_autofree char *path = path_join(folder, facts->file);
	struct env_package *package =
		env_packages_add(state->result.artifacts, path, facts->package);

	package->content_digest = g_strdup(state->result.record->payload_sha256);
	state->result.installed_digest = g_strdup(facts->installed_sha256);
}

static enum walk_action add_program_file(const struct walk_entry *entry, void *members,
					 GError **error)
{
	g_autofree char *path = path_join(STORED_PROGRAMS_FOLDER, entry->relative);

	if (!fs_is_file(entry->path))
		return WALK_CONTINUE;
	struct member *member = members_add_file(members, path, entry->path, error);

	return member ? WALK_CONTINUE : WALK_FAIL;
}

/* They go before the other members, so that a program wins over a file of its name. */
static bool add_program_files(struct metadata *metadata, const char *folder, GError **error)
{
	g_autoptr(GPtrArray) members = members_new();

	if (!fs_walk(folder, add_program_file, members, error))
		return false;
	while (members->len)
		g_ptr_array_insert(metadata->info_files, 0,
				   g_ptr_array_steal_index(members, members->len - 1));
	return true;
}

/* Those in info/ are also kept with the result, since a repackaging has no work directory. */
static bool add_test_files(const struct build *build, struct metadata *metadata,
			   const struct step_state *state, const struct workspace *workspace,
			   GPtrArray *warnings, GError **error)
{
	g_autofree char *root = path_join(workspace->folder, "test_files");
	g_autofree char *in_info = path_join(root, STORED_PROGRAMS_FOLDER);
	g_autofree char *archive = path_join(state->result.kept, KEPT_TEST_FILES);
	g_autoptr(GPtrArray) paths =
		stored_tests_copy_files(state->output, workspace->work, root,
					strings_vector(build->project->ignored), error);

	if (!paths)
		return false;
	stored_tests_check_patterns(state->output, paths, warnings);
	for (const char *const *path = strings_vector(paths); *path; path++) {
		g_autofree char *source = path_join(root, *path);
		const char *beside_programs = path_within(*path, STORED_PROGRAMS_FOLDER);

		if (beside_programs && !fs_is_file(source))
			strings_addf(warnings,
				     "the test's file '%s' is a link to no file, and is left out; "
				     "name what it leads to",
				     beside_programs);
		if (!beside_programs &&
		    !members_add_file(metadata->extra_files, *path, source, error))
			return false;
	}
	return !fs_is_dir(in_info) || (add_program_files(metadata, in_info, error) &&
				       tree_archive_write(in_info, NULL, archive, error));
}

/* `scratch` is an empty folder that outlives the members. */
static bool restore_test_files(const struct step_state *state, const char *scratch,
			       struct metadata *metadata, GError **error)
{
	g_autofree char *archive = path_join(state->result.kept, KEPT_TEST_FILES);

	return !fs_exists(archive) || (extract_archive(archive, scratch, error) &&
				       add_program_files(metadata, scratch, error));
}

/* `files_list` must outlive the request. */
static struct payload_request request_for(const struct step_state *state,
					  const struct workspace *workspace, GHashTable *snapshot,
					  const char *files_list)
{
	struct payload_request request = {
		.name = state->step->id,
		.prefix = workspace->prefix,
		.snapshot = snapshot,
		.packing = &state->output->recipe->packing,
		.recipe_dir = state->output->recipe_dir,
		.scratch_parent = workspace->folder,
		.threads = state->progress.cpu_count,
		.is_cross = output_is_cross(state->output),
		.script.files_list = files_list,
		.script.staged = state->staging ? state->staging->result.record->staged : NULL,
		.script.leaves_staged = state->output->recipe->leaves_staged_files,
		.script.build_prefix = workspace->build_prefix,
		.script.work = workspace->work,
	};

	activation_period(workspace->folder, &request.script.activation_start,
			  &request.script.activation_end);
	return request;
}

bool step_keep_staged(struct step_state *state, const struct workspace *workspace,
		      GHashTable *snapshot, GError **error)
{
	g_autofree char *files = path_join(state->result.kept, KEPT_STAGED_FILES);
	g_autofree char *work = path_join(state->result.kept, KEPT_STAGED_WORK);
	g_autofree char *files_list = package_files_list_path(workspace->folder);
	const struct payload_request request = request_for(state, workspace, snapshot, files_list);
	g_autoptr(StepRecord) record = g_new0(struct step_record, 1);

	task_phase(state->progress.task, "saving its files", 0);
	record->warnings = strings_new();
	record->staged = payload_staged_paths(&request, record->warnings, error);
	if (!record->staged ||
	    !tree_archive_write(workspace->prefix, record->staged, files, error) ||
	    !tree_archive_write(workspace->work, NULL, work, error))
		return false;
	state->result.record = g_steal_pointer(&record);
	return true;
}

bool step_package_fresh(const struct build *build, struct step_state *state,
			const struct workspace *workspace, GHashTable *snapshot, GError **error)
{
	g_autofree char *files_list = package_files_list_path(workspace->folder);
	struct payload_request request = request_for(state, workspace, snapshot, files_list);
	g_autoptr(Metadata) metadata = metadata_assemble(build, state, error);
	g_autoptr(GPtrArray) unmatched = strings_new();

	request.run = build_run_settings(build, state);
	if (!metadata || !(state->result.payload = payload_collect(&request, error)) ||
	    !add_test_files(build, metadata, state, workspace, unmatched, error) ||
	    !step_licenses_collect(state, workspace, metadata->info_files, error) ||
	    !(state->result.record = write_package(state, metadata, state->result.kept, error)))
		return false;
	struct step_record *record = state->result.record;

	record->left_out = g_ptr_array_ref(state->result.payload->left_out);
	strings_add_all(record->warnings, strings_vector(state->result.payload->warnings));
	strings_add_all(record->warnings, strings_vector(unmatched));
	adopt_package(state, state->result.kept, record);
	return true;
}

const struct payload *step_payload(const struct build *build, struct step_state *state,
				   GError **error)
{
	g_autofree char *package = path_join(state->result.kept, state->result.record->file);
	g_autofree char *provenance = provenance_payload_path(state->output->name);

	if (!state->result.payload)
		state->result.payload =
			payload_from_package(package, STRV(provenance), build->pending, error);
	return state->result.payload;
}

static struct step_record *repackage(const struct build *build, struct step_state *state,
				     struct metadata *metadata, const char *folder, GError **error)
{
	g_autoptr(TempDir) licenses = temp_dir_new(build->pending, error);
	g_autoptr(TempDir) test_files = licenses ? temp_dir_new(build->pending, error) : NULL;

	if (!test_files || !step_licenses_restore(state, licenses, metadata->info_files, error) ||
	    !restore_test_files(state, test_files, metadata, error) ||
	    !step_payload(build, state, error))
		return NULL;
	if (build->options->explain)
		report_info("%s: packaged again without its script, as only metadata changed",
			    state->step->id);
	struct step_record *facts = write_package(state, metadata, folder, error);

	if (facts && !recipe_folder_was_edited(state->setup.folder))
		step_record_store(build->cache, metadata->digest, facts, folder);
	state->result.notes.repackaged = true;
	return facts;
}

bool step_package_cached(const struct build *build, struct step_state *state, GError **error)
{
	g_autoptr(Metadata) metadata = metadata_assemble(build, state, error);

	if (!metadata)
		return false;
	if (str_equal(metadata->digest, state->result.record->metadata_digest)) {
		adopt_package(state, state->result.kept, state->result.record);
		return true;
	}
	g_autofree char *folder = g_strconcat(state->result.kept, "-repackaged", NULL);
	g_autoptr(StepRecord) facts =
		step_record_fetch(build->cache, metadata->digest, folder, NULL);

	if (!facts && !(facts = repackage(build, state, metadata, folder, error)))
		return false;
	adopt_package(state, folder, facts);
	return true;
}
