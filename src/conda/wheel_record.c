#include "conda/wheel_record.h"

#include "base/str.h"

/* RECORD spells a digest in the base64 of URLs, without padding. */
char *wheel_record_digest(struct hasher *hasher, enum hash_kind kind)
{
	g_autofree char *digest = hasher_finish_base64(hasher);

	g_strdelimit(g_strdelimit(digest, "+", '-'), "/", '_');
	return g_strdup_printf("%s=%.*s", hash_name(kind), (int)strcspn(digest, "="), digest);
}

void wheel_record_append(GString *record, const char *path, struct hasher *hasher, uint64_t size)
{
	g_autoptr(GString) field = g_string_new(path);
	g_autofree char *digest = wheel_record_digest(hasher, HASH_SHA256);
	const char *quote = strpbrk(path, ",\"") ? "\"" : "";

	g_string_replace(field, "\"", "\"\"", 0);
	g_string_append_printf(record, "%s%s%s,%s,%" G_GUINT64_FORMAT "\n", quote, field->str,
			       quote, digest, size);
}

char *wheel_file_sha256(const struct wheel_file *file)
{
	if (!g_str_has_prefix(file->digest, "sha256="))
		return NULL;
	g_autofree char *text = g_strconcat(file->digest + strlen("sha256="), "=", NULL);
	size_t size;
	g_autofree unsigned char *bytes =
		g_base64_decode(g_strdelimit(g_strdelimit(text, "-", '+'), "_", '/'), &size);

	return size * 2 == hash_digits(HASH_SHA256) ? hash_to_hex(bytes, size) : NULL;
}

static void file_free(void *data)
{
	struct wheel_file *file = data;

	g_free(file->path);
	g_free(file->digest);
	g_free(file);
}

static char *unquoted(const char *field)
{
	size_t length = strlen(field);

	if (length < 2 || *field != '"')
		return g_strdup(field);
	GString *text = g_string_new_len(field + 1, (gssize)length - 2);

	g_string_replace(text, "\"\"", "\"", 0);
	return g_string_free(text, false);
}

/* A line is PATH,HASH,SIZE in CSV. Only the path can hold a comma. */
static void add_line(GPtrArray *files, char *line)
{
	char *size = strrchr(line, ',');
	char *digest = size ? g_strrstr_len(line, size - line, ",") : NULL;

	if (!digest)
		return;
	*size++ = *digest++ = '\0';
	g_autofree char *path = unquoted(line), *bytes = unquoted(size);

	if (g_str_has_suffix(path, "/"))
		return;
	struct wheel_file file = { g_steal_pointer(&path), unquoted(digest),
				   *bytes ? g_ascii_strtoll(bytes, NULL, 10) : -1 };

	while (g_str_has_suffix(file.digest, "="))
		file.digest[strlen(file.digest) - 1] = '\0';
	g_ptr_array_add(files, g_memdup2(&file, sizeof(file)));
}

GPtrArray *wheel_record_parse(const char *text)
{
	g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
	GPtrArray *files = g_ptr_array_new_with_free_func(file_free);

	for (char **line = lines; *line; line++)
		add_line(files, *line);
	return files;
}
