#include "steps/version_pins.h"

#include "base/str.h"
#include "query/answer.h"
#include "upstream/pins/env_section.h"

/* "1.2" is in "1.2.post3" and in "v1.2+cuda", but not in "11.2" or "1.20". */
static bool holds_version(const char *whole, const char *version)
{
	for (const char *at = whole; (at = strstr(at, version)); at++)
		if ((at == whole || (!g_ascii_isdigit(at[-1]) && at[-1] != '.')) &&
		    !g_ascii_isdigit(at[strlen(version)]))
			return true;
	return false;
}

/* Rendering does not tell which variables an output reads, so the recipe's text has to. */
static bool names_variable_of(const struct project *project, const struct step_state *state,
			      const struct pin *pin)
{
	g_autoptr(GPtrArray) names = env_section_version_names(project->versions, pin);
	g_autofree char *file = g_path_get_basename(state->output->recipe_path);
	GBytes *recipe = recipe_folder_content(state->setup.folder, file);
	size_t size = 0;
	const char *text = recipe ? g_bytes_get_data(recipe, &size) : NULL;

	/* A variable that --env sets is not among those of the scripts. */
	for (const char *const *name = strings_vector(names); text && *name; name++)
		if (text_map_get(project->env.of_scripts, *name) &&
		    g_strstr_len(text, (gssize)size, *name))
			return true;
	return false;
}

static bool gives_version(const struct project *project, const struct step_state *state,
			  const struct pin *pin)
{
	g_autofree char *key = pin_variant_key(pin, "_version");

	/* --match lends its version also to a pin whose commit it does not know. */
	if (str_empty(pin->version) || !holds_version(state->output->version, pin->version) ||
	    (project->matched && !answers_find(project->matched, pin->name, NULL)))
		return false;
	return str_equal(json_get_text(state->output->used, key), pin->version) ||
	       names_variable_of(project, state, pin);
}

static bool is_source(const struct provenance *provenance, const struct pin *pin)
{
	for (guint i = 0; i < provenance->sources->len; i++) {
		const struct provenance_source *source = provenance->sources->pdata[i];

		if (str_equal(source->name, pin->name) || str_equal(source->commit, pin->commit))
			return true;
	}
	return false;
}

/* Where two pins have one version, a package has it from the one that it is built from. */
static bool has_version_from_source(const struct project *project, const struct step_state *state,
				    const char *version)
{
	for (guint i = 0; i < project->versions->pins->len; i++) {
		const struct pin *pin = project->versions->pins->pdata[i];

		if (str_equal(pin->version, version) && is_source(state->setup.provenance, pin) &&
		    gives_version(project, state, pin))
			return true;
	}
	return false;
}

void version_pins_record(const struct project *project, const struct step_state *state)
{
	const struct versions_file *versions = project->versions;

	for (guint i = 0; versions && !state->output->is_staging && i < versions->pins->len; i++) {
		const struct pin *pin = versions->pins->pdata[i];

		if (!gives_version(project, state, pin) ||
		    has_version_from_source(project, state, pin->version))
			continue;
		g_autofree char *url = pin_portable_url(versions, pin);
		struct provenance_source *source = provenance_sources_add(
			state->setup.provenance->indirect, pin->name, url, pin->commit);

		source->describe = g_strdup(pin->describe);
		source->gives_version = true;
	}
}
