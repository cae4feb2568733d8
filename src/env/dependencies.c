/*
 * A requirement passes through here as an entry of `finalized_dependencies`: {"source": SPEC} if
 * it is as the recipe wrote it, else {"spec": SPEC} with members that say where it came from.
 */
#include "env/dependencies.h"

#include "base/parallel.h"
#include "base/str.h"
#include "conda/classic_spec.h"
#include "conda/match_spec.h"
#include "env/held.h"
#include "env/run_exports.h"
#include "recipe/output/requirement.h"
#include "recipe/output/variant.h"

/* The build or the host environment, on its way to being solved. */
struct side {
	const char *name;
	enum requirement_list list;
	json_t *entries;
	const char *platform;
	const GPtrArray *held;
	GPtrArray *requested; /* string list: the recipe's own specs, whose packages export */
	struct environment *solved;
	GError *failure;
};

typedef struct resolution {
	struct solver *solver;
	const struct dependencies_request *request;
	const struct output *output;
	struct package_sources sources;
	struct side build, host;
	GPtrArray *received; /* of struct received_export */
} Resolution;

static void side_clear(struct side *side)
{
	json_decref(side->entries);
	g_clear_pointer(&side->requested, g_ptr_array_unref);
	environment_free(side->solved);
	g_clear_error(&side->failure);
}

static void resolution_clear(struct resolution *resolution)
{
	side_clear(&resolution->build);
	side_clear(&resolution->host);
	g_ptr_array_unref(resolution->received);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Resolution, resolution_clear)

static const char *spec_of(const json_t *entry)
{
	return json_get_text(entry, "spec") ?: json_get_text(entry, "source");
}

/* Without repeats. */
static GPtrArray *specs_of(const json_t *entries)
{
	GPtrArray *specs = strings_new();

	for (size_t i = 0; i < json_array_size(entries); i++)
		strings_add_unique(specs, spec_of(json_array_get(entries, i)));
	return specs;
}

static const struct env_package *find_compatible(const struct resolution *resolution,
						 const char *name)
{
	const struct recipe *recipe = resolution->output->recipe;
	const struct dependencies *staging =
		recipe->rules.optional_pins ? NULL : resolution->request->staging;
	const struct environment *places[] = { resolution->host.solved, resolution->build.solved,
					       staging ? staging->host : NULL,
					       staging ? staging->build : NULL };
	const struct env_package *package = NULL;

	/* While host is still to be solved, its own pins can only mean build. */
	if (recipe->rules.optional_pins && recipe->requirements[REQUIRES_HOST]->len &&
	    resolution->host.solved)
		return environment_find(resolution->host.solved, name);
	for (size_t i = 0; !package && i < G_N_ELEMENTS(places); i++)
		package = places[i] ? environment_find(places[i], name) : NULL;
	return package;
}

static json_t *pin_entry(const struct requirement *pin, const char *function, const char *spec)
{
	return json_pack("{ss* so* ss* ss* ss ss}", "build", pin->build, "exact",
			 pin->exact ? json_true() : NULL, "lower_bound", pin->lower_bound,
			 "upper_bound", pin->upper_bound, function, pin->text, "spec", spec);
}

static json_t *compatible_entry(const struct resolution *resolution, const struct requirement *item,
				GError **error)
{
	const struct env_package *package = find_compatible(resolution, item->name);

	if (!package && resolution->output->recipe->rules.optional_pins)
		return pin_entry(item, "pin_compatible", item->name);
	if (!package) {
		fail_at(error, item->where,
			"pin_compatible: %s is in neither the host nor the build environment",
			item->name);
		return or_null(fail_hint(error, "add %s to requirements.host", item->name));
	}
	g_autofree char *spec =
		requirement_apply_pin(item, package->record->version, package->record->build);

	return pin_entry(item, "pin_compatible", spec);
}

static json_t *entry_of(const struct resolution *resolution, const struct requirement *item,
			bool use_variant, GError **error)
{
	if (item->kind == REQUIREMENT_PIN_COMPATIBLE)
		return compatible_entry(resolution, item, error);
	if (item->kind == REQUIREMENT_SPEC && !use_variant)
		return json_pack("{ss}", "source", item->text);
	g_autofree char *spec = requirement_spec(resolution->output, item, use_variant);

	if (item->kind == REQUIREMENT_PIN_SUBPACKAGE)
		return pin_entry(item, "pin_subpackage", spec);
	if (item->is_classic || str_equal(spec, item->text))
		return json_pack("{ss}", "source", spec);
	return json_pack("{ssss}", "variant", item->text, "spec", spec);
}

