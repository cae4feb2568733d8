/* Sources that are one downloaded file. A download is kept only once its checksums are right. */
#include "base/fs.h"
#include "base/hash.h"
#include "base/http/http.h"
#include "base/http/url.h"
#include "base/lock.h"
#include "base/redact.h"
#include "base/settings.h"
#include "base/str.h"
#include "upstream/source/download_kind.h"
#include "upstream/source/kinds.h"
#include "upstream/source/place.h"

/* The recipe's strongest checksum in lower case, or NULL. */
static char *promised_checksum(const struct source_spec *spec)
{
	for (enum hash_kind kind = 0; kind < HASH_KINDS; kind++)
		if (spec->checksums[kind])
			return g_ascii_strdown(spec->checksums[kind], -1);
	return NULL;
}

static bool verify(const struct source_spec *spec, const char *file, GError **error)
{
	for (enum hash_kind kind = 0; kind < HASH_KINDS; kind++) {
		if (!spec->checksums[kind])
			continue;
		g_autofree char *actual = hash_file(kind, file, error);

		if (!actual ||
		    !checksum_compare(hash_name(kind), spec->checksums[kind], actual, error))
			return false;
	}
	return true;
}

/* A server's idea of a file name, made safe to use as one. */
static char *plain_name(const char *escaped)
{
	g_autofree char *text = g_uri_unescape_string(escaped, NULL);
	g_autofree char *name = g_path_get_basename(text ? text : escaped);

	if (g_strv_contains(STRV(".", "..", "/"), name) || strlen(name) > NAME_MAX)
		return g_strdup("download");
	return str_printable(name);
}

static char *name_in_url(const char *url)
{
	g_autofree char *public = redact_url(url);

	public[strcspn(public, "?#")] = '\0';
	return plain_name(public);
}

static char *served_name(const struct http_reply *reply, const char *url)
{
	const char *disposition = http_reply_header(reply, "content-disposition");
	g_autoptr(GRegex) pattern =
		g_regex_new("filename(?|\\*=[^']*'[^']*'([^; ]+)|=\"([^\"]+)\"|=([^; ]+))",
			    G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!disposition || !g_regex_match(pattern, disposition, 0, &match))
		return name_in_url(url);
	g_autofree char *name = g_match_info_fetch(match, 1);

	return plain_name(name);
}

/* Returns the path of the file, which is alone in `folder`. */
static char *download(const char *url, const char *folder, GError **error)
{
	g_autofree char *first_name = name_in_url(url);
	g_autofree char *path = path_join(folder, first_name);
	g_autoptr(AtomicFile) file = atomic_file_open(path, error);
	g_autoptr(Task) task = task_begin("%s", first_name);
	struct http_request request = { .url = url, .into = file, .task = task };

	task_phase(task, "downloading", 0);
	g_autoptr(HttpReply) reply = file ? http_send_checked(&request, error) : NULL;

	if (!reply || !atomic_file_commit(file, 0, error))
		return NULL;
	g_autofree char *name = served_name(reply, url);
	g_autofree char *named = path_join(folder, name);

	return str_equal(name, first_name) || atomic_move(path, named, 0, error)
		       ? g_steal_pointer(&named)
		       : NULL;
}

/* A folder of the cache holds one file, under the name that it was served with. */
static char *entry_for(const char *url, const char *checksum)
{
	g_autofree char *area = settings_cache_dir("downloads");
	g_autofree char *public = redact_url(url);
	g_autofree char *identity = g_strconcat(checksum, " ", public, NULL);
	g_autofree char *key = hash_text(HASH_SHA256, identity);

	return path_join(area, key);
}

static char *cached_file(const struct source_spec *spec, const char *url)
{
	g_autofree char *checksum = promised_checksum(spec);
	g_autofree char *entry = checksum ? entry_for(url, checksum) : NULL;
	g_autoptr(GPtrArray) names = entry ? fs_list(entry, NULL) : NULL;
	g_autofree char *file = names && names->len == 1 ? path_join(entry, names->pdata[0]) : NULL;

	return file && fs_is_file(file) && verify(spec, file, NULL) ? g_steal_pointer(&file) : NULL;
}

/* Leaves at most the file `name`, which another build may be about to read. */
static bool clear_entry(const char *entry, const char *name, GError **error)
{
	g_autoptr(GPtrArray) names = fs_list(entry, NULL);

	for (unsigned i = 0; names && i < names->len; i++) {
		g_autofree char *path = path_join(entry, names->pdata[i]);

		if (!(str_equal(names->pdata[i], name) && fs_is_file(path)) &&
		    !fs_remove(path, error))
			return false;
	}
	return names || (fs_remove(entry, error) && fs_make_dirs(entry, error));
}

static char *keep(const struct source_spec *spec, const char *url, const char *file, GError **error)
{
	g_autofree char *promised = promised_checksum(spec);
	g_autofree char *checksum =
		promised ? g_strdup(promised) : hash_file(HASH_SHA256, file, error);

	if (!checksum)
		return NULL;
	g_autofree char *entry = entry_for(url, checksum);
	g_autofree char *name = g_path_get_basename(file);
	g_autofree char *kept = path_join(entry, name);

	return clear_entry(entry, name, error) && atomic_move(file, kept, 0, error)
		       ? g_steal_pointer(&kept)
		       : NULL;
}

