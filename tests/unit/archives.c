/* Extraction, package metadata and saved trees, with damaged and hostile input. */
#include <archive.h>
#include <fcntl.h>
#include <locale.h>

#include "base/archive/extract.h"
#include "base/archive/tar_writer.h"
#include "base/archive/tree_archive.h"
#include "base/archive/zip.h"
#include "base/str.h"
#include "conda/provenance.h"
#include "conda/tie.h"
#include "env/install/install.h"
#include "files.h"
#include "pack/tie_package.h"
#include "pack/write.h"

#define COMMIT "0123456789abcdef0123456789abcdef01234567"
#define INDEX "{\"name\": \"old\", \"version\": \"1\", \"build\": \"0\"}"

/* `kind` is 'f' for a file that holds `text`, 'l' for a link to it, or 'h' for a hard link. */
struct item {
	char kind;
	const char *path, *text;
};

#define ITEMS(...) ((const struct item[]){ __VA_ARGS__, { 0 } })

/* libarchive chooses the format by the name. */
static char *make_archive(const char *folder, const char *name, const struct item *items)
{
	char *path = path_join(folder, name);
	struct archive *archive = archive_write_new();

	assert_int_equal(archive_write_set_format_filter_by_ext(archive, name), ARCHIVE_OK);
	assert_int_equal(archive_write_open_filename(archive, path), ARCHIVE_OK);
	for (; items->kind; items++) {
		g_autoptr(ArchiveEntry) entry = archive_entry_new();
		size_t size = items->kind == 'f' ? strlen(items->text) : 0;

		archive_entry_copy_pathname(entry, items->path);
		archive_entry_set_mode(entry, (items->kind == 'l' ? AE_IFLNK : AE_IFREG) | 0755);
		archive_entry_set_size(entry, size);
		if (items->kind == 'l')
			archive_entry_copy_symlink(entry, items->text);
		if (items->kind == 'h')
			archive_entry_copy_hardlink(entry, items->text);
		assert_int_equal(archive_write_header(archive, entry), ARCHIVE_OK);
		assert_int_equal(archive_write_data(archive, items->text, size), size);
	}
	assert_int_equal(archive_write_free(archive), ARCHIVE_OK);
	return path;
}

TEST(every_common_format_is_extracted)
{
	for (const char *const *name =
		     STRV("a.tar", "a.tar.gz", "a.tgz", "a.tar.bz2", "a.tar.xz", "a.zip", "a.7z");
	     *name; name++) {
		g_autoptr(TempDir) root = temp_dir_new(NULL, NULL);
		g_autofree char *out = path_join(root, "out");
		g_autofree char *path = make_archive(
			root, *name, ITEMS({ 'f', "top/ü b", "text" }, { 'l', "top/link", "ü b" }));
		g_autoptr(GError) error = NULL;

		assert_true(extract_knows_name(*name));
		extract_archive(path, out, &error);
		assert_no_error(error);
		assert_owned_string(get_text(out, "top/link"), "text");
	}
	assert_false(extract_knows_name("a.whl"));
}

TEST(nothing_is_written_outside_the_folder)
{
	g_autoptr(TempDir) root = temp_dir_new(NULL, NULL);
	g_autofree char *victim = path_join(root, "victim");
	const struct item *const escapes[] = {
		ITEMS({ 'f', "../victim", "bad" }),
		ITEMS({ 'f', "a/../../victim", "bad" }),
		ITEMS({ 'f', victim, "bad" }),
		ITEMS({ 'l', "a", ".." }, { 'f', "a/victim", "bad" }),
		ITEMS({ 'l', "a", root }, { 'f', "a/victim", "bad" }),
		ITEMS({ 'l', "a", "." }, { 'l', "a/b", ".." }, { 'f', "a/b/victim", "bad" }),
		ITEMS({ 'h', "a", "../victim" }, { 'f', "a", "bad" }),
		ITEMS({ 'l', "a", ".." }, { 'h', "b", "a/victim" }),
	};

	put_text(root, "victim", "good");
	for (size_t i = 0; i < G_N_ELEMENTS(escapes); i++) {
		g_autofree char *path = make_archive(root, "evil.tar", escapes[i]);
		g_autoptr(TempDir) out = temp_dir_new(root, NULL);
		g_autoptr(GError) error = NULL;

		assert_false(extract_archive(path, out, &error));
		assert_true(error_is(error, ERR_INVALID));
		assert_error_says(error, "evil.tar");
		assert_owned_string(get_text(root, "victim"), "good");
	}
}

