#include "query/answer.h"

#include "base/repo_url.h"
#include "base/report.h"
#include "base/str.h"
#include "upstream/pins/pin_file.h"

const char *evidence_name(enum evidence evidence)
{
	return STRV("recorded", "declared", "inferred")[evidence];
}

static void answer_free(struct answer *answer)
{
	g_free(answer->package);
	g_free(answer->version);
	g_free(answer->build);
	g_free(answer->upstream);
	g_free(answer->url);
	g_free(answer->commit);
	g_free(answer->source);
	g_free(answer->via);
	g_ptr_array_unref(answer->through);
	g_ptr_array_unref(answer->caveats);
	g_free(answer->archive);
	g_free(answer->ref);
	g_ptr_array_unref(answer->patches);
	g_ptr_array_unref(answer->unapplied);
	text_map_free(answer->patch_digests);
	g_ptr_array_unref(answer->overruled);
	g_free(answer);
}

GPtrArray *answers_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)answer_free);
}

bool answer_is_direct(const struct answer *answer)
{
	return !answer->secondary && !answer->vendored;
}

bool answer_was_built(const struct answer *answer)
{
	return !answer->vendored &&
	       (answer->archive || (answer->evidence == EVIDENCE_RECORDED && !answer->secondary));
}

bool answer_is_about(const struct answer *answer, const char *name, const char *url)
{
	if (url && answer->url && repo_url_same(url, answer->url))
		return true;
	g_autofree char *base = answer->url ? repo_url_base_name(answer->url) : NULL;

	return name &&
	       (pin_names_equal(answer->upstream, name) || (base && pin_names_equal(base, name)));
}

const struct answer *answers_find(const GPtrArray *answers, const char *name, const char *url)
{
	const struct answer *found = NULL;
	int best = 0;

	for (guint i = 0; i < answers->len; i++) {
		const struct answer *answer = answers->pdata[i];
		int score = answer_is_about(answer, NULL, url) * 2 +
			    answer_is_about(answer, name, NULL);

		if (score > best) {
			found = answer;
			best = score;
		}
	}
	return found;
}

char *answer_relation(const struct answer *answer)
{
	if (answer->via)
		return g_strconcat("via ", answer->via, NULL);
	return g_strdup(answer->gives_version ? "gives its version"
			: answer->vendored    ? "vendored"
					      : "");
}

bool commits_agree(const char *a, const char *b)
{
	return g_str_has_prefix(a, b) || g_str_has_prefix(b, a);
}

static void learn_from(struct answer *answer, const struct answer *weaker)
{
	if (!answer->url)
		answer->url = g_strdup(weaker->url);
	if (strlen(weaker->commit) > strlen(answer->commit))
		str_replace(&answer->commit, g_strdup(weaker->commit));
	answer->secondary &= weaker->secondary;
	/* What a package records of its own checkout is complete. */
	if (answer->evidence == EVIDENCE_RECORDED && !answer->pinned)
		return;
	for (guint i = 0; i < weaker->patches->len; i++)
		strings_add_unique(answer->patches, weaker->patches->pdata[i]);
	for (guint i = 0; i < weaker->patch_digests->pairs->len; i++) {
		const struct text_pair *digest = weaker->patch_digests->pairs->pdata[i];

		if (!text_map_get(answer->patch_digests, digest->key))
			text_map_set(answer->patch_digests, digest->key, digest->value);
	}
}

/* A recipe may list one repository twice, as where an old version builds the new one. */
static bool are_two_sources(const struct answer *stronger, const struct answer *weaker)
{
	return weaker->archive && stronger->evidence == EVIDENCE_RECORDED &&
	       !commits_agree(stronger->commit, weaker->commit);
}

/* The strongest answer that outranks `weaker`, preferring one that it agrees with; or NULL. */
static struct answer *find_stronger(const GPtrArray *answers, const struct answer *weaker)
{
	struct answer *found = NULL;

