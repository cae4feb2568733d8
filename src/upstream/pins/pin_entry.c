#include "upstream/pins/pin_entry.h"

#include "base/hash.h"
#include "base/str.h"

static void free_patch(gpointer data)
{
	struct listed_patch *patch = data;

	g_free(patch->file);
	g_free(patch->sha256);
	g_bytes_unref(patch->text);
	g_free(patch);
}

struct pin_entry *pin_entry_new(void)
{
	struct pin_entry *entry = g_atomic_rc_box_new0(struct pin_entry);

	entry->patches = g_ptr_array_new_with_free_func(free_patch);
	return entry;
}

struct pin_entry *pin_entry_ref(const struct pin_entry *entry)
{
	return g_atomic_rc_box_acquire((struct pin_entry *)entry);
}

static void clear_entry(gpointer data)
{
	struct pin_entry *entry = data;

	g_free(entry->parent_commit);
	g_free(entry->path);
	g_free(entry->ref);
	g_free(entry->url);
	g_free(entry->commit);
	g_ptr_array_unref(entry->patches);
}

void pin_entry_unref(struct pin_entry *entry)
{
	if (entry)
		g_atomic_rc_box_release_full(entry, clear_entry);
}

void pin_entry_add_patch(struct pin_entry *entry, const char *file, char *text, size_t size)
{
	struct listed_patch *patch = g_new0(struct listed_patch, 1);

	patch->file = g_strdup(file);
	if (text) {
		patch->sha256 = hash_bytes(HASH_SHA256, text, size);
		patch->text = g_bytes_new_take(text, size);
	}
	g_ptr_array_add(entry->patches, patch);
}

bool pin_entries_have_same_patches(const struct pin_entry *a, const struct pin_entry *b)
{
	if (a->patches->len != b->patches->len)
		return false;
	for (guint i = 0; i < a->patches->len; i++) {
		const struct listed_patch *one = a->patches->pdata[i],
					  *other = b->patches->pdata[i];

		if (!str_equal(one->file, other->file) || !str_equal(one->sha256, other->sha256))
			return false;
	}
	return true;
}

GPtrArray *pin_entry_patch_names(const struct pin_entry *entry)
{
	GPtrArray *names = strings_new();

	for (guint i = 0; entry && i < entry->patches->len; i++)
		g_ptr_array_add(
			names,
			str_printable(((struct listed_patch *)entry->patches->pdata[i])->file));
	return names;
}
