#include "steps/metadata.h"

#include "base/about.h"
#include "base/hash.h"
#include "base/str.h"
#include "base/yaml/yaml.h"
#include "conda/provenance.h"
#include "pack/member.h"
#include "pack/write.h"
#include "steps/index_json.h"
#include "steps/recipe_folder.h"
#include "steps/tests/stored_tests.h"

void metadata_free(struct metadata *metadata)
{
	if (!metadata)
		return;
	json_decref(metadata->index);
	g_ptr_array_unref(metadata->info_files);
	g_ptr_array_unref(metadata->extra_files);
	g_free(metadata->digest);
	g_free(metadata);
}

/* Takes `text`. Recipes and variants can hold a URL with a password, which must not be published.
 */
static void add_redacted(struct metadata *metadata, const char *path, char *text)
{
	g_autofree char *owned = text;
	g_autofree char *redacted = str_redact(owned);

	members_add_text(metadata->info_files, path, redacted);
}

/* A patch is upstream's text, which has to fit again in a rebuild. */
static bool may_hold_credentials(const struct member *member)
{
	return member->size <= TEXT_FILE_MAX_BYTES && !g_str_has_suffix(member->path, ".patch") &&
	       !g_str_has_suffix(member->path, ".diff");
}

static bool add_recipe_file(struct metadata *metadata, const char *source, const char *name,
			    GError **error)
{
	g_autofree char *path = path_join("info/recipe", name);
	struct member *member = members_add_file(metadata->info_files, path, source, error);
	size_t size;

	if (!member || !may_hold_credentials(member))
		return member != NULL;
	g_autofree char *text = fs_read(source, TEXT_FILE_MAX_BYTES, &size, error);

	if (text && strlen(text) == size) {
		char *redacted = str_redact(text);

		member->size = strlen(redacted);
		member->content = g_bytes_new_take(redacted, member->size);
		g_clear_pointer(&member->source, g_free);
	}
	return text != NULL;
}

static bool add_recipe_folder(struct metadata *metadata, const struct step_state *state,
			      GError **error)
{
	const char *name;
	json_t *digest;

	json_object_foreach(state->recipe_files, name, digest) {
		g_autofree char *source = path_join(state->output->recipe_dir, name);

		if (!recipe_file_is_hidden(name) && !add_recipe_file(metadata, source, name, error))
			return false;
	}
	return add_recipe_file(metadata, state->output->recipe_path, "recipe.yaml", error);
}

static bool uses_channels(const struct environment *environment)
{
	for (guint i = 0; i < environment->packages->len; i++)
		if (!((const struct env_package *)environment->packages->pdata[i])->path)
			return true;
	return false;
}

static GPtrArray *channels_used(const struct build *build, const struct step_state *state,
				GError **error)
{
	struct package_sources sources = { .channel_sources = json_get_text(state->output->used,
									    "channel_sources") };

	if (!uses_channels(state->dependencies->build) && !uses_channels(state->dependencies->host))
		return strings_new();
	return solver_public_channels(build->solver, &sources, error);
}

static char *rendered_recipe(const struct build *build, const struct step_state *state,
			     const GPtrArray *channels, int level)
{
	g_autoptr(json_t) rendered = output_to_json(state->output);
	json_t *configuration = json_object_get(rendered, "build_configuration");
	g_autofree char *time = str_utc_time(state->timestamp);

	json_object_set_new(configuration, "channels", json_from_strings(channels));
	json_set_text(configuration, "timestamp", time);
	json_object_set_new(
		configuration, "packaging_settings",
		json_pack("{ss si}", "archive_type", "conda", "compression_level", level));
	json_object_set(rendered, "finalized_dependencies", state->dependencies->finalized);
	json_object_set_new(rendered, "finalized_sources", sources_finalized(state->sources));
	if (state->stage) {
		json_object_set(rendered, "finalized_cache_dependencies",
				state->stage->dependencies->finalized);
		json_object_set_new(rendered, "finalized_cache_sources",
				    sources_finalized(state->stage->sources));
	}
	json_object_set_new(rendered, "system_tools",
			    json_pack("{ss}", PKGTOOL_NAME, PKGTOOL_VERSION));
	json_object_set_new(rendered, "extra_meta", extra_meta_new(build->options));
	return yaml_emit(rendered);
}

/* What `rebuild` needs beyond the dependencies and sources in rendered_recipe.yaml. */
static char *build_record(const struct step_state *state, int level)
{
	const struct step_state *stage = state->stage;
	g_autoptr(json_t) record = json_pack("{si so ss si}", "format", BUILD_RECORD_FORMAT,
					     "output", output_save(state->output), "workspace",
					     state->workspace_name, "compression_level", level);

	if (stage)
		json_object_set_new(record, "stage",
				    json_pack("{so}", "output", output_save(stage->output)));
	return json_pretty(record);
}