TEST(a_link_is_replaced_and_not_written_through)
{
	g_autoptr(TempDir) root = temp_dir_new(NULL, NULL);
	g_autofree char *out = path_join(root, "out");
	g_autofree char *path = make_archive(root, "a.tar",
					     ITEMS({ 'l', "a", "../victim" }, { 'f', "a", "new" },
						   { 'f', "lib/x", "x" }, { 'l', "lib64", "lib" },
						   { 'f', "lib64/y", "y" }, { 'h', "z", "lib/x" }));

	put_text(root, "victim", "good");
	assert_true(extract_archive(path, out, NULL));
	assert_owned_string(get_text(root, "victim"), "good");
	assert_owned_string(get_text(out, "a"), "new");
	assert_owned_string(get_text(out, "lib/y"), "y");
	assert_owned_string(get_text(out, "z"), "x");
}

TEST(the_installer_takes_nothing_from_outside_a_package)
{
	g_autoptr(TempDir) root = temp_dir_new(NULL, NULL);
	g_autofree char *prefix = path_join(root, "prefix");

	put_text(root, "victim", "good");
	for (const char *const *listed = STRV("a/victim", "../../../victim"); *listed; listed++) {
		g_autofree char *path =
			make_archive(root, "old-1-0.tar.bz2",
				     ITEMS({ 'f', "info/index.json", INDEX },
					   { 'f', "info/files", *listed }, { 'l', "a", root }));
		g_autoptr(GError) error = NULL;

		assert_false(
			install_packages(prefix, &(struct install_item){ path }, 1, NULL, &error));
		assert_error_says(error, "old-1-0.tar.bz2");
		assert_owned_string(get_text(root, "victim"), "good");
	}
}

TEST(a_package_without_paths_json_is_installed)
{
	g_autoptr(TempDir) root = temp_dir_new(NULL, NULL);
	g_autofree char *prefix = path_join(root, "prefix");
	g_autofree char *path = make_archive(
		root, "old-1-0.tar.bz2",
		ITEMS({ 'f', "./info/index.json", INDEX }, { 'f', "etc/a b", "/built/here" },
		      { 'f', "info/files", "etc/a b\n" },
		      { 'f', "info/has_prefix", "/built/here text \"etc/a b\"\n" }));
	g_autoptr(PackageRecord) record = package_record_read(path, NULL);

	assert_string_equal(record->name, "old");
	assert_true(
		install_packages(prefix, &(struct install_item){ path, record }, 1, NULL, NULL));
	assert_owned_string(get_text(prefix, "etc/a b"), prefix);
}

TEST(a_name_that_is_a_path_is_refused)
{
	g_autoptr(TempDir) root = temp_dir_new(NULL, NULL);
	g_autofree char *path = make_archive(root, "a-1-0.tar.bz2",
					     ITEMS({ 'f', "info/index.json",
						     "{\"name\":\"a\",\"version\":\"1\",\"build\":"
						     "\"0\",\"subdir\":\"../x\"}" }));
	g_autoptr(GError) error = NULL;

	assert_null(package_record_read(path, &error));
	assert_error_says(error, "no valid \"subdir\"");
}

TEST(oversized_metadata_is_refused_before_it_is_read)
{
	g_autoptr(TempDir) root = temp_dir_new(NULL, NULL);
	g_autofree char *index = path_join(root, "info/index.json");
	g_autoptr(GError) error = NULL;

	put_text(root, "info/index.json", "");
	assert_int_equal(truncate(index, PACKAGE_INFO_FILE_MAX_BYTES + 1), 0);
	assert_null(package_info_read(root, NULL, &error));
	assert_error_says(error, "info/index.json is over the limit of 64 MiB");
}

static void assert_unreadable(const char *bytes, size_t size)
{
	g_autoptr(ByteSource) source = byte_source_from_memory("p.conda", bytes, size);
	g_autoptr(GError) error = NULL;

	assert_null(package_info_read_source(source, STRV("index.json"), &error));
	assert_true(error_is(error, ERR_INVALID));
	assert_error_says(error, "p.conda");
}

TEST(any_truncation_or_changed_byte_of_the_metadata_is_noticed)
{
	g_autoptr(TempDir) root = temp_dir_new(NULL, NULL);
	g_autoptr(WrittenPackage) tie = tie_write("engine", COMMIT, root, NULL);
	size_t size;
	g_autofree char *bytes = fs_read(tie->path, 1 << 20, &size, NULL);
	g_autoptr(ByteSource) whole = byte_source_from_memory("p.conda", bytes, size);
	struct zip_span info;

	for (size_t length = 0; length < size; length++)
		assert_unreadable(bytes, length);
	assert_true(zip_find(whole, "info-", ".tar.zst", &info, NULL));
	for (size_t at = info.offset; at < info.offset + info.size; at++) {
		bytes[at] ^= 1;
		assert_unreadable(bytes, size);
		bytes[at] ^= 1;
	}
}

TEST(a_truncated_archive_is_named)
{
	g_autoptr(TempDir) root = temp_dir_new(NULL, NULL);
	g_autofree char *text = g_strnfill(100000, 'x');

	for (const char *const *name = STRV("a.tar", "a.tar.gz", "a.zip", "a.7z"); *name; name++) {
		g_autofree char *path = make_archive(root, *name, ITEMS({ 'f', "a", text }));
		g_autoptr(GError) error = NULL;

		assert_int_equal(truncate(path, g_str_has_suffix(*name, ".tar") ? 5000 : 100), 0);
		assert_false(extract_archive(path, root, &error));
		assert_error_says(error, *name);
	}
}

