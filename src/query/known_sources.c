#include "query/known_sources.h"

#include "base/str.h"

#define MAX_DESCRIBED 3

static const char *ref_kind(const struct archive_url *forge)
{
	return archive_url_names_commit(forge)
		       ? "commit"
		       : STRV("tag or branch", "tag", "branch")[forge->kind];
}

static char *describe_forge(const struct archive_url *forge)
{
	if (forge->is_release_asset)
		return g_strdup_printf(
			"that is a release asset, which was only attached to the tag "
			"%s of %s",
			forge->ref, forge->repository);
	return g_strdup_printf(
		"that is the %s %s of %s%s", ref_kind(forge), forge->ref, forge->repository,
		forge->kind == ARCHIVE_REF_BRANCH ? ", and nothing says where the branch stood"
						  : "");
}

static void describe_source(const struct search_hit *hit, const struct listed_source *source,
			    GPtrArray *lines)
{
	const struct answer *answer = hit_answer_for(hit, source);
	guint patches = source->patches->len;
	GString *line = g_string_new(source->is_own ? "it was built from " : "it also uses ");

	g_string_append_printf(line, "the %s %s",
			       STRV("archive", "repository", "path")[source->kind],
			       source->location);
	if (!source->is_own && *source->folder)
		g_string_append_printf(line, " in %s", source->folder);
	if (patches)
		g_string_append_printf(line, ", with %u patch%s", patches,
				       patches == 1 ? "" : "es");
	g_ptr_array_add(lines, g_string_free(line, false));
	if (source->forge)
		g_ptr_array_add(lines, describe_forge(source->forge));
	if (answer && !(source->forge && archive_url_names_commit(source->forge)))
		strings_addf(lines, "that is commit %s (%s)", answer->commit,
			     evidence_name(answer->evidence));
}

char *known_feedstock(const struct search_hit *hit)
{
	const struct built_from *built = hit->built_from;

	if (!built || !built->feedstock_commit)
		return NULL;
	return g_strdup_printf("its recipe, not its source, is from the feedstock %s%sat %s",
			       built->feedstock_url ?: "", built->feedstock_url ? " " : "",
			       built->feedstock_commit);
}

void known_sources_describe(const struct search_hit *hit, bool all, GPtrArray *lines)
{
	char *feedstock = known_feedstock(hit);
	unsigned count = 0;

	for (guint i = 0; hit->built_from && i < hit->built_from->sources->len; i++) {
		const struct listed_source *source = hit->built_from->sources->pdata[i];

		if (all ||
		    (source->is_own && source->kind != LISTED_GIT && count++ < MAX_DESCRIBED))
			describe_source(hit, source, lines);
	}
	if (count > MAX_DESCRIBED)
		strings_addf(lines, "--sources lists %u more", count - MAX_DESCRIBED);
	if (feedstock)
		g_ptr_array_add(lines, feedstock);
}

GPtrArray *hit_reasons(const struct search_hit *hit)
{
	GPtrArray *reasons = strings_copy(hit->unrecorded);

	if (hit_lacks_own_commit(hit))
		known_sources_describe(hit, false, reasons);
	strings_add_all(reasons, strings_vector(hit->uninferred));
	return reasons;
}

static json_t *source_json(const struct search_hit *hit, const struct listed_source *source)
{
	const struct answer *answer = hit_answer_for(hit, source);
	const struct archive_url *forge = source->forge;
	json_t *json =
		json_pack("{ss sb so}", "kind", STRV("archive", "git", "path")[source->kind], "own",
			  source->is_own, "patches", json_from_strings(source->patches));

	json_set_text(json, "name", source->name);
	json_set_text(json, "location", source->location);
	json_set_text(json, "folder", source->folder);
	json_set_text(json, "repository", forge ? forge->repository : NULL);
	json_set_text(json, "ref", forge ? forge->ref : NULL);
	json_set_text(json, "ref_kind", forge ? ref_kind(forge) : NULL);
	json_set_text(json, "commit", answer ? answer->commit : NULL);
	json_set_text(json, "evidence", answer ? evidence_name(answer->evidence) : NULL);
	if (forge && forge->is_release_asset)
		json_object_set_new(json, "release_asset", json_true());
	return json;
}

json_t *known_sources_json(const struct search_hit *hit)
{
	const struct built_from *built = hit->built_from;
	json_t *sources = json_array();
	json_t *json = json_pack("{so so so so}", "package", json_text(hit->name), "version",
				 json_text(hit->version), "build", json_text(hit->build), "sources",
				 sources);

	for (guint i = 0; built && i < built->sources->len; i++)
		json_array_append_new(sources, source_json(hit, built->sources->pdata[i]));
	json_set_text(json, "feedstock_url", built ? built->feedstock_url : NULL);
	json_set_text(json, "feedstock_commit", built ? built->feedstock_commit : NULL);
	return json;
}
