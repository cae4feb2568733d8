#include "pack/wheel_write.h"

#include "base/about.h"
#include "base/str.h"
#include "conda/wheel_archive.h"
#include "conda/wheel_record.h"
#include "pack/secrets.h"

/* zlib always gets pieces of this size, however the build tool's own compression cut them. */
#define BLOCK_SIZE (256 << 10)

/* A wheel that is being written from another. */
typedef struct rewrite {
	struct byte_source *source;
	struct wheel_archive *archive;
	struct atomic_file *file;
	struct zip_writer *zip;
	struct hasher *hasher;
	GString *record;
} Rewrite;

static void rewrite_clear(struct rewrite *job)
{
	zip_writer_free(job->zip);
	atomic_file_free(job->file);
	wheel_archive_free(job->archive);
	g_clear_pointer(&job->source, byte_source_free);
	hasher_free(job->hasher);
	if (job->record)
		g_string_free(job->record, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rewrite, rewrite_clear)

/* Members get the earliest time that a zip can hold, so that all steps agree on it. */
static bool rewrite_begin(struct rewrite *job, const char *from, const char *to, GError **error)
{
	job->hasher = hasher_new(HASH_SHA256);
	job->record = g_string_new(NULL);
	job->source = byte_source_from_file(from, error);
	job->archive = job->source ? wheel_archive_open(job->source, error) : NULL;
	job->file = job->archive ? atomic_file_open(to, error) : NULL;
	job->zip = job->file ? zip_writer_new(job->file, 0) : NULL;
	return job->zip != NULL;
}

static bool write_info_file(struct rewrite *job, const char *name, const char *text, GError **error)
{
	g_autofree char *path = path_join(job->archive->dist_info, name);

	return zip_writer_begin_deflated(job->zip, path, strlen(text), false, error) &&
	       zip_writer_add(job->zip, text, strlen(text), error) &&
	       zip_writer_end(job->zip, error);
}

static bool rewrite_finish(struct rewrite *job, GError **error)
{
	return write_info_file(job, "RECORD", job->record->str, error) &&
	       zip_writer_finish(job->zip, error) && atomic_file_commit(job->file, 0, error);
}

/* The members but for RECORD and an earlier provenance; borrowed. The .dist-info comes last. */
static GPtrArray *members_to_keep(const struct wheel_archive *archive)
{
	GPtrArray *kept = g_ptr_array_new(), *info = g_ptr_array_new();

	for (guint i = 0; i < archive->members->len; i++) {
		struct zip_entry *member = archive->members->pdata[i];
		const char *name = wheel_archive_info_name(archive, member);

		if (!wheel_archive_is_record(archive, member) && !str_equal(name, PROVENANCE_FILE))
			g_ptr_array_add(name ? info : kept, member);
	}
	g_ptr_array_extend_and_steal(kept, info);
	return kept;
}

static bool is_wheel_file(const struct rewrite *job, const struct zip_entry *member)
{
	return str_equal(wheel_archive_info_name(job->archive, member), "WHEEL");
}

/* One member on its way into a draft. */
struct passage {
	struct rewrite *job;
	const struct wheel_draft_request *request;
	const char *name;
	GByteArray *waiting;
};

/* Writes blocks while more than `reserve` bytes wait. A secret may reach beyond a block's end. */
static bool write_waiting(struct passage *passage, size_t reserve, GError **error)
{
	GByteArray *waiting = passage->waiting;

	while (waiting->len > reserve) {
		guint size = MIN(waiting->len, BLOCK_SIZE);

		if (!secrets_refuse(passage->request->secrets, waiting->data, waiting->len,
				    passage->name, error) ||
		    !zip_writer_add(passage->job->zip, waiting->data, size, error))
			return false;
		hasher_add(passage->job->hasher, waiting->data, size);
		g_byte_array_remove_range(waiting, 0, size);
	}
	return true;
}

static bool take_piece(void *data, const void *bytes, size_t size, GError **error)
{
	struct passage *passage = data;

	g_byte_array_append(passage->waiting, bytes, (guint)size);
	return write_waiting(passage, BLOCK_SIZE + secrets_reach(passage->request->secrets), error);
}

/* A draft's RECORD lacks the files that wheel_write_final writes. */
static bool draft_member(struct rewrite *job, const struct zip_entry *member,
			 const struct wheel_draft_request *request, GError **error)
{
	g_autoptr(GByteArray) waiting = g_byte_array_new();
	struct passage passage = { job, request, member->name, waiting };
	g_autoptr(GString) line = g_string_new(NULL);

	if (!secrets_refuse(request->secrets, member->name, strlen(member->name), "a file's name",
			    error) ||
	    !zip_writer_begin_deflated(job->zip, member->name, member->size,
				       S_ISREG(member->mode) && (member->mode & 0111), error) ||
	    !zip_unpack(job->source, member, take_piece, &passage, error) ||
	    !write_waiting(&passage, 0, error))
		return false;
	wheel_record_append(is_wheel_file(job, member) ? line : job->record, member->name,
			    job->hasher, member->size);
	return zip_writer_end(job->zip, error);
}

static bool check_platform(const char *path, const struct wheel_id *id, const char *platform,
			   GError **error)
{
	if (wheel_fits_platform(id, platform))
		return true;
	fail(error, ERR_FAILED, "%s is a wheel for %s, but its output is for %s", path,
	     id->platform, platform);
	return fail_hint(error, "%s",
			 str_equal(platform, "noarch")
				 ? "a noarch output is built once, so its wheels must be pure"
				 : "tell the tool that makes it which platform it builds for, such "
				   "as through $_PYTHON_HOST_PLATFORM");
}

static void warn_of_signatures(const struct wheel_archive *archive, GPtrArray *warnings)
{
	for (guint i = 0; i < archive->members->len; i++) {
		const struct zip_entry *member = archive->members->pdata[i];

		if (wheel_archive_is_record(archive, member) &&
		    !g_str_has_suffix(member->name, "RECORD"))
			strings_addf(warnings,
				     "the signature %s is left out of its wheel, as RECORD changes",
				     member->name);
	}
}

bool wheel_write_draft(const char *from, const char *draft,
		       const struct wheel_draft_request *request, GError **error)
{
	g_autoptr(WheelInfo) info = wheel_info_read(from, error);
	g_auto(Rewrite) job = { 0 };

	if (!info || !check_platform(from, info->id, request->platform, error) ||
	    !wheel_check_whole(from, error) || !rewrite_begin(&job, from, draft, error))
		return false;
	g_autoptr(GPtrArray) members = members_to_keep(job.archive);

	warn_of_signatures(job.archive, request->warnings);
	for (guint i = 0; i < members->len; i++)
		if (!draft_member(&job, members->pdata[i], request, error))
			return fail_context(error, "%s", from);
	return rewrite_finish(&job, error);
}

/* The tool's own tag stays behind the number, so that wheels which differ in it still do. */
static char *build_tag_of(const struct wheel_id *id, int64_t number)
{
	if (!number && !id->build_tag)
		return NULL;
	return g_strdup_printf("%" G_GINT64_FORMAT "%s%s", number, id->build_tag ? "_" : "",
			       id->build_tag ?: "");
}

/* The headers of WHEEL, with this build tag or none. */
static char *retagged(GBytes *wheel, const char *build_tag)
{
	g_auto(GStrv) lines = g_strsplit(g_bytes_get_data(wheel, NULL) ?: "", "\n", -1);
	GString *text = g_string_new(NULL);

	for (char **line = lines; *line && *g_strchomp(*line); line++)
		if (g_ascii_strncasecmp(*line, "Build:", strlen("Build:")) != 0)
			g_string_append_printf(text, "%s\n", *line);
	if (build_tag)
		g_string_append_printf(text, "Build: %s\n", build_tag);
	return g_string_free(text, false);
}

static bool add_listed_file(struct rewrite *job, const char *name, const char *text, GError **error)
{
	g_autofree char *path = path_join(job->archive->dist_info, name);

	hasher_add(job->hasher, text, strlen(text));
	wheel_record_append(job->record, path, job->hasher, strlen(text));
	return write_info_file(job, name, text, error);
}

static bool copy_draft(struct rewrite *job, GError **error)
{
	g_autoptr(GBytes) record = wheel_archive_read(job->archive, "RECORD", error);
	g_autoptr(GPtrArray) members = members_to_keep(job->archive);

	if (!record)
		return false;
	g_string_append(job->record, g_bytes_get_data(record, NULL));
	for (guint i = 0; i < members->len; i++)
		if (!is_wheel_file(job, members->pdata[i]) &&
		    !zip_writer_copy(job->zip, job->source, members->pdata[i], error))
			return false;
	return true;
}

/* The record names the wheel, and not the package, whose hash differs from variant to variant. */
static bool add_stamp(struct rewrite *job, const struct wheel_id *id,
		      const struct provenance *provenance, GError **error)
{
	g_autoptr(GBytes) old = wheel_archive_read(job->archive, "WHEEL", error);
	struct provenance own = *provenance;

	if (!old)
		return false;
	own.name = id->name;
	own.version = id->version;
	own.build = id->build;
	g_autofree char *wheel = retagged(old, id->build_tag);
	g_autofree char *text = provenance_text(&own, PKGTOOL_VERSION);

	if (!add_listed_file(job, "WHEEL", wheel, error) ||
	    !add_listed_file(job, PROVENANCE_FILE, text, error))
		return false;
	g_string_append_printf(job->record, "%s/RECORD,,\n", job->archive->dist_info);
	return true;
}

static char *final_path(const char *file_name, int64_t number, const char *folder, GError **error)
{
	g_autoptr(WheelId) id = wheel_id_from_file_name(file_name, error);
	g_autofree char *tag = id ? build_tag_of(id, number) : NULL;

	return id ? g_strdup_printf("%s/%s-%s-%s%s%s-%s-%s.whl", folder, id->spelled_name,
				    id->version, tag ?: "", tag ? "-" : "", id->python, id->abi,
				    id->platform)
		  : NULL;
}

char *wheel_write_final(const char *draft, const char *file_name, const struct wheel_stamp *stamp,
			const char *folder, GError **error)
{
	g_autofree char *path = final_path(file_name, stamp->number, folder, error);
	g_autoptr(WheelId) id = path ? wheel_id_from_file_name(path, error) : NULL;
	g_auto(Rewrite) job = { 0 };

	return id && rewrite_begin(&job, draft, path, error) && copy_draft(&job, error) &&
			       add_stamp(&job, id, stamp->provenance, error) &&
			       rewrite_finish(&job, error)
		       ? g_steal_pointer(&path)
		       : NULL;
}
