#include "steps/test_setup.h"

#include "base/redact.h"
#include "base/str.h"
#include "conda/paths.h"

static json_t *describe_siblings(const struct step *step)
{
	json_t *paths = json_array();

	for (guint i = 0; i < step->test_siblings->len; i++) {
		g_autofree char *path = output_package_path(
			((const struct step *)step->test_siblings->pdata[i])->output);

		json_array_append_new(paths, json_text(path));
	}
	return paths;
}

static void add_env(json_t *setup, const struct text_map *env)
{
	g_autoptr(json_t) withheld = json_array();

	for (guint i = 0; env && i < env->pairs->len; i++) {
		const struct text_pair *pair = env->pairs->pdata[i];
		g_autofree char *public =
			name_is_of_secret(pair->key) ? NULL : redact_message(pair->value);

		json_set_text(json_object_member(setup, "env"), pair->key, public);
		if (!str_equal(public, pair->value))
			json_array_append_new(withheld, json_text(pair->key));
	}
	if (json_array_size(withheld))
		json_object_set(setup, "withheld", withheld);
}

/* A package does not store these tests, so a build that skips them must say how they would end. */
static json_t *find_content_faults(const struct build *build, const struct step_state *state)
{
	g_autoptr(GPtrArray) findings = findings_new();
	g_autoptr(GError) failure = NULL;
	json_t *faults = json_array();

	if (!build->options->skip_tests)
		return faults;
	g_autoptr(GPtrArray) paths = package_paths_read(step_package(state)->path, &failure);

	if (!paths)
		json_array_append_new(faults, json_text(failure->message));
	else
		step_check_contents(state, paths, findings);
	for (guint i = 0; i < findings->len; i++)
		json_array_append_new(faults,
				      json_text(((struct finding *)findings->pdata[i])->message));
	return faults;
}

json_t *test_setup_describe(const struct build *build, const struct step_state *state)
{
	const struct step *step = state->step;

	if (!step_delivers_package(state) || !(step_has_tests(step) || step_tests_contents(step)))
		return NULL;
	json_t *setup =
		json_pack("{so ss si sI sf}", "siblings", describe_siblings(step), "platform",
			  state->output->host_platform, "retries", step->settings.test_retries,
			  "memory_limit", (json_int_t)step->settings.memory_limit, "timeout_s",
			  step->settings.timeout_s);

	add_env(setup, build->project->env.of_scripts);
	if (step_tests_contents(step))
		json_object_set_new(setup, "content_faults", find_content_faults(build, state));
	return setup;
}

static GPtrArray *list_of(const json_t *json, const char *key)
{
	return json_object_get(json, key) ? json_to_strings(json_object_get(json, key)) : NULL;
}

struct test_setup test_setup_read(const json_t *json)
{
	return (struct test_setup){
		.siblings = list_of(json, "siblings"),
		.platform = g_strdup(json_get_text(json, "platform")),
		.env = json_to_text_map(json_object_get(json, "env")),
		.withheld = list_of(json, "withheld"),
		.content_faults = list_of(json, "content_faults"),
		.retries = (int)CLAMP(json_get_int(json, "retries"), 0, MOST_TEST_RETRIES),
		.memory_limit = (uint64_t)MAX(json_get_int(json, "memory_limit"), 0),
		.timeout_s = json_number_value(json_object_get(json, "timeout_s")),
	};
}

void test_setup_clear(struct test_setup *setup)
{
	g_clear_pointer(&setup->siblings, g_ptr_array_unref);
	g_clear_pointer(&setup->withheld, g_ptr_array_unref);
	g_clear_pointer(&setup->content_faults, g_ptr_array_unref);
	text_map_free(setup->env);
	g_free(setup->platform);
}
