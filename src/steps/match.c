#include "steps/match.h"

#include "base/report.h"
#include "base/str.h"
#include "conda/match_spec.h"
#include "query/query.h"
#include "upstream/pins/pins.h"

static const struct answer *answer_for(const struct versions_file *versions, const struct pin *pin,
				       const GPtrArray *answers)
{
	g_autofree char *url = pin->url ? pin_public_url(versions, pin) : NULL;

	return answers_find(answers, pin->name, url);
}

static bool set_pin(struct versions_file *versions, struct pin *pin, const char *rev,
		    const char *version, GError **error)
{
	g_autofree char *commit = g_strdup(rev);

	report_info("pin %s: %s, for this run only", pin->name, commit);
	return pins_set(versions, pin, &(struct pin_choice){ commit, .version = version }, error);
}

/*
 * A declared build names only the engine's commit. The runtime's pin then stays where it is, but
 * still takes the version, since recipes take theirs from it.
 */
static bool set_family(struct versions_file *versions, struct pin *root, const GPtrArray *answers,
		       bool *matched, GError **error)
{
	g_autoptr(GPtrArray) followers = pin_followers(versions, root);
	const struct answer *own = answer_for(versions, root, answers);
	const struct answer *any = own;

	for (guint i = 0; !any && i < followers->len; i++)
		any = answer_for(versions, followers->pdata[i], answers);
	if (!any)
		return true;
	*matched = true;
	const char *rev = own ? own->commit : root->is_head ? "HEAD" : root->commit;

	if (rev && !set_pin(versions, root, rev, any->version, error))
		return false;
	for (guint i = 0; i < followers->len; i++) {
		const struct answer *answer = answer_for(versions, followers->pdata[i], answers);

		if (answer &&
		    !set_pin(versions, followers->pdata[i], answer->commit, any->version, error))
			return false;
	}
	return true;
}

static bool no_pin_matches(const char *what, const GPtrArray *answers, GError **error)
{
	g_autoptr(GPtrArray) names = strings_new();

	for (guint i = 0; i < answers->len; i++)
		strings_add_unique(names, ((const struct answer *)answers->pdata[i])->upstream);
	g_autofree char *upstreams = strings_join(names, ", ");

	fail(error, ERR_INVALID, "%s was built from %s, and no pin has that name or repository",
	     what, upstreams);
	return fail_hint(error, "add a [pin] section for it to VERSIONS, and use it in the recipe");
}

static bool set_pins(struct versions_file *versions, const char *what, const GPtrArray *answers,
		     GError **error)
{
	bool matched = false;

	for (guint i = 0; versions && i < versions->pins->len; i++) {
		struct pin *pin = versions->pins->pdata[i];

		if (!pin->from && !set_family(versions, pin, answers, &matched, error))
			return false;
	}
	return matched ? pins_complete(versions, PINS_TO_MATCH, error)
		       : no_pin_matches(what, answers, error);
}

/* A -c wins, as it may hold credentials. But a folder's root does not lead a solver to its labels.
 */
static char *channel_for_tests(const struct search_hit *build, const struct build_options *options)
{
	g_autofree char *url = hit_channel_url(build);
	bool is_named = options->channels && *options->channels;
	bool is_in_folder = url && hit_is_published(build) && g_str_has_prefix(url, "file://");

	return !is_named || is_in_folder ? g_steal_pointer(&url) : NULL;
}

bool match_set_pins(struct versions_file *versions, const struct build_options *options,
		    char **channel, GPtrArray **answers, GError **error)
{
	struct query_options places = { .platform = options->machine,
					.channels = options->channels,
					.prefix = options->match_prefix,
					.history = options->match_history,
					.versions = versions ? versions->text->path : NULL };
	g_autoptr(Query) query = query_new(&places, error);
	g_autoptr(SearchHit) build = query ? query_find_one(query, options->match, error) : NULL;

	if (!build)
		return false;
	str_replace(channel, channel_for_tests(build, options));
	g_clear_pointer(answers, g_ptr_array_unref);
	*answers = g_ptr_array_ref(build->answers);
	return set_pins(versions, options->match, build->answers, error);
}

/* One that is listed here too, and not applied, is reported as that. */
static bool is_supplied(const struct source *source, const char *sha256)
{
	const struct pin_entry *entry = pin_current_entry(source->pin);

	for (guint i = 0; entry && i < entry->patches->len; i++)
		if (str_equal(((struct listed_patch *)entry->patches->pdata[i])->sha256, sha256))
			return true;
	for (guint i = 0; i < source->patches->len; i++)
		if (str_equal(((struct source_patch *)source->patches->pdata[i])->sha256, sha256))
			return true;
	return false;
}

char *match_lost_patches(const struct versions_file *versions, const GPtrArray *answers,
			 const struct source *source)
{
	const struct pin *pin = source->pin;
	const struct answer *answer = pin->parent ? answer_for(versions, pin, answers) : NULL;
	g_autoptr(GPtrArray) lost = strings_new();

	if (!answer ||
	    (!pin->applies_patches && (!answer->pinned || ini_find(pin->section, "patches"))))
		return NULL;
	for (guint i = 0; i < answer->patches->len; i++) {
		const char *sha256 = text_map_get(answer->patch_digests, answer->patches->pdata[i]);

		if (sha256 && !is_supplied(source, sha256))
			g_ptr_array_add(lost, str_printable(answer->patches->pdata[i]));
	}
	return lost->len ? strings_join(lost, ", ") : NULL;
}

void match_loosen_pins(const struct output *output, GPtrArray *depends)
{
	for (guint i = 0; i < depends->len; i++) {
		g_autoptr(MatchSpec) spec = match_spec_parse(depends->pdata[i], NULL);
		const struct subpackage *sibling =
			spec ? output_subpackage(output, spec->name) : NULL;

		if (!sibling || !spec->build)
			continue;
		g_clear_pointer(&spec->build, g_free);
		str_replace(&spec->version, g_strconcat("==", sibling->version, NULL));
		str_replace((char **)&depends->pdata[i], match_spec_format(spec));
	}
}
