#include "pack/providers.h"

#include "base/str.h"
#include "conda/match_spec.h"
#include "conda/package.h"
#include "conda/paths.h"
#include "conda/prefix.h"
#include "pack/link_path.h"

struct providers {
	const struct link_check *check;
	GPtrArray *host_records;
	GHashTable *by_name; /* owns the providers */
	GHashTable *files;   /* path to provider */
	GHashTable *folders; /* path to provider */
	GHashTable *links;   /* the payload's: path to text */
	GPtrArray *unknown;
};

static void provider_free(void *data)
{
	struct provider *provider = data;

	g_free(provider->name);
	g_free(provider);
}

/* Takes the version out of lib/python3.12/site-packages, since a noarch package has none. */
static char *for_any_python(const char *path)
{
	const char *slash = g_str_has_prefix(path, "lib/python") ? strchr(path + 4, '/') : NULL;

	if (slash && path_within(slash + 1, "site-packages"))
		return g_strconcat("lib/python", slash, NULL);
	return g_strdup(path);
}

static char *installed_path(const char *path, bool is_noarch_python)
{
	if (is_noarch_python && path_within(path, "site-packages"))
		return path_join("lib/python", path);
	if (is_noarch_python && path_within(path, "python-scripts"))
		return path_join("bin", path_within(path, "python-scripts"));
	return for_any_python(path);
}

/* Takes `path`. Dependencies are added before strangers, and the first to claim a path keeps it. */
static void add_path(struct providers *providers, struct provider *provider, char *path)
{
	char *folder = link_path_folder(path);

	if (str_equal(folder, "lib") && strstr(path, ".so"))
		provider->has_libraries = true;
	while (!g_hash_table_contains(providers->folders, folder)) {
		g_hash_table_insert(providers->folders, folder, provider);
		folder = link_path_folder(folder);
	}
	g_free(folder);
	if (g_hash_table_contains(providers->files, path))
		g_free(path);
	else
		g_hash_table_insert(providers->files, path, provider);
}

static struct provider *add_provider(struct providers *providers, const char *name,
				     bool is_dependency)
{
	struct provider *provider = g_new(struct provider, 1);

	*provider = (struct provider){ g_strdup(name), is_dependency };
	g_hash_table_insert(providers->by_name, provider->name, provider);
	return provider;
}

static const struct known_package *other_at(const struct providers *providers, guint index)
{
	return &g_array_index(providers->check->others, struct known_package, index);
}

/* Returns the package's index.json. */
static struct package_record *add_other(struct providers *providers, struct provider *provider,
					const char *file, GError **error)
{
	g_autoptr(PackageInfo) info =
		package_info_read(file, STRV("index.json", PACKAGE_PATHS_FILES), error);
	g_autoptr(PackageRecord) index = info ? package_info_index(info, error) : NULL;
	g_autoptr(GPtrArray) paths = index ? package_info_paths(info, error) : NULL;

	if (!paths)
		return NULL;
	for (guint i = 0; i < paths->len; i++) {
		const struct package_path *entry = paths->pdata[i];

		add_path(providers, provider,
			 installed_path(entry->path, str_equal(index->noarch, "python")));
	}
	return g_steal_pointer(&index);
}

/* Adds the files of every package of that name, and returns their records. */
static GPtrArray *add_packages(struct providers *providers, const char *name, bool is_dependency,
			       GError **error)
{
	struct provider *provider = add_provider(providers, name, is_dependency);
	g_autoptr(GPtrArray) records = package_records_new();

	for (guint i = 0; i < providers->host_records->len; i++) {
		const struct package_record *record = providers->host_records->pdata[i];

		if (!str_equal(record->name, name))
			continue;
		g_autoptr(GPtrArray) files = installed_files(record);

		for (guint j = 0; j < files->len; j++)
			add_path(providers, provider, for_any_python(files->pdata[j]));
		g_ptr_array_add(records, package_record_ref(record));
		return g_steal_pointer(&records);
	}
	for (guint i = 0; i < providers->check->others->len; i++) {
		const struct known_package *other = other_at(providers, i);

		if (!str_equal(other->name, name))
			continue;
		struct package_record *index = add_other(providers, provider, other->path, error);

		if (!index)
			return NULL;
		g_ptr_array_add(records, index);
	}
	return g_steal_pointer(&records);
}

