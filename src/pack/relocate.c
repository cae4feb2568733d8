/* Frees links and ELF files from the place where they were built. */
#include <unistd.h>

#include "base/glob.h"
#include "base/parallel.h"
#include "base/str.h"
#include "pack/elf/platform.h"
#include "pack/link_path.h"
#include "pack/process.h"

struct relocation {
	struct payload *payload;
	const struct link_packing *settings;
	bool is_noarch, is_cross;
	bool *data_moved; /* for each member: whether data appended to it has another offset now */
};

/* The way from the folder of `file` to `target`. Both are relative to the prefix. */
static char *way_from(const char *file, const char *target)
{
	g_autofree char *to = g_canonicalize_filename(target, "/prefix");
	g_autofree char *from = g_canonicalize_filename(file, "/prefix");
	g_autofree char *folder = g_path_get_dirname(from);

	return path_relative_to(to, folder);
}

static void relocate_link(struct member *link, const char *prefix)
{
	g_autofree char *target = link_path_in_prefix(link->link_target, prefix);

	if (!target)
		return;
	str_replace(&link->link_target, way_from(link->path, target));
	if (!link->sized_as_target)
		link->size = strlen(link->link_target);
}

static void add_folder(GPtrArray *rpath, const struct relocation *job, const char *file,
		       const char *folder)
{
	g_autofree char *way = way_from(file, folder);
	bool is_implied = str_equal(way, ".") && !job->settings->rpaths_last;
	g_autofree char *entry = g_strconcat("$ORIGIN/", is_implied ? "" : way, NULL);

	strings_add_unique(rpath, entry);
}

static void add_old_entries(GPtrArray *rpath, const struct relocation *job, const char *file,
			    const struct elf_search_path *old)
{
	g_auto(GStrv) entries = search_path_entries(old);

	for (char **entry = entries; *entry; entry++) {
		g_autofree char *folder = search_path_folder(*entry, file, job->payload->prefix);

		if (folder && **entry != '$')
			add_folder(rpath, job, file, folder);
		else if (folder ||
			 (job->settings->rpaths_last && g_str_has_prefix(*entry, "$ORIGIN")) ||
			 globs_match(job->settings->kept_rpaths, *entry))
			strings_add_unique(rpath, *entry);
	}
}

static void add_configured_entries(GPtrArray *rpath, const struct relocation *job, const char *file)
{
	g_autoptr(GPtrArray) folders = strings_copy(job->settings->rpaths);

	if (folders->len == 0)
		strings_add(folders, "lib/");
	for (guint i = 0; i < folders->len; i++) {
		const char *entry = folders->pdata[i];
		bool is_relative = !g_path_is_absolute(entry) && *entry != '$';
		g_autofree char *folder =
			is_relative ? link_path_resolve(entry, NULL)
				    : search_path_folder(entry, file, job->payload->prefix);

		if (folder)
			add_folder(rpath, job, file, folder);
		else if (globs_match(job->settings->kept_rpaths, entry))
			strings_add_unique(rpath, entry);
	}
}

static char *relocated_rpath(const struct relocation *job, const struct member *member)
{
	g_autoptr(GPtrArray) rpath = strings_new();

	add_old_entries(rpath, job, member->path, &member->elf->rpath);
	if (!job->settings->rpaths_last)
		add_configured_entries(rpath, job, member->path);
	add_old_entries(rpath, job, member->path, &member->elf->runpath);
	if (job->settings->rpaths_last)
		add_configured_entries(rpath, job, member->path);
	return strings_join(rpath, ":");
}

/* A hard-linked file may be the package cache's, or be packaged under another name as well. */
static bool make_private(const struct payload *payload, struct member *member, GError **error)
{
	struct stat info;

	if (stat(member->source, &info) == 0 && info.st_nlink == 1 &&
	    access(member->source, W_OK) == 0)
		return true;
	g_autofree char *copy = payload_scratch_path(payload, member->path, error);

	if (!copy || !fs_copy_file(member->source, copy, error))
		return false;
	str_replace(&member->source, g_steal_pointer(&copy));
	return true;
}

