#include "steps/stored_copy.h"

#include "base/str.h"
#include "base/yaml/yaml.h"
#include "conda/condarc.h"
#include "pack/member.h"
#include "recipe/output/setting_names.h"
#include "steps/metadata.h"
#include "steps/tests/stored_tests.h"

/* Where a file names channels: under these keys of a variant file or a condarc, or in a command. */
#define CHANNEL_SETTING                                                                            \
	"^[ \\t]*(channel_sources|channel_targets|channels):.*(\\n[ \\t]*[-#].*)*|"                \
	"--channel[= ]\\S+|(conda|mamba) [^;&|\\n]*?\\K( -c \\S+)+"

struct stored_copies {
	const struct output *output;
	GPtrArray *members;
	struct secret_set *secrets;
	GPtrArray *changed; /* string list of paths */
	bool no_recipe;
};

/*
 * Channels and --env are the run's, not the recipe's. So their credentials count only where a copy
 * repeats them in a URL of the same host.
 */
static void add_run_secrets(struct secret_set *secrets, const struct build *build)
{
	condarc_add_secrets(secrets);
	for (const char *const *channel = build->options->channels; channel && *channel; channel++)
		secret_set_add_urls(secrets, "channel", *channel);
	for (const char *const *variable = build->options->env; variable && *variable; variable++) {
		g_autofree char *name = g_strndup(*variable, strcspn(*variable, "="));

		secret_set_add_urls(secrets, name, *variable);
	}
}

/* NULL for a binary file, and for a patch: that is upstream's text, which has to fit again. */
static char *text_of(const struct member *member)
{
	size_t size = 0;
	const char *bytes = member->content ? g_bytes_get_data(member->content, &size) : NULL;

	if (!size || size > TEXT_FILE_MAX_BYTES || memchr(bytes, '\0', size) ||
	    g_str_has_suffix(member->path, ".patch") || g_str_has_suffix(member->path, ".diff"))
		return NULL;
	return g_strndup(bytes, size);
}

/* A variant file also holds the channels of other variants than this one. */
static void add_named_channels(struct secret_set *secrets, const char *text)
{
	if (!text || !strstr(text, "/t/"))
		return;
	g_autoptr(GRegex) setting =
		g_regex_new(CHANNEL_SETTING, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	for (g_regex_match(setting, text, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *found = g_match_info_fetch(match, 0);
		g_auto(GStrv) lines = g_strsplit(found, "\n", -1);

		for (char **line = lines; *line; line++) {
			(*line)[strcspn(*line, "#")] = '\0';
			secret_set_add_urls(secrets, "channels", *line);
		}
	}
}

static void clean_file(struct stored_copies *copies, struct member *member)
{
	g_autofree char *text = text_of(member);
	g_autofree char *clean = secret_set_remove(copies->secrets, text);

	if (str_equal(clean, text))
		return;
	strings_add_unique(copies->changed, member->path);
	member->size = strlen(clean);
	g_bytes_unref(member->content);
	member->content = g_bytes_new_take(g_steal_pointer(&clean), member->size);
}

struct stored_copies *stored_copies_new(const struct build *build, const struct step_state *state,
					GPtrArray *members)
{
	struct stored_copies *copies = g_new(struct stored_copies, 1);

	*copies = (struct stored_copies){ state->output, members, secret_set_new(), strings_new(),
					  build->options->no_recipe ||
						  state->output->recipe->is_not_stored };
	secret_set_add_all(copies->secrets, state->output->secrets);
	/* Masking a word would rewrite content. A package that holds a secret is refused instead.
	 */
	secret_set_forget_words(copies->secrets);
	add_run_secrets(copies->secrets, build);
	for (guint i = 0; i < members->len; i++) {
		g_autofree char *text = text_of(members->pdata[i]);

		add_named_channels(copies->secrets, text);
		secret_set_add_text(copies->secrets, text);
	}
	/* The credentials in the recipe's files must stay out of the other copies all the same. */
	if (copies->no_recipe)
		g_ptr_array_set_size(members, 0);
	for (guint i = 0; i < members->len; i++)
		clean_file(copies, members->pdata[i]);
	return copies;
}

void stored_copies_free(struct stored_copies *copies)
{
	secret_set_unref(copies->secrets);
	g_ptr_array_unref(copies->changed);
	g_free(copies);
}

/* The build record holds the rendered recipe too. */
static bool tells_recipe(const char *path)
{
	return path_within(path, "info/recipe") || str_equal(path, "info/" BUILD_RECORD_FILE);
}

/* Values are cleaned before they are written out, so that the file stays well-formed. */
void stored_copies_add(struct stored_copies *copies, const char *path, const json_t *value)
{
	if (copies->no_recipe && tells_recipe(path))
		return;
	g_autoptr(json_t) clean = secret_set_remove_json(copies->secrets, value);
	g_autofree char *text =
		g_str_has_suffix(path, ".yaml") ? yaml_emit(clean) : json_pretty(clean);

	if (!json_equal(clean, value))
		strings_add(copies->changed, path);
	members_add_text(copies->members, path, text);
}

void stored_copies_add_text(struct stored_copies *copies, const char *path, const char *text)
{
	g_autoptr(json_t) value = yaml_parse_json(text, strlen(text), path, NULL);
	g_autoptr(json_t) clean = secret_set_remove_json(copies->secrets, value);

	if (value && !json_equal(clean, value))
		stored_copies_add(copies, path, value);
	else if (value)
		members_add_text(copies->members, path, text);
	else
		clean_file(copies, members_add_text(copies->members, path, text));
}

void stored_copies_add_files(struct stored_copies *copies, const struct text_map *files)
{
	for (guint i = 0; i < files->pairs->len; i++) {
		const struct text_pair *file = files->pairs->pdata[i];

		clean_file(copies, members_add_text(copies->members, file->key, file->value));
	}
}

void stored_copies_warn(const struct stored_copies *copies)
{
	if (!copies->changed->len)
		return;
	g_autofree char *paths = strings_join(copies->changed, ", ");
	bool tests_lack_it = strings_contain(copies->changed, STORED_TESTS_PATH) ||
			     (copies->output->recipe->tests->len &&
			      strings_contain(copies->changed, STORED_VARIANT_PATH));
	g_autofree char *key =
		setting_names_respell(&copies->output->recipe->packing, "a script's `secrets`");

	report_warning("%s: a credential was left out of %s, so a later %s`pkgtool rebuild` will "
		       "lack it\nhint: pass it in %s and write $NAME in its place, or use a stored "
		       "login",
		       copies->output->name, paths, tests_lack_it ? "`pkgtool test` or " : "", key);
}
