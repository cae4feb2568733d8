#include "channel/shards.h"

#include "base/cancel.h"
#include "base/http/url.h"
#include "base/parallel.h"
#include "base/report.h"
#include "base/str.h"
#include "conda/shard.h"

#define RETIRED_KEPT_S (INT64_C(7) * 24 * 3600) /* as CEP 16 suggests */

#define ROOT "/channel/"

static char *index_key(const char *folder)
{
	return g_strconcat(folder, SHARD_INDEX_FILE, NULL);
}

static char *shard_key(const char *shard_folder, const char *sha256)
{
	return g_strconcat(shard_folder, sha256, SHARD_SUFFIX, NULL);
}

static bool is_absolute(const char *url)
{
	return *url == '/' || g_uri_peek_scheme(url);
}

/* The folder that a URL in `folder`'s index leads to, or NULL unless that is in the channel. */
static char *resolve(const char *folder, const char *url)
{
	g_autofree char *path =
		is_absolute(url) || strpbrk(url, "?#") ? NULL : g_uri_unescape_string(url, "/");
	g_autofree char *base = g_strconcat(ROOT, folder, NULL);
	g_autofree char *target = path ? g_canonicalize_filename(path, base) : NULL;
	g_autofree char *inside = target ? g_strconcat(target, "/", NULL) : NULL;

	return inside && g_str_has_prefix(inside, ROOT) ? g_strdup(inside + strlen(ROOT)) : NULL;
}

static bool check_urls(const struct shard_index *index, const char *folder, const char *name,
		       GError **error)
{
	g_autofree char *shards = resolve(folder, index->shards_base_url);
	g_autofree char *packages = resolve(folder, index->base_url);
	g_autofree char *shown = url_for_display(index->shards_base_url);

	if (!shards)
		return fail(error, ERR_FAILED,
			    "%s has its shards at %s, where pkgtool cannot write", name, shown);
	return is_absolute(index->base_url) || str_equal(packages, folder) ||
	       fail(error, ERR_FAILED, "%s sends clients to %s for packages, not to its own folder",
		    name, index->base_url);
}

/* Leaves *index NULL if the file is absent or damaged. */
static bool open_for_change(struct store *store, const char *folder, GBytes *file,
			    struct shard_index **index, GError **error)
{
	g_autofree char *key = index_key(folder);
	g_autofree char *name = backend_name(&store->backend, key);
	g_autofree char *word = str_shell_word(store->backend.location);
	g_autoptr(GError) cause = NULL;

	*index = file ? shard_index_parse(file, name, &cause) : NULL;
	if (*index ? check_urls(*index, folder, name, &cause) : !error_is(cause, ERR_INVALID))
		return true;
	fail_with(error, &cause);
	return fail_hint(
		error, "remove it with `pkgtool index %s --drop-shards`; --shards starts a new one",
		word);
}

static bool read_index(struct backend *backend, const char *folder, GBytes **file, GError **error)
{
	g_autofree char *key = index_key(folder);

	return backend_read_optional(backend, key, SHARD_MAX_BYTES, file, error);
}

bool shards_check(struct store *store, const char *folder, GError **error)
{
	g_autoptr(GBytes) file = NULL;
	g_autoptr(ShardIndex) index = NULL;

	return read_index(&store->backend, folder, &file, error) &&
	       open_for_change(store, folder, file, &index, error);
}

static char *hash_of(GBytes *file)
{
	return hash_bytes(HASH_SHA256, g_bytes_get_data(file, NULL), g_bytes_get_size(file));
}

static bool has_hash(GBytes *file, const char *sha256)
{
	g_autofree char *actual = file ? hash_of(file) : NULL;

	return str_equal(actual, sha256);
}

/* An index beside what repodata.json says now. */
struct comparison {
	struct backend *backend;
	const struct shard_index *index;
	const char *shard_folder;
	const GPtrArray *shards;
};

/* Leaves *file NULL if the index names none, or it is missing. */
static bool examine(const struct comparison *comparison, const struct shard *shard, GBytes **file,
		    enum shard_state *state, GError **error)
{
	const char *sha256 = shard_index_find(comparison->index, shard->name);
	g_autofree char *key = sha256 ? shard_key(comparison->shard_folder, sha256) : NULL;

