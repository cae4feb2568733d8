#include "steps/metadata.h"

#include "base/about.h"
#include "base/hash.h"
#include "base/str.h"
#include "conda/platform.h"
#include "conda/provenance.h"
#include "conda/record_v3.h"
#include "pack/member.h"
#include "recipe/output/variant.h"
#include "recipe/saved_output.h"
#include "steps/listed_patches.h"
#include "steps/match.h"
#include "steps/recipe_folder.h"
#include "steps/stored_copy.h"
#include "steps/tests/stored_tests.h"

static json_t *final_depends(const struct build *build, const struct step_state *state)
{
	g_autoptr(GPtrArray) depends = strings_new();

	strings_add_all(depends, strings_vector(state->result.dependencies->depends));
	if (build->options->match)
		match_loosen_pins(state->output, depends);
	for (guint i = 0; i < state->setup.ties->len; i++) {
		const struct package_record *tie =
			((const struct env_package *)state->setup.ties->pdata[i])->record;

		strings_addf(depends, "%s %s %s", tie->name, tie->version, tie->build);
	}
	return json_from_strings(depends);
}

/* A solver prefers the variant that tracks the fewest features. */
static void add_track_features(json_t *index, const struct output *output)
{
	int64_t count = output->recipe->down_prioritize;
	g_autoptr(GPtrArray) features = strings_new();

	for (int64_t i = 0; i < MIN(ABS(count), 10000); i++)
		strings_addf(features, "%s-p-%d", output->name, (int)i);
	g_autofree char *text = strings_join(features, " ");

	json_set_text(index, "track_features", features->len ? text : NULL);
}

static void add_platform(json_t *index, const struct output *output)
{
	if (output->noarch == NOARCH_NONE) {
		g_autofree char *system = g_strndup(output->subdir, strcspn(output->subdir, "-"));

		json_set_text(index, "platform", system);
		json_set_text(index, "arch", platform_arch(output->subdir));
	}
	if (output->noarch == NOARCH_GENERIC)
		json_set_text(index, "noarch", "generic");
	else if (output->noarch == NOARCH_PYTHON ||
		 output->recipe->packing.python.version_independent)
		json_set_text(index, "noarch", "python");
}

static json_t *index_json_new(const struct build *build, const struct step_state *state,
			      const char *icon)
{
	const struct output *output = state->output;
	json_t *index = json_pack("{ss ss ss sI ss sI so}", "name", output->name, "version",
				  output->version, "build", output->build_string, "build_number",
				  (json_int_t)output->build_number, "subdir", output->subdir,
				  "timestamp", (json_int_t)state->setup.timestamp * 1000, "depends",
				  final_depends(build, state));

	if (state->result.dependencies->constrains->len)
		json_object_set_new(index, "constrains",
				    json_from_strings(state->result.dependencies->constrains));
	json_object_set(index, RECORD_EXTRAS, state->result.dependencies->extras);
	if (output->recipe->flags)
		json_object_set_new(index, "flags", json_from_strings(output->recipe->flags));
	add_platform(index, output);
	add_track_features(index, output);
	json_set_text(index, "license", output->recipe->about.license);
	json_set_text(index, "license_family", output->recipe->about.license_family);
	json_set_text(index, "python_site_packages_path",
		      output->recipe->packing.python.site_packages);
	json_object_update(index, output->recipe->index_members);
	json_set_text(index, "icon", icon);
	return index;
}

/* A record that older clients would misread says so, and keeps to what newer ones accept. */
static struct package_record *index_record_new(const struct build *build,
					       const struct step_state *state, const char *icon,
					       GError **error)
{
	g_autoptr(json_t) index = index_json_new(build, state, icon);
	g_autoptr(PackageRecord) record = package_record_from_json(index);

	if (!package_record_needs_v3(record))
		return g_steal_pointer(&record);
	if (!package_record_check_v3(record, error))
		return or_null(
			fail_context(error, "in a package with conditions, extras or flags"));
	g_autoptr(json_t) marked = json_copy(index);

	json_object_set_new(marked, "schema_version", json_integer(3));
	return package_record_from_json(marked);
}

/* --extra-meta as an object. */
static json_t *extra_meta_new(const struct build_options *options)
{
	json_t *meta = json_object();

	for (const char *const *pair = options->extra_meta; pair && *pair; pair++) {
		g_auto(GStrv) parts = g_strsplit(*pair, "=", 2);

		json_object_set_new(meta, parts[0], json_text(parts[1]));
	}
	return meta;
}

