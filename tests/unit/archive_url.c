#include "unit.h"

#include "base/archive_url.h"
#include "base/str.h"

#define HASH "0123456789abcdef0123456789abcdef01234567"
#define HUB "https://github.com/o/r"

/* "REPOSITORY KIND REF", or "nothing". */
static char *reading_of(const char *url)
{
	g_autoptr(ArchiveUrl) archive = archive_url_parse(url);

	if (!archive)
		return g_strdup("nothing");
	const char *kind = archive_url_names_commit(archive) ? "commit"
			   : archive->is_release_asset
				   ? "asset"
				   : STRV("ref", "tag", "branch")[archive->kind];

	return g_strjoin(" ", archive->repository, kind, archive->ref, NULL);
}

TEST(each_forge_names_a_repository_and_a_revision)
{
	static const char *const cases[][2] = {
		{ HUB "/archive/" HASH ".tar.gz", HUB " commit " HASH },
		{ HUB "/archive/" HASH "/any.zip", HUB " commit " HASH },
		{ HUB "/archive/v1.2.tar.gz#/r.tgz", HUB " ref v1.2" },
		{ HUB "/archive/v1.2/R-1.2.tar.gz", HUB " ref v1.2" },
		{ HUB "/archive/releases/r-1.2.tar.gz", HUB " ref releases/r-1.2" },
		{ HUB "/archive/refs/tags/a/v1%2B2.zip", HUB " tag a/v1+2" },
		{ HUB "/archive/refs/tags/" HASH ".zip", HUB " tag " HASH },
		{ HUB "/archive/refs/heads/1.x.zip", HUB " branch 1.x" },
		{ HUB "/archive/refs/pull/1/head.zip", HUB " branch refs/pull/1/head" },
		{ HUB "/archive/master.zip", HUB " branch master" },
		{ HUB "/tarball/v1", HUB " ref v1" },
		{ HUB "/releases/download/v1/r-1.tar.xz", HUB " asset v1" },
		{ HUB "/releases/download/" HASH "/r.whl", HUB " asset " HASH },
		{ "http://me:secret@www.GitHub.com/o/r/archive/v1.zip?token=x", HUB " ref v1" },
		{ "https://codeload.github.com/o/r/tar.gz/refs/tags/v1", HUB " tag v1" },
		{ "https://api.github.com/repos/o/r/zipball/" HASH, HUB " commit " HASH },
		{ "https://m.test/mirror/github.com/o/r/archive/v1.zip", HUB " ref v1" },
		{ "http://m.test/https://github.com/o/r/archive/v1.zip", HUB " ref v1" },
		{ "https://github.com/o/git.vim/archive/v1.zip",
		  "https://github.com/o/git.vim ref v1" },
		{ "https://l.test/a/b/r/-/archive/v1/r-v1.tar.bz2", "https://l.test/a/b/r ref v1" },
		{ "https://l.test/a/r/-/archive/x/r-x.zip?ref_type=heads",
		  "https://l.test/a/r branch x" },
		{ "https://l.test/a/r/-/releases/v1/downloads/r.zip",
		  "https://l.test/a/r asset v1" },
		{ "https://l.test/a/r/repository/archive.zip?ref=v1", "https://l.test/a/r ref v1" },
		{ "https://l.test/api/v4/projects/a%2Fr/repository/archive.zip?sha=v1",
		  "https://l.test/a/r ref v1" },
		{ "https://gitlab.com/a/r/repository/v1/archive.zip",
		  "https://gitlab.com/a/r ref v1" },
		{ "https://codeberg.org/o/r/archive/v1.tar.gz", "https://codeberg.org/o/r ref v1" },
		{ "https://git.sr.ht/~o/r/archive/v1.tar.gz", "https://git.sr.ht/~o/r ref v1" },
		{ "http://h:81/o/r/archive/refs/tags/v1.zip", "http://h:81/o/r tag v1" },
		{ "https://bitbucket.org/o/r/get/v1.tar.gz", "https://bitbucket.org/o/r ref v1" },
		{ "https://a.googlesource.com/r/+archive/" HASH "/sub/dir.tar.gz",
		  "https://a.googlesource.com/r commit " HASH },
		{ "https://c.test/pub/r.git/snapshot/r-" HASH ".tar.gz",
		  "https://c.test/pub/r.git commit " HASH },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_owned_string(reading_of(cases[i][0]), cases[i][1]);
}

TEST(other_addresses_name_nothing)
{
	for (const char *const *url =
		     STRV("", HUB, HUB ".git", HUB "/releases/latest/download/r.zip",
			  HUB "/archive/${VERSION}.zip", HUB "/archive/{commit}.zip",
			  HUB "/archive/%s.zip", HUB "/archive/--upload-pack=x.zip",
			  HUB "/archive/v1%0A.zip", HUB "/archive/v1~2.zip",
			  "https://github.com/../r/archive/v1.zip",
			  "https://d.test/pub/r/archive/r-1.0.tar.gz",
			  "https://d.test/distro/+archive/primary/+files/r_1.2.tar.gz",
			  "https://d.test/" HASH "/r-1.0.tar.gz",
			  "https://raw.githubusercontent.com/o/r/" HASH "/LICENSE",
			  "https://gitlab.com/api/v4/projects/12/repository/archive.zip?sha=v1",
			  "file:///github.com/o/r/archive/v1.zip");
	     *url; url++)
		assert_owned_string(reading_of(*url), "nothing");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_forge_names_a_repository_and_a_revision),
		cmocka_unit_test(other_addresses_name_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
