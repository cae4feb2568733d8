/* From a prefix to a package and back. */
#include <fcntl.h>
#include <locale.h>
#include <sys/mman.h>

#include "base/archive/extract.h"
#include "base/glob.h"
#include "base/str.h"
#include "conda/paths.h"
#include "env/install/install.h"
#include "env/install/placeholder.h"
#include "files.h"
#include "pack/checks.h"
#include "pack/collect.h"
#include "pack/licenses.h"
#include "pack/write.h"
#include "recipe/v1/lower.h"

#define MIB (1 << 20)

/* A scratch folder with a prefix in it. */
typedef struct site {
	TempDir *root;
	char *prefix;
	struct package_record *index;
} Site;

static struct site *site_new(void)
{
	struct site *site = g_new(struct site, 1);

	site->root = temp_dir_new(NULL, NULL);
	site->prefix = path_join(site->root, "host_placehold_placehold_placehold");
	g_autoptr(json_t) index =
		json_pack("{ssssss}", "name", "demo", "version", "1", "build", "0");

	site->index = package_record_from_json(index);
	assert_true(fs_make_dirs(site->prefix, NULL));
	return site;
}

static void site_free(struct site *site)
{
	temp_dir_free(site->root);
	g_free(site->prefix);
	package_record_unref(site->index);
	g_free(site);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Site, site_free)

/* JSON in which ' stands for ". */
static json_t *parse(const char *text)
{
	g_autofree char *real = g_strdelimit(g_strdup(text), "'", '"');
	json_t *value = json_loads(real, 0, NULL);

	assert_non_null(value);
	return value;
}

static struct payload *collect(const struct site *site, GHashTable *snapshot, const char *settings)
{
	g_autoptr(json_t) rendered = json_pack("{so}", "build", parse(settings));
	g_autoptr(Recipe) recipe = recipe_lower(rendered, NULL);
	g_autoptr(GError) error = NULL;
	struct payload *payload = payload_collect(
		&(struct payload_request){ "demo", site->prefix, snapshot, &recipe->packing },
		&error);

	assert_no_error(error);
	return payload;
}

static struct written_package *pack(const struct site *site, const struct payload *payload,
				    unsigned threads)
{
	const struct package_request request = { site->root, site->index, payload, .level = 1,
						 .threads = threads };
	g_autoptr(GError) error = NULL;
	struct written_package *package = package_write(&request, &error);

	assert_no_error(error);
	return package;
}

/* "path path:text path:binary" */
static char *listing(const GPtrArray *entries)
{
	g_autoptr(json_t) paths = package_paths_to_json(entries);
	g_autoptr(GPtrArray) words = strings_new();
	json_t *entry;
	size_t i;

	json_array_foreach(paths, i, entry)
		g_ptr_array_add(words, g_strjoin(":", json_get_text(entry, "_path"),
						 json_get_text(entry, "file_mode"), NULL));
	return strings_join(words, " ");
}

static char *packed_listing(const struct site *site, GHashTable *snapshot, const char *settings)
{
	g_autoptr(Payload) payload = collect(site, snapshot, settings);
	g_autoptr(WrittenPackage) package = pack(site, payload, 1);

	return listing(package->paths);
}

static char *random_bytes(GRand *rand, size_t size)
{
	char *bytes = g_malloc(size + 1);

	for (size_t i = 0; i < size; i++)
		bytes[i] = i < 4096 || i % 64 == 0 ? (char)g_rand_int(rand) : bytes[i - 4093];
	return bytes;
}

