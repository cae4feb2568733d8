#include "steps/index_json.h"

#include "base/str.h"
#include "conda/platform.h"
#include "conda/provenance.h"
#include "steps/match.h"

static void copy_member(json_t *to, const char *key, const struct output *output, const char *path)
{
	json_t *value = output_get(output, path);

	if (value && !json_is_null(value))
		json_object_set(to, key, value);
}

static json_t *final_depends(const struct build *build, const struct step_state *state)
{
	g_autoptr(GPtrArray) depends = strings_new();

	strings_add_all(depends, strings_vector(state->dependencies->depends));
	if (build->options->match)
		match_loosen_pins(state->output, depends);
	for (guint i = 0; i < state->ties->len; i++) {
		const json_t *tie = ((const struct local_package *)state->ties->pdata[i])->record;

		strings_addf(depends, "%s %s %s", json_get_text(tie, "name"),
			     json_get_text(tie, "version"), json_get_text(tie, "build"));
	}
	return json_from_strings(depends);
}

/* A solver prefers the variant that tracks the fewest features. */
static void add_track_features(json_t *index, const struct output *output)
{
	json_int_t count =
		json_integer_value(output_get(output, "build.variant.down_prioritize_variant"));
	g_autoptr(GPtrArray) features = strings_new();

	for (json_int_t i = 0; i < MIN(ABS(count), 10000); i++)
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
		 json_is_true(output_get(output, "build.python.version_independent")))
		json_set_text(index, "noarch", "python");
}

json_t *index_json_new(const struct build *build, const struct step_state *state)
{
	const struct output *output = state->output;
	json_t *index = json_pack("{ss ss ss sI ss sI so}", "name", output->name, "version",
				  output->version, "build", output->build_string, "build_number",
				  (json_int_t)output->build_number, "subdir", output->subdir,
				  "timestamp", (json_int_t)state->timestamp * 1000, "depends",
				  final_depends(build, state));

	if (state->dependencies->constrains->len)
		json_object_set_new(index, "constrains",
				    json_from_strings(state->dependencies->constrains));
	add_platform(index, output);
	add_track_features(index, output);
	copy_member(index, "license", output, "about.license");
	copy_member(index, "license_family", output, "about.license_family");
	copy_member(index, "python_site_packages_path", output, "build.python.site_packages_path");
	return index;
}

json_t *extra_meta_new(const struct build_options *options)
{
	json_t *meta = json_object();

	for (const char *const *pair = options->extra_meta; pair && *pair; pair++) {
		g_auto(GStrv) parts = g_strsplit(*pair, "=", 2);

		json_object_set_new(meta, parts[0], json_text(parts[1]));
	}
	return meta;
}

json_t *about_json_new(const struct build *build, const struct step_state *state,
		       const GPtrArray *channels)
{
	static const char *const fields[][2] = {
		{ "home", "about.homepage" },
		{ "dev_url", "about.repository" },
		{ "doc_url", "about.documentation" },
		{ "license", "about.license" },
		{ "license_family", "about.license_family" },
		{ "summary", "about.summary" },
		{ "description", "about.description" },
	};
	g_autoptr(json_t) upstream = provenance_upstreams(state->provenance);
	g_autoptr(json_t) extra = json_object();
	json_t *about = json_object();

	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
		copy_member(about, fields[i][0], state->output, fields[i][1]);
	if (channels->len)
		json_object_set_new(about, "channels", json_from_strings(channels));
	json_object_update(extra, output_get(state->output, "extra"));
	json_object_update_new(extra, extra_meta_new(build->options));
	if (json_object_size(upstream))
		json_object_set(extra, "upstream", upstream);
	if (json_object_size(extra))
		json_object_set(about, "extra", extra);
	return about;
}
