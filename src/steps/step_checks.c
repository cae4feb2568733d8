#include "steps/step_checks.h"

#include "base/about.h"
#include "base/archive/extract.h"
#include "base/report.h"
#include "base/str.h"
#include "conda/match_spec.h"
#include "steps/step_package.h"
#include "steps/step_script.h"

#define MOST_SHOWN 20

static json_t *read_paths(const char *package, GError **error)
{
	g_autoptr(PackageInfo) info = package_info_read(package, STRV(PACKAGE_PATHS_FILES), error);

	return info ? package_info_paths(info, error) : NULL;
}

static const char *package_name(const struct local_package *package)
{
	return json_get_text(package->record, "name");
}

/* Adds those of `candidates` that `package` depends on, directly or not. */
static void add_dependencies(GPtrArray *found, const struct local_package *package,
			     const GPtrArray *candidates)
{
	const json_t *depends = json_object_get(package->record, "depends");

	for (size_t i = 0; i < json_array_size(depends); i++) {
		g_autoptr(MatchSpec) spec =
			match_spec_parse(json_string_value(json_array_get(depends, i)), NULL);

		for (guint j = 0; spec && j < candidates->len; j++) {
			struct local_package *candidate = candidates->pdata[j];

			if (!match_spec_matches_record(spec, candidate->record) ||
			    g_ptr_array_find(found, candidate, NULL))
				continue;
			g_ptr_array_add(found, candidate);
			add_dependencies(found, candidate, candidates);
		}
	}
}

static bool find_overlap(const struct step_state *state, GHashTable *own,
			 const struct local_package *other, GPtrArray *findings, GError **error)
{
	g_autoptr(json_t) paths = read_paths(other->path, error);
	const char *first = NULL;
	unsigned count = 0;

	for (size_t i = 0; i < json_array_size(paths); i++) {
		const char *path = json_get_text(json_array_get(paths, i), "_path");

		if (g_hash_table_contains(own, path) && count++ == 0)
			first = path;
	}
	g_autofree char *more =
		count > 1 ? g_strdup_printf(" (and %u more)", count - 1) : g_strdup("");

	if (first)
		findings_add(findings, first, true,
			     "%s%s is in both %s and %s, which it depends on; leave it out of one "
			     "with build.files",
			     first, more, state->output->name, package_name(other));
	return paths != NULL;
}

static bool check_overlaps(const struct step_state *state, const json_t *paths,
			   const GPtrArray *siblings, GPtrArray *findings, GError **error)
{
	g_autoptr(GHashTable) own = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) needed = g_ptr_array_new();

	add_dependencies(needed, &state->package, siblings);
	for (size_t i = 0; needed->len && i < json_array_size(paths); i++)
		g_hash_table_add(own, (gpointer)json_get_text(json_array_get(paths, i), "_path"));
	for (guint i = 0; i < needed->len; i++) {
		guint before = findings->len;

		if (!str_equal(package_name(needed->pdata[i]), state->output->name) &&
		    !find_overlap(state, own, needed->pdata[i], findings, error))
			return false;
		if (findings->len > before)
			break;
	}
	return true;
}

static bool restore_host_records(const struct step_state *state, const char *prefix, GError **error)
{
	if (!state)
		return true;
	g_autofree char *archive = path_join(state->kept, KEPT_HOST_RECORDS);
	g_autofree char *records = path_join(prefix, "conda-meta");

	return restore_host_records(state->stage, prefix, error) &&
	       (!fs_exists(archive) || extract_archive(archive, records, error));
}

/* For when a file seems missing: a run requirement need not be in the host environment. */
static bool check_against_run_environment(const struct build *build, const struct step_state *state,
					  const GPtrArray *siblings, struct link_check check,
					  GPtrArray *findings, GError **error)
{
	const struct package_sources sources = {
		siblings, json_get_text(state->output->used, "channel_sources"),
		build->earlier_packages
	};
	g_autoptr(Environment) run =
		solver_solve(build->solver, state->dependencies->depends, &sources, NULL);
	g_autoptr(GPtrArray) paths = run ? solver_fetch(build->solver, run, NULL) : NULL;
	g_autoptr(GArray) others = g_array_copy((GArray *)check.others);
	bool in_doubt;

	for (guint i = 0; paths && i < paths->len; i++) {
		const struct env_package *package = run->packages->pdata[i];

		g_array_append_vals(others,
				    &(struct known_package){ package->name, paths->pdata[i] }, 1);
	}
	check.others = others;
	return check_links(&check, findings, &in_doubt, error);
}