static char *download_to_cache(const struct source_spec *spec, const char *url, GError **error)
{
	g_autofree char *area = settings_cache_dir("downloads");
	g_autofree char *entry = entry_for(url, "");
	g_autofree char *lock_path = g_strconcat(entry, ".lock", NULL);
	g_autoptr(Lock) lock = lock_take(lock_path, LOCK_EXCLUSIVE, LOCK_WAIT_FOREVER, error);
	char *meanwhile = lock ? cached_file(spec, url) : NULL;

	if (!lock || meanwhile)
		return meanwhile;
	g_autoptr(TempDir) scratch = temp_dir_new(area, error);
	g_autofree char *file = scratch ? download(url, scratch, error) : NULL;

	return file && verify(spec, file, error) ? keep(spec, url, file, error) : NULL;
}

static char *fetch_mirror(const struct source_spec *spec, const char *url, const char *recipe_dir,
			  GError **error)
{
	if (http_is_url(url))
		return download_to_cache(spec, url, error);
	if (!g_str_has_prefix(url, "file://") && !source_url_is_path(url))
		return or_null(
			fail(error, ERR_INVALID, "only http, https and file URLs are supported"));
	g_autofree char *path = path_expand_home(url);
	g_autofree char *file = source_url_is_path(url) ? g_canonicalize_filename(path, recipe_dir)
							: g_filename_from_uri(url, NULL, error);

	if (!file)
		return or_null(fail_as(error, ERR_INVALID));

	if (!fs_is_file(file))
		return or_null(fail(error, ERR_NOT_FOUND, "there is no such file"));
	return verify(spec, file, error) ? g_steal_pointer(&file) : NULL;
}

/* The path of the verified file. The error tells what went wrong with each mirror. */
static char *fetch(const struct source_spec *spec, const char *recipe_dir, GError **error)
{
	const GPtrArray *urls = spec->mirrors;
	g_autoptr(GPtrArray) reasons = strings_new();
	enum error_code code = ERR_INVALID;
	char *file = NULL;

	for (unsigned i = 0; !file && i < urls->len; i++)
		file = cached_file(spec, urls->pdata[i]);
	for (unsigned i = 0; !file && code != ERR_CANCELLED && i < urls->len; i++) {
		g_autofree char *shown = url_without_query(urls->pdata[i]);
		g_autoptr(GError) failure = NULL;

		file = fetch_mirror(spec, urls->pdata[i], recipe_dir, &failure);
		if (file)
			break;
		if (!strstr(failure->message, shown))
			fail_context(&failure, "%s", shown);
		strings_add(reasons, failure->message);
		code = (enum error_code)failure->code;
	}
	g_autofree char *all = strings_join(reasons, "\n");

	return file ? file : or_null(fail(error, code, "%s", all));
}

/* A blank checksum fails before any script runs, and a path needs the recipe's folder. */
static bool is_fetched_at_once(const struct source_spec *spec)
{
	for (enum hash_kind kind = 0; kind < HASH_KINDS; kind++)
		if (checksum_is_blank(spec->checksums[kind]))
			return true;
	for (guint i = 0; i < spec->mirrors->len; i++)
		if (source_url_is_path(spec->mirrors->pdata[i]))
			return true;
	return false;
}

bool url_source_resolve(const struct source_request *request, struct source *source, GError **error)
{
	g_autofree char *checksum = promised_checksum(source->spec);

	if (!source->spec->address) {
		fail(error, ERR_INVALID, "`url` needs at least one URL");
		return fail_source(error, request->spec->where.address);
	}
	source->url = redact_url(source->spec->address);
	source->name = name_in_url(source->url);
	if (source->spec->unpacking == UNPACK_ALWAYS &&
	    (g_str_has_suffix(source->name, ".rpm") || g_str_has_suffix(source->name, ".deb"))) {
		fail(error, ERR_INVALID, "%s cannot be unpacked: only tar, zip and 7z files can",
		     source->name);
		fail_hint(error,
			  "give it an `fn` with another ending, and unpack it in the script");
		return fail_source(error, request->spec->where.address);
	}
	/* With no checksum, only today's content says whether the source has changed. */
	if (!checksum || is_fetched_at_once(source->spec)) {
		source->location = fetch(source->spec, request->recipe->dir, error);
		g_free(checksum);
		checksum =
			source->location ? hash_file(HASH_SHA256, source->location, error) : NULL;
	}
	if (!checksum)
		return fail_source(error, request->spec->where.address);
	bool by_content = !source->spec->file_name && source->spec->unpacking == UNPACK_ARCHIVES &&
			  download_kind(source->name, source->url) == DOWNLOAD_UNTOLD;

	source->digest = g_strdup_printf("url %s %s%s", checksum, source->name,
					 by_content ? " by content" : "");
	return true;
}

bool url_source_place(const struct source *source, const char *folder, GError **error)
{
	g_autofree char *file =
		source->location ? g_strdup(source->location) : fetch(source->spec, NULL, error);

	if (!file)
		return false;
	g_autofree char *name = g_path_get_basename(file);
	enum download_kind kind = download_kind(name, source->url);
	bool is_archive = kind == DOWNLOAD_ARCHIVE ||
			  (kind == DOWNLOAD_UNTOLD && download_holds_sources(file));

	return place_file(file, is_archive, source->spec, folder, error);
}