static bool describe(struct metadata *metadata, const struct build *build,
		     const struct step_state *state, GError **error)
{
	g_autoptr(GPtrArray) channels = channels_used(build, state, error);

	if (!channels || !add_recipe_folder(metadata, state, error))
		return false;
	g_autoptr(json_t) about = about_json_new(build, state, channels);
	GPtrArray *info = metadata->info_files;

	metadata->index = index_json_new(build, state);
	members_add_json(info, "info/" PROVENANCE_FILE, state->provenance);
	if (state->dependencies->run_exports)
		members_add_json(info, "info/run_exports.json", state->dependencies->run_exports);
	add_redacted(metadata, "info/about.json", json_pretty(about));
	add_redacted(metadata, "info/hash_input.json", g_strdup(state->output->hash_input));
	add_redacted(metadata, STORED_TESTS_PATH, g_strdup(state->tests_yaml));
	add_redacted(metadata, "info/recipe/variant_config.yaml",
		     yaml_emit(state->output->variant));
	add_redacted(metadata, "info/recipe/rendered_recipe.yaml",
		     rendered_recipe(build, state, channels, metadata->level));
	add_redacted(metadata, "info/" BUILD_RECORD_FILE, build_record(state, metadata->level));
	return true;
}

/* All but the licences and the files that package_write makes. */
static void copy_info(struct metadata *metadata, const struct package_info *info)
{
	GHashTableIter files;
	gpointer name, content;

	g_hash_table_iter_init(&files, info->files);
	while (g_hash_table_iter_next(&files, &name, &content)) {
		g_autofree char *path = g_strconcat("info/", name, NULL);

		if (!g_str_has_prefix(name, "licenses/") &&
		    !g_strv_contains(STRV("index.json", "paths.json", "link.json"), name))
			members_add_bytes(metadata->info_files, path,
					  g_bytes_get_data(content, NULL),
					  g_bytes_get_size(content));
	}
}

/* A rebuild's inputs are the ones that the original describes, so its description is kept. */
static bool keep_description(struct metadata *metadata, const struct package_info *original,
			     const struct step_state *state, GError **error)
{
	copy_info(metadata, original);
	for (guint i = 0; i < metadata->info_files->len; i++) {
		struct member *member = metadata->info_files->pdata[i];
		const char *name = path_within(member->path, "info/recipe");
		const char *digest = name ? json_get_text(state->recipe_files, name) : NULL;

		member->executable = digest && g_str_has_suffix(digest, "+x");
	}
	metadata->index = package_info_index(original, error);
	return metadata->index != NULL;
}

/* info/ never reaches an environment, so a package with a commit installs a copy of its record. */
static void install_provenance(struct metadata *metadata, const char *name)
{
	g_autofree char *path = provenance_payload_path(name);

	for (guint i = 0; i < metadata->info_files->len; i++) {
		const struct member *member = metadata->info_files->pdata[i];

		if (!str_equal(member->path, "info/" PROVENANCE_FILE))
			continue;
		size_t size;
		const char *text = g_bytes_get_data(member->content, &size);
		g_autoptr(json_t) provenance = json_parse(text, size, member->path, NULL);

		if (json_array_size(json_object_get(provenance, "sources")))
			members_add_bytes(metadata->extra_files, path, text, size);
	}
}

static char *digest_of(const struct metadata *metadata, const struct step_state *state)
{
	g_autoptr(Hasher) hasher = hasher_new(HASH_SHA256);
	g_autoptr(json_t) facts = json_pack("[s O O i]", state->key, metadata->index,
					    state->recipe_files, metadata->level);
	g_autofree char *text = json_compact(facts);

	hasher_add_field(hasher, text);
	for (guint i = 0; i < metadata->info_files->len; i++) {
		const struct member *member = metadata->info_files->pdata[i];

		hasher_add_field(hasher, member->path);
		if (member->content)
			hasher_add(hasher, g_bytes_get_data(member->content, NULL),
				   g_bytes_get_size(member->content));
	}
	return hasher_finish(hasher);
}

struct metadata *metadata_assemble(const struct build *build, const struct step_state *state,
				   GError **error)
{
	g_autoptr(Metadata) metadata = g_new0(struct metadata, 1);

	metadata->info_files = members_new();
	metadata->extra_files = members_new();
	metadata->level = build->options->level;
	if (build->original ? !keep_description(metadata, build->original, state, error)
			    : !describe(metadata, build, state, error))
		return NULL;
	install_provenance(metadata, state->output->name);
	metadata->digest = digest_of(metadata, state);
	return g_steal_pointer(&metadata);
}