/* Appends the entries of the list at `path`, such as "requirements.host". */
static bool add_entries(const struct resolution *resolution, enum requirement_list list,
			json_t *entries, GError **error)
{
	bool use_variant = list == REQUIRES_BUILD || list == REQUIRES_HOST;
	const GPtrArray *items = resolution->output->recipe->requirements[list];

	for (guint i = 0; i < items->len; i++) {
		json_t *entry = entry_of(resolution, items->pdata[i], use_variant, error);

		if (!entry)
			return false;
		json_array_append_new(entries, entry);
	}
	return true;
}

static struct package_sources sources_of(const struct resolution *resolution,
					 const struct side *side)
{
	struct package_sources sources = resolution->sources;

	sources.platform = side->platform;
	return sources;
}

/* Sets either side->solved or side->failure. */
static void solve_side(const struct resolution *resolution, struct side *side)
{
	const json_t *recorded = resolution->request->recorded;
	g_autoptr(GPtrArray) records = package_records_from_json(
		json_object_get(json_object_get(recorded, side->name), "resolved"));
	g_autoptr(GPtrArray) specs = specs_of(side->entries);
	const struct package_sources sources = sources_of(resolution, side);

	g_clear_pointer(&side->solved, environment_free);
	if (recorded)
		side->solved = solver_recall(resolution->solver, records, &sources, &side->failure);
	else
		side->solved =
			held_solve(resolution->solver, specs, &sources, side->held, &side->failure);
	if (!side->solved)
		fail_context(&side->failure, "%s environment", side->name);
}

/* Those of the packages that `side` asks for, which are found in `environment`. */
static bool receive_exports(struct resolution *resolution, const struct side *side,
			    const struct environment *environment, GError **error)
{
	g_autoptr(GPtrArray) all = received_exports_new();

	if (!run_exports_collect(resolution->solver, environment, side->requested,
				 side->list == REQUIRES_HOST, all, error))
		return false;
	run_exports_filter(resolution->output, all, resolution->received);
	return true;
}

static bool read_side(const struct resolution *resolution, struct side *side, GError **error)
{
	if (!add_entries(resolution, side->list, side->entries, error))
		return false;
	side->requested = specs_of(side->entries);
	return true;
}

static bool host_pins_to_build(const struct output *output)
{
	for (guint i = 0; i < output->recipe->requirements[REQUIRES_HOST]->len; i++) {
		const struct requirement *item =
			output->recipe->requirements[REQUIRES_HOST]->pdata[i];

		if (item->kind == REQUIREMENT_PIN_COMPATIBLE)
			return true;
	}
	return false;
}

static bool check_side(struct side *side, GError **error)
{
	return !side->failure || fail_with(error, &side->failure);
}

static bool is_satisfied(const struct side *side)
{
	g_autoptr(GPtrArray) specs = specs_of(side->entries);

	for (guint i = 0; i < specs->len; i++)
		if (!environment_satisfies(side->solved, specs->pdata[i]))
			return false;
	return true;
}

static GPtrArray *route(const struct resolution *resolution, enum export_target target)
{
	return run_exports_route(resolution->received, target,
				 resolution->output->noarch != NOARCH_NONE);
}

static void add_exports(const struct resolution *resolution, enum export_target target,
			json_t *entries)
{
	g_autoptr(GPtrArray) routed = route(resolution, target);

	for (guint i = 0; i < routed->len; i++) {
		const struct received_export *export = routed->pdata[i];

		json_array_append_new(entries, json_pack("{ss ss ss}", "spec", export->spec, "from",
							 export->from_host ? "host" : "build",
							 "run_export", export->exporter));
	}
}

/*
 * Host needs the build's strong exports, which are known only once build is solved. But the solver
 * remembers its answers, so a right guess at them lets both be solved at the same time.
 */
static void solve_likely_host(const struct resolution *resolution)
{
	g_autoptr(Environment) build =
		solver_guess(resolution->solver, resolution->build.requested);
	g_autoptr(GPtrArray) received = received_exports_new();
	g_autoptr(json_t) entries = json_copy(resolution->host.entries);
	struct resolution guess = { .solver = resolution->solver,
				    .output = resolution->output,
				    .received = received };

	if (!receive_exports(&guess, &resolution->build, build, NULL))
		return;
	add_exports(&guess, EXPORT_TO_HOST, entries);
	g_autoptr(GPtrArray) specs = specs_of(entries);
	const struct package_sources sources = sources_of(resolution, &resolution->host);

	environment_free(solver_solve(resolution->solver, specs, &sources, NULL));
}

