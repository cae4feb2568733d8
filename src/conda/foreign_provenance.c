/* conda-build keeps what `git log -n1`, `describe` and `status` said of each git source. */
#include "conda/foreign_provenance.h"

#include "base/redact.h"
#include "base/repo_url.h"
#include "base/str.h"
#include "base/yaml/yaml.h"
#include "conda/tag_version.h"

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

/* NULL if the package has no recipe that can be read. */
static json_t *git_sources(const json_t *all)
{
	json_t *sources = all ? json_array() : NULL;
	json_t *source;
	size_t i;

	json_array_foreach(all, i, source)
		if (json_get_text(source, "git_url"))
			json_array_append(sources, source);
	return sources;
}

/* conda-build commits a patch that `git format-patch` wrote, and only applies any other. */
static bool may_have_committed(const struct foreign_package *package, const json_t *patches)
{
	g_autoptr(GPtrArray) names = json_to_strings(patches);
	g_autoptr(PackageInfo) info =
		names->len ? package->read_info(package->data, STRV("recipe/")) : NULL;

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

/* A recipe inside its project's repository calls it `../..`, which names nothing. */
static char *source_name(const struct provenance *provenance, const char *url)
{
	g_autofree char *base = url ? repo_url_base_name(url) : NULL;

	return g_strdup(base && base[strspn(base, ".")] ? base : provenance->name);
}

static void add_git_source(struct provenance *provenance, const char *url, const char *commit,
			   const json_t *patches)
{
	g_autofree char *name = source_name(provenance, url);
	g_autofree char *lower = g_ascii_strdown(commit, -1);
	g_autoptr(GPtrArray) files = json_to_strings(patches);

	for (guint i = 0; i < provenance->sources->len; i++) {
		const struct provenance_source *known = provenance->sources->pdata[i];

		if (str_equal(known->commit, lower) && g_ascii_strcasecmp(known->name, name) == 0)
			return;
	}
	struct provenance_source *source = provenance_sources_add(
		provenance->sources, name, str_empty(url) ? NULL : url, lower);

	for (guint i = 0; i < files->len; i++)
		provenance_source_add_patch(source, files->pdata[i], NULL);
}

static void add_checkout(struct provenance *provenance, const struct foreign_package *package,
			 const json_t *source, const struct checkout *checkout)
{
	g_autofree char *url = redact_url(json_get_text(source, "git_url"));
	g_autoptr(json_t) patches = recipe_list(json_object_get(source, "patches"));
	const char *rev = json_get_text(source, "git_rev") ?: json_get_text(source, "git_tag");

	if (rev && str_is_hex(rev, COMMIT_DIGITS))
		add_git_source(provenance, url, rev, patches);
	else if (!str_is_hex(checkout->commit, COMMIT_DIGITS))
		strings_addf(provenance->doubts, "conda-build recorded no commit of %s", url);
	else if (checkout->on_a_tag || !may_have_committed(package, patches))
		add_git_source(provenance, url, checkout->commit, patches);
	else
		strings_addf(provenance->doubts,
			     "the commit of %s is uncertain: conda-build committed a patch on top "
			     "of %s, and recorded only that local commit",
			     url, rev ? rev : "its default branch");
}

/* With no recipe, only a tag shows that no patch was committed on top. */
static void add_without_recipe(struct provenance *provenance, const GArray *checkouts)
{
	const struct checkout *only = &g_array_index(checkouts, struct checkout, 0);

	if (checkouts->len == 1 && only->on_a_tag && str_is_hex(only->commit, COMMIT_DIGITS))
		add_git_source(provenance, NULL, only->commit, NULL);
	else
		strings_add(provenance->doubts, "the commit is uncertain: without its recipe, the "
						"one in info/git may be a local patch's");
}

static void add_conda_build(struct provenance *provenance, const struct foreign_package *package,
			    const json_t *listed)
{
	g_autoptr(GArray) checkouts =
		parse_checkouts(package_info_text(package->info, "git", NULL));
	g_autoptr(json_t) sources = git_sources(listed);
	static const struct checkout unknown;
	const json_t *source;
	size_t i;

	if (!sources && checkouts->len)
		add_without_recipe(provenance, checkouts);
	json_array_foreach(sources, i, source)
		add_checkout(provenance, package, source,
			     checkouts->len == json_array_size(sources)
				     ? &g_array_index(checkouts, struct checkout, i)
				     : &unknown);
}

/* Only `rev` counts here: `expected_commit` is a wish, and `extra_meta` is about the recipe. */
static void add_finalized(struct provenance *provenance, const json_t *sources)
{
	const json_t *source;
	size_t i;

	json_array_foreach(sources, i, source) {
		const char *url = json_get_text(source, "git"), *rev = json_get_text(source, "rev");

		if (url && rev && str_is_hex(rev, COMMIT_DIGITS))
			add_git_source(provenance, url, rev, json_object_get(source, "patches"));
	}
}

/* NULL if there is no meta.yaml that can be read. */
static json_t *meta_sources(const struct package_info *info)
{
	size_t size;
	const char *text = package_info_text(info, "recipe/meta.yaml", &size);
	g_autoptr(json_t) recipe = text ? yaml_parse_json(text, size, "meta.yaml", NULL) : NULL;

	return recipe ? recipe_list(json_object_get(recipe, "source")) : NULL;
}

/* Those of the staging output come first, as they do in the work directory. */
static json_t *finalized_sources(const json_t *rendered)
{
	json_t *sources = json_array();

	json_array_extend(sources, json_object_get(rendered, "finalized_cache_sources"));
	json_array_extend(sources, json_object_get(rendered, "finalized_sources"));
	return sources;
}

struct provenance *provenance_from_builder(const struct foreign_package *package, GError **error)
{
	const struct package_record *index = package->index;
	size_t size;
	const char *text = package_info_text(package->info, RENDERED_RECIPE, &size);
	g_autofree char *name = g_strdup_printf("%s: info/" RENDERED_RECIPE, package->info->origin);
	/* With no git source to miss, a damaged recipe only makes us know less. */
	bool is_needed = text && strstr(text, "git");
	g_autoptr(json_t) rendered =
		text ? yaml_parse_json(text, size, name, is_needed ? error : NULL) : NULL;

	if (is_needed && !rendered)
		return NULL;
	g_autoptr(json_t) listed = text ? finalized_sources(rendered) : meta_sources(package->info);
	g_autoptr(json_t) about = package_info_json(package->info, "about.json", NULL);
	struct provenance *provenance = provenance_new(index->name, index->version, index->build);

	provenance->is_foreign = true;
	provenance->built_from = built_from_new(index->name, index->version, listed,
						json_object_get(rendered, "extra_meta")
							?: json_object_get(about, "extra"));
	if (text)
		add_finalized(provenance, listed);
	else
		add_conda_build(provenance, package, listed);
	provenance_mark_vendored(provenance, provenance->built_from);
	/* pkgtool dates its packages by their sources, and not by the clock. */
	if (!package_info_text(package->info, PROVENANCE_FILE, NULL))
		provenance->built_from->built_at = package_record_seconds(index);
	return provenance;
}