/* `channels` is a string list. */
static json_t *about_json_new(const struct build *build, const struct step_state *state,
			      const GPtrArray *channels)
{
	const struct recipe *recipe = state->output->recipe;
	g_autoptr(json_t) extra = json_object();
	json_t *about = json_object();

	json_set_text(about, "home", recipe->about.homepage);
	json_set_text(about, "dev_url", recipe->about.repository);
	json_set_text(about, "doc_url", recipe->about.documentation);
	json_set_text(about, "license", recipe->about.license);
	json_set_text(about, "license_family", recipe->about.license_family);
	json_set_text(about, "summary", recipe->about.summary);
	json_set_text(about, "description", recipe->about.description);
	json_object_update(about, recipe->about.others);
	if (channels->len)
		json_object_set_new(about, "channels", json_from_strings(channels));
	json_object_update(extra, recipe->extra);
	json_object_update_new(extra, extra_meta_new(build->options));
	if (state->setup.provenance->sources->len)
		json_object_set_new(extra, "upstream", provenance_commits(state->setup.provenance));
	if (json_object_size(extra))
		json_object_set(about, "extra", extra);
	return about;
}

void metadata_free(struct metadata *metadata)
{
	if (!metadata)
		return;
	package_record_unref(metadata->index);
	g_ptr_array_unref(metadata->info_files);
	g_ptr_array_unref(metadata->extra_files);
	g_free(metadata->digest);
	g_free(metadata);
}

static bool add_recipe_file(struct metadata *metadata, const char *source, const char *name,
			    GBytes *content, GError **error)
{
	g_autofree char *path = path_join("info/recipe", name);
	struct member *member = members_add_file(metadata->info_files, path, source, error);

	if (!member || !content)
		return member != NULL;
	member->content = g_bytes_ref(content);
	member->size = g_bytes_get_size(member->content);
	g_clear_pointer(&member->source, g_free);
	return true;
}

static bool add_recipe_folder(struct metadata *metadata, const struct step_state *state,
			      GError **error)
{
	g_autofree char *name = g_path_get_basename(state->output->recipe_path);
	bool is_template = state->output->recipe->is_template;

	for (guint i = 0; i < state->setup.folder->digests->pairs->len; i++) {
		const struct text_pair *file = state->setup.folder->digests->pairs->pdata[i];
		g_autofree char *source = path_join(state->output->recipe_dir, file->key);

		if (!recipe_file_is_hidden(file->key) &&
		    !(is_template && str_equal(file->key, name)) &&
		    !add_recipe_file(metadata, source, file->key,
				     recipe_folder_content(state->setup.folder, file->key), error))
			return false;
	}
	return add_recipe_file(metadata, state->output->recipe_path,
			       is_template ? STORED_TEMPLATE : STORED_RECIPE,
			       recipe_folder_content(state->setup.folder, name), error);
}

static GPtrArray *channels_used(const struct build *build, const struct step_state *state,
				GError **error)
{
	struct package_sources sources = { .channel_sources =
						   variant_channel_sources(state->output) };

	if (!step_used_servers(state))
		return strings_new();
	return solver_public_channels(build->solver, &sources, error);
}

static json_t *rendered_recipe(const struct build *build, const struct step_state *state,
			       const GPtrArray *channels, int level)
{
	json_t *rendered = output_to_json(state->output);
	json_t *configuration = json_object_get(rendered, "build_configuration");
	g_autofree char *time = str_utc_time(state->setup.timestamp);

	json_object_set_new(configuration, "channels", json_from_strings(channels));
	json_set_text(configuration, "timestamp", time);
	json_object_set_new(
		configuration, "packaging_settings",
		json_pack("{ss si}", "archive_type", "conda", "compression_level", level));
	json_object_set(rendered, "finalized_dependencies", state->result.dependencies->finalized);
	json_object_set_new(rendered, "finalized_sources", sources_finalized(state->setup.sources));
	if (state->staging) {
		json_object_set(rendered, "finalized_cache_dependencies",
				state->staging->result.dependencies->finalized);
		json_object_set_new(rendered, "finalized_cache_sources",
				    sources_finalized(state->staging->setup.sources));
	}
	json_object_set_new(rendered, "system_tools",
			    json_pack("{ss}", PKGTOOL_NAME, PKGTOOL_VERSION));
	json_object_set_new(rendered, "extra_meta", extra_meta_new(build->options));
	return rendered;
}