static bool solve_build_or_guess(size_t index, void *data, GError **error G_GNUC_UNUSED)
{
	struct resolution *resolution = data;

	if (index == 0)
		solve_side(resolution, &resolution->build);
	else
		solve_likely_host(resolution);
	return true;
}

/* Also reads the host's requirements, which may pin to what build has. */
static bool solve_build(struct resolution *resolution, GError **error)
{
	struct side *build = &resolution->build, *host = &resolution->host;
	struct package_sources known = sources_of(resolution, build);

	known.only_reuse = true;
	if (resolution->request->recorded || host_pins_to_build(resolution->output))
		solve_side(resolution, build);
	else
		build->solved =
			held_solve(resolution->solver, build->requested, &known, build->held, NULL);
	return check_side(build, error) && read_side(resolution, host, error) &&
	       (build->solved || (parallel_for(2, 2, solve_build_or_guess, resolution, error) &&
				  check_side(build, error)));
}

/* Everything goes into host, and build stays empty. */
static bool solve_merged(struct resolution *resolution, GError **error)
{
	struct side *build = &resolution->build, *host = &resolution->host;

	if (!read_side(resolution, host, error))
		return false;
	json_array_extend(host->entries, build->entries);
	json_array_clear(build->entries);
	solve_side(resolution, build);
	solve_side(resolution, host);
	return check_side(build, error) && check_side(host, error);
}

/* Adds those whose exports count as host's, though the recipe does not ask for them there. */
static void widen_host_exporters(struct resolution *resolution, bool merged)
{
	const struct recipe *recipe = resolution->output->recipe;
	struct side *host = &resolution->host;
	bool has_host = recipe->requirements[REQUIRES_HOST]->len > 0;
	g_autoptr(GPtrArray) strong = route(resolution, EXPORT_TO_HOST);

	if (recipe->rules.build_is_host && merged && !has_host)
		strings_add_all(host->requested, strings_vector(resolution->build.requested));
	for (guint i = 0; recipe->rules.exports_chain && has_host && i < strong->len; i++)
		strings_add(host->requested, ((struct received_export *)strong->pdata[i])->spec);
}

static bool solve_environments(struct resolution *resolution, bool merged, GError **error)
{
	struct side *build = &resolution->build, *host = &resolution->host;

	if (!read_side(resolution, build, error) ||
	    !(merged ? solve_merged : solve_build)(resolution, error) ||
	    !receive_exports(resolution, build, merged ? host->solved : build->solved, error))
		return false;
	add_exports(resolution, EXPORT_TO_HOST, host->entries);
	if (!host->solved || !is_satisfied(host))
		solve_side(resolution, host);
	widen_host_exporters(resolution, merged);
	return check_side(host, error) && (resolution->request->skips_host_exports ||
					   receive_exports(resolution, host, host->solved, error));
}

static void inherit_exports(struct resolution *resolution)
{
	const struct dependencies *staging = resolution->request->staging;

	if (staging && resolution->output->inherits_run_exports)
		run_exports_filter(resolution->output, staging->received, resolution->received);
}

/* As in info/run_exports.json. */
static json_t *own_run_exports(const struct resolution *resolution, GError **error)
{
	static const enum requirement_list lists[EXPORT_KINDS] = {
		[EXPORT_WEAK] = EXPORTS_WEAK,
		[EXPORT_STRONG] = EXPORTS_STRONG,
		[EXPORT_NOARCH] = EXPORTS_NOARCH,
		[EXPORT_WEAK_CONSTRAINS] = EXPORTS_WEAK_CONSTRAINTS,
		[EXPORT_STRONG_CONSTRAINS] = EXPORTS_STRONG_CONSTRAINTS,
	};
	g_autoptr(RunExports) exports = run_exports_new();

	for (size_t kind = 0; kind < EXPORT_KINDS; kind++) {
		g_autoptr(json_t) entries = json_array();

		if (!add_entries(resolution, lists[kind], entries, error))
			return NULL;
		g_ptr_array_extend_and_steal(exports->specs[kind], specs_of(entries));
	}
	return run_exports_to_json(exports);
}

