/* What packages record of their sources. */
#include "base/str.h"
#include "conda/provenance.h"
#include "upstream/git/tree.h"
#include "upstream/source/source.h"

static json_t *public_url(const char *url)
{
	g_autofree char *public = str_redact(url);

	return json_text(public);
}

static json_t *finalized(const struct source *source)
{
	json_t *entry = json_deep_copy(source->spec);
	json_t *mirrors = json_object_get(entry, "url");

	if (source->kind == SOURCE_GIT) {
		json_set_text(entry, "git", source->url);
		json_set_text(entry, "rev", source->commit);
	}
	for (size_t i = 0; i < json_array_size(mirrors); i++)
		json_array_set_new(mirrors, i,
				   public_url(json_string_value(json_array_get(mirrors, i))));
	if (json_is_string(mirrors))
		json_set_text(entry, "url", source->url);
	return entry;
}

json_t *sources_finalized(const GPtrArray *sources)
{
	json_t *list = json_array();

	for (unsigned i = 0; i < sources->len; i++)
		json_array_append_new(list, finalized(sources->pdata[i]));
	return list;
}

static json_t *patches_of(const struct source *source)
{
	json_t *list = json_array();

	for (unsigned i = 0; i < source->patches->len; i++) {
		const struct source_patch *patch = source->patches->pdata[i];

		json_array_append_new(list, json_pack("{so ss}", "file", json_text(patch->file),
						      "sha256", patch->sha256));
	}
	return list;
}

static json_t *submodules_of(const struct source *source)
{
	json_t *list = json_array();

	for (unsigned i = 0; i < source->submodules->len; i++) {
		const struct submodule *submodule = source->submodules->pdata[i];

		json_array_append_new(
			list, json_pack("{so so ss}", "path", json_text(submodule->path), "url",
					public_url(submodule->url), "commit", submodule->commit));
	}
	return list;
}

static void add_built(json_t *record, const struct source *source)
{
	g_autofree char *time = str_utc_time(source->committed_at);
	g_autoptr(json_t) patches = patches_of(source);
	g_autoptr(json_t) submodules = submodules_of(source);

	provenance_add_source(record, &(struct provenance_source){ .name = source->name,
								   .url = source->url,
								   .commit = source->commit,
								   .committed_at = time,
								   .describe = source->describe,
								   .dirty = source->dirty,
								   .patches = patches,
								   .submodules = submodules });
}

/* The pin's repository is not opened for this, so it need never be fetched. */
static void add_followed(json_t *record, const struct versions_file *versions,
			 const struct pin *pin)
{
	g_autofree char *url = pin_public_url(versions, pin);

	provenance_add_source(record, &(struct provenance_source){ .name = pin->name,
								   .url = url,
								   .commit = pin->commit,
								   .describe = pin->describe,
								   .via = pin->from });
}

json_t *sources_provenance(const struct versions_file *versions, const GPtrArray *sources)
{
	g_autoptr(json_t) record = provenance_new("", "", "");
	g_autoptr(GHashTable) recorded = g_hash_table_new(NULL, NULL);

	for (unsigned i = 0; i < sources->len; i++) {
		const struct source *source = sources->pdata[i];

		/* An output and its stage may share one. */
		if (source->commit && g_hash_table_add(recorded, (gpointer)source))
			add_built(record, source);
		g_hash_table_add(recorded, (gpointer)source->pin);
	}
	for (unsigned i = 0; i < sources->len; i++) {
		const struct pin *pin = ((struct source *)sources->pdata[i])->pin;
		g_autoptr(GPtrArray) followers = pin ? pin_followers(versions, pin) : NULL;

		for (unsigned j = 0; followers && j < followers->len; j++)
			if (g_hash_table_add(recorded, followers->pdata[j]))
				add_followed(record, versions, followers->pdata[j]);
	}
	return json_incref(json_object_get(record, "sources"));
}
