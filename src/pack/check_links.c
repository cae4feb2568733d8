/* The checks of pack/checks.h that ask whether what a file refers to will be installed. */
#include "pack/checks.h"

#include "base/glob.h"
#include "base/str.h"
#include "conda/match_spec.h"
#include "conda/run_exports.h"
#include "conda/version.h"
#include "pack/link_path.h"
#include "pack/providers.h"

/* What conda packages may assume when they declare nothing. */
#define BASELINE_GLIBC "2.17"

struct checker {
	const struct link_check *check;
	const struct link_packing *settings;
	struct providers *providers;
	GHashTable *used; /* the names of the packages whose libraries are needed */
	GPtrArray *findings;
	bool *in_doubt;
};

/* What to do about a path that no known dependency has. `owner` has it, or is NULL. */
static char *advice(const struct checker *checker, const struct provider *owner)
{
	const GPtrArray *unknown = providers_unknown(checker->providers);
	g_autofree char *names = strings_join(unknown, ", ");

	if (owner)
		return g_strdup_printf("add %s to the run requirements", owner->name);
	if (unknown->len > 0)
		return g_strdup_printf(
			"add its package to the run requirements (%s could not be fetched to look)",
			names);
	return g_strdup("add its package to the run requirements");
}

/* Prepares for saying that no known dependency has a path, and who has it instead. */
static bool note_miss(const struct checker *checker, GError **error)
{
	*checker->in_doubt = providers_unknown(checker->providers)->len > 0;
	return providers_add_strangers(checker->providers, error);
}

static bool check_link(const struct checker *checker, const struct member *link, GError **error)
{
	g_autofree char *path = providers_member_path(checker->providers, link);
	g_autofree char *target = providers_resolve(checker->providers, path);

	if (!target || g_path_is_absolute(target)) {
		findings_add(checker->findings, link->path, false,
			     "%s is a link to %s, which is in no package: it leads %s", link->path,
			     link->link_target,
			     target ? "out of the prefix" : "out of the prefix or in a circle");
		return true;
	}
	const struct provider *owner = providers_find(checker->providers, target);

	if (owner && owner->is_dependency)
		return true;
	if (!note_miss(checker, error))
		return false;
	g_autofree char *remedy = advice(checker, providers_find(checker->providers, target));

	findings_add(checker->findings, link->path, false,
		     "%s is a link to %s, which is in no package that this one depends on; package "
		     "the target, or %s",
		     link->path, link->link_target, remedy);
	return true;
}

/* Looks along the file's search path, preferring a dependency. */
static const struct provider *find_library(const struct checker *checker,
					   const struct member *member, const char *name)
{
	const struct elf_info *elf = member->elf;
	g_auto(GStrv) entries =
		search_path_entries(elf->runpath.text ? &elf->runpath : &elf->rpath);
	g_autofree char *file = providers_member_path(checker->providers, member);
	const char *prefix = checker->check->payload->prefix;
	const struct provider *found = NULL;

	/* A name with a slash is a path, and is not searched for. */
	for (char **entry = entries; *entry || strchr(name, '/'); entry++) {
		g_autofree char *written =
			strchr(name, '/') ? g_strdup(name) : path_join(*entry, name);
		g_autofree char *path = search_path_folder(written, file, prefix);
		g_autofree char *target = path ? providers_resolve(checker->providers, path) : NULL;
		const struct provider *owner = target && !g_path_is_absolute(target)
						       ? providers_find(checker->providers, target)
						       : NULL;

		if (strchr(name, '/') || (owner && owner->is_dependency))
			return owner;
		found = found ? found : owner;
	}
	return found;
}

static bool is_allowed_to_be_missing(const struct checker *checker, const char *name)
{

	/* Recipes spell a library with and without a folder. */
	for (const char *const *folder =
		     STRV("", "lib/", "$RPATH/", "/lib64/", "/usr/lib64/", "/lib/", "/usr/lib/");
	     *folder; folder++) {
		g_autofree char *spelling = g_strconcat(*folder, name, NULL);

		if (globs_match(checker->settings->may_be_missing, spelling))
			return true;
	}
	return elf_is_system_library(name);
}

static bool report_library(const struct checker *checker, const struct member *member,
			   const char *name, GError **error)
{
	bool is_error = checker->settings->overlinking == LINK_POLICY_ERROR;
	const char *elsewhere = providers_find_name(checker->providers, name);

	if (elsewhere) {
		findings_add(checker->findings, member->path, is_error,
			     "%s needs %s, but its RPATH does not lead to %s; add that folder to "
			     "build.dynamic_linking.rpaths",
			     member->path, name, elsewhere);
		return true;
	}
	if (!note_miss(checker, error))
		return false;
	g_autofree char *remedy = advice(checker, find_library(checker, member, name));

	findings_add(checker->findings, member->path, is_error,
		     "%s needs %s, which no run dependency provides; %s, or list it in "
		     "build.dynamic_linking.missing_dso_allowlist",
		     member->path, name, remedy);
	return true;
}

