#include "pack/member.h"

#include "pack/elf/elf.h"

static void member_free(struct member *member)
{
	if (!member)
		return;
	g_free(member->path);
	g_free(member->source);
	g_free(member->link_target);
	g_free(member->target_sha256);
	g_bytes_unref(member->content);
	elf_info_free(member->elf);
	g_free(member);
}

GPtrArray *members_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)member_free);
}

/* A slash sorts before every other character, so that a folder's files stay together. */
static int rank(unsigned char character)
{
	return character == '/' ? 1 : character * 2;
}

static int compare_paths(const void *first, const void *second)
{
	const char *a = (*(struct member *const *)first)->path;
	const char *b = (*(struct member *const *)second)->path;

	for (; *a && *a == *b; a++)
		b++;
	return rank(*a) - rank(*b);
}

void members_sort(GPtrArray *members)
{
	/* The sort is stable. */
	g_ptr_array_sort(members, compare_paths);
	for (guint i = members->len; i > 1; i--)
		if (compare_paths(&members->pdata[i - 2], &members->pdata[i - 1]) == 0)
			g_ptr_array_remove_index(members, i - 2);
}

static struct member *add(GPtrArray *members, const char *path, uint64_t size)
{
	struct member *member = g_new0(struct member, 1);

	member->path = g_strdup(path);
	member->size = size;
	member->prefix_rule = PREFIX_IGNORE;
	g_ptr_array_add(members, member);
	return member;
}

static struct member *members_add_link(GPtrArray *members, const char *path, const char *target)
{
	struct member *member = add(members, path, strlen(target));

	member->link_target = g_strdup(target);
	return member;
}

struct member *members_add_bytes(GPtrArray *members, const char *path, const void *data,
				 size_t size)
{
	struct member *member = add(members, path, size);

	member->content = g_bytes_new(data, size);
	return member;
}

struct member *members_add_text(GPtrArray *members, const char *path, const char *text)
{
	return members_add_bytes(members, path, text, strlen(text));
}

struct member *members_add_json(GPtrArray *members, const char *path, const json_t *value)
{
	char *text = json_pretty(value);
	struct member *member = add(members, path, strlen(text));

	member->content = g_bytes_new_take(text, member->size);
	return member;
}

struct member *members_add_entry(GPtrArray *members, const struct walk_entry *entry, GError **error)
{
	if (S_ISLNK(entry->info.st_mode)) {
		g_autofree char *target = g_file_read_link(entry->path, error);

		return target ? members_add_link(members, entry->relative, target) : NULL;
	}
	if (!S_ISREG(entry->info.st_mode))
		return or_null(fail(error, ERR_INVALID, "%s is not a file", entry->path));
	struct member *member = add(members, entry->relative, entry->info.st_size);

	member->source = g_strdup(entry->path);
	member->executable = entry->info.st_mode & 0111;
	return member;
}

struct member *members_add_file(GPtrArray *members, const char *path, const char *source,
				GError **error)
{
	struct walk_entry entry = { .path = source, .relative = path };

	if (stat(source, &entry.info) < 0)
		return or_null(fail_errno(error, "cannot read %s", source));
	return members_add_entry(members, &entry, error);
}
