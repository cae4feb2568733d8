#include "env/held.h"

#include "base/str.h"

static bool is_that_file(const struct package_record *record, const struct package_record *held)
{
	return package_records_name_one_build(record, held) &&
	       (str_empty(held->sha256) || str_equal(record->sha256, held->sha256));
}

static bool is_held(const struct package_record *record, const GPtrArray *held)
{
	for (guint i = 0; i < held->len; i++)
		if (is_that_file(record, held->pdata[i]))
			return true;
	return false;
}

/* The first of `held` in whose place the environment has another package, or NULL. */
static const struct package_record *find_displaced(const struct environment *environment,
						   const GPtrArray *held)
{
	for (guint i = 0; held && i < held->len; i++) {
		const struct package_record *wanted = held->pdata[i];
		const struct env_package *member = environment_find(environment, wanted->name);

		if (member && !is_held(member->record, held))
			return wanted;
	}
	return NULL;
}

static void explain_loss(const struct package_record *wanted, GError **error)
{
	g_autofree char *stem = package_record_stem(wanted);

	fail_context(error, "the night follows %s, which cannot be had any more", stem);
	fail_hint(error, "if it was withdrawn or replaced, start the night again; outside a night, "
			 "use a VERSIONS file without a [followed] section");
}

struct environment *held_solve(struct solver *solver, const GPtrArray *specs,
			       const struct package_sources *sources, const GPtrArray *held,
			       GError **error)
{
	g_autoptr(GPtrArray) asked = strings_copy(specs);
	g_autoptr(Environment) environment = solver_solve(solver, asked, sources, error);
	const struct package_record *wanted;

	while (environment && (wanted = find_displaced(environment, held))) {
		g_autofree char *exact =
			g_strdup_printf("%s ==%s %s", wanted->name, wanted->version, wanted->build);

		g_clear_pointer(&environment, environment_free);
		if (strings_contain(asked, exact)) {
			fail(error, ERR_FAILED, "the channel has other bytes under its name");
		} else {
			strings_add(asked, exact);
			environment = solver_solve(solver, asked, sources, error);
		}
		if (!environment)
			explain_loss(wanted, error);
	}
	return g_steal_pointer(&environment);
}
