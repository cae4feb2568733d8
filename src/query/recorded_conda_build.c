/* conda-build keeps what `git log -n1`, `describe` and `status` said of each git source. */
#include "base/str.h"
#include "base/yaml/yaml.h"
#include "query/recorded.h"
#include "upstream/git/describe.h"

/* What info/git says of one source. */
struct checkout {
	char commit[COMMIT_DIGITS + 1]; /* empty after --quiet */
	bool on_a_tag;
};

static bool is_heading(const char *line, const char *command)
{
	return g_str_has_prefix(line, "==> ") && g_str_has_suffix(line, " <==") &&
	       strstr(line, command);
}

/* If `describe` failed, its section repeats the log. */
static bool names_a_tag(const char *line)
{
	size_t length = strlen(line) - (g_str_has_suffix(line, "-dirty") ? strlen("-dirty") : 0);
	g_autofree char *text = g_strndup(line, length);
	g_autoptr(Description) description = description_parse(text);

	return length && !strchr(text, ' ') && !(description && description->hash);
}

static GArray *parse_checkouts(const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
	GArray *checkouts = g_array_new(false, true, sizeof(struct checkout));
	struct checkout *last = NULL;

	for (char **line = lines; *line; line++)
		g_strchomp(*line);
	for (char **line = lines; line[0] && line[1]; line++) {
		if (is_heading(*line, " log -n1")) {
			g_array_set_size(checkouts, checkouts->len + 1);
			last = &g_array_index(checkouts, struct checkout, checkouts->len - 1);
			if (g_str_has_prefix(line[1], "commit "))
				g_strlcpy(last->commit, line[1] + strlen("commit "),
					  sizeof(last->commit));
		} else if (last && is_heading(*line, " describe ")) {
			last->on_a_tag = names_a_tag(line[1]);
		}
	}
	return checkouts;
}

/* A recipe may give one item in place of a list. */
static json_t *as_list(json_t *value)
{
	if (json_is_array(value))
		return json_incref(value);
	return value && !json_is_null(value) ? json_pack("[O]", value) : json_array();
}

/* NULL if the package has no recipe that can be read. */
static json_t *git_sources(const struct package_info *info)
{
	size_t size, i;
	const char *text = package_info_text(info, "recipe/meta.yaml", &size);
	g_autoptr(json_t) recipe = text ? yaml_parse_json(text, size, "meta.yaml", NULL) : NULL;
	g_autoptr(json_t) all = as_list(json_object_get(recipe, "source"));
	json_t *sources = recipe ? json_array() : NULL;
	json_t *source;

	json_array_foreach(all, i, source)
		if (json_get_text(source, "git_url"))
			json_array_append(sources, source);
	return sources;
}

/* conda-build commits a patch that `git format-patch` wrote, and only applies any other. */
static bool may_have_committed(const struct sighting *sighting, const json_t *patches)
{
	g_autoptr(GPtrArray) names = json_to_strings(patches);
	g_autoptr(PackageInfo) info =
		names->len ? sighting_read_info(sighting, STRV("recipe/"), NULL, NULL) : NULL;

	for (guint i = 0; i < names->len; i++) {
		g_autofree char *own = g_strconcat("recipe/", names->pdata[i], NULL);
		g_autofree char *parents = g_strconcat("recipe/parent/", names->pdata[i], NULL);
		const char *text = info ? package_info_text(info, own, NULL) : NULL;

		if (info && !text)
			text = package_info_text(info, parents, NULL);
		if (!text || g_str_has_prefix(text, "From") || strstr(text, "\nSubject: "))
			return true;
	}
	return names->len != json_array_size(patches);
}

static void add_source(struct sighting *sighting, const json_t *source,
		       const struct checkout *checkout, const char *where)
{
	g_autofree char *url = str_redact(json_get_text(source, "git_url"));
	g_autoptr(json_t) patches = as_list(json_object_get(source, "patches"));
	const char *rev = json_get_text(source, "git_rev") ?: json_get_text(source, "git_tag");

	if (rev && str_is_hex(rev, COMMIT_DIGITS))
		recorded_add_git_source(sighting, url, rev, patches, where);
	else if (!str_is_hex(checkout->commit, COMMIT_DIGITS))
		strings_addf(sighting->unrecorded, "conda-build recorded no commit of %s", url);
	else if (checkout->on_a_tag || !may_have_committed(sighting, patches))
		recorded_add_git_source(sighting, url, checkout->commit, patches, where);
	else
		strings_addf(
			sighting->unrecorded,
			"the commit of %s is uncertain: conda-build committed a patch on top of "
			"%s, and recorded only that local commit",
			url, rev ? rev : "its default branch");
}

/* With no recipe, only a tag shows that no patch was committed on top. */
static void add_without_recipe(struct sighting *sighting, const GArray *checkouts,
			       const char *where)
{
	const struct checkout *only = &g_array_index(checkouts, struct checkout, 0);

	if (checkouts->len == 1 && only->on_a_tag && str_is_hex(only->commit, COMMIT_DIGITS))
		recorded_add_git_source(sighting, NULL, only->commit, NULL, where);
	else
		strings_add(sighting->unrecorded,
			    "the commit is uncertain: without its recipe, the one "
			    "in info/git may be a local patch's");
}

void recorded_add_conda_build(struct sighting *sighting, const struct package_info *info)
{
	g_autoptr(GArray) checkouts = parse_checkouts(package_info_text(info, "git", NULL));
	g_autoptr(json_t) sources = git_sources(info);
	static const struct checkout unknown;
	const json_t *source;
	size_t i;

	if (!sources && checkouts->len)
		add_without_recipe(sighting, checkouts, info->origin);
	json_array_foreach(sources, i, source)
		add_source(sighting, source,
			   checkouts->len == json_array_size(sources)
				   ? &g_array_index(checkouts, struct checkout, i)
				   : &unknown,
			   info->origin);
}
