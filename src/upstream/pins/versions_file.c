#include "upstream/pins/versions_file.h"

#include "base/fs.h"
#include "base/redact.h"
#include "base/repo_url.h"
#include "base/str.h"
#include "upstream/pins/followed_builds.h"
#include "upstream/pins/ini.h"

static void free_pin(gpointer data)
{
	struct pin *pin = data;

	g_free(pin->name);
	g_free(pin->url);
	g_free(pin->track);
	g_free(pin->commit);
	g_free(pin->describe);
	g_free(pin->from);
	g_free(pin->from_file);
	g_free(pin->version);
	g_ptr_array_unref(pin->requires);
	pin_entry_unref(pin->entry);
	pin_entry_unref(pin->patched);
	if (pin->before) {
		g_free(pin->before->url);
		g_free(pin->before->commit);
		g_free(pin->before->describe);
		g_free(pin->before);
	}
	g_free(pin);
}

static void free_history(gpointer data)
{
	struct history *history = data;

	g_free(history->name);
	g_free(history->url);
	g_free(history->pin);
	g_ptr_array_unref(history->packages);
	g_ptr_array_unref(history->upstreams);
	g_ptr_array_unref(history->also);
	g_free(history);
}

struct versions_file *versions_file_new(const struct text_file *text)
{
	struct versions_file *file = g_new0(struct versions_file, 1);
	g_autofree char *path = path_resolve(text->path);

	file->text = text_file_ref(text);
	file->folder = g_path_get_dirname(path);
	file->pins = g_ptr_array_new_with_free_func(free_pin);
	file->releases = g_ptr_array_new_with_free_func((GDestroyNotify)release_free);
	file->histories = g_ptr_array_new_with_free_func(free_history);
	file->followed = followed_builds_new();
	file->recipes = strings_new();
	return file;
}

void versions_file_free(struct versions_file *file)
{
	if (!file)
		return;
	g_ptr_array_unref(file->pins);
	g_ptr_array_unref(file->releases);
	g_ptr_array_unref(file->followed);
	g_ptr_array_unref(file->histories);
	g_clear_pointer(&file->sections, g_ptr_array_unref);
	g_ptr_array_unref(file->recipes);
	g_clear_pointer(&file->nightly.optional, g_ptr_array_unref);
	g_clear_pointer(&file->nightly.platforms, g_ptr_array_unref);
	g_clear_pointer(&file->nightly.follow, g_ptr_array_unref);
	g_clear_pointer(&file->nightly.runners, g_ptr_array_unref);
	g_clear_pointer(&file->nightly.test_runners, g_ptr_array_unref);
	g_free(file->nightly.channel);
	g_free(file->nightly.label);
	g_free(file->nightly.series);
	g_free(file->nightly.ledger);
	g_free(file->folder);
	text_file_unref(file->text);
	g_free(file);
}

char *versions_file_find(const char *given, const char *start)
{
	const char *named = given ? given : g_getenv("PKGTOOL_VERSIONS");

	if (!str_empty(named))
		return fs_is_dir(named) ? path_join(named, VERSIONS_FILE_NAME) : g_strdup(named);
	g_autofree char *here = path_resolve(".");
	g_autofree char *folder = g_canonicalize_filename(start ? start : ".", here);

	for (;; str_replace(&folder, g_path_get_dirname(folder))) {
		g_autofree char *path = path_join(folder, VERSIONS_FILE_NAME);
		const char *shorter = path_within(path, here);

		if (fs_is_file(path))
			return g_strdup(shorter ? shorter : path);
		if (str_equal(folder, "/") || str_equal(folder, "//"))
			return NULL;
	}
}

static bool same_pin_name(const char *a, const char *b)
{
	for (; *a && *b; a++, b++)
		if (g_ascii_tolower(*a) != g_ascii_tolower(*b) &&
		    !(strchr("-_", *a) && strchr("-_", *b)))
			return false;
	return *a == *b;
}

struct pin *versions_file_pin(const struct versions_file *file, const char *name)
{
	for (unsigned i = 0; file && name && i < file->pins->len; i++) {
		struct pin *pin = file->pins->pdata[i];

		if (same_pin_name(pin->name, name))
			return pin;
	}
	return NULL;
}

GPtrArray *versions_file_pin_names(const struct versions_file *file)
{
	GPtrArray *names = strings_new();

	for (unsigned i = 0; i < file->pins->len; i++)
		strings_add(names, ((struct pin *)file->pins->pdata[i])->name);
	return names;
}

char *pin_location(const struct versions_file *file, const struct pin *pin)
{
	return pin->url ? repo_url_locate(pin->url, file->folder) : NULL;
}

char *pin_public_url(const struct versions_file *file, const struct pin *pin)
{
	g_autofree char *location = pin_location(file, pin);

	return redact_url(location);
}

struct location pin_place(const struct pin *pin, const char *key)
{
	const struct ini_entry *entry = ini_find(pin->section, key);

	return entry ? entry->value_at : pin->where;
}

GPtrArray *pin_followers(const struct versions_file *file, const struct pin *pin)
{
	GPtrArray *followers = g_ptr_array_new();

	for (unsigned i = 0; i < file->pins->len; i++) {
		struct pin *other = file->pins->pdata[i];

		for (const struct pin *above = other->parent; above; above = above->parent)
			if (above == pin)
				g_ptr_array_add(followers, other);
	}
	return followers;
}

const struct pin *pin_at_commit(const struct versions_file *versions, const char *commit,
				const char *url)
{
	const struct pin *found = NULL;

	for (unsigned i = 0; versions && i < versions->pins->len; i++) {
		const struct pin *pin = versions->pins->pdata[i];

		if (!str_equal(pin->commit, commit))
			continue;
		g_autofree char *location = pin_location(versions, pin);

		if (repo_url_same(location, url))
			return pin;
		if (!found)
			found = pin;
	}
	return found;
}
