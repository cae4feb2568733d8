/* Any text is refused or read, and a file that is read takes new commits and reads again. */
#include "upstream/pins/versions_file.h"
#include "base/str.h"
#include "conda/tag_version.h"

#define COMMIT "0123456789abcdef0123456789abcdef01234567"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct versions_file *parse(const char *bytes, size_t size)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(TextFile) text = text_file_from_bytes("/VERSIONS", bytes, size, &error);
	struct versions_file *file = text ? versions_file_parse(text, &error) : NULL;

	g_assert_true(!file != !error);
	return file;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(VersionsFile) file = parse((const char *)data, size);

	if (!file)
		return 0;
	for (unsigned i = 0; i < file->pins->len; i++) {
		struct pin *pin = file->pins->pdata[i];
		g_autoptr(Description) was =
			pin->describe ? description_parse(pin->describe) : NULL;

		g_free(was ? description_version(was) : NULL);
		/* A file cannot name the commit that holds it. */
		if (pin->is_head)
			continue;
		str_replace(&pin->commit, g_strdup(COMMIT));
		str_replace(&pin->describe, g_strdup("#1"));
	}
	g_autofree char *saved = versions_file_render(file);
	g_autoptr(VersionsFile) again = parse(saved, strlen(saved));

	g_assert_true(again && again->pins->len == file->pins->len);
	for (unsigned i = 0; i < again->pins->len; i++) {
		const struct pin *pin = again->pins->pdata[i], *before = file->pins->pdata[i];

		g_assert_cmpstr(pin->commit, ==, before->commit);
		g_assert_cmpstr(pin->describe, ==, before->describe);
		g_assert_cmpstr(pin->url, ==, before->url);
	}
	return 0;
}