static char *pin_fault(const struct resolution *resolution, const struct requirement *item)
{
	const struct subpackage *sibling =
		item->kind == REQUIREMENT_PIN_SUBPACKAGE
			? output_subpackage(resolution->output, item->name)
			: NULL;
	const struct env_package *package = item->kind == REQUIREMENT_PIN_COMPATIBLE
						    ? find_compatible(resolution, item->name)
						    : NULL;

	if (item->kind == REQUIREMENT_PIN_COMPATIBLE && !package)
		return g_strdup_printf("pin_compatible leaves %s without bounds, as it is not in "
				       "the host environment; add it to requirements.host",
				       item->name);
	if (sibling)
		return requirement_pin_fault(item, sibling->version, sibling->build_string);
	return package ? requirement_pin_fault(item, package->record->version,
					       package->record->build)
		       : NULL;
}

/* Of the lists that the package hands on to its users. */
static GPtrArray *pin_faults(const struct resolution *resolution)
{
	GPtrArray *faults = strings_new();

	for (size_t list = REQUIRES_RUN; list < REQUIREMENT_LISTS; list++) {
		const GPtrArray *items = resolution->output->recipe->requirements[list];

		for (guint i = 0; i < items->len; i++) {
			g_autofree char *fault = pin_fault(resolution, items->pdata[i]);

			if (fault)
				strings_add_unique(faults, fault);
		}
	}
	return faults;
}

/* An object with the entries of each extra. */
static json_t *extra_entries(const struct resolution *resolution, GError **error)
{
	const GPtrArray *items = resolution->output->recipe->requirements[REQUIRES_EXTRAS];
	g_autoptr(json_t) extras = json_object();

	for (guint i = 0; i < items->len; i++) {
		const struct requirement *item = items->pdata[i];

		if (!json_object_get(extras, item->extra))
			json_object_set_new(extras, item->extra, json_array());
		if (json_array_append_new(json_object_get(extras, item->extra),
					  entry_of(resolution, item, false, error)) < 0)
			return NULL;
	}
	return g_steal_pointer(&extras);
}

static json_t *extra_specs(json_t *extras)
{
	json_t *all = extras ? json_object() : NULL, *entries;
	const char *name;

	json_object_foreach(extras, name, entries) {
		g_autoptr(GPtrArray) specs = specs_of(entries);

		json_object_set_new(all, name, json_from_strings(specs));
	}
	return all;
}

/* Gives each entry that `pin` names the bounds of host's package, and keeps its build string. */
static void hold_to_host(const struct resolution *resolution, struct requirement pin,
			 json_t *entries)
{
	const struct env_package *package = environment_find(resolution->host.solved, pin.name);

	for (size_t i = 0; package && i < json_array_size(entries); i++) {
		g_autoptr(MatchSpec) spec =
			match_spec_parse(spec_of(json_array_get(entries, i)), NULL);

		if (!spec || !str_equal(spec->name, pin.name))
			continue;
		pin.build = spec->build;
		g_autofree char *held = requirement_apply_pin(&pin, package->record->version, NULL);

		json_array_set_new(entries, i, pin_entry(&pin, "pin_compatible", held));
	}
}

/* The `run` member of `finalized_dependencies`. */
static json_t *finalize_run(const struct resolution *resolution, GError **error)
{
	g_autoptr(json_t) depends = json_array();
	g_autoptr(json_t) constraints = json_array();
	g_autoptr(json_t) exports = own_run_exports(resolution, error);
	g_autoptr(json_t) extras = exports ? extra_entries(resolution, error) : NULL;

	if (!extras || !add_entries(resolution, REQUIRES_RUN, depends, error) ||
	    !add_entries(resolution, REQUIRES_CONSTRAINTS, constraints, error))
		return NULL;
	add_exports(resolution, EXPORT_TO_DEPENDS, depends);
	add_exports(resolution, EXPORT_TO_CONSTRAINS, constraints);
	const GPtrArray *held = resolution->output->recipe->rules.held_to_host;

	for (guint i = 0; held && i < held->len; i++)
		hold_to_host(resolution, *(const struct requirement *)held->pdata[i], depends);
	return json_pack("{sOsOsO*sO*}", "depends", depends, "constraints", constraints,
			 "run_exports", json_object_size(exports) ? exports : NULL, "extra_depends",
			 json_object_size(extras) ? extras : NULL);
}

