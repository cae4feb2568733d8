#include "steps/listed_patches.h"

#include "base/str.h"
#include "pack/member.h"

static void store_from(GPtrArray *members, const struct source *source, GPtrArray *stored)
{
	for (guint i = 0; i < source->patches->len; i++) {
		const struct source_patch *patch = source->patches->pdata[i];
		g_autofree char *path = listed_patch_stored_path(patch->sha256);

		if (!patch->is_listed || strings_contain(stored, path))
			continue;
		strings_add(stored, path);
		members_add_bytes(members, path, patch->content->text, patch->content->size);
	}
}

void listed_patches_store(GPtrArray *members, const struct step_state *state)
{
	g_autoptr(GPtrArray) stored = strings_new();

	for (; state; state = state->staging)
		for (guint i = 0; i < state->setup.sources->len; i++)
			store_from(members, state->setup.sources->pdata[i], stored);
}

static void add_stored(GPtrArray *files, const struct provenance_source *source,
		       const char *package)
{
	for (guint i = 0; i < source->listed_patches->len; i++) {
		const struct provenance_patch *patch = source->listed_patches->pdata[i];
		g_autofree char *name = str_is_hex(patch->sha256 ?: "", 64)
						? listed_patch_stored_path(patch->sha256)
						: NULL;
		g_autofree char *path = name ? path_join(package, name) : NULL;

		if (path && fs_is_file(path))
			strings_add_unique(files, path);
	}
}

struct source_spec *listed_patches_restore(const struct source_spec *spec, const char *commit,
					   const struct provenance *provenance, const char *package)
{
	g_autoptr(GPtrArray) files = strings_new();
	g_autoptr(json_t) json = json_deep_copy(spec->stored);

	for (guint i = 0; i < provenance->sources->len; i++) {
		const struct provenance_source *source = provenance->sources->pdata[i];

		if (str_equal(source->commit, commit))
			add_stored(files, source, package);
	}
	strings_add_all(files, strings_vector(spec->patches));
	json_object_set_new(json, "patches", json_from_strings(files));
	return source_spec_from_json(json, NULL);
}