static void put_random_tree(const char *root, GRand *rand)
{
	static const char *const names[] = { "a", "b c", "ü", "-x", "$(y)", "u\xcc\x88", "'\"\n" };
	static const size_t sizes[] = { 0, 1, 511, 512, 513, 256 << 10, (256 << 10) + 1 };

	for (int i = g_rand_int_range(rand, 0, 12); i > 0; i--) {
		g_autofree char *folder = g_strnfill(g_rand_int_range(rand, 1, 200), 'd');
		g_autofree char *path = g_strdup_printf(
			"%s/%s%d", folder, names[g_rand_int(rand) % G_N_ELEMENTS(names)], i);
		g_autofree char *full = path_join(root, path);
		size_t size = sizes[g_rand_int(rand) % G_N_ELEMENTS(sizes)];
		g_autofree char *bytes = random_bytes(rand, size);

		if (i % 4 == 0) {
			put_link(root, path, path);
			continue;
		}
		put_bytes(root, path, bytes, size);
		assert_int_equal(chmod(full, g_rand_boolean(rand) ? 0755 : 0644), 0);
	}
}

static enum walk_action describe_entry(const struct walk_entry *entry, void *text, GError **error)
{
	if (str_equal(entry->relative, "conda-meta"))
		return WALK_SKIP;
	if (S_ISDIR(entry->info.st_mode))
		return WALK_CONTINUE;
	g_autofree char *content = S_ISLNK(entry->info.st_mode)
					   ? g_file_read_link(entry->path, error)
					   : hash_file(HASH_SHA1, entry->path, error);

	g_string_append_printf(text, "%s %o %s\n", entry->relative, entry->info.st_mode, content);
	return WALK_CONTINUE;
}

static char *describe_tree(const char *root)
{
	GString *text = g_string_new(NULL);

	assert_true(fs_walk(root, describe_entry, text, NULL));
	return g_string_free(text, false);
}

TEST(pack_then_unpack_is_the_identity)
{
	for (guint32 seed = 0; seed < 25; seed++) {
		g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
		g_autoptr(Site) site = site_new();
		g_autofree char *copy = path_join(site->root, "copy");

		put_random_tree(site->prefix, rand);
		g_autofree char *before = describe_tree(site->prefix);
		g_autoptr(Payload) payload = collect(site, NULL, "{}");
		g_autoptr(WrittenPackage) package = pack(site, payload, 0);

		assert_true(install_packages(copy, &(struct install_item){ package->path }, 1, NULL,
					     NULL));
		assert_owned_string(describe_tree(copy), before);
	}
}

TEST(bytes_depend_neither_on_threads_nor_on_repackaging)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	g_autoptr(Site) site = site_new();
	g_autofree char *large = random_bytes(rand, 9 * MIB);

	put_bytes(site->prefix, "lib/large", large, 9 * MIB);
	put_text(site->prefix, "etc/where", site->prefix);
	put_link(site->prefix, "bin/where", "../etc/where");
	g_autoptr(Payload) payload = collect(site, NULL, "{'always_copy_files': ['lib']}");
	g_autoptr(WrittenPackage) one = pack(site, payload, 1);
	g_autoptr(WrittenPackage) four = pack(site, payload, 4);
	g_autoptr(Payload) reloaded = payload_from_package(one->path, NULL, site->root, NULL);
	g_autoptr(WrittenPackage) again = pack(site, reloaded, 2);

	assert_string_equal(one->digests.sha256, four->digests.sha256);
	assert_string_equal(one->digests.sha256, again->digests.sha256);
	assert_string_equal(one->payload_sha256, again->payload_sha256);
}

TEST(only_new_and_wanted_files_are_packaged)
{
	g_autoptr(Site) site = site_new();

	put_text(site->prefix, "lib/host.py", "");
	put_text(site->prefix, "lib/forced", "");
	g_autoptr(GHashTable) snapshot = payload_snapshot(site->prefix, NULL);

	for (const char *const *path = STRV(
		     "lib/a/b", "lib/a-b", "lib/a.la", "lib/x.py", "lib/x.so", "share/info/dir",
		     "lib/__pycache__/host.cpython-312.pyc", "lib/.DS_Store", "lib/no", "doc");
	     *path; path++)
		put_text(site->prefix, *path, "");
	assert_owned_string(packed_listing(site, snapshot,
					   "{'always_include_files': ['lib/forced'], 'files': "
					   "{'include': ['lib', 'share'], 'exclude': ['**/no']}}"),
			    "lib/a/b lib/a-b lib/forced lib/x.so");
}

