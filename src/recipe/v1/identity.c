#include "recipe/v1/identity.h"

#include "base/hash.h"
#include "base/json_places.h"
#include "base/str.h"
#include "recipe/expr/value.h"
#include "recipe/output/requirement.h"
#include "recipe/output/variant.h"
#include "recipe/v1/lower.h"
#include "recipe/v1/values.h"

static void add_virtual_packages(json_t *variant, const GPtrArray *run)
{
	for (guint i = 0; i < run->len; i++) {
		const struct requirement *item = run->pdata[i];

		if (item->kind != REQUIREMENT_SPEC || !g_str_has_prefix(item->text, "__"))
			continue;
		g_autofree char *key = variant_key_normalise(item->name);

		json_set_text(variant, key, item->text);
	}
}

static json_t *make_variant(const struct output *output, const json_t *pinned)
{
	g_autoptr(GPtrArray) ignored =
		json_to_strings(rendered_get(output->rendered, "build.variant.ignore_keys"));
	json_t *variant = json_copy(output->used);

	if (output->staging)
		json_object_update_missing(variant, output->staging->variant);
	json_set_text(variant, "target_platform", output->subdir);
	add_virtual_packages(variant, output->recipe->requirements[REQUIRES_RUN]);
	if (output->noarch == NOARCH_PYTHON)
		json_object_del(variant, "python");
	for (guint i = 0; i < ignored->len; i++) {
		g_autofree char *key = variant_key_normalise(ignored->pdata[i]);

		json_object_del(variant, key);
	}
	json_object_update(variant, (json_t *)pinned);
	return variant;
}

/* Python's json.dumps with sorted keys and raw UTF-8, which is also jansson's default layout. */
static char *make_hash_input(const json_t *variant)
{
	size_t size = json_dumpb(variant, NULL, 0, JSON_SORT_KEYS);
	char *text = g_malloc0(size + 1);

	json_dumpb(variant, text, size, JSON_SORT_KEYS);
	return text;
}

static void append_short_version(GString *text, const json_t *value, int components)
{
	g_autofree char *version = value_text(value);

	for (const char *c = version; *c && *c != ' '; c++) {
		if (*c == '.' && --components == 0)
			break;
		if (g_ascii_isalnum(*c))
			g_string_append_c(text, *c);
	}
}

static char *make_hash_prefix(const struct output *output)
{
	static const struct {
		const char *key, *letters;
		int components;
	} languages[] = {
		{ "numpy", "np", 2 }, { "python", "py", 2 }, { "perl", "pl", 3 },
		{ "lua", "lua", 2 },  { "r_base", "r", 2 },  { "r", "r", 2 },
	};
	const char *previous = NULL;

	if (output->noarch == NOARCH_PYTHON)
		return g_strdup("py");
	GString *prefix = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(languages); i++) {
		const json_t *value = json_object_get(output->variant, languages[i].key);

		if (!value || str_equal(previous, languages[i].letters))
			continue;
		previous = languages[i].letters;
		append_short_version(g_string_append(prefix, previous), value,
				     languages[i].components);
	}
	return g_string_free(prefix, false);
}

static char *make_build_string(const struct output *output, GError **error)
{
	const json_t *written = rendered_get(output->rendered, "build.string");
	g_autoptr(json_t) late =
		json_pack("{ss sI ss}", "hash", output->hash, "build_number",
			  (json_int_t)output->build_number, "target_platform", output->subdir);
	struct location where = json_places_find(output->recipe->places, written);
	g_autofree char *text =
		written ? expand_late(output,
				      (struct written_text){ json_string_value(written), where },
				      late, error)
			: g_strdup("");

	if (!text)
		return NULL;
	if (!*g_strstrip(text))
		return g_strdup_printf("%sh%s_%" G_GINT64_FORMAT, output->hash_prefix, output->hash,
				       output->build_number);
	if (!check_build_string(text, error))
		return or_null(fail_invalid_at(error, where));
	return g_steal_pointer(&text);
}

bool identity_assign(struct output *output, const json_t *pinned, GError **error)
{

	output->variant = make_variant(output, pinned);
	output->hash_input = make_hash_input(output->variant);
	output->hash = hash_text(HASH_SHA1, output->hash_input);
	output->hash[IDENTITY_HASH_DIGITS] = '\0';
	output->hash_prefix = make_hash_prefix(output);
	output->build_string = make_build_string(output, error);
	json_set_text(rendered_get(output->rendered, "build"), "string", output->build_string);
	return output->build_string != NULL;
}