/* What `rebuild` needs beyond the dependencies and sources in rendered_recipe.yaml. */
static json_t *build_record(const struct step_state *state, int level)
{
	const struct step_state *staging = state->staging;
	json_t *record = json_pack("{si so ss si}", "format", BUILD_RECORD_FORMAT, "output",
				   output_save(state->output), "workspace",
				   state->setup.workspace_name, "compression_level", level);

	if (staging)
		json_object_set_new(record, "stage",
				    json_pack("{so}", "output", output_save(staging->output)));
	return record;
}

/* Call it when the recipe's files are the only ones in `metadata`. */
static void add_stored_copies(struct metadata *metadata, const struct build *build,
			      const struct step_state *state, const GPtrArray *channels)
{
	g_autoptr(StoredCopies) copies = stored_copies_new(build, state, metadata->info_files);
	g_autoptr(json_t) about = about_json_new(build, state, channels);
	g_autoptr(json_t) rendered = rendered_recipe(build, state, channels, metadata->level);
	g_autoptr(json_t) record = build_record(state, metadata->level);
	g_autoptr(TextMap) programs = stored_tests_programs(state->setup.tests_yaml);

	stored_copies_add(copies, "info/about.json", about);
	stored_copies_add_text(copies, STORED_VARIANT_PATH, state->output->hash_input);
	stored_copies_add_text(copies, STORED_TESTS_PATH, state->setup.tests_yaml);
	stored_copies_add_files(copies, programs);
	stored_copies_add(copies, "info/recipe/variant_config.yaml", state->output->variant);
	stored_copies_add(copies, "info/recipe/rendered_recipe.yaml", rendered);
	stored_copies_add(copies, "info/" BUILD_RECORD_FILE, record);
	stored_copies_warn(copies);
}

/* Sets `name` to what the index calls it, if there is one. */
static bool add_icon(struct metadata *metadata, const struct step_state *state, char **name,
		     GError **error)
{
	const char *icon = state->output->recipe->about.icon;
	g_autofree char *tidy =
		icon ? g_canonicalize_filename(icon, state->setup.folder->path) : NULL;
	const char *within = tidy ? path_within(tidy, state->setup.folder->path) : NULL;
	GBytes *content = within ? recipe_folder_content(state->setup.folder, within) : NULL;

	if (!content)
		return !icon ||
		       fail(error, ERR_INVALID,
			    "the icon %s is too large, or no file in the recipe's folder", icon);
	size_t size;
	const void *bytes = g_bytes_get_data(content, &size);
	g_autofree char *digest = hash_bytes(HASH_MD5, bytes, size);

	members_add_bytes(metadata->info_files, "info/icon.png", bytes, size);
	*name = g_strconcat(digest, ".png", NULL);
	return true;
}

static bool describe(struct metadata *metadata, const struct build *build,
		     const struct step_state *state, GError **error)
{
	g_autoptr(GPtrArray) channels = channels_used(build, state, error);

	if (!channels || !add_recipe_folder(metadata, state, error))
		return false;
	add_stored_copies(metadata, build, state, channels);
	g_autofree char *provenance = provenance_text(state->setup.provenance, PKGTOOL_VERSION);
	const struct run_exports *exports = state->result.dependencies->run_exports;
	g_autoptr(json_t) exports_json = exports ? run_exports_to_json(exports) : NULL;
	g_autofree char *icon = NULL;

	if (!add_icon(metadata, state, &icon, error))
		return false;
	metadata->index = index_record_new(build, state, icon, error);
	members_add_text(metadata->info_files, "info/" PROVENANCE_FILE, provenance);
	listed_patches_store(metadata->info_files, state);
	if (exports)
		members_add_json(metadata->info_files, "info/run_exports.json", exports_json);
	return metadata->index != NULL;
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
		const char *digest = name ? text_map_get(state->setup.folder->digests, name) : NULL;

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
		g_autoptr(Provenance) provenance = provenance_parse(text, size, member->path, NULL);

		if (provenance && (provenance->sources->len || provenance->indirect->len))
			members_add_bytes(metadata->extra_files, path, text, size);
	}
}

static char *digest_of(const struct metadata *metadata, const struct step_state *state)
{
	g_autoptr(Hasher) hasher = hasher_new(HASH_SHA256);
	g_autoptr(json_t) facts =
		json_pack("[s O o i]", state->result.key, metadata->index->stored,
			  json_from_text_map(state->setup.folder->digests), metadata->level);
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