TEST(the_prefix_is_found_across_blocks_and_as_configured)
{
	g_autoptr(Site) site = site_new();
	g_autofree char *filler = g_strnfill((256 << 10) - 10, ' ');
	g_autofree char *text = g_strconcat(filler, site->prefix, NULL);
	size_t size = strlen(text);

	put_text(site->prefix, "t", text);
	put_text(site->prefix, "x.pyc", text);
	text[0] = '\0';
	put_bytes(site->prefix, "b", text, size);
	assert_owned_string(packed_listing(site, NULL, "{}"), "b:binary t:text x.pyc");
	assert_owned_string(packed_listing(site, NULL, "{'prefix_detection': {'ignore': true}}"),
			    "b t x.pyc");
	assert_owned_string(
		packed_listing(site, NULL, "{'prefix_detection': {'ignore_binary_files': true}}"),
		"b t:text x.pyc");
	assert_owned_string(packed_listing(site, NULL,
					   "{'prefix_detection': {'force_file_type': "
					   "{'text': ['b'], 'binary': ['t']}}}"),
			    "b:text t:binary x.pyc");
}

TEST(a_secret_stops_the_package)
{
	g_autoptr(Site) site = site_new();
	g_autofree char *filler = g_strnfill((256 << 10) - 3, ' ');
	g_autofree char *text = g_strconcat(filler, "hunter22", NULL);
	g_autoptr(GError) error = NULL;

	put_text(site->prefix, "etc/config", text);
	g_autoptr(Payload) payload = collect(site, NULL, "{}");
	const struct package_request request = { site->root, site->index, payload,
						 .secrets = STRV("SHORT= ", "TOKEN=hunter22") };

	assert_null(package_write(&request, &error));
	assert_null(strstr(error->message, "hunter22"));
	assert_error_says(error, "etc/config holds the value of the secret TOKEN");
	g_autoptr(GPtrArray) left = fs_list(site->root, NULL);

	assert_int_equal(left->len, 1);
}

static GBytes *replace(const char *input, size_t size, struct replacement replacement)
{
	AUTO_CLOSE int from = memfd_create("from", 0), to = memfd_create("to", 0);
	char *output = g_malloc0(2 * size + 100);

	assert_int_equal(pwrite(from, input, size, 0), size);
	assert_true(placeholder_copy(from, to, &replacement, "file", NULL));
	return g_bytes_new_take(output, pread(to, output, 2 * size + 100, 0));
}

TEST(binary_replacement_keeps_offsets_wherever_a_block_ends)
{
	static const char before[] = "/long/a:/long/b\0tail",
			  after[] = "/s/a:/s/b\0\0\0\0\0\0\0tail";

	for (size_t start = (128 << 10) - sizeof(before); start <= 128 << 10; start++) {
		size_t size = start + sizeof(before);
		g_autofree char *input = g_malloc0(size);

		memcpy(input + start, before, sizeof(before));
		g_autoptr(GBytes) output =
			replace(input, size, (struct replacement){ "/long", "/s", true });

		assert_int_equal(g_bytes_get_size(output), size);
		assert_memory_equal((const char *)g_bytes_get_data(output, NULL) + start, after,
				    sizeof(after));
	}
}

TEST(a_shebang_that_would_not_work_uses_env)
{
	static const char *const cases[][3] = {
		{ "#!/old/bin/sh\n/old", "/new", "#!/new/bin/sh\n/new" },
		{ "#!/old/bin/perl\n/old", "/a b", "#!/usr/bin/env perl\n/a b" },
		{ "#! /old/bin/perl -w\n", "/a b", "#!/usr/bin/env -S perl -w\n" },
		{ "#!/bin/sh /old\n", "/a b", "#!/bin/sh /a b\n" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GBytes) output = replace(cases[i][0], strlen(cases[i][0]),
						   (struct replacement){ "/old", cases[i][1] });

		assert_string_equal(g_bytes_get_data(output, NULL), cases[i][2]);
	}
}

