#include "pack/write.h"

#include "base/archive/zip.h"
#include "base/str.h"
#include "conda/paths.h"
#include "conda/provenance.h"
#include "pack/link_path.h"
#include "pack/scan.h"

#define FORMAT_MARKER "{\"conda_pkg_format_version\":2}"

/* Text compresses about twice as fast as machine code, so it can afford the closer search. */
#define LEVEL_FOR_BINARIES 9
#define LEVEL_FOR_TEXT 10

struct writing {
	const struct package_request *request;
	const char *stem;
	struct zip_writer *zip;
	struct scanner *scanner;
};

static bool write_to_zip(void *zip, const void *bytes, size_t size, GError **error)
{
	return zip_writer_add(zip, bytes, size, error);
}

static uint64_t total_size(const GPtrArray *members)
{
	uint64_t total = 0;

	for (guint i = 0; i < members->len; i++)
		total += ((const struct member *)members->pdata[i])->size;
	return total;
}

static int default_level(const GPtrArray *members)
{
	uint64_t binary_size = 0;

	for (guint i = 0; i < members->len; i++) {
		const struct member *member = members->pdata[i];

		binary_size += member->elf ? member->size : 0;
	}
	return binary_size > total_size(members) / 2 ? LEVEL_FOR_BINARIES : LEVEL_FOR_TEXT;
}

/* Writes PART-STEM.tar.zst, and returns the members' entries for paths.json. */
static GPtrArray *write_part(const struct writing *job, const char *part, const GPtrArray *members,
			     GError **error)
{
	const struct package_request *request = job->request;
	const struct tar_options options = {
		.style = TAR_PACKAGE,
		.level = request->level ? request->level : default_level(members),
		.threads = request->threads,
		.sink = write_to_zip,
		.sink_data = job->zip,
	};
	g_autofree char *name = g_strdup_printf("%s-%s.tar.zst", part, job->stem);
	g_autoptr(TarWriter) tar = tar_writer_new(&options);
	g_autoptr(GPtrArray) entries = package_paths_new();

	if (!zip_writer_begin(job->zip, name, error))
		return NULL;
	for (guint i = 0; i < members->len; i++)
		if (!scanner_add(job->scanner, tar, members->pdata[i], entries, error))
			return NULL;
	if (!tar_writer_finish(tar, error) || !zip_writer_end(job->zip, error))
		return NULL;
	return g_steal_pointer(&entries);
}

/* The members of both lists, borrowed and sorted. Either may be NULL. */
static GPtrArray *merge(const GPtrArray *first, const GPtrArray *second)
{
	GPtrArray *merged = g_ptr_array_new();

	if (first)
		g_ptr_array_extend(merged, (GPtrArray *)first, NULL, NULL);
	if (second)
		g_ptr_array_extend(merged, (GPtrArray *)second, NULL, NULL);
	members_sort(merged);
	return merged;
}

/* A link has the digest of the file that it leads to, or else that of no bytes. */
static void describe_link(const struct member *link, struct package_path *entry, GHashTable *links,
			  GHashTable *files)
{
	g_autofree char *target = link_path_resolve(link->path, links);
	const struct package_path *file = target ? g_hash_table_lookup(files, target) : NULL;

	if (file && link->sized_as_target)
		entry->size = file->size;
	entry->sha256 = g_strdup(file ? file->sha256 : link->target_sha256);
	if (!entry->sha256 && target && g_path_is_absolute(target) && fs_is_file(target))
		entry->sha256 = hash_file(HASH_SHA256, target, NULL);
	if (!entry->sha256)
		entry->sha256 = hash_text(HASH_SHA256, "");
}

static void add_link_digests(const GPtrArray *members, GPtrArray *paths)
{
	g_autoptr(GHashTable) links = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < members->len; i++) {
		const struct member *member = members->pdata[i];

		if (member->link_target)
			g_hash_table_insert(links, member->path, member->link_target);
		else
			g_hash_table_insert(files, member->path, paths->pdata[i]);
	}
	for (guint i = 0; i < paths->len; i++) {
		struct package_path *entry = paths->pdata[i];

		if (!entry->sha256)
			describe_link(members->pdata[i], entry, links, files);
	}
}

/* info/link.json for the installer, or NULL if the payload needs none. */
static json_t *python_link(const struct payload *payload)
{
	if (!payload || !payload->entry_points)
		return NULL;
	return json_pack("{s{ssso*}si}", "noarch", "type", "python", "entry_points",
			 payload->entry_points->len ? json_from_strings(payload->entry_points)
						    : NULL,
			 "package_metadata_version", 1);
}

static json_t *link_document(const struct package_request *request)
{
	json_t *kind = json_object_get(request->index->stored, "noarch");
	json_t *link = python_link(request->payload);

	if (link || !kind || !request->style.describes_noarch)
		return link;
	return json_pack("{s{so}si}", "noarch", "type", json_copy(kind), "package_metadata_version",
			 1);
}

