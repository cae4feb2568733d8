#include "env/solver/environment.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "base/str.h"

static char *kernel_version(void)
{
	struct utsname system;

	return uname(&system) == 0
		       ? g_strndup(system.release, strspn(system.release, "0123456789."))
		       : NULL;
}

static char *glibc_version(void)
{
	char text[64] = "";

	confstr(_CS_GNU_LIBC_VERSION, text, sizeof(text));
	return g_str_has_prefix(text, "glibc ") ? g_strdup(text + strlen("glibc ")) : NULL;
}

static char *version_of(const char *name)
{
	if (str_equal(name, "__unix"))
		return g_strdup("0");
	if (str_equal(name, "__linux"))
		return g_strdup(g_getenv("CONDA_OVERRIDE_LINUX")) ?: kernel_version();
	if (str_equal(name, "__glibc"))
		return g_strdup(g_getenv("CONDA_OVERRIDE_GLIBC")) ?: glibc_version();
	return NULL;
}

bool virtual_package_known(const char *name)
{
	g_autofree char *version = version_of(name);

	return !str_empty(version);
}

bool virtual_package_matches(const struct match_spec *spec)
{
	g_autofree char *version = version_of(spec->name);

	return !str_empty(version) && match_spec_matches(spec, spec->name, version, "0");
}

struct text_map *virtual_packages_identity(void)
{
	g_auto(GStrv) names = g_listenv();
	struct text_map *identity = text_map_new();

	text_map_take(identity, "linux", kernel_version());
	text_map_take(identity, "glibc", glibc_version());
	for (char **name = names; *name; name++)
		if (g_str_has_prefix(*name, "CONDA_OVERRIDE_"))
			text_map_set(identity, *name, g_getenv(*name));
	return identity;
}

static void package_free(void *data)
{
	struct env_package *package = data;

	package_record_unref(package->record);
	g_free(package->path);
	g_free(package->content_digest);
	g_free(package);
}

GPtrArray *env_packages_new(void)
{
	return g_ptr_array_new_with_free_func(package_free);
}

static struct env_package *package_new(const char *path, const struct package_record *record)
{
	struct env_package *package = g_new0(struct env_package, 1);

	package->path = g_strdup(path);
	package->record = package_record_ref(record);
	return package;
}

struct env_package *env_packages_add(GPtrArray *packages, const char *path,
				     const struct package_record *record)
{
	struct env_package *package = package_new(path, record);

	g_ptr_array_add(packages, package);
	return package;
}

GPtrArray *env_packages_for(const GPtrArray *packages, const char *platform)
{
	GPtrArray *fitting = g_ptr_array_new();

	for (guint i = 0; packages && i < packages->len; i++) {
		struct env_package *package = packages->pdata[i];

		if (g_strv_contains(STRV(platform, "noarch"), package->record->subdir ?: "noarch"))
			g_ptr_array_add(fitting, package);
	}
	return fitting;
}

bool env_packages_have_name(const GPtrArray *packages, const char *name)
{
	for (guint i = 0; i < packages->len; i++)
		if (str_equal(((const struct env_package *)packages->pdata[i])->record->name, name))
			return true;
	return false;
}

const struct env_package *env_packages_find(const GPtrArray *packages,
					    const struct package_record *record)
{
	for (guint i = 0; packages && i < packages->len; i++) {
		const struct env_package *package = packages->pdata[i];

		if (package_records_name_one_build(package->record, record))
			return package;
	}
	return NULL;
}

struct environment *environment_new(void)
{
	struct environment *environment = g_new0(struct environment, 1);

	environment->packages = env_packages_new();
	return environment;
}

void environment_free(struct environment *environment)
{
	if (!environment)
		return;
	g_ptr_array_unref(environment->packages);
	g_free(environment);
}

static const char *name_at(const struct environment *environment, guint place)
{
	const struct env_package *package = environment->packages->pdata[place];

	return package->record->name;
}

static struct env_package *add_sorted(struct environment *environment, const char *path,
				      const struct package_record *record, GError **error)
{
	guint place = environment->packages->len;

	if (!package_record_is_named(record))
		return or_null(fail(error, ERR_INVALID,
				    "a package's record lacks its name, version or build"));
	while (place > 0 && strcmp(name_at(environment, place - 1), record->name) > 0)
		place--;
	struct env_package *package = package_new(path, record);

	g_ptr_array_insert(environment->packages, (gint)place, package);
	return package;
}

bool environment_add_record(struct environment *environment, const struct package_record *record,
			    GError **error)
{
	g_autofree char *path = record->url ? g_filename_from_uri(record->url, NULL, NULL) : NULL;

	return add_sorted(environment, path, record, error) != NULL;
}

bool environment_add_local(struct environment *environment, const struct env_package *local,
			   GError **error)
{
	g_autofree char *file_name = g_path_get_basename(local->path);
	g_autoptr(PackageRecord) record =
		package_record_with_place(local->record, local->record->url, file_name);
	struct env_package *package = add_sorted(environment, local->path, record, error);

	if (package)
		package->content_digest = g_strdup(local->content_digest);
	return package != NULL;
}

const struct env_package *environment_find(const struct environment *environment, const char *name)
{
	for (guint i = 0; i < environment->packages->len; i++)
		if (str_equal(name_at(environment, i), name))
			return environment->packages->pdata[i];
	return NULL;
}

enum truth environment_judge(const struct environment *environment, const struct match_spec *spec)
{
	const struct env_package *package = environment_find(environment, spec->name);
	bool is_foreign = g_strv_contains(STRV("__osx", "__win"), spec->name);

	if (package)
		return match_spec_matches_record(spec, package->record) ? TRUTH_ALWAYS
									: TRUTH_NEVER;
	if (g_str_has_prefix(spec->name, "__") && !is_foreign && !virtual_package_known(spec->name))
		return TRUTH_MAYBE;
	return virtual_package_matches(spec) ? TRUTH_ALWAYS : TRUTH_NEVER;
}

static enum truth judge_in(const struct match_spec *spec, void *environment)
{
	return environment_judge(environment, spec);
}

bool environment_may_need(const struct environment *environment, const struct match_spec *spec)
{
	return condition_evaluate(spec->when, judge_in, (void *)environment) != TRUTH_NEVER;
}

bool environment_satisfies(const struct environment *environment, const char *spec_text)
{
	g_autoptr(MatchSpec) spec = match_spec_parse(spec_text, NULL);

	return spec && (!environment_may_need(environment, spec) ||
			(!spec->extras && environment_judge(environment, spec) == TRUTH_ALWAYS));
}

struct text_map *environment_identity(const struct environment *environment)
{
	struct text_map *identity = text_map_new();

	for (guint i = 0; i < environment->packages->len; i++) {
		const struct env_package *package = environment->packages->pdata[i];
		const struct package_record *record = package->record;
		g_autofree char *exact = g_strjoin(" ", record->version, record->build,
						   package_record_checksum(record), NULL);

		text_map_set(identity, record->name, package->content_digest ?: exact);
	}
	return identity;
}

GPtrArray *environment_public_records(const struct environment *environment)
{
	GPtrArray *records = package_records_new();

	for (guint i = 0; i < environment->packages->len; i++) {
		const struct env_package *package = environment->packages->pdata[i];

		g_ptr_array_add(records,
				package_record_public(package->record,
						      package->path ? NULL : package->record->url));
	}
	return records;
}