	*state = SHARD_STALE;
	if (!cancel_check(error) ||
	    (key && !backend_read_optional(comparison->backend, key, SHARD_MAX_BYTES, file, error)))
		return false;
	if (key)
		*state = has_hash(*file, sha256) ? shard_compare(shard, *file) : SHARD_DAMAGED;
	return true;
}

struct refresh {
	struct store *store;
	const char *folder;
	bool start, read_all;
	bool created;
	struct comparison comparison;
};

static bool settle_shard(size_t position, void *data, GError **error)
{
	const struct refresh *refresh = data;
	const struct comparison *comparison = &refresh->comparison;
	struct shard *shard = comparison->shards->pdata[position];
	enum shard_state state = SHARD_CURRENT;
	g_autoptr(GBytes) old = NULL;

	if ((refresh->read_all || !shard_index_vouches_for(comparison->index, shard)) &&
	    !examine(comparison, shard, &old, &state, error))
		return false;
	if (state == SHARD_CURRENT) {
		shard->sha256 = g_strdup(shard_index_find(comparison->index, shard->name));
		return true;
	}
	g_autoptr(GBytes) file = shard_to_bytes(shard, state == SHARD_STALE ? old : NULL, error);

	if (!file)
		return fail_context(error, "%s/%s" REPODATA_FILE " is damaged",
				    comparison->backend->location, refresh->folder);
	shard->sha256 = hash_of(file);
	g_autofree char *key = shard_key(comparison->shard_folder, shard->sha256);

	return refresh->store->ops->write(refresh->store, key, file,
					  &(struct write_options){ .immutable = true }, error);
}

/* Leaves *repodata NULL if there is none. */
static bool read_repodata(struct backend *backend, const char *folder, const char *subdir,
			  struct repodata **repodata, GError **error)
{
	g_autofree char *key = g_strconcat(folder, REPODATA_FILE, NULL);
	g_autofree char *name = backend_name(backend, key);
	g_autoptr(GBytes) text = NULL;

	if (!backend_read_optional(backend, key, REPODATA_MAX_BYTES, &text, error))
		return false;
	*repodata = text ? repodata_parse(text, subdir, name, error) : NULL;
	return *repodata || !text;
}

static bool is_sharded(struct store *store, const char *folder, bool *sharded, GError **error)
{
	g_autofree char *key = index_key(folder);

	return store_has(store, key, sharded, error);
}

static bool should_start(const struct refresh *refresh, bool *start, GError **error)
{
	g_autofree char *noarch = resolve(refresh->folder, "../noarch/");

	*start = refresh->start;
	return *start || str_equal(noarch, refresh->folder) ||
	       is_sharded(refresh->store, noarch, start, error);
}

/* The hashes of the shard files that are the subdir's alone, as a string list. A folder outside it
 * may hold those of other subdirs too. */
static GPtrArray *list_own_shards(struct store *store, const char *folder, const char *shard_folder,
				  GError **error)
{
	bool is_own = shard_folder && g_str_has_prefix(shard_folder, folder);
	g_autoptr(GPtrArray) keys =
		is_own ? store->ops->list(store, shard_folder, error) : strings_new();
	GPtrArray *hashes = keys ? strings_new() : NULL;

	for (guint i = 0; keys && i < keys->len; i++) {
		const char *name = (char *)keys->pdata[i] + strlen(shard_folder);
		g_autofree char *sha256 = g_strndup(name, 64);

		if (str_is_hex(sha256, 64) && str_equal(name + 64, SHARD_SUFFIX))
			strings_add(hashes, sha256);
	}
	return hashes;
}

static bool remove_shards(struct store *store, const char *shard_folder, const GPtrArray *hashes,
			  GError **error)
{
	g_autoptr(GPtrArray) keys = strings_new();

	for (guint i = 0; i < hashes->len; i++)
		g_ptr_array_add(keys, shard_key(shard_folder, hashes->pdata[i]));
	return store_remove_keys(store, keys, 0, error);
}

/*
 * Notes in the index the files that it does not name, and removes those that were noted a week ago;
 * until then a client may hold an index that names them. No writer can name a noted file: each
 * names only its own new files and those of the index that it read. The one who wrote this file had
 * read an index from before the note, and so loses its swap.
 */
