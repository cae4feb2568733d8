#include "env/run_exports.h"

#include "base/str.h"
#include "conda/match_spec.h"

enum applies {
	TO_ARCH = 1 << 0,
	TO_NOARCH = 1 << 1,
};

static const struct route {
	const char *from, *kind;
	enum export_target target;
	unsigned applies;
} routes[] = {
	{ "build", "strong", EXPORT_TO_HOST, TO_ARCH | TO_NOARCH },
	{ "build", "strong", EXPORT_TO_DEPENDS, TO_ARCH },
	{ "host", "strong", EXPORT_TO_DEPENDS, TO_ARCH },
	{ "host", "weak", EXPORT_TO_DEPENDS, TO_ARCH },
	{ "host", "noarch", EXPORT_TO_DEPENDS, TO_NOARCH },
	{ "build", "strong_constrains", EXPORT_TO_CONSTRAINS, TO_ARCH },
	{ "host", "strong_constrains", EXPORT_TO_CONSTRAINS, TO_ARCH },
	{ "host", "weak_constrains", EXPORT_TO_CONSTRAINS, TO_ARCH },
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

static bool receive(json_t *exports, const char *exporter, const char *from, json_t *received,
		    GError **error)
{
	const char *kind;
	json_t *list;

	json_object_foreach(exports, kind, list) {
		g_autoptr(GPtrArray) texts = json_to_strings(list);

		for (guint i = 0; i < texts->len; i++) {
			g_autoptr(MatchSpec) spec = match_spec_parse(texts->pdata[i], error);

			if (!spec)
				return false;
			g_autofree char *text = match_spec_format(spec);

			json_array_append_new(received,
					      json_pack("{ssssssss}", "kind", kind, "spec", text,
							"from", from, "run_export", exporter));
		}
	}
	return true;
}

bool run_exports_collect(struct solver *solver, const struct environment *environment,
			 const GPtrArray *requested, const char *from, json_t *received,
			 GError **error)
{
	for (guint i = 0; i < environment->packages->len; i++) {
		const struct env_package *package = environment->packages->pdata[i];

		if (!is_named(requested, package->name))
			continue;
		g_autoptr(json_t) exports = solver_run_exports(solver, package, error);

		if (!exports || !receive(exports, package->name, from, received, error))
			return fail_context(error, "run exports of %s", package->name);
	}
	return true;
}

json_t *run_exports_filter(const struct output *output, const json_t *received)
{
	g_autoptr(GPtrArray) names =
		json_to_strings(output_get(output, "requirements.ignore_run_exports.by_name"));
	g_autoptr(GPtrArray) exporters =
		json_to_strings(output_get(output, "requirements.ignore_run_exports.from_package"));
	json_t *kept = json_array();

	/* An abi3 package must not be bound to the Python that built it. */
	if (json_is_true(output_get(output, "build.python.version_independent")) &&
	    output->noarch == NOARCH_NONE)
		strings_add(exporters, "python");
	for (size_t i = 0; i < json_array_size(received); i++) {
		json_t *export = json_array_get(received, i);
		g_autofree char *name = match_spec_name(json_get_text(export, "spec"));

		if (!is_named(names, name) &&
		    !is_named(exporters, json_get_text(export, "run_export")))
			json_array_append(kept, export);
	}
	return kept;
}

static void follow_route(const struct route *route, const json_t *received, json_t *entries)
{
	for (size_t i = 0; i < json_array_size(received); i++) {
		const json_t *export = json_array_get(received, i);

		if (!str_equal(json_get_text(export, "from"), route->from) ||
		    !str_equal(json_get_text(export, "kind"), route->kind))
			continue;
		json_t *entry = json_deep_copy(export);

		json_object_del(entry, "kind");
		json_array_append_new(entries, entry);
	}
}

void run_exports_route(const json_t *received, enum export_target target, bool is_noarch,
		       json_t *entries)
{
	for (size_t i = 0; i < G_N_ELEMENTS(routes); i++)
		if (routes[i].target == target &&
		    routes[i].applies & (is_noarch ? TO_NOARCH : TO_ARCH))
			follow_route(&routes[i], received, entries);
}