/* Sets `asked_channels` if the findings depend on more than this run's packages. */
static bool check_payload_links(const struct build *build, struct step_state *state,
				const GPtrArray *siblings, GPtrArray *findings,
				bool *asked_channels, GError **error)
{
	g_autofree char *host = g_strconcat(state->kept, "-host", NULL);
	g_autoptr(GArray) others = g_array_new(false, false, sizeof(struct known_package));
	guint earlier_findings = findings->len;

	for (guint i = 0; i < siblings->len; i++) {
		const struct local_package *sibling = siblings->pdata[i];

		g_array_append_vals(
			others, &(struct known_package){ package_name(sibling), sibling->path }, 1);
	}
	struct link_check check = { .payload = step_payload(build, state, error),
				    .build = output_get(state->output, "build"),
				    .depends = json_object_get(state->package.record, "depends"),
				    .finalized = state->dependencies->finalized,
				    .host_prefix = host,
				    .others = others };

	if (!check.payload || !restore_host_records(state, host, error) ||
	    !check_links(&check, findings, asked_channels, error))
		return false;
	if (!*asked_channels)
		return true;
	g_ptr_array_set_size(findings, (gint)earlier_findings);
	return check_against_run_environment(build, state, siblings, check, findings, error);
}

static struct size_budget budget_of(const struct build *build, const struct step_state *state)
{
	struct size_budget given = build->options->budget, own = state->step->settings.budget;

	return (struct size_budget){ given.file ? given.file : own.file,
				     given.package ? given.package : own.package };
}

/* {"errors": [...], "warnings": [...]} */
static json_t *run_checks(const struct build *build, struct step_state *state,
			  const GPtrArray *siblings, bool *asked_channels, GError **error)
{
	g_autoptr(json_t) paths = read_paths(state->package.path, error);
	g_autoptr(GPtrArray) findings = findings_new();
	const json_t *tests =
		build->options->skip_tests ? NULL : output_get(state->output, "tests");

	if (!paths || !check_overlaps(state, paths, siblings, findings, error))
		return NULL;
	/* Without a package that it depends on, every link into that package would seem broken. */
	if (!state->step->lacks_run_needs &&
	    !check_payload_links(build, state, siblings, findings, asked_channels, error))
		return NULL;
	check_sizes(paths, (uint64_t)json_get_int(state->package.record, "size"),
		    budget_of(build, state), findings);
	for (size_t i = 0; i < json_array_size(tests); i++) {
		const json_t *contents =
			json_object_get(json_array_get(tests, i), "package_contents");

		if (contents)
			check_package_contents(contents, paths, findings);
	}
	json_t *verdict = json_pack("{s[] s[]}", "errors", "warnings");

	for (guint i = 0; i < findings->len; i++) {
		const struct finding *finding = findings->pdata[i];

		json_array_append_new(
			json_object_get(verdict, finding->is_error ? "errors" : "warnings"),
			json_text(finding->message));
	}
	return verdict;
}

/* The package's bytes stand for its recipe too, which it carries. */
static char *verdict_key(const struct build *build, const struct step_state *state,
			 const GPtrArray *siblings)
{
	struct size_budget budget = budget_of(build, state);
	g_autoptr(json_t) inputs =
		json_pack("[s s O I I b b]", "checks", PKGTOOL_VERSION, state->package.record,
			  (json_int_t)budget.file, (json_int_t)budget.package,
			  build->options->skip_tests, state->step->lacks_run_needs);

	for (guint i = 0; i < siblings->len; i++)
		json_array_append(inputs,
				  ((const struct local_package *)siblings->pdata[i])->record);
	return json_sha256(inputs);
}

static GPtrArray *first_messages(const json_t *messages)
{
	GPtrArray *shown = json_to_strings(messages);
	guint more = strings_keep_first(shown, MOST_SHOWN);

	if (more)
		strings_addf(shown, "%u more like these are listed in " SET_FILE, more);
	return shown;
}

static bool announce(const struct build *build, struct step_state *state, json_t *verdict,
		     GError **error)
{
	json_t *errors = json_object_get(verdict, "errors"),
	       *warnings = json_object_get(verdict, "warnings");

	if (build->options->strict) {
		json_array_extend(errors, warnings);
		json_array_clear(warnings);
	}
	g_autoptr(GPtrArray) shown_warnings = first_messages(warnings);
	g_autoptr(GPtrArray) shown_errors = first_messages(errors);
	g_autofree char *text = strings_join(shown_errors, "\n  ");

	for (guint i = 0; i < shown_warnings->len; i++)
		report_warning("%s: %s", state->step->id, (const char *)shown_warnings->pdata[i]);
	if (shown_warnings->len || shown_errors->len)
		json_object_set(state->report, "checks", verdict);
	return !shown_errors->len ||
	       fail(error, ERR_FAILED, "step %s failed its checks:\n  %s", state->step->id, text);
}

bool step_check(const struct build *build, struct step_state *state, GError **error)
{
	g_autoptr(GPtrArray) siblings = build_local_packages(build, state->step->run_needs);
	g_autofree char *key = verdict_key(build, state, siblings);
	g_autoptr(json_t) verdict = step_cache_fetch(build->cache, key, NULL);
	bool asked_channels = false;

	if (!verdict && (verdict = run_checks(build, state, siblings, &asked_channels, error)) &&
	    !asked_channels)
		step_cache_store(build->cache, key, verdict, NULL);
	g_clear_pointer(&state->payload, payload_free);
	return verdict && announce(build, state, verdict, error);
}
