#include "steps/step_package.h"

#include "base/report.h"
#include "base/str.h"
#include "conda/provenance.h"
#include "pack/member.h"
#include "pack/write.h"
#include "steps/metadata.h"
#include "steps/step_licenses.h"
#include "steps/tests/stored_tests.h"

static GPtrArray *secret_assignments(const struct script *script)
{
	GPtrArray *assignments = strings_new();

	for (guint i = 0; i < script->secrets->len; i++) {
		const char *name = script->secrets->pdata[i];

		if (g_getenv(name))
			strings_addf(assignments, "%s=%s", name, g_getenv(name));
	}
	return assignments;
}

static json_t *write_package(const struct step_state *state, const struct metadata *metadata,
			     const char *folder, GError **error)
{
	g_autoptr(GPtrArray) secrets = secret_assignments(state->script);
	struct package_request request = { .folder = folder,
					   .index = metadata->index,
					   .payload = state->payload,
					   .extra_files = metadata->extra_files,
					   .info_files = metadata->info_files,
					   .timestamp = state->timestamp,
					   .level = metadata->level,
					   .threads = state->cpu_count,
					   .secrets = strings_vector(secrets),
					   .task = state->task };
	g_autoptr(WrittenPackage) written = package_write(&request, error);

	if (!written)
		return NULL;
	return json_pack("{ss ss sO ss ss}", "key", metadata->digest, "file",
			 strrchr(written->path, '/') + 1, "record", written->record,
			 "payload_sha256", written->payload_sha256, "installed_sha256",
			 written->installed_sha256);
}

/* Others know the package by its first payload digest, which a repackaging does not change. */
static void adopt_package(struct step_state *state, const char *folder, const json_t *facts)
{
	state->package.path = path_join(folder, json_get_text(facts, "file"));
	state->package.record = json_incref(json_object_get(facts, "record"));
	state->package.content_digest = g_strdup(json_get_text(state->result, "payload_sha256"));
	state->installed_digest = g_strdup(json_get_text(facts, "installed_sha256"));
}

static bool add_test_files(const struct build *build, struct metadata *metadata,
			   const struct output *output, const struct workspace *workspace,
			   GError **error)
{
	g_autofree char *root = path_join(workspace->folder, "test_files");
	g_autoptr(GPtrArray) paths = stored_tests_copy_files(
		output, workspace->work, root, strings_vector(build->project->ignored), error);

	for (guint i = 0; paths && i < paths->len; i++) {
		g_autofree char *source = path_join(root, paths->pdata[i]);

		if (!members_add_file(metadata->extra_files, paths->pdata[i], source, error))
			return false;
	}
	return paths != NULL;
}

bool step_package_fresh(const struct build *build, struct step_state *state,
			const struct workspace *workspace, GHashTable *snapshot, GError **error)
{
	const struct output *output = state->output;
	struct payload_request request = { .name = output->name,
					   .prefix = workspace->prefix,
					   .snapshot = snapshot,
					   .build = output_get(output, "build"),
					   .recipe_folder = output->recipe_dir,
					   .scratch_parent = workspace->folder,
					   .threads = state->cpu_count,
					   .run = build_run_settings(build, state) };
	g_autoptr(Metadata) metadata = metadata_assemble(build, state, error);

	if (!metadata || !(state->payload = payload_collect(&request, error)) ||
	    !add_test_files(build, metadata, output, workspace, error) ||
	    !step_licenses_collect(state, workspace->work, metadata->info_files, error) ||
	    !(state->result = write_package(state, metadata, state->kept, error)))
		return false;
	json_object_set_new(state->result, "left_out", json_from_strings(state->payload->left_out));
	adopt_package(state, state->kept, state->result);
	return true;
}

const struct payload *step_payload(const struct build *build, struct step_state *state,
				   GError **error)
{
	g_autofree char *package = path_join(state->kept, json_get_text(state->result, "file"));
	g_autofree char *provenance = provenance_payload_path(state->output->name);

	if (!state->payload)
		state->payload =
			payload_from_package(package, STRV(provenance), build->pending, error);
	return state->payload;
}

static json_t *repackage(const struct build *build, struct step_state *state,
			 struct metadata *metadata, const char *folder, GError **error)
{
	g_autoptr(TempDir) licenses = temp_dir_new(build->pending, error);

	if (!licenses || !step_licenses_restore(state, licenses, metadata->info_files, error) ||
	    !step_payload(build, state, error))
		return NULL;
	if (build->options->explain)
		report_info("%s: packaged again without its script, as only metadata changed",
			    state->step->id);
	json_t *facts = write_package(state, metadata, folder, error);

	if (facts && !project_recipe_was_edited(build->project, state->output))
		step_cache_store(build->cache, metadata->digest, facts, folder);
	json_object_set_new(state->report, "repackaged", json_true());
	return facts;
}

bool step_package_cached(const struct build *build, struct step_state *state, GError **error)
{
	g_autoptr(Metadata) metadata = metadata_assemble(build, state, error);

	if (!metadata)
		return false;
	if (str_equal(metadata->digest, json_get_text(state->result, "key"))) {
		adopt_package(state, state->kept, state->result);
		return true;
	}
	g_autofree char *folder = g_strconcat(state->kept, "-repackaged", NULL);
	g_autoptr(json_t) facts = step_cache_fetch(build->cache, metadata->digest, folder);

	if (!facts && !(facts = repackage(build, state, metadata, folder, error)))
		return false;
	adopt_package(state, folder, facts);
	return true;
}