	for (guint i = 0; i < answers->len; i++) {
		struct answer *answer = answers->pdata[i];

		if (answer->evidence >= weaker->evidence ||
		    !answer_is_about(answer, weaker->upstream, weaker->url) ||
		    are_two_sources(answer, weaker))
			continue;
		if (!found || answer->evidence < found->evidence ||
		    (answer->evidence == found->evidence &&
		     commits_agree(answer->commit, weaker->commit)))
			found = answer;
	}
	return found;
}

void answers_settle(GPtrArray *answers)
{
	for (guint i = answers->len; i-- > 0;) {
		struct answer *weaker = answers->pdata[i];
		struct answer *stronger = find_stronger(answers, weaker);

		if (!stronger)
			continue;
		stronger->vendored &= !answer_is_direct(weaker);
		if (commits_agree(stronger->commit, weaker->commit)) {
			learn_from(stronger, weaker);
			g_ptr_array_remove_index(answers, i);
			continue;
		}
		if (!stronger->url)
			stronger->url = g_strdup(weaker->url);
		g_ptr_array_add(stronger->overruled, g_ptr_array_steal_index(answers, i));
	}
}

static json_t *evidence_json(const struct answer *answer)
{
	return json_pack("{so ss so}", "commit", json_text(answer->commit), "evidence",
			 evidence_name(answer->evidence), "source", json_text(answer->source));
}

static json_t *answer_json(const struct answer *answer)
{
	json_t *json = evidence_json(answer);

	json_object_update_new(
		json,
		json_pack("{so so so so so}", "package", json_text(answer->package), "version",
			  json_text(answer->version), "build", json_text(answer->build), "upstream",
			  json_text(answer->upstream), "url", json_text(answer->url)));
	json_set_text(json, "via", answer->via);
	if (answer->through->len)
		json_object_set_new(json, "through", json_from_strings(answer->through));
	if (answer->caveats->len)
		json_object_set_new(json, "caveats", json_from_strings(answer->caveats));
	if (answer->gives_version)
		json_object_set_new(json, "gives_version", json_true());
	json_set_text(json, "archive", answer->archive);
	if (answer->vendored)
		json_object_set_new(json, "vendored", json_true());
	if (answer->dirty)
		json_object_set_new(json, "dirty", json_true());
	if (answer->patches->len)
		json_object_set_new(json, "patches", json_from_strings(answer->patches));
	if (answer->unapplied->len)
		json_object_set_new(json, "unapplied_patches",
				    json_from_strings(answer->unapplied));
	if (answer->overruled->len)
		json_object_set_new(json, "disagreements", json_array());
	for (guint i = 0; i < answer->overruled->len; i++)
		json_array_append_new(json_object_get(json, "disagreements"),
				      evidence_json(answer->overruled->pdata[i]));
	return json;
}

void answers_report_disagreements(const GPtrArray *answers)
{
	g_autoptr(GPtrArray) warnings = strings_new();

	for (guint i = 0; i < answers->len; i++) {
		const struct answer *answer = answers->pdata[i];

		for (guint j = 0; j < answer->caveats->len; j++) {
			g_autofree char *text = g_strdup_printf(
				"%s %s, about %s: %s", answer->package, answer->version,
				answer->upstream, (char *)answer->caveats->pdata[j]);

			strings_add_unique(warnings, text);
		}
		for (guint j = 0; j < answer->overruled->len; j++) {
			const struct answer *other = answer->overruled->pdata[j];
			g_autofree char *text = g_strdup_printf(
				"the evidence for %s %s disagrees about %s: %s is %s, but %s is %s "
				"(%s)",
				answer->package, answer->version, answer->upstream, answer->commit,
				evidence_name(answer->evidence), other->commit,
				evidence_name(other->evidence), other->source);

			strings_add_unique(warnings, text);
		}
	}
	for (guint i = 0; i < warnings->len; i++)
		report_warning("%s", (char *)warnings->pdata[i]);
}

json_t *answers_json(const GPtrArray *answers)
{
	json_t *list = json_array();

	for (guint i = 0; i < answers->len; i++)
		json_array_append_new(list, answer_json(answers->pdata[i]));
	return list;
}
