#include "query/sighting.h"

#include "base/fs.h"
#include "base/http/remote_file.h"
#include "base/http/url.h"
#include "base/str.h"
#include "conda/version.h"

struct sighting *sighting_new(const char *name, const char *version, const char *build)
{
	struct sighting *sighting = g_new0(struct sighting, 1);

	sighting->name = g_strdup(name);
	sighting->version = g_strdup(version);
	sighting->build = g_strdup(build);
	sighting->answers = answers_new();
	sighting->unrecorded = strings_new();
	sighting->uninferred = strings_new();
	return sighting;
}

struct sighting *sighting_from_record(json_t *record)
{
	const char *name = json_get_text(record, "name");
	const char *version = json_get_text(record, "version");
	const char *build = json_get_text(record, "build");

	if (!name || !version || !build)
		return NULL;
	struct sighting *sighting = sighting_new(name, version, build);

	sighting->record = json_incref(record);
	return sighting;
}

void sighting_free(struct sighting *sighting)
{
	g_free(sighting->name);
	g_free(sighting->version);
	g_free(sighting->build);
	json_decref(sighting->record);
	g_free(sighting->location);
	g_free(sighting->label);
	g_free(sighting->path);
	g_ptr_array_unref(sighting->answers);
	g_ptr_array_unref(sighting->unrecorded);
	g_ptr_array_unref(sighting->uninferred);
	g_free(sighting);
}

GPtrArray *sightings_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)sighting_free);
}

static int compare_sightings(gconstpointer left, gconstpointer right)
{
	const struct sighting *a = *(struct sighting *const *)left;
	const struct sighting *b = *(struct sighting *const *)right;
	int order = strcmp(a->name, b->name);

	if (!order)
		order = version_compare(a->version, b->version);
	if (!order)
		order = (sighting_build_number(a) > sighting_build_number(b)) -
			(sighting_build_number(a) < sighting_build_number(b));
	return order ? order : g_strcmp0(a->build, b->build);
}

void sightings_sort(GPtrArray *sightings)
{
	g_ptr_array_sort(sightings, compare_sightings);
}

char *sighting_title(const struct sighting *sighting)
{
	return g_strjoin(" ", sighting->name, sighting->version, sighting->build, NULL);
}

GPtrArray *sighting_reasons(const struct sighting *sighting)
{
	GPtrArray *reasons = strings_new();

	strings_add_all(reasons, strings_vector(sighting->unrecorded));
	strings_add_all(reasons, strings_vector(sighting->uninferred));
	return reasons;
}

char *sighting_spec(const struct sighting *sighting)
{
	return g_strjoin("=", sighting->name, sighting->version, sighting->build, NULL);
}

int64_t sighting_build_number(const struct sighting *sighting)
{
	return json_get_int(sighting->record, "build_number");
}

bool sighting_is_published(const struct sighting *sighting)
{
	return sighting->channel && (!sighting->entry || sighting->entry->state == ENTRY_PUBLISHED);
}

char *sighting_channel_url(const struct sighting *sighting)
{
	const char *url = json_get_text(sighting->record, "url");

	if (sighting_is_published(sighting))
		return channel_url(sighting->channel, sighting->label, NULL);
	if (!sighting->installed || !url || !strstr(url, "://"))
		return NULL;
	g_autofree char *subdir = g_path_get_dirname(url);

	return g_path_get_dirname(subdir);
}

struct answer *sighting_add_answer(struct sighting *sighting, enum evidence evidence,
				   const char *upstream, const char *url, const char *commit,
				   const char *source)
{
	struct answer *answer = g_new(struct answer, 1);

	*answer = (struct answer){
		.package = g_strdup(sighting->name),
		.version = g_strdup(sighting->version),
		.build = g_strdup(sighting->build),
		.upstream = g_strdup(upstream),
		.url = str_empty(url) ? NULL : str_redact(url),
		.commit = g_ascii_strdown(commit, -1),
		.evidence = evidence,
		.source = str_redact(source),
		.patches = strings_new(),
		.patch_digests = json_object(),
		.overruled = answers_new(),
	};
	g_ptr_array_add(sighting->answers, answer);
	return answer;
}

static struct package_info *read_source(struct byte_source *source, const char *const *wanted,
					uint64_t *size, GError **error)
{
	if (source && size)
		*size = source->size;
	return source ? package_info_read_source(source, wanted, error) : NULL;
}

/* Only the back end has the channel's login. An index may also place its files elsewhere. */
static bool is_in_remote_channel(const struct sighting *sighting)
{
	if (!sighting->channel || !http_is_url(sighting->location))
		return false;
	g_autofree char *root = channel_url(sighting->channel, sighting->label, NULL);
	g_autofree char *usual = root ? url_join(root, sighting->path) : NULL;

	return str_equal(sighting->location, usual);
}

static struct package_info *read_location(const char *location, const char *const *wanted,
					  uint64_t *size, GError **error)
{
	if (fs_is_dir(location))
		return package_info_read(location, wanted, error);
	g_autoptr(ByteSource) source = http_is_url(location)
					       ? remote_file_open(location, error)
					       : byte_source_from_file(location, error);

	return read_source(source, wanted, size, error);
}

struct package_info *sighting_read_info(const struct sighting *sighting, const char *const *wanted,
					uint64_t *size, GError **error)
{
	if (size)
		*size = (uint64_t)json_get_int(sighting->record, "size");
	if (sighting->location && !is_in_remote_channel(sighting))
		return read_location(sighting->location, wanted, size, error);
	struct backend *backend = sighting->channel ? sighting->channel->backend : NULL;

	if (!backend || !backend->ops->open_file) {
		g_autofree char *title = sighting_title(sighting);

		return or_null(
			fail(error, ERR_NOT_FOUND, "the package of %s is not at hand", title));
	}
	g_autofree char *key = channel_key(sighting->channel, sighting->label, sighting->path);
	g_autoptr(ByteSource) source = backend->ops->open_file(backend, key, error);

	return read_source(source, wanted, size, error);
}

GPtrArray *sightings_listed_answers(const GPtrArray *sightings)
{
	GPtrArray *answers = g_ptr_array_new();

	for (guint i = 0; i < sightings->len; i++) {
		const struct sighting *sighting = sightings->pdata[i];

		for (guint j = 0; j < sighting->answers->len; j++)
			if (!((struct answer *)sighting->answers->pdata[j])->secondary)
				g_ptr_array_add(answers, sighting->answers->pdata[j]);
	}
	return answers;
}

bool sightings_are_alike(const struct sighting *a, const struct sighting *b)
{
	bool same = str_equal(a->name, b->name) && version_compare(a->version, b->version) == 0 &&
		    a->answers->len == b->answers->len;

	for (guint i = 0; same && i < a->answers->len; i++)
		same = commits_agree(((struct answer *)a->answers->pdata[i])->commit,
				     ((struct answer *)b->answers->pdata[i])->commit);
	return same;
}