static bool set_rpath(const struct relocation *job, struct member *member, const char *rpath,
		      GError **error)
{
	const struct payload *payload = job->payload;

	if (elf_has_room(member->elf, rpath))
		return make_private(payload, member, error) &&
		       elf_overwrite_rpath(member->source, member->elf, rpath,
					   job->settings->rpath_padding, error);
	/* A file system hurries a rewritten file to the disk, but not a new one. */
	g_autofree char *copy = payload_scratch_path(payload, member->path, error);

	if (!copy || !elf_copy_with_rpath(member->source, copy, member->elf, rpath, error))
		return false;
	str_replace(&member->source, g_steal_pointer(&copy));
	return true;
}

static bool needs_search_path(const struct elf_info *elf)
{
	for (guint i = 0; i < elf->needed->len; i++)
		if (!elf_is_system_library(elf->needed->pdata[i]))
			return true;
	return elf->rpath.text || elf->runpath.text;
}

static bool relocate_binary(const struct relocation *job, size_t index, GError **error)
{
	struct member *member = job->payload->members->pdata[index];
	g_autofree char *rpath = relocated_rpath(job, member);
	struct stat info;

	if (!member->elf->runpath.text && str_equal(member->elf->rpath.text, rpath))
		return true;
	if (member->elf->has_appended_data && !elf_has_room(member->elf, rpath)) {
		if (!needs_search_path(member->elf))
			return true;
		job->data_moved[index] = true;
	}
	if (!set_rpath(job, member, rpath, error)) {
		fail_context(error, "cannot set the RPATH of %s", member->path);
		return fail_hint(error,
				 "build.dynamic_linking.binary_relocation can leave it alone");
	}
	if (stat(member->source, &info) < 0)
		return fail_errno(error, "cannot read %s", member->source);
	member->size = info.st_size;
	elf_info_free(member->elf);
	member->elf = elf_info_read_file(member->source);
	return true;
}

static bool is_relocated(const struct relocation *job, const struct member *member)
{
	const char *slash = strrchr(member->path, '/');

	/* glibc's loader aborts if it has an RPATH itself. */
	if ((job->is_noarch && !job->settings->relocates_noarch) ||
	    job->settings->relocates_nothing ||
	    (member->elf->needed->len == 0 && slash && glob_matches("/ld{-*,64}.so*", slash)))
		return false;
	return globs_select(job->settings->relocated, member->path);
}

static bool relocate_member(size_t index, void *data, GError **error)
{
	const struct relocation *job = data;
	struct member *member = job->payload->members->pdata[index];

	if (member->link_target) {
		relocate_link(member, job->payload->prefix);
		return true;
	}
	member->elf = elf_info_read_file(member->source);
	member->platform = job->is_cross ? elf_file_platform(member->source) : NULL;
	return !member->elf || !is_relocated(job, member) || relocate_binary(job, index, error);
}

bool relocate_members(struct payload *payload, const struct payload_request *request,
		      GError **error)
{
	g_autofree bool *data_moved = g_new0(bool, payload->members->len);
	struct relocation job = {
		.payload = payload,
		.settings = &request->packing->linking,
		.is_noarch = request->packing->noarch != NOARCH_NONE,
		.is_cross = request->is_cross,
		.data_moved = data_moved,
	};

	if (!parallel_for(payload->members->len, request->threads, relocate_member, &job, error))
		return false;
	payload_check_patterns(payload, job.settings->relocated,
			       "dynamic_linking.binary_relocation");
	for (guint i = 0; i < payload->members->len; i++)
		if (data_moved[i])
			strings_addf(payload->warnings,
				     "the data appended to %s has moved to make room for an RPATH, "
				     "which breaks a program that knows its offset; link it with "
				     "-rpath $PREFIX/lib, or leave it out of "
				     "build.dynamic_linking.binary_relocation",
				     ((struct member *)payload->members->pdata[i])->path);
	return true;
}