static bool add_dependencies(struct providers *providers, const GPtrArray *specs, GError **error)
{
	for (guint i = 0; i < specs->len; i++) {
		g_autofree char *name = match_spec_name(specs->pdata[i]);

		if (!name || g_hash_table_contains(providers->by_name, name))
			continue;
		g_autoptr(GPtrArray) records = add_packages(providers, name, true, error);

		if (!records)
			return false; /* Virtual packages have no files. */
		if (!records->len && !g_str_has_prefix(name, "__"))
			strings_add(providers->unknown, name);
		for (guint j = 0; j < records->len; j++) {
			const struct package_record *record = records->pdata[j];

			if (!add_dependencies(providers, record->depends, error))
				return false;
		}
	}
	return true;
}

char *providers_member_path(const struct providers *providers, const struct member *member)
{
	return installed_path(member->path, providers->check->payload->entry_points != NULL);
}

static void add_payload(struct providers *providers, const GPtrArray *members)
{
	struct provider *own = add_provider(providers, "", true);

	for (guint i = 0; i < members->len; i++) {
		const struct member *member = members->pdata[i];
		char *path = providers_member_path(providers, member);

		if (member->link_target)
			g_hash_table_insert(providers->links, g_strdup(path), member->link_target);
		add_path(providers, own, path);
	}
}

struct providers *providers_new(const struct link_check *check, GError **error)
{
	g_autoptr(Providers) providers = g_new(struct providers, 1);

	*providers = (struct providers){
		.check = check,
		.host_records = check->host_prefix ? prefix_records(check->host_prefix, error)
						   : package_records_new(),
		.by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, provider_free),
		.files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.links = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.unknown = strings_new(),
	};
	add_payload(providers, check->payload->members);
	if (!providers->host_records || !add_dependencies(providers, check->depends, error))
		return NULL;
	return g_steal_pointer(&providers);
}

static bool add_stranger(struct providers *providers, const char *name, GError **error)
{
	if (g_hash_table_contains(providers->by_name, name))
		return true;
	g_autoptr(GPtrArray) records = add_packages(providers, name, false, error);

	return records != NULL;
}

bool providers_add_strangers(struct providers *providers, GError **error)
{
	for (guint i = 0; i < providers->host_records->len; i++) {
		const struct package_record *record = providers->host_records->pdata[i];

		if (!add_stranger(providers, record->name, error))
			return false;
	}
	for (guint j = 0; j < providers->check->others->len; j++)
		if (!add_stranger(providers, other_at(providers, j)->name, error))
			return false;
	return true;
}

void providers_free(struct providers *providers)
{
	if (!providers)
		return;
	g_clear_pointer(&providers->host_records, g_ptr_array_unref);
	g_hash_table_unref(providers->by_name);
	g_hash_table_unref(providers->files);
	g_hash_table_unref(providers->folders);
	g_hash_table_unref(providers->links);
	g_ptr_array_unref(providers->unknown);
	g_free(providers);
}

char *providers_resolve(const struct providers *providers, const char *path)
{
	return link_path_resolve(path, providers->links);
}

const struct provider *providers_find(const struct providers *providers, const char *path)
{
	g_autofree char *at = for_any_python(path);
	const struct provider *provider = g_hash_table_lookup(providers->folders, at);

	/* A file among the path's folders is another package's link, whose target is not known. */
	for (bool whole = true; !provider && *at; whole = false) {
		provider = g_hash_table_lookup(providers->files, at);
		if (provider && !whole && !*provider->name)
			return NULL;
		str_replace(&at, link_path_folder(at));
	}
	return provider;
}

const struct provider *providers_get(const struct providers *providers, const char *name)
{
	return g_hash_table_lookup(providers->by_name, name);
}

const char *providers_find_name(const struct providers *providers, const char *name)
{
	g_autofree char *ending = g_strconcat("/", name, NULL);
	const char *first = NULL;
	GHashTableIter iterator;
	void *path, *provider;

	g_hash_table_iter_init(&iterator, providers->files);
	while (g_hash_table_iter_next(&iterator, &path, &provider))
		if (((struct provider *)provider)->is_dependency &&
		    g_str_has_suffix(path, ending) && (!first || strcmp(path, first) < 0))
			first = path;
	return first;
}

const GPtrArray *providers_unknown(const struct providers *providers)
{
	return providers->unknown;
}