static bool retire_unnamed(const struct refresh *refresh, struct shard_index *index,
			   const GPtrArray *shards, bool *changed, GError **error)
{
	g_autofree char *shard_folder = resolve(refresh->folder, index->shards_base_url);
	g_autoptr(GPtrArray) stored =
		list_own_shards(refresh->store, refresh->folder, shard_folder, error);
	g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) retired = strings_new();
	g_autoptr(GPtrArray) expired = strings_new();
	g_autoptr(GError) cause = NULL;
	int64_t now = g_get_real_time() / G_USEC_PER_SEC;

	if (!stored)
		return false;
	for (guint i = 0; i < shards->len; i++)
		g_hash_table_add(named, ((struct shard *)shards->pdata[i])->sha256);
	for (guint i = 0; i < stored->len; i++) {
		int64_t since = shard_index_retired_at(index, stored->pdata[i]) ?: now;

		if (!g_hash_table_contains(named, stored->pdata[i]))
			strings_add(since > now - RETIRED_KEPT_S ? retired : expired,
				    stored->pdata[i]);
	}
	if (!remove_shards(refresh->store, shard_folder, expired, &cause)) {
		if (error_is(cause, ERR_CANCELLED))
			return fail_with(error, &cause);
		report_warning("old shards are left for the next change: %s", cause->message);
		strings_add_all(retired, strings_vector(expired));
	}
	*changed |= shard_index_set_retired(index, retired, now);
	return true;
}

/*
 * repodata.json is read after the shard index, so a writer that holds an older one loses the swap.
 * The index repeats the revision, so it has changed even if the packages are back to what they
 * were.
 */
static bool revise_index(GBytes *file, GBytes **replacement, void *data, GError **error)
{
	struct refresh *refresh = data;
	struct backend *backend = &refresh->store->backend;
	g_autofree char *subdir = g_path_get_basename(refresh->folder);
	g_autoptr(ShardIndex) index = NULL;
	g_autoptr(Repodata) repodata = NULL;
	bool wanted = true;

	if ((!file && !should_start(refresh, &wanted, error)) ||
	    !open_for_change(refresh->store, refresh->folder, file, &index, error) ||
	    (wanted && !read_repodata(backend, refresh->folder, subdir, &repodata, error)))
		return false;
	if (!repodata)
		return true;
	if (file && !index)
		report_warning("%s/%s" SHARD_INDEX_FILE " is damaged; it is rebuilt",
			       backend->location, refresh->folder);
	index = index ?: shard_index_new(repodata, subdir);
	g_autofree char *shard_folder = resolve(refresh->folder, index->shards_base_url);
	g_autoptr(GPtrArray) shards = shards_split(repodata);

	refresh->comparison = (struct comparison){ backend, index, shard_folder, shards };
	bool settled =
		parallel_for(shards->len, STORE_PARALLEL_REQUESTS, settle_shard, refresh, error);

	refresh->comparison = (struct comparison){ 0 };
	bool changed = settled && shard_index_update(index, repodata, shards);

	if (!settled || ((changed || refresh->read_all) &&
			 !retire_unnamed(refresh, index, shards, &changed, error)))
		return false;
	*replacement = changed ? shard_index_to_bytes(index) : NULL;
	refresh->created |= !file;
	return true;
}

static bool refresh_index(struct refresh refresh, GError **error)
{
	struct store *store = refresh.store;
	g_autofree char *key = index_key(refresh.folder);

	if (!store_update(store, key, SHARD_MAX_BYTES, revise_index, &refresh, error))
		return false;
	/* One who changed repodata.json while there was no shard index did not update it. */
	return store->ops->lock || !refresh.created || shards_refresh(store, refresh.folder, error);
}

bool shards_refresh(struct store *store, const char *folder, GError **error)
{
	return refresh_index((struct refresh){ store, folder }, error);
}

bool shards_repair(struct store *store, const char *folder, GError **error)
{
	return refresh_index((struct refresh){ store, folder, .read_all = true }, error);
}

bool shards_start(struct store *store, const char *folder, GError **error)
{
	return refresh_index((struct refresh){ store, folder, .start = true, .read_all = true },
			     error);
}