static bool check_libraries(const struct checker *checker, const struct member *member,
			    GError **error)
{
	bool ignored = checker->settings->overlinking == LINK_POLICY_IGNORE ||
		       globs_match(checker->settings->unchecked, member->path);

	for (guint i = 0; i < member->elf->needed->len; i++) {
		const char *name = member->elf->needed->pdata[i];
		const struct provider *owner = find_library(checker, member, name);

		if (owner && owner->is_dependency)
			g_hash_table_add(checker->used, owner->name);
		else if (!ignored && !is_allowed_to_be_missing(checker, name) &&
			 !report_library(checker, member, name, error))
			return false;
	}
	return true;
}

/* A run export of a host package is there for a library, so one that is not needed is surplus. */
static void check_overdepending(const struct checker *checker)
{
	for (guint i = 0; i < checker->check->exported->len; i++) {
		const struct received_export *export = checker->check->exported->pdata[i];
		g_autofree char *name = match_spec_name(export->spec);
		const struct provider *exported =
			name ? providers_get(checker->providers, name)
			     : NULL; /* Extension modules need the interpreter without linking to
					its library. */
		if (export->from_host && exported && exported->has_libraries &&
		    !str_equal(name, "python") && !g_hash_table_contains(checker->used, name))
			findings_add(checker->findings, NULL, true,
				     "no file needs a library of %s, which %s exports; list it in "
				     "requirements.ignore_run_exports",
				     name, export->exporter);
	}
}

/* The highest lower bound that `depends` puts on __glibc, or NULL. */
static char *declared_glibc(const GPtrArray *specs)
{
	char *declared = NULL;

	for (guint i = 0; i < specs->len; i++) {
		g_autoptr(MatchSpec) spec = match_spec_parse(specs->pdata[i], NULL);

		if (!spec || !str_equal(spec->name, "__glibc") || !spec->version)
			continue;
		g_auto(GStrv) bounds = g_strsplit(spec->version, ",", -1);

		for (char **bound = bounds; *bound; bound++) {
			const char *number = *bound + strspn(*bound, "~>=");
			size_t length = strspn(number, "0123456789.");
			g_autofree char *version =
				g_strndup(number, length - (length && number[length - 1] == '.'));

			if (*version && (!declared || version_compare(version, declared) > 0))
				str_replace(&declared, g_steal_pointer(&version));
		}
	}
	return declared;
}

/* A package that declares a glibc hears of each file that needs more, and others of the worst. */
static void check_glibc(const struct link_check *check, GPtrArray *findings)
{
	g_autofree char *declared = declared_glibc(check->depends);
	const struct member *worst = NULL;

	for (guint i = 0; i < check->payload->members->len; i++) {
		const struct member *member = check->payload->members->pdata[i];
		const char *needed = member->elf ? member->elf->glibc : NULL;

		if (!needed || version_compare(needed, declared ? declared : BASELINE_GLIBC) <= 0)
			continue;
		if (declared)
			findings_add(findings, member->path, false,
				     "%s needs glibc %s, but the package declares %s; build with "
				     "stdlib('c'), or add '__glibc >=%s' to the run requirements",
				     member->path, needed, declared, needed);
		else if (!worst || version_compare(needed, worst->elf->glibc) > 0)
			worst = member;
	}
	if (worst)
		findings_add(findings, worst->path, false,
			     "%s needs glibc %s, but the package declares none; build with "
			     "stdlib('c'), or add '__glibc >=%s' to the run requirements",
			     worst->path, worst->elf->glibc, worst->elf->glibc);
}

static bool refers_to_anything(const GPtrArray *members)
{
	for (guint i = 0; i < members->len; i++) {
		const struct member *member = members->pdata[i];

		if (member->link_target || member->elf)
			return true;
	}
	return false;
}

bool check_links(const struct link_check *check, GPtrArray *findings, bool *in_doubt,
		 GError **error)
{
	const GPtrArray *members = check->payload->members;
	const struct link_packing *settings = check->settings;
	bool forbids_surplus = settings->overdepending == LINK_POLICY_ERROR;

	if (!forbids_surplus && !refers_to_anything(members))
		return true;
	g_autoptr(Providers) providers = providers_new(check, error);
	g_autoptr(GHashTable) used = g_hash_table_new(g_str_hash, g_str_equal);
	const struct checker checker = { check, settings, providers, used, findings, in_doubt };

	if (!providers)
		return false;
	for (guint i = 0; i < members->len; i++) {
		const struct member *member = members->pdata[i];

		if ((member->link_target && !check_link(&checker, member, error)) ||
		    (member->elf && !check_libraries(&checker, member, error)))
			return false;
	}
	if (forbids_surplus)
		check_overdepending(&checker);
	check_glibc(check, findings);
	return true;
}