TEST(hard_links_never_carry_a_prefix_back_to_the_cache)
{
	g_autoptr(Site) site = site_new();
	g_autofree char *cache = path_join(site->root, "cache"),
			*env = path_join(site->root, "env");
	g_autofree char *plain = path_join(env, "plain");
	struct stat info;

	put_text(site->prefix, "where", site->prefix);
	put_text(site->prefix, "plain", "");
	put_text(site->prefix, "bin/.demo-post-link.sh", "printf $PKG_NAME >\"$PREFIX/ran\"");
	g_autoptr(Payload) payload = collect(site, NULL, "{}");
	g_autoptr(WrittenPackage) package = pack(site, payload, 1);

	assert_true(extract_package(package->path, cache, NULL));
	assert_true(install_packages(env, &(struct install_item){ cache }, 1, NULL, NULL));
	assert_owned_string(get_text(env, "where"), env);
	assert_owned_string(get_text(cache, "where"), site->prefix);
	assert_owned_string(get_text(env, "ran"), "demo");
	assert_int_equal(stat(plain, &info), 0);
	assert_int_equal(info.st_nlink, 1);
}

TEST(post_process_edits_a_copy)
{
	g_autoptr(Site) site = site_new();

	put_text(site->prefix, "lib/a.pc", "abbc abc\n");
	g_autoptr(Payload) payload = collect(
		site, NULL,
		"{'post_process': [{'files': ['*.pc'], 'regex': 'a(b+)(?P<n>c)', 'replacement': "
		"'${n}$1$$$9'}, {'files': ['lib'], 'regex': '.*', 'replacement': '<$0>'}]}");
	const struct member *member = payload->members->pdata[0];

	assert_owned_string(get_text(member->source, ""), "<cbb$ cb$>\n<>");
	assert_owned_string(get_text(site->prefix, "lib/a.pc"), "abbc abc\n");
}

