#include "channel/verify_wheels.h"

#include "base/parallel.h"
#include "base/str.h"
#include "channel/simple_page.h"
#include "channel/stored_wheels.h"
#include "conda/wheel.h"

static bool read_pages(struct audit *audit, const char *project, GError **error)
{
	const struct listing *listing = audit->listing;
	g_autoptr(GPtrArray) keys = simple_page_keys(listing->channel, listing->label, project);

	for (guint i = 0; i < keys->len; i++) {
		g_autoptr(GError) cause = NULL;
		struct simple_page *page =
			simple_page_read(listing->channel, keys->pdata[i], project, &cause);

		if (page)
			g_ptr_array_add(audit->pages, page);
		else if (!audit_take_as_problem(audit, "", &cause, error))
			return false;
	}
	return true;
}

/* What is wrong with a page's account of a wheel whose sets are all settled, or NULL. */
static const char *judge_link(const struct simple_page *page, const struct holding *holding)
{
	const struct simple_link *link = simple_page_find_wheel(page, holding->package);
	const char *yanked_for = holding_yank_reason(holding);

	if (!(holding->states & STATES_KEPT))
		return link ? "lists it, though it was pruned with" : NULL;
	if (!link)
		return holding_is_in_place(holding) ? "lacks this wheel of" : NULL;
	if (yanked_for && !link->is_yanked)
		return "does not mark it as yanked, though it was withdrawn with";
	return simple_link_is_current(link, holding->package, yanked_for)
		       ? NULL
		       : "does not describe it as it is in";
}

static void check_page(struct audit *audit, const struct simple_page *page)
{
	for (guint i = 0; i < audit->holdings->all->len; i++) {
		const struct holding *holding = audit->holdings->all->pdata[i];
		const struct set_package *wheel = holding->package;
		bool is_judged = wheel->is_wheel && str_equal(wheel->record->name, page->project) &&
				 !(holding->states & STATES_UNSETTLED);
		const char *fault = is_judged ? judge_link(page, holding) : NULL;

		if (fault)
			audit_problem(audit, set_package_file_name(wheel),
				      "%s %s set %s; run `pkgtool index`", page->key, fault,
				      holding_newest(holding)->set->id);
	}
}

static const struct simple_link *find_link(const struct audit *audit, const char *file)
{
	const struct simple_link *link = NULL;

	for (guint i = 0; !link && i < audit->pages->len; i++)
		link = simple_page_find(audit->pages->pdata[i], file);
	return link;
}

static bool check_metadata(struct audit *audit, const char *file, const struct wheel_info *info,
			   GError **error)
{
	g_autofree char *key = stored_wheel_metadata_key(audit->listing, file);
	g_autoptr(GBytes) served = NULL;
	g_autoptr(GError) cause = NULL;

	if (!backend_read_optional(audit->listing->channel->backend, key, SIMPLE_METADATA_MAX_BYTES,
				   &served, &cause))
		return audit_take_as_problem(audit, file, &cause, error);
	if (!served || !g_bytes_equal(served, info->metadata))
		audit_problem(audit, file,
			      "its " SIMPLE_METADATA_SUFFIX " file is %s; run `pkgtool index`",
			      served ? "not its METADATA" : "missing");
	return true;
}

static bool check_content(struct audit *audit, const char *file, const char *local,
			  const struct file_digests *digests, GError **error)
{
	const struct simple_link *link = find_link(audit, file);
	g_autoptr(GError) cause = NULL;
	g_autoptr(WheelInfo) info = wheel_info_read(local, &cause);

	if (link->sha256 && !str_equal(link->sha256, digests->sha256))
		audit_problem(audit, file, "its SHA-256 is %s, but the index says %s",
			      digests->sha256, link->sha256);
	if (!info)
		return audit_take_as_problem(audit, file, &cause, error);
	return !link->has_metadata || check_metadata(audit, file, info, error);
}

static bool check_file(size_t index, void *data, GError **error)
{
	struct audit *audit = data;

	return audit_file(audit, audit->listed->pdata[index], check_content, error);
}

static void add_linked_files(GPtrArray *files, const struct simple_page *page)
{
	for (guint i = 0; i < page->links->len; i++) {
		const struct simple_link *link = page->links->pdata[i];

		if (link->is_local && wheel_has_extension(link->file))
			sorted_strings_add_unique(files, link->file);
	}
}

/* Another tool may offer its wheels in some other way. */
static void check_unlinked(struct audit *audit, const char *file)
{
	if (holdings_find(audit->holdings, WHEEL_SUBDIR, file))
		audit_unlisted(audit, file);
	else
		audit_remark(audit, audit->verdict->notes, file,
			     "no page links to it; `pkgtool index` adds a link");
}

bool verify_wheels(struct audit *audit, const GPtrArray *files, GError **error)
{
	g_autoptr(GPtrArray) projects =
		stored_wheels_projects(audit->listing, audit->holdings, files, error);
	g_autoptr(GPtrArray) pages = simple_pages_new();
	g_autoptr(GPtrArray) linked = strings_new();

	if (!projects)
		return false;
	audit->pages = pages;
	audit->listed = linked;
	for (guint i = 0; i < projects->len; i++)
		if (!read_pages(audit, projects->pdata[i], error))
			return false;
	for (guint i = 0; i < pages->len; i++) {
		check_page(audit, pages->pdata[i]);
		add_linked_files(linked, pages->pdata[i]);
	}
	for (const char *const *file = strings_vector(files); *file; file++)
		if (!sorted_strings_contain(linked, *file))
			check_unlinked(audit, *file);
	audit->verdict->packages += (int)linked->len;
	return parallel_for(linked->len, STORE_PARALLEL_REQUESTS, check_file, audit, error);
}