TEST(a_saved_tree_keeps_times_modes_links_and_empty_folders)
{
	g_autoptr(TempDir) root = temp_dir_new(NULL, NULL);
	g_autofree char *tree = path_join(root, "tree"), *copy = path_join(root, "copy");
	g_autofree char *file = path_join(tree, "\xff/run"),
			*restored = path_join(copy, "\xff/run");
	g_autofree char *empty = path_join(tree, "empty"), *saved = path_join(root, "t.tar.zst");
	g_autofree char *empty_copy = path_join(copy, "empty");
	const struct timespec time = { 1700000000, 123456789 };
	struct stat info;

	put_text(tree, "\xff/run", "text");
	put_link(tree, "link", "\xff/run");
	assert_true(fs_make_dirs(empty, NULL));
	assert_int_equal(chmod(file, 0550), 0);
	assert_int_equal(utimensat(AT_FDCWD, file, (struct timespec[]){ time, time }, 0), 0);
	assert_true(tree_archive_write(tree, NULL, saved, NULL));
	assert_true(extract_archive(saved, copy, NULL));
	assert_owned_string(get_text(copy, "link"), "text");
	assert_true(fs_is_dir(empty_copy));
	assert_int_equal(stat(restored, &info), 0);
	assert_int_equal(info.st_mode & 0777, 0550);
	assert_memory_equal(&info.st_mtim, &time, sizeof(time));
}

TEST(file_names_are_split_at_their_last_dashes)
{
	g_autoptr(PackageId) id =
		package_id_from_file_name("a-b/legate-core-24.06.00-py_0.tar.bz2");

	assert_string_equal(id->name, "legate-core");
	assert_string_equal(id->version, "24.06.00");
	assert_string_equal(id->build, "py_0");
	for (const char *const *name = STRV("a-1-0", "a-1.conda", "-1-0.conda", "a--0.conda", "");
	     *name; name++)
		assert_null(package_id_from_file_name(*name));
}

TEST(a_tie_is_always_the_same_bytes)
{
	g_autoptr(TempDir) root = temp_dir_new(NULL, NULL);
	g_autoptr(WrittenPackage) first = tie_write("engine", COMMIT, root, NULL);
	g_autoptr(WrittenPackage) second = tie_write("engine", COMMIT, root, NULL);

	assert_string_equal(first->digests.sha256, second->digests.sha256);
	assert_true(g_str_has_suffix(first->path, "/_engine_commit-0-g" COMMIT ".conda"));
	assert_null(json_object_get(first->record->stored, "timestamp"));
	assert_true(tie_matches("_engine_commit", "0", "g" COMMIT));
	assert_false(tie_matches("_engine_commit", "1", "g" COMMIT));
}

TEST(provenance_holds_no_password_and_refuses_a_newer_format)
{
	g_autoptr(Provenance) provenance = provenance_new("a", "1", "0");
	g_autoptr(GError) error = NULL;

	provenance_sources_add(provenance->sources, "a", "https://me:hunter2@example.invalid/a",
			       COMMIT);
	g_autofree char *text = provenance_text(provenance, "1");
	g_autoptr(Provenance) parsed = provenance_parse(text, strlen(text), "p", NULL);
	g_autoptr(json_t) newer = json_loads(text, 0, NULL);

	assert_owned_string(provenance_text(parsed, "1"), text);
	assert_null(strstr(text, "hunter2"));
	json_object_set_new(newer, "format", json_integer(2));
	str_replace(&text, json_pretty(newer));
	assert_null(provenance_parse(text, strlen(text), "p", &error));
	assert_error_says(error, "format 2");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_common_format_is_extracted),
		cmocka_unit_test(nothing_is_written_outside_the_folder),
		cmocka_unit_test(a_link_is_replaced_and_not_written_through),
		cmocka_unit_test(the_installer_takes_nothing_from_outside_a_package),
		cmocka_unit_test(a_package_without_paths_json_is_installed),
		cmocka_unit_test(a_name_that_is_a_path_is_refused),
		cmocka_unit_test(oversized_metadata_is_refused_before_it_is_read),
		cmocka_unit_test(any_truncation_or_changed_byte_of_the_metadata_is_noticed),
		cmocka_unit_test(a_truncated_archive_is_named),
		cmocka_unit_test(a_saved_tree_keeps_times_modes_links_and_empty_folders),
		cmocka_unit_test(file_names_are_split_at_their_last_dashes),
		cmocka_unit_test(a_tie_is_always_the_same_bytes),
		cmocka_unit_test(provenance_holds_no_password_and_refuses_a_newer_format),
	};

	setlocale(LC_CTYPE, "C.UTF-8");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