static char *payload_digest(const GPtrArray *members, const GPtrArray *paths,
			    const struct payload *payload, const GPtrArray *extra_files)
{
	g_autoptr(Hasher) hasher = hasher_new(HASH_SHA256);
	g_autoptr(json_t) link = python_link(payload);
	g_autofree char *entry_points = link ? json_compact(link) : NULL;
	g_autoptr(GHashTable) extra = g_hash_table_new(NULL, NULL);

	for (guint i = 0; extra_files && i < extra_files->len; i++)
		g_hash_table_add(extra, extra_files->pdata[i]);
	for (guint i = 0; i < members->len; i++) {
		const struct member *member = members->pdata[i];
		const struct package_path *entry = paths->pdata[i];

		if (g_hash_table_contains(extra, member))
			continue;
		hasher_add_field(hasher, member->path);
		hasher_add_field(hasher, member->executable ? "executable" : "");
		hasher_add_field(hasher, member->link_target);
		hasher_add_field(hasher, entry->sha256);
		hasher_add_field(hasher, entry->file_mode);
	}
	hasher_add_field(hasher, entry_points);
	return hasher_finish(hasher);
}

/* What readers ask for most comes first and what is largest last, so that they can stop early. */
static int info_rank(const struct member *member)
{
	static const char *const first[] = {
		"info/index.json",       ("info/" PROVENANCE_FILE),          "info/about.json",
		"info/run_exports.json", "info/recipe/rendered_recipe.yaml",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(first); i++)
		if (str_equal(member->path, first[i]))
			return (int)i - (int)G_N_ELEMENTS(first);
	return str_equal(member->path, "info/paths.json");
}

static int compare_info(const void *a, const void *b)
{
	return info_rank(*(struct member *const *)a) - info_rank(*(struct member *const *)b);
}

/* Clients extract both parts of a package into one folder. */
static bool refuse_clashes(const GPtrArray *payload, const GPtrArray *info, GError **error)
{
	for (guint i = 0; i < payload->len; i++) {
		const char *path = ((struct member *)payload->pdata[i])->path;

		for (guint j = 0; path_within(path, "info") && j < info->len; j++)
			if (path_within(((struct member *)info->pdata[j])->path, path))
				return fail(error, ERR_FAILED,
					    "$PREFIX/%s cannot be packaged: the package's own "
					    "metadata has that name",
					    path);
	}
	return true;
}

static bool write_info(const struct writing *job, const GPtrArray *payload, const GPtrArray *paths,
		       GError **error)
{
	const struct package_request *request = job->request;
	g_autofree char *paths_text = package_paths_text(paths);
	g_autoptr(json_t) link = link_document(request);
	g_autoptr(GPtrArray) own = members_new();

	members_add_json(own, "info/index.json", request->index->stored);
	members_add_text(own, "info/paths.json", paths_text);
	if (link)
		members_add_json(own, "info/link.json", link);
	g_autoptr(GPtrArray) members = merge(request->info_files, own);

	g_ptr_array_sort(members, compare_info);
	if (!refuse_clashes(payload, members, error))
		return false;
	g_autoptr(GPtrArray) entries = write_part(job, "info", members, error);

	return entries != NULL;
}

static int compare_as_text(const void *a, const void *b)
{
	return strcmp((*(struct package_path *const *)a)->path,
		      (*(struct package_path *const *)b)->path);
}

static bool write_zip(const struct writing *job, struct written_package *package, GError **error)
{
	const struct package_request *request = job->request;
	g_autoptr(GPtrArray) members =
		merge(request->payload ? request->payload->members : NULL, request->extra_files);

	task_phase(request->task, "packaging", total_size(members));
	if (!zip_writer_begin(job->zip, "metadata.json", error) ||
	    !zip_writer_add(job->zip, FORMAT_MARKER, strlen(FORMAT_MARKER), error) ||
	    !zip_writer_end(job->zip, error))
		return false;
	package->paths = write_part(job, "pkg", members, error);
	if (!package->paths)
		return false;
	add_link_digests(members, package->paths);
	package->payload_sha256 =
		payload_digest(members, package->paths, request->payload, request->extra_files);
	package->installed_sha256 = payload_digest(members, package->paths, request->payload, NULL);
	if (request->style.sorts_as_text)
		g_ptr_array_sort(package->paths, compare_as_text);
	return write_info(job, members, package->paths, error) &&
	       zip_writer_finish(job->zip, error);
}

struct written_package *package_write(const struct package_request *request, GError **error)
{
	g_autoptr(WrittenPackage) package = g_new0(struct written_package, 1);
	g_autofree char *stem = package_record_stem(request->index);

	package->warnings = strings_new();
	package->path = g_strdup_printf("%s/%s.conda", request->folder, stem);
	g_autoptr(AtomicFile) file = atomic_file_open(package->path, error);

	if (!file)
		return NULL;
	g_autoptr(ZipWriter) zip = zip_writer_new(file, request->timestamp);
	g_autoptr(Scanner) scanner = scanner_new(request, package->warnings);
	const struct writing job = { request, stem, zip, scanner };

	if (!write_zip(&job, package, error) ||
	    !hash_file_digests(file->temp_path, &package->digests, error) ||
	    !atomic_file_commit(file, 0, error))
		return NULL;
	package->record = package_record_with_digests(request->index, &package->digests);
	return g_steal_pointer(&package);
}

void written_package_free(struct written_package *package)
{
	if (!package)
		return;
	package_record_unref(package->record);
	g_clear_pointer(&package->paths, g_ptr_array_unref);
	g_ptr_array_unref(package->warnings);
	g_free(package->payload_sha256);
	g_free(package->installed_sha256);
	g_free(package->path);
	g_free(package);
}