static bool drop_one(struct store *store, const char *folder, GError **error)
{
	g_autofree char *key = index_key(folder);
	g_autoptr(GBytes) file = NULL;

	if (!read_index(&store->backend, folder, &file, error))
		return false;
	g_autoptr(ShardIndex) index = shard_index_parse(file, key, NULL);
	g_autofree char *shard_folder = resolve(folder, index ? index->shards_base_url : "shards/");
	g_autoptr(GPtrArray) hashes = list_own_shards(store, folder, shard_folder, error);

	return hashes && (!file || store->ops->remove(store, key, error)) &&
	       remove_shards(store, shard_folder, hashes, error);
}

bool shards_drop(struct store *store, const char *folder, GError **error)
{
	g_autofree char *noarch = resolve(folder, "../noarch/");

	return drop_one(store, noarch, error) &&
	       (str_equal(noarch, folder) || drop_one(store, folder, error));
}

struct audit {
	struct comparison comparison;
	const char **findings; /* for each shard, what is wrong with it, or NULL */
};

/* What the channel holds is a finding; that we cannot reach it, or must stop, is an error. */
static bool is_finding(const GError *cause)
{
	return !error_is(cause, ERR_CANCELLED) && !error_is(cause, ERR_NO_ANSWER);
}

static bool audit_shard(size_t position, void *data, GError **error)
{
	const struct audit *audit = data;
	g_autoptr(GBytes) file = NULL;
	g_autoptr(GError) cause = NULL;
	enum shard_state state;

	if (!examine(&audit->comparison, audit->comparison.shards->pdata[position], &file, &state,
		     &cause)) {
		audit->findings[position] = "cannot be read";
		return is_finding(cause) || fail_with(error, &cause);
	}
	if (state != SHARD_CURRENT)
		audit->findings[position] = !file                  ? "is missing"
					    : state == SHARD_STALE ? "is stale"
								   : "is damaged";
	return true;
}

static void add_problem(GPtrArray *problems, const char *key, const char *name, const char *finding)
{
	strings_addf(problems,
		     "%s: the shard of %s %s, and clients prefer shards; run `pkgtool index`", key,
		     name, finding);
}

static bool audit_shards(const struct comparison *comparison, const char *key, GPtrArray *problems,
			 GError **error)
{
	const GPtrArray *shards = comparison->shards;
	g_autofree const char **findings = g_new0(const char *, shards->len);
	g_autoptr(GPtrArray) names = shard_index_names(comparison->index);
	g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);

	if (!parallel_for(shards->len, STORE_PARALLEL_REQUESTS, audit_shard,
			  &(struct audit){ *comparison, findings }, error))
		return false;
	for (guint i = 0; i < shards->len; i++) {
		const struct shard *shard = shards->pdata[i];

		g_hash_table_add(listed, shard->name);
		if (findings[i])
			add_problem(problems, key, shard->name, findings[i]);
	}
	for (guint i = 0; i < names->len; i++)
		if (!g_hash_table_contains(listed, names->pdata[i]))
			add_problem(problems, key, names->pdata[i], "is stale");
	return true;
}

bool shards_verify(struct backend *backend, const char *folder, const struct repodata *repodata,
		   GPtrArray *problems, GPtrArray *notes, GError **error)
{
	g_autofree char *key = index_key(folder);
	g_autoptr(GBytes) file = NULL;
	g_autoptr(GError) cause = NULL;

	if (!read_index(backend, folder, &file, &cause))
		return (is_finding(cause) && !backend->ops->admits_absence) ||
		       fail_with(error, &cause);
	if (!file)
		return true;
	g_autoptr(ShardIndex) index = shard_index_parse(file, "it", &cause);
	g_autofree char *shard_folder = index ? resolve(folder, index->shards_base_url) : NULL;
	g_autoptr(GPtrArray) shards = shard_folder ? shards_split(repodata) : NULL;

	if (shards)
		return audit_shards(&(struct comparison){ backend, index, shard_folder, shards },
				    key, problems, error);
	if (error_is(cause, ERR_FAILED))
		strings_addf(problems, "%s: %s; run `pkgtool index`", key, cause->message);
	else
		strings_addf(notes, "%s: not checked, as %s", key,
			     cause ? cause->message : "its shards lie outside the channel");
	return true;
}
