/* Saving a VERSIONS file by editing single values. */
#include "base/atomic_file.h"
#include "base/fs.h"
#include "base/redact.h"
#include "base/repo_url.h"
#include "base/str.h"
#include "upstream/pins/followed_builds.h"
#include "upstream/pins/ini.h"
#include "upstream/pins/versions_file.h"

/* The lowest line among the keys that the section has. */
static const struct ini_entry *last_of(const struct ini_section *section, const char *const *keys)
{
	const struct ini_entry *last = NULL;

	for (; *keys; keys++) {
		const struct ini_entry *entry = ini_find(section, *keys);

		if (entry && (!last || entry->key_at.line > last->key_at.line))
			last = entry;
	}
	return last;
}

/* A key that the section lacks goes below the `above` keys. A NULL value empties its line. */
static void set_value(GArray *edits, const struct ini_section *section, const char *key,
		      const char *value, const char *const *above)
{
	const struct ini_entry *entry = ini_find(section, key);
	struct ini_edit edit = { entry ? entry : last_of(section, above), entry ? NULL : key,
				 value ? value : "" };

	if (entry ? !str_equal(entry->value, edit.value) : value != NULL)
		g_array_append_val(edits, edit);
}

static struct pin_lines lines_of(const struct pin *pin)
{
	return pin->before ? *pin->before
			   : (struct pin_lines){ pin->url, pin->commit, pin->describe };
}

static void edit_pin(GArray *edits, const struct pin *pin, const char *url)
{
	struct pin_lines lines = lines_of(pin);

	set_value(edits, pin->section, "url", url, STRV("from"));
	set_value(edits, pin->section, "commit", lines.commit, STRV("from", "url", "track"));
	set_value(edits, pin->section, "describe", lines.describe,
		  ini_find(pin->section, "commit") ? STRV("commit") : STRV("from", "url", "track"));
}

/* Where a night moved such a pin to was never built, so its lines stay as they are. */
static bool was_passed_over(const struct pin *pin)
{
	return pin->parent ? was_passed_over(pin->parent) : pin->before != NULL;
}

char *versions_file_render(const struct versions_file *file)
{
	g_autoptr(GArray) edits = g_array_new(false, false, sizeof(struct ini_edit));

	for (unsigned i = 0; i < file->pins->len; i++) {
		const struct pin *pin = file->pins->pdata[i];

		if (!pin->is_head && !was_passed_over(pin))
			edit_pin(edits, pin, lines_of(pin).url);
	}
	return ini_rewrite(file->text, edits);
}

bool versions_file_save(const struct versions_file *file, GError **error)
{
	g_autofree char *text = versions_file_render(file);

	if (str_equal(text, file->text->raw))
		return true;
	/* If VERSIONS is a link, it stays one. */
	g_autofree char *path = path_resolve(file->text->path);
	g_autofree char *saved = fs_read(path, TEXT_FILE_MAX_BYTES, NULL, error);

	if (!saved || str_equal(saved, text))
		return saved != NULL;
	if (str_equal(saved, file->text->raw))
		return atomic_write(path, text, strlen(text), ATOMIC_DURABLE, error);
	fail(error, ERR_CONFLICT, "%s was changed while pkgtool ran, so it is left as it is",
	     file->text->path);
	return fail_hint(error, "run `pkgtool pin` to move its pins");
}

struct copy {
	const struct versions_file *file;
	char *folder;
	GPtrArray *values; /* owns what the edits borrow */
};

/* A path within the project stays relative, as a CI job has the project somewhere else. */
static const char *address_in_copy(struct copy *copy, const char *address)
{
	const char *project = copy->file->folder;

	if (str_empty(address) || !repo_url_is_relative(address))
		return address;
	char *path = repo_url_locate(address, project);

	if (path_within(path, project) && path_within(copy->folder, project))
		str_replace(&path, path_relative_to(path, copy->folder));
	g_ptr_array_add(copy->values, path);
	return path;
}

static void edit_recipes(GArray *edits, struct copy *copy, const struct ini_section *section)
{
	g_autoptr(GPtrArray) paths = strings_new();

	for (const char *const *path = strings_vector(copy->file->recipes); *path; path++) {
		g_autofree char *relative = path_relative_to(*path, copy->file->folder);
		g_autofree char *address = g_strconcat("./", relative, NULL);

		strings_add(paths, address_in_copy(copy, address));
	}
	char *value = ini_join_words(paths);

	g_ptr_array_add(copy->values, value);
	set_value(edits, section, "recipes", value, STRV("recipes"));
}

static void edit_addresses(GArray *edits, struct copy *copy, const struct ini_section *section)
{
	const char *kind = strings_vector(section->words)[0];
	const char *const *keys =
		str_equal(kind, "nightly") ? STRV("channel", "ledger") : STRV("url");

	if (str_equal(kind, "project") && copy->file->recipes->len)
		edit_recipes(edits, copy, section);
	for (; *keys && (str_equal(kind, "nightly") || str_equal(kind, "history")); keys++) {
		const struct ini_entry *entry = ini_find(section, *keys);

		if (!entry)
			continue;
		secret_set_add_setting(secrets_met(), "channel", entry->value);
		set_value(edits, section, *keys, address_in_copy(copy, entry->value), keys);
	}
}

bool versions_file_save_copy(const struct versions_file *file, const char *path, GError **error)
{
	g_autofree char *target = path_resolve(path);
	g_autofree char *original = path_resolve(file->text->path);
	g_autofree char *folder = g_path_get_dirname(target);
	g_autoptr(GPtrArray) values = strings_new();
	g_autoptr(GArray) edits = g_array_new(false, false, sizeof(struct ini_edit));
	struct copy copy = { file, folder, values };

	if (str_equal(target, original))
		return versions_file_save(file, error);
	for (unsigned i = 0; i < file->pins->len; i++) {
		const struct pin *pin = file->pins->pdata[i];

		edit_pin(edits, pin, address_in_copy(&copy, lines_of(pin).url));
	}
	for (unsigned i = 0; i < file->sections->len; i++)
		edit_addresses(edits, &copy, file->sections->pdata[i]);
	g_autofree char *edited = ini_rewrite(file->text, edits);
	g_autofree char *text = followed_builds_write(file->followed, edited);
	g_autofree char *public = redact_urls_in(text);

	return atomic_write(target, public, strlen(public), 0, error);
}
