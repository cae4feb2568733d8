/* Making and reading small trees in unit tests. */
#pragma once

#include <unistd.h>

#include "base/fs.h"
#include "unit.h"

static inline void put_bytes(const char *root, const char *relative, const void *data, size_t size)
{
	g_autofree char *path = path_join(root, relative);

	assert_true(fs_make_parent(path, NULL) && fs_write_scratch(path, data, size, 0644, NULL));
}

static inline void put_text(const char *root, const char *relative, const char *text)
{
	put_bytes(root, relative, text, strlen(text));
}

static inline void put_link(const char *root, const char *relative, const char *target)
{
	g_autofree char *path = path_join(root, relative);

	assert_true(fs_make_parent(path, NULL));
	assert_int_equal(symlink(target, path), 0);
}

/* NULL if there is no such file. */
static inline char *get_text(const char *root, const char *relative)
{
	g_autofree char *path = path_join(root, relative);

	return fs_read(path, 1 << 30, NULL, NULL);
}