static json_t *finalize_side(const struct side *side)
{
	if (!json_array_size(side->entries))
		return json_null();
	g_autoptr(GPtrArray) records = environment_public_records(side->solved);

	return json_pack("{sOso}", "specs", side->entries, "resolved",
			 package_records_to_json(records));
}

static struct dependencies *conclude(struct resolution *resolution, json_t *run, bool merged)
{
	struct dependencies *dependencies = g_new0(struct dependencies, 1);
	const json_t *exports = json_object_get(run, "run_exports");
	g_autoptr(GPtrArray) depends = specs_of(json_object_get(run, "depends"));

	dependencies->finalized = json_pack("{sososo}", "build", finalize_side(&resolution->build),
					    "host", finalize_side(&resolution->host), "run", run);
	dependencies->host_platform = resolution->host.platform;
	dependencies->merged = merged;
	dependencies->depends = resolution->output->recipe->rules.classic_specs
					? classic_depends(depends)
					: g_ptr_array_ref(depends);
	dependencies->constrains = specs_of(json_object_get(run, "constraints"));
	dependencies->extras = extra_specs(json_object_get(run, "extra_depends"));
	dependencies->run_exports = exports ? run_exports_from_json(exports) : NULL;
	dependencies->warnings = pin_faults(resolution);
	dependencies->received = g_ptr_array_ref(resolution->received);
	dependencies->received_depends = route(resolution, EXPORT_TO_DEPENDS);
	dependencies->build = g_steal_pointer(&resolution->build.solved);
	dependencies->host = g_steal_pointer(&resolution->host.solved);
	return dependencies;
}

struct dependencies *dependencies_resolve(struct solver *solver,
					  const struct dependencies_request *request,
					  GError **error)
{
	const struct output *output = request->output;
	bool merged = output->recipe->merges_environments;
	g_auto(Resolution) resolution = {
		.solver = solver,
		.request = request,
		.output = output,
		.sources = { request->locals, variant_channel_sources(output),
			     request->first_folder },
		.build = { "build", REQUIRES_BUILD, json_array(), output->build_platform,
			   request->held_in_build },
		.host = { "host", REQUIRES_HOST, json_array(), output->host_platform,
			  request->held_in_host },
		.received = received_exports_new(),
	};

	if (!solve_environments(&resolution, merged, error))
		return NULL;
	inherit_exports(&resolution);
	json_t *run = finalize_run(&resolution, error);

	return run ? conclude(&resolution, run, merged) : NULL;
}

void dependencies_free(struct dependencies *dependencies)
{
	if (!dependencies)
		return;
	environment_free(dependencies->build);
	environment_free(dependencies->host);
	g_ptr_array_unref(dependencies->depends);
	g_ptr_array_unref(dependencies->constrains);
	run_exports_free(dependencies->run_exports);
	json_decref(dependencies->extras);
	json_decref(dependencies->finalized);
	g_ptr_array_unref(dependencies->warnings);
	g_ptr_array_unref(dependencies->received);
	g_ptr_array_unref(dependencies->received_depends);
	g_free(dependencies);
}

bool dependencies_install(struct solver *solver, const struct dependencies *dependencies,
			  const char *build_prefix, const char *host_prefix,
			  const struct foreign_programs *foreign, bool *in_doubt, GError **error)
{
	bool doubts[2] = { false };
	const struct installation both[] = {
		{ "build", dependencies->build, build_prefix, .in_doubt = &doubts[0] },
		{ "host", dependencies->host, host_prefix, .in_doubt = &doubts[1],
		  .platform = dependencies->host_platform, .foreign = foreign },
	};
	bool ok = solver_install_all(solver, both, G_N_ELEMENTS(both), error);

	*in_doubt = doubts[0] || doubts[1];
	return ok;
}

static bool has_compiler(const struct environment *environment)
{
	for (guint i = 0; i < environment->packages->len; i++) {
		const char *name =
			((struct env_package *)environment->packages->pdata[i])->record->name;

		if (g_str_has_prefix(name, "gcc_impl_") || g_str_has_prefix(name, "clang_impl_") ||
		    str_equal(name, "clang"))
			return true;
	}
	return false;
}

bool dependencies_have_compiler(const struct dependencies *dependencies)
{
	return has_compiler(dependencies->build) || has_compiler(dependencies->host);
}
