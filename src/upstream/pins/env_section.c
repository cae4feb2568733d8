#include "upstream/pins/env_section.h"

#include "base/redact.h"
#include "base/report.h"
#include "base/str.h"
#include "upstream/pins/pins.h"
#include "upstream/pins/settle.h"

#define OPENING "${"
#define LITERAL_OPENING "$${"

static GPtrArray *pin_keys(const struct versions_file *file)
{
	GPtrArray *keys = strings_new();

	for (guint i = 0; i < file->pins->len; i++)
		for (const char *const *end = STRV("_url", "_commit", "_version", "_describe_tag",
						   "_describe_number", "_describe_hash");
		     *end; end++)
			g_ptr_array_add(keys, pin_variant_key(file->pins->pdata[i], *end));
	return keys;
}

static bool fail_key(const struct versions_file *file, const struct ini_entry *entry,
		     const char *key, GError **error)
{
	g_autoptr(GPtrArray) keys = pin_keys(file);
	g_autofree char *lower = g_ascii_strdown(key, -1);
	const char *near = str_nearest(lower, strings_vector(keys));

	if (strings_contain(keys, key)) {
		fail_at(error, entry->value_at,
			"%s needs ${%s}, which has no one value in this run", entry->key, key);
		return fail_hint(
			error,
			"give its pin one URL and version, as with --variant NAME_version=VERSION");
	}
	fail_at(error, entry->value_at, "no pin has the key '%s'", key);
	if (near)
		return fail_hint(error, "did you mean ${%s}?", near);
	return fail_hint(error, "[pin NAME] gives ${NAME_url}, ${NAME_commit} and ${NAME_version}; "
				"write " LITERAL_OPENING " for a plain " OPENING);
}

/* Returns the text after the ${KEY} at `start`. */
static const char *append_key(GString *text, const char *start, const struct versions_file *file,
			      const struct ini_entry *entry, const struct text_map *keys,
			      GError **error)
{
	const char *inside = start + strlen(OPENING);
	const char *end = strchr(inside, '}');
	g_autofree char *key = end ? g_strndup(inside, end - inside) : NULL;

	if (!end) {
		fail_at(error, entry->value_at, "a " OPENING " lacks its }");
		return or_null(fail_hint(error, "write " LITERAL_OPENING " for a plain " OPENING));
	}
	if (!text_map_get(keys, key))
		return or_null(fail_key(file, entry, key, error));
	g_string_append(text, text_map_get(keys, key));
	return end + 1;
}

static char *expand(const struct versions_file *file, const struct ini_entry *entry,
		    const struct text_map *keys, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (const char *at = entry->value; *at;) {
		if (g_str_has_prefix(at, LITERAL_OPENING)) {
			g_string_append(text, OPENING);
			at += strlen(LITERAL_OPENING);
		} else if (!g_str_has_prefix(at, OPENING)) {
			g_string_append_c(text, *at++);
		} else if (!(at = append_key(text, at, file, entry, keys, error))) {
			return NULL;
		}
	}
	secret_set_add_setting(secrets_met(), entry->key, text->str);
	return redact_urls_in(text->str);
}

static guint count_of(const struct versions_file *file)
{
	return file && file->env ? file->env->entries->len : 0;
}

static void set_key(struct text_map *keys, const struct pin *pin, const char *suffix, char *value)
{
	g_autofree char *key = pin_variant_key(pin, suffix);

	text_map_take(keys, key, value);
}

/* Recipes make their version of these, so one that replaces the commit's own stands for the tag. */
static void add_described(struct text_map *keys, const struct pin *pin)
{
	g_autofree char *key = pin_variant_key(pin, "_version");
	const char *version = text_map_get(keys, key);
	g_autoptr(Description) description = pin_description(pin);
	g_autofree char *own = description ? description_version(description) : NULL;
	bool is_own = own && str_equal(own, version);

	set_key(keys, pin, "_describe_hash", g_strdup_printf("g" SHORT_COMMIT, pin->commit));
	if (!version)
		return;
	set_key(keys, pin, "_describe_tag",
		g_strdup(is_own ? description->tag ?: "0.0.0.dev" : version));
	set_key(keys, pin, "_describe_number",
		g_strdup_printf("%u", is_own ? description->distance : 0));
}

void env_section_add_keys(const struct versions_file *file, struct text_map *keys)
{
	for (guint i = 0; count_of(file) && i < file->pins->len; i++)
		add_described(keys, file->pins->pdata[i]);
}

struct text_map *env_section_values(const struct versions_file *file, const struct text_map *keys,
				    GError **error)
{
	g_autoptr(TextMap) values = text_map_new();

	for (guint i = 0; i < count_of(file); i++) {
		const struct ini_entry *entry = file->env->entries->pdata[i];
		char *value = expand(file, entry, keys, error);

		if (!value)
			return NULL;
		text_map_take(values, entry->key, value);
	}
	return g_steal_pointer(&values);
}

bool env_section_check(const struct versions_file *file, GError **error)
{
	g_autoptr(GPtrArray) names = pin_keys(file);
	g_autoptr(TextMap) keys = text_map_new();

	for (guint i = 0; i < count_of(file); i++) {
		const struct ini_entry *entry = file->env->entries->pdata[i];

		if (str_is_shell_name(entry->key))
			continue;
		fail_at(error, entry->key_at, "'%s' cannot be the name of a variable", entry->key);
		return fail_hint(error, "write NAME = value, with letters, digits and `_` in NAME");
	}
	for (guint i = 0; i < names->len; i++)
		text_map_set(keys, names->pdata[i], "");
	g_autoptr(TextMap) values = env_section_values(file, keys, error);

	return values != NULL;
}

bool env_section_follows_pin(const struct versions_file *file, const char *name)
{
	const char *value = ini_find(file->env, name)->value;

	for (const char *at = value; (at = strstr(at, OPENING)); at++)
		if (at == value || at[-1] != '$')
			return true;
	return false;
}

GPtrArray *env_section_version_names(const struct versions_file *file, const struct pin *pin)
{
	GPtrArray *names = strings_new();

	for (const char *const *suffix = STRV("_version", "_describe_tag"); *suffix; suffix++) {
		g_autofree char *key = pin_variant_key(pin, *suffix);
		g_autofree char *use = g_strconcat(OPENING, key, "}", NULL);

		for (guint i = 0; i < count_of(file); i++) {
			const struct ini_entry *entry = file->env->entries->pdata[i];

			if (strstr(entry->value, use))
				strings_add(names, entry->key);
		}
	}
	return names;
}

void env_section_warn(const struct versions_file *file)
{
	for (guint i = 0; i < count_of(file); i++) {
		const struct ini_entry *entry = file->env->entries->pdata[i];
		g_autofree char *public = redact_urls_in(entry->value);

		if (!str_equal(public, entry->value))
			report_warning("%s:%d: recipes and scripts get %s without its credential\n"
				       "hint: use a git credential helper, a stored login or a "
				       "script's `secrets`",
				       file->text->path, entry->key_at.line, entry->key);
	}
}
