#include "query/finding.h"

#include "conda/version.h"
#include "net/remote_file.h"
#include "util/fs.h"
#include "util/str.h"

struct finding *finding_new(const char *name, const char *version, const char *build)
{
	struct finding *finding = g_new0(struct finding, 1);

	finding->name = g_strdup(name);
	finding->version = g_strdup(version);
	finding->build = g_strdup(build);
	finding->answers = answers_new();
	finding->unrecorded = strings_new();
	finding->uninferred = strings_new();
	return finding;
}

struct finding *finding_from_record(json_t *record)
{
	const char *name = json_get_text(record, "name");
	const char *version = json_get_text(record, "version");
	const char *build = json_get_text(record, "build");

	if (!name || !version || !build)
		return NULL;
	struct finding *finding = finding_new(name, version, build);

	finding->record = json_incref(record);
	return finding;
}

void finding_free(struct finding *finding)
{
	g_free(finding->name);
	g_free(finding->version);
	g_free(finding->build);
	json_decref(finding->record);
	g_free(finding->location);
	g_free(finding->label);
	g_free(finding->path);
	g_ptr_array_unref(finding->answers);
	g_ptr_array_unref(finding->unrecorded);
	g_ptr_array_unref(finding->uninferred);
	g_free(finding);
}

GPtrArray *findings_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
}

static int compare_findings(gconstpointer left, gconstpointer right)
{
	const struct finding *a = *(struct finding *const *)left;
	const struct finding *b = *(struct finding *const *)right;
	int order = strcmp(a->name, b->name);

	if (!order)
		order = version_compare(a->version, b->version);
	if (!order)
		order = (finding_build_number(a) > finding_build_number(b)) -
			(finding_build_number(a) < finding_build_number(b));
	return order ? order : g_strcmp0(a->build, b->build);
}

void findings_sort(GPtrArray *findings)
{
	g_ptr_array_sort(findings, compare_findings);
}

char *finding_title(const struct finding *finding)
{
	return g_strjoin(" ", finding->name, finding->version, finding->build, NULL);
}

GPtrArray *finding_reasons(const struct finding *finding)
{
	GPtrArray *reasons = strings_new();

	for (guint i = 0; i < finding->unrecorded->len; i++)
		strings_add(reasons, finding->unrecorded->pdata[i]);
	for (guint i = 0; i < finding->uninferred->len; i++)
		strings_add(reasons, finding->uninferred->pdata[i]);
	return reasons;
}

char *finding_spec(const struct finding *finding)
{
	return g_strjoin("=", finding->name, finding->version, finding->build, NULL);
}

int64_t finding_build_number(const struct finding *finding)
{
	return json_get_int(finding->record, "build_number");
}

bool finding_is_published(const struct finding *finding)
{
	return finding->channel && (!finding->entry || finding->entry->state == ENTRY_PUBLISHED);
}

struct answer *finding_add_answer(struct finding *finding, enum evidence evidence,
				  const char *upstream, const char *url, const char *commit,
				  const char *source)
{
	struct answer *answer = g_new(struct answer, 1);

	*answer = (struct answer){
		.package = g_strdup(finding->name),
		.version = g_strdup(finding->version),
		.build = g_strdup(finding->build),
		.upstream = g_strdup(upstream),
		.url = str_empty(url) ? NULL : str_redact(url),
		.commit = g_ascii_strdown(commit, -1),
		.evidence = evidence,
		.source = str_redact(source),
		.patches = strings_new(),
		.patch_digests = json_object(),
		.overruled = answers_new(),
	};
	g_ptr_array_add(finding->answers, answer);
	return answer;
}

static struct package_info *read_source(struct byte_source *source, const char *const *wanted,
					uint64_t *size, GError **error)
{
	if (source && size)
		*size = source->size;
	return source ? package_info_read_source(source, wanted, error) : NULL;
}

static struct package_info *read_location(const char *location, const char *const *wanted,
					  uint64_t *size, GError **error)
{
	if (fs_is_dir(location))
		return package_info_read(location, wanted, error);
	g_autoptr(ByteSource) source = http_is_url(location) ? remote_file_open(location, error) : byte_source_from_file(location, error);

	return read_source(source, wanted, size, error);
}

struct package_info *finding_read_info(const struct finding *finding, const char *const *wanted,
				       uint64_t *size, GError **error)
{
	if (size)
		*size = (uint64_t)json_get_int(finding->record, "size");
	if (finding->location)
		return read_location(finding->location, wanted, size, error);
	struct backend *backend = finding->channel ? finding->channel->backend : NULL;

	if (!backend || !backend->ops->open_file) {
		g_autofree char *title = finding_title(finding);

		return or_null(fail(error, ERR_NOT_FOUND, "the package of %s is not at hand", title));
	}
	g_autofree char *key = channel_key(finding->channel, finding->label, finding->path);
	g_autoptr(ByteSource) source = backend->ops->open_file(backend, key, error);

	return read_source(source, wanted, size, error);
}

GPtrArray *findings_listed_answers(const GPtrArray *findings)
{
	GPtrArray *answers = g_ptr_array_new();

	for (guint i = 0; i < findings->len; i++) {
		const struct finding *finding = findings->pdata[i];

		for (guint j = 0; j < finding->answers->len; j++)
			if (!((struct answer *)finding->answers->pdata[j])->secondary)
				g_ptr_array_add(answers, finding->answers->pdata[j]);
	}
	return answers;
}

bool findings_are_alike(const struct finding *a, const struct finding *b)
{
	bool same = str_equal(a->name, b->name) && version_compare(a->version, b->version) == 0 &&
		    a->answers->len == b->answers->len;

	for (guint i = 0; same && i < a->answers->len; i++)
		same = commits_agree(((struct answer *)a->answers->pdata[i])->commit,
				     ((struct answer *)b->answers->pdata[i])->commit);
	return same;
}
