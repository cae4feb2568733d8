#include "env/solver/environment.h"

#include "base/str.h"
#include "env/solver/virtual_packages.h"

static void local_package_free(void *data)
{
	struct local_package *package = data;

	g_free(package->path);
	json_decref(package->record);
	g_free(package->content_digest);
	g_free(package);
}

GPtrArray *local_packages_new(void)
{
	return g_ptr_array_new_with_free_func(local_package_free);
}

struct local_package *local_packages_add(GPtrArray *locals, const char *path, json_t *record)
{
	struct local_package *package = g_new0(struct local_package, 1);

	package->path = g_strdup(path);
	package->record = json_incref(record);
	g_ptr_array_add(locals, package);
	return package;
}

static bool same_member(const json_t *a, const json_t *b, const char *key)
{
	return str_equal(json_get_text(a, key), json_get_text(b, key));
}

const struct local_package *local_package_find(const GPtrArray *locals, const json_t *record)
{
	for (guint i = 0; locals && i < locals->len; i++) {
		const struct local_package *local = locals->pdata[i];

		if (same_member(local->record, record, "name") &&
		    same_member(local->record, record, "version") &&
		    same_member(local->record, record, "build"))
			return local;
	}
	return NULL;
}

static void package_free(void *data)
{
	struct env_package *package = data;

	json_decref(package->record);
	g_free(package->path);
	g_free(package->content_digest);
	g_free(package);
}

struct environment *environment_new(void)
{
	struct environment *environment = g_new0(struct environment, 1);

	environment->packages = g_ptr_array_new_with_free_func(package_free);
	return environment;
}

void environment_free(struct environment *environment)
{
	if (!environment)
		return;
	g_ptr_array_unref(environment->packages);
	g_free(environment);
}

static void insert_sorted(struct environment *environment, struct env_package *package)
{
	GPtrArray *packages = environment->packages;
	guint place = packages->len;

	while (place > 0 &&
	       strcmp(((struct env_package *)packages->pdata[place - 1])->name, package->name) > 0)
		place--;
	g_ptr_array_insert(packages, (gint)place, package);
}

static struct env_package *add_package(struct environment *environment, const json_t *record,
				       GError **error)
{
	if (!json_get_text(record, "name") || !json_get_text(record, "version") ||
	    !json_get_text(record, "build"))
		return or_null(fail(error, ERR_INVALID,
				    "a package's record lacks its name, version or build"));
	struct env_package *package = g_new0(struct env_package, 1);

	package->record = json_deep_copy(record);
	package->name = json_get_text(package->record, "name");
	package->version = json_get_text(package->record, "version");
	package->build = json_get_text(package->record, "build");
	insert_sorted(environment, package);
	return package;
}

bool environment_add_record(struct environment *environment, const json_t *record, GError **error)
{
	struct env_package *package = add_package(environment, record, error);
	const char *url = json_get_text(record, "url");

	if (package && url && g_str_has_prefix(url, "file://"))
		package->path = g_uri_unescape_string(url + strlen("file://"), NULL);
	return package != NULL;
}

bool environment_add_local(struct environment *environment, const struct local_package *local,
			   GError **error)
{
	struct env_package *package = add_package(environment, local->record, error);

	if (!package)
		return false;
	g_autofree char *file_name = g_path_get_basename(local->path);

	json_set_text(package->record, "fn", file_name);
	package->path = g_strdup(local->path);
	package->content_digest = g_strdup(local->content_digest);
	return true;
}

const struct env_package *environment_find(const struct environment *environment, const char *name)
{
	for (guint i = 0; i < environment->packages->len; i++) {
		const struct env_package *package = environment->packages->pdata[i];

		if (str_equal(package->name, name))
			return package;
	}
	return NULL;
}

bool environment_satisfies(const struct environment *environment, const char *spec_text)
{
	g_autoptr(MatchSpec) spec = match_spec_parse(spec_text, NULL);
	const struct env_package *package = spec ? environment_find(environment, spec->name) : NULL;

	if (package)
		return match_spec_matches_record(spec, package->record);
	return spec && virtual_package_matches(spec);
}

const char *env_package_checksum(const struct env_package *package)
{
	const char *sha256 = json_get_text(package->record, "sha256");
	const char *md5 = json_get_text(package->record, "md5");

	if (!str_empty(sha256))
		return sha256;
	return str_empty(md5) ? NULL : md5;
}

json_t *environment_identity(const struct environment *environment)
{
	json_t *identity = json_object();

	for (guint i = 0; i < environment->packages->len; i++) {
		const struct env_package *package = environment->packages->pdata[i];
		g_autofree char *exact = g_strjoin(" ", package->version, package->build,
						   env_package_checksum(package), NULL);

		json_set_text(identity, package->name, package->content_digest ?: exact);
	}
	return identity;
}

/* Solvers differ in what else they report, and in the unit of the timestamp. */
static const char *const published_members[] = {
	"name", "version", "build",  "build_number", "depends", "constrains",
	"fn",   "subdir",  "sha256", "md5",          "size",    "license",
};

static void publish_location(json_t *record, const char *url)
{
	g_autofree char *public_url = str_redact(url);
	g_autofree char *subdir_url = g_path_get_dirname(public_url);
	g_autofree char *channel = g_path_get_dirname(subdir_url);

	json_set_text(record, "url", public_url);
	json_object_set_new(record, "channel", json_sprintf("%s/", channel));
}

static json_t *published_record(const struct env_package *package)
{
	const char *url = json_get_text(package->record, "url");
	json_t *record = json_object();

	for (size_t i = 0; i < G_N_ELEMENTS(published_members); i++) {
		const json_t *value = json_object_get(package->record, published_members[i]);

		if (value && !json_is_null(value) &&
		    (!json_is_array(value) || json_array_size(value)))
			json_object_set_new(record, published_members[i], json_deep_copy(value));
	}
	if (url && !package->path)
		publish_location(record, url);
	return record;
}

json_t *environment_to_json(const struct environment *environment)
{
	json_t *records = json_array();

	for (guint i = 0; i < environment->packages->len; i++)
		json_array_append_new(records, published_record(environment->packages->pdata[i]));
	return records;
}
