#include "recipe/saved_output.h"
#include "base/str.h"
#include "conda/platform.h"
#include "recipe/v1/identity.h"
#include "recipe/v1/lower.h"
#include "recipe/v1/values.h"

#define MEMBER(name)                                                                               \
	{                                                                                          \
#name, offsetof(struct output, name)                                               \
	}

struct saved_member {
	const char *key;
	size_t offset;
};

static const struct saved_member texts[] = {
	MEMBER(name),        MEMBER(version),    MEMBER(build_string),   MEMBER(hash),
	MEMBER(hash_prefix), MEMBER(hash_input), MEMBER(build_platform), MEMBER(recipe_name),
};

static const struct saved_member objects[] = {
	MEMBER(variant),
	MEMBER(used),
	{ "recipe", offsetof(struct output, rendered) },
};

json_t *output_save(const struct output *output)
{
	json_t *saved =
		json_pack("{ss so sI sb sb}", "host_platform", output->host_platform, "subpackages",
			  output_subpackages_json(output), "build_number",
			  (json_int_t)output->build_number, "is_staging", output->is_staging,
			  "inherits_run_exports", output->inherits_run_exports);

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		json_set_text(saved, texts[i].key,
			      G_STRUCT_MEMBER(char *, output, texts[i].offset));
	for (size_t i = 0; i < G_N_ELEMENTS(objects); i++)
		json_object_set(saved, objects[i].key,
				G_STRUCT_MEMBER(json_t *, output, objects[i].offset));
	return saved;
}

static bool restore_subpackages(struct output *output, json_t *all, GError **error)
{
	const char *name;
	json_t *entry;

	if (!json_is_object(all))
		return fail(error, ERR_INVALID, "'subpackages' is missing");
	json_object_foreach(all, name, entry)
		output_set_subpackage(
			output, &(struct subpackage){ name, json_get_text(entry, "version") ?: "",
						      json_get_text(entry, "build_string") ?: "" });
	return true;
}

static bool restore_members(struct output *output, const json_t *saved, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		const char *text = json_get_text(saved, texts[i].key);

		if (!text)
			return fail(error, ERR_INVALID, "'%s' is missing", texts[i].key);
		G_STRUCT_MEMBER(char *, output, texts[i].offset) = g_strdup(text);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(objects); i++) {
		const json_t *object = json_object_get(saved, objects[i].key);

		if (!json_is_object(object))
			return fail(error, ERR_INVALID, "'%s' is missing", objects[i].key);
		G_STRUCT_MEMBER(json_t *, output, objects[i].offset) = json_deep_copy(object);
	}
	return restore_subpackages(output, json_object_get(saved, "subpackages"), error);
}

/* These become parts of paths. */
static bool check_names(const struct output *output, GError **error)
{
	if (!platform_is_known(output->host_platform) || !platform_is_known(output->build_platform))
		return fail(error, ERR_INVALID, "a platform is unknown");
	if (!str_is_hex(output->hash, IDENTITY_HASH_DIGITS))
		return fail(error, ERR_INVALID, "the hash is malformed");
	return check_package_name(output->name, error) && check_version(output->version, error) &&
	       check_build_string(output->build_string, error);
}

struct output *output_restore(const json_t *saved, const char *recipe_path,
			      const struct output *staging, GError **error)
{
	g_autoptr(Recipe) recipe = recipe_lower(json_object_get(saved, "recipe"), NULL);
	g_autoptr(Output) output =
		output_new(recipe, json_get_text(saved, "host_platform") ?: "", recipe_path);

	if (!restore_members(output, saved, error) || !check_names(output, error))
		return or_null(fail_context(error, "the recorded output is damaged"));
	output->build_number = json_get_int(saved, "build_number");
	output->is_staging = json_get_bool(saved, "is_staging");
	output->inherits_run_exports = json_get_bool(saved, "inherits_run_exports");
	output->staging = staging;
	return g_steal_pointer(&output);
}
