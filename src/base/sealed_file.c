#include "base/sealed_file.h"

#include "base/atomic_file.h"
#include "base/hash.h"
#include "base/str.h"

#define SEALED_LIMIT ((size_t)256 << 20)

/* The name counts too: a sound file in another's place is damage. */
static char *checksum(const char *path, const char *text)
{
	g_autoptr(Hasher) hasher = hasher_new(HASH_SHA256);
	g_autofree char *name = g_path_get_basename(path);

	hasher_add_field(hasher, name);
	hasher_add_field(hasher, text);
	return hasher_finish(hasher);
}

char *sealed_read(const char *path)
{
	size_t size = 0;
	g_autofree char *whole = fs_is_file(path) ? fs_read(path, SEALED_LIMIT, &size, NULL) : NULL;
	char *line_end = whole && strlen(whole) == size ? strchr(whole, '\n') : NULL;

	if (!line_end)
		return NULL;
	g_autofree char *expected = checksum(path, line_end + 1);

	*line_end = '\0';
	return str_equal(whole, expected) ? g_strdup(line_end + 1) : NULL;
}

bool sealed_write(const char *path, const char *text, GError **error)
{
	g_autofree char *sum = checksum(path, text);
	g_autofree char *whole = g_strconcat(sum, "\n", text, NULL);

	return (fs_is_file(path) || fs_remove(path, error)) &&
	       atomic_write(path, whole, strlen(whole), 0, error);
}

json_t *sealed_read_json(const char *path)
{
	g_autofree char *text = sealed_read(path);

	return text ? json_parse(text, strlen(text), path, NULL) : NULL;
}

bool sealed_write_json(const char *path, const json_t *value, GError **error)
{
	g_autofree char *text = json_compact(value);

	return sealed_write(path, text, error);
}