TEST(globs_follow_the_recipe_rules)
{
	static const struct {
		const char *pattern, *path;
		bool matches;
	} cases[] = {
		{ "lib/*.so", "lib/sub/a.so", true },
		{ "lib", "lib/a/b", true },
		{ "lib/", "lib/a", true },
		{ "lib", "lib64/a", false },
		{ "**/a", "a", true },
		{ "**/a", "ba", false },
		{ "x/**/a", "x/a", true },
		{ "x/**/a", "x/y/z/a", true },
		{ "x/**", "x/.hidden", true },
		{ "{a,b{c,}}.h", "b.h", true },
		{ "{a,b}.h", "c.h", false },
		{ "[!a-c]?", "dx", true },
		{ "[{,]", ",", true },
		{ "\\*", "a", false },
		{ "./bin/a", "bin/a", true },
		{ ".", "a/b", true },
		{ "./", ".a", true },
		{ "{x,.//}", "a", true },
		{ "a/./b/.", "a/b/c", true },
		{ "a/.", "ab", false },
		{ "..", "a", false },
		{ "{a", "{a", true },
		{ "", "a", false },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		if (glob_matches(cases[i].pattern, cases[i].path) != cases[i].matches)
			fail_test("'%s' against '%s'", cases[i].pattern, cases[i].path);
}

TEST(licences_are_found_in_both_folders)
{
	g_autoptr(Site) site = site_new();
	g_autofree char *work = path_join(site->root, "work"), *recipe = path_join(site->root, "r");
	g_autoptr(GPtrArray) patterns = strings_new(), absent = strings_new();
	g_autoptr(GPtrArray) members = members_new();
	g_autoptr(GPtrArray) texts = strings_new();
	g_autoptr(GError) error = NULL;
	const struct late_folders folders = { .src_dir = work, .recipe_dir = recipe };

	strings_add_all(patterns, STRV("LICENSE", "third/", "*.md", "../COPYING"));
	strings_add(absent, "NOTICE*");
	put_text(site->root, "COPYING", "above");
	put_text(work, "LICENSE", "work");
	put_link(recipe, "LICENSE", "../COPYING");
	put_text(work, "third/a/b", "b");
	put_text(work, "doc/x.md", "x");
	assert_true(licenses_add(members, (struct globs){ patterns }, &folders, false, NULL));
	members_sort(members);
	for (guint i = 0; i < members->len; i++) {
		const struct member *member = members->pdata[i];
		g_autofree char *text = get_text(member->source, "");

		strings_addf(texts, "%s=%s", path_within(member->path, "info/licenses"), text);
	}
	assert_owned_string(strings_join(texts, " "),
			    "COPYING=above LICENSE=above doc/x.md=x third/a/b=b");
	assert_false(licenses_add(members, (struct globs){ absent }, &folders, false, &error));
	assert_error_says(error, "'NOTICE*' matches no file");
}

static GPtrArray *parse_paths(const char *text)
{
	g_autoptr(json_t) array = parse(text);

	return package_paths_from_json(array);
}

static size_t count_misses(const char *test_text)
{
	g_autoptr(GPtrArray) paths = parse_paths(
		"[{'_path': 'bin/tool'}, {'_path': 'lib/libz.so.1'}, {'_path': 'include/z/z.h'}, "
		"{'_path': 'lib/python3.12/site-packages/a/b/__init__.py'}, "
		"{'_path': 'share/pkgtool/provenance/z.json'}]");
	g_autoptr(json_t) rendered =
		json_pack("{s[{so}]}", "tests", "package_contents", parse(test_text));
	g_autoptr(Recipe) recipe = recipe_lower(rendered, NULL);
	const struct recipe_test *test = recipe->tests->pdata[0];
	g_autoptr(GPtrArray) findings = findings_new();

	check_package_contents(&test->contents, paths, findings);
	return findings->len;
}

TEST(package_contents_are_matched_by_kind)
{
	assert_int_equal(
		count_misses("{'bin': ['tool'], 'lib': ['z', 'libz', 'libz.so.1'], 'include': "
			     "['z/*.h'], 'site_packages': ['a.b'], 'strict': true}"),
		0);
	assert_int_equal(
		count_misses("{'bin': ['too'], 'lib': ['libz.a'], 'site_packages': ['a']}"), 3);
	assert_int_equal(count_misses("{'files': {'exists': ['bin'], 'not_exists': ['*.h', 'x']}}"),
			 1);
	assert_int_equal(count_misses("{'files': ['bin', 'lib'], 'strict': true}"), 1);
}

TEST(sizes_are_held_against_budgets_and_2_gib)
{
	g_autoptr(GPtrArray) paths = parse_paths("[{'_path': 'big', 'size_in_bytes': 2000000000}, "
						 "{'_path': 'small', 'size_in_bytes': 10}]");
	g_autoptr(GPtrArray) unlimited = findings_new(), limited = findings_new();

	check_sizes(paths, 100, (struct size_budget){ 0 }, unlimited);
	assert_int_equal(unlimited->len, 1);
	assert_false(((struct finding *)unlimited->pdata[0])->is_error);
	check_sizes(paths, 100, (struct size_budget){ 10, 99 }, limited);
	assert_int_equal(limited->len, 3);
	assert_string_equal(((struct finding *)limited->pdata[0])->file, "big");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pack_then_unpack_is_the_identity),
		cmocka_unit_test(bytes_depend_neither_on_threads_nor_on_repackaging),
		cmocka_unit_test(only_new_and_wanted_files_are_packaged),
		cmocka_unit_test(the_prefix_is_found_across_blocks_and_as_configured),
		cmocka_unit_test(a_secret_stops_the_package),
		cmocka_unit_test(binary_replacement_keeps_offsets_wherever_a_block_ends),
		cmocka_unit_test(a_shebang_that_would_not_work_uses_env),
		cmocka_unit_test(hard_links_never_carry_a_prefix_back_to_the_cache),
		cmocka_unit_test(post_process_edits_a_copy),
		cmocka_unit_test(globs_follow_the_recipe_rules),
		cmocka_unit_test(licences_are_found_in_both_folders),
		cmocka_unit_test(package_contents_are_matched_by_kind),
		cmocka_unit_test(sizes_are_held_against_budgets_and_2_gib),
	};

	setlocale(LC_CTYPE, "C.UTF-8");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
