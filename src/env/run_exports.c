#include "env/run_exports.h"

#include "base/str.h"
#include "conda/match_spec.h"

enum applies {
	TO_ARCH = 1 << 0,
	TO_NOARCH = 1 << 1,
};

static const struct route {
	bool from_host;
	enum export_kind kind;
	enum export_target target;
	unsigned applies;
} routes[] = {
	{ false, EXPORT_STRONG, EXPORT_TO_HOST, TO_ARCH | TO_NOARCH },
	{ false, EXPORT_STRONG, EXPORT_TO_DEPENDS, TO_ARCH },
	{ true, EXPORT_STRONG, EXPORT_TO_DEPENDS, TO_ARCH },
	{ true, EXPORT_WEAK, EXPORT_TO_DEPENDS, TO_ARCH },
	{ true, EXPORT_NOARCH, EXPORT_TO_DEPENDS, TO_NOARCH },
	{ false, EXPORT_STRONG_CONSTRAINS, EXPORT_TO_CONSTRAINS, TO_ARCH },
	{ true, EXPORT_STRONG_CONSTRAINS, EXPORT_TO_CONSTRAINS, TO_ARCH },
	{ true, EXPORT_WEAK_CONSTRAINS, EXPORT_TO_CONSTRAINS, TO_ARCH },
};

static bool is_named(const GPtrArray *specs, const char *name)
{
	for (guint i = 0; i < specs->len; i++) {
		g_autofree char *named = match_spec_name(specs->pdata[i]);

		if (str_equal(named, name))
			return true;
	}
	return false;
}

static void add_copy(GPtrArray *list, const struct received_export *export)
{
	struct received_export *copy = g_memdup2(export, sizeof(*export));

	copy->spec = g_strdup(export->spec);
	copy->exporter = g_strdup(export->exporter);
	g_ptr_array_add(list, copy);
}

static bool receive(const struct run_exports *exports, const char *exporter, bool from_host,
		    GPtrArray *received, GError **error)
{
	for (enum export_kind kind = 0; kind < EXPORT_KINDS; kind++) {
		for (guint i = 0; i < exports->specs[kind]->len; i++) {
			g_autoptr(MatchSpec) spec =
				match_spec_parse(exports->specs[kind]->pdata[i], error);

			if (!spec)
				return false;
			add_copy(received, &(struct received_export){
						   kind, from_host, exports->specs[kind]->pdata[i],
						   (char *)exporter });
		}
	}
	return true;
}

/* A spec whose condition is false asks for nothing, even if another package brings its own in. */
static bool is_requested(const struct environment *environment, const GPtrArray *requested,
			 const char *name)
{
	for (guint i = 0; i < requested->len; i++) {
		g_autoptr(MatchSpec) spec = match_spec_parse(requested->pdata[i], NULL);

		if (spec && str_equal(spec->name, name) && environment_may_need(environment, spec))
			return true;
	}
	return false;
}

bool run_exports_collect(struct solver *solver, const struct environment *environment,
			 const GPtrArray *requested, bool from_host, GPtrArray *received,
			 GError **error)
{
	for (guint i = 0; i < environment->packages->len; i++) {
		const struct env_package *package = environment->packages->pdata[i];
		const char *name = package->record->name;

		if (!is_requested(environment, requested, name))
			continue;
		g_autoptr(RunExports) exports = solver_run_exports(solver, package, error);

		if (!exports || !receive(exports, name, from_host, received, error))
			return fail_context(error, "run exports of %s", name);
	}
	return true;
}

/* A classic list has names, whole exports, or `*`. */
static bool is_ignored(const struct recipe *recipe, const char *name, const char *text)
{
	const GPtrArray *ignored = recipe->ignored_exports;

	if (!recipe->rules.classic_specs)
		return is_named(ignored, name);
	return strings_contain(ignored, name) || strings_contain(ignored, text) ||
	       strings_contain(ignored, "*");
}

void run_exports_filter(const struct output *output, const GPtrArray *received, GPtrArray *kept)
{
	const struct recipe *recipe = output->recipe;
	g_autoptr(GPtrArray) exporters = strings_copy(recipe->ignored_exporters);

	/* An abi3 package must not be bound to the Python that built it. */
	if (recipe->packing.python.version_independent && output->noarch == NOARCH_NONE)
		strings_add(exporters, "python");
	for (guint i = 0; i < received->len; i++) {
		struct received_export export = *(struct received_export *)received->pdata[i];
		g_autoptr(MatchSpec) spec = match_spec_parse(export.spec, NULL);
		g_autofree char *text =
			spec && !recipe->rules.classic_specs ? match_spec_format(spec) : NULL;

		export.spec = text ?: export.spec;
		if (!is_ignored(recipe, spec ? spec->name : "", export.spec) &&
		    !is_named(exporters, export.exporter))
			add_copy(kept, &export);
	}
}

static void follow_route(const struct route *route, const GPtrArray *received, GPtrArray *routed)
{
	for (guint i = 0; i < received->len; i++) {
		const struct received_export *export = received->pdata[i];

		if (export->from_host == route->from_host && export->kind == route->kind)
			add_copy(routed, export);
	}
}

GPtrArray *run_exports_route(const GPtrArray *received, enum export_target target, bool is_noarch)
{
	GPtrArray *routed = received_exports_new();

	for (size_t i = 0; i < G_N_ELEMENTS(routes); i++)
		if (routes[i].target == target &&
		    routes[i].applies & (is_noarch ? TO_NOARCH : TO_ARCH))
			follow_route(&routes[i], received, routed);
	return routed;
}

static void free_export(gpointer data)
{
	struct received_export *export = data;

	g_free(export->spec);
	g_free(export->exporter);
	g_free(export);
}

GPtrArray *received_exports_new(void)
{
	return g_ptr_array_new_with_free_func(free_export);
}
