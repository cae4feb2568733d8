#include "upstream/pins/versions_file.h"

#include "base/atomic_file.h"
#include "base/fs.h"
#include "base/str.h"
#include "unit.h"
#include "upstream/pins/commit_text.h"
#include "upstream/pins/pins.h"

#define OLD "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
#define NEW "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb"

static struct versions_file *try_parse(const char *bytes, GError **error)
{
	g_autoptr(TextFile) text = text_file_from_bytes("/p/VERSIONS", bytes, strlen(bytes), error);

	return text ? versions_file_parse(text, error) : NULL;
}

static struct versions_file *parse(const char *bytes)
{
	g_autoptr(GError) error = NULL;
	struct versions_file *file = try_parse(bytes, &error);

	assert_no_error(error);
	return file;
}

TEST(format_1_is_read_without_the_network)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(VersionsFile) file =
		versions_file_load("tests/fixtures/format-1/VERSIONS", &error);

	assert_no_error(error);
	assert_true(pins_complete(file, PINS_TO_RENDER, &error));
	g_autoptr(TextMap) values = pins_variant_values(file);
	const struct pin *engine = versions_file_pin(file, "Event_Engine");
	const struct release *release = file->releases->pdata[0];
	const struct history *history = file->histories->pdata[0];

	assert_string_equal(text_map_get(values, "runtime_version"), "24.09.00.dev236");
	assert_string_equal(text_map_get(values, "event_engine_version"), "1.10.post5");
	assert_string_equal(engine->parent->name, "runtime");
	assert_string_equal(engine->from_file, "cmake/versions.json:engine");
	assert_true(engine->tie);
	assert_string_equal(release->version, "24.06.00");
	assert_true(g_str_has_suffix(release->source, "notes#june"));
	assert_owned_string(strings_join(history->packages, " "),
			    "runtime-core runtime-profiler runtime");
	assert_true(g_str_has_suffix(file->nightly.channel, "/format-1/channel"));
	assert_string_equal(file->nightly.ledger, "s3://bucket/ledger");
	assert_int_equal(file->nightly.keep, 30);
	assert_owned_string(versions_file_render(file), file->text->raw);
}

TEST(the_shipped_file_has_facts_and_no_pins)
{
	g_autoptr(VersionsFile) file = versions_file_shipped(NULL);

	assert_non_null(file);
	assert_true(file->releases->len >= 3 && file->histories->len >= 1);
	assert_int_equal(file->pins->len, 0);
}

TEST(typing_habits_give_the_same_pin)
{
	static const char *const spellings[] = {
		"[pin a]\nurl = /r\ncommit = " OLD "\ntie = true\n",
		"\xef\xbb\xbf[pin a]  \r\n\r\nurl = /r/  \r\ncommit = " OLD "\r\ntie = true",
		"; note\r[ PIN \"a\" ] # note\r\tURL=/r ; note\rCommit: '" OLD
		"' # note\rTie = YES\r",
		"[pin a]\nurl = \u201c/r\u201d\ncommit\u00a0= " OLD "\u00a0\ntrack =\ntie = 1\n",
		"[pin a]\nurl = /r\ncommit = AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA\ntie = on\n",
		"[pin a]\nurl = /r\ncommit = https://example.invalid/r/commit/" OLD
		"#diff\ntie = true\n",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
		g_autoptr(VersionsFile) file = parse(spellings[i]);
		const struct pin *pin = versions_file_pin(file, "a");

		assert_owned_string(pin_location(file, pin), "/r");
		assert_string_equal(pin->commit, OLD);
		assert_null(pin->track);
		assert_true(pin->tie);
	}
}

TEST(commit_pages_give_hash_and_repository)
{
	for (const char *const *page =
		     STRV("/commit/ABC1234", "/-/commit/abc1234/", "/commits/abc1234?at=x",
			  "/pull/7/commits/abc1234", "/tree/abc1234/src", "/commit/abc1234.patch",
			  "/+/abc1234", "/commit/?h=main&id=abc1234");
	     *page; page++) {
		g_autofree char *url =
			g_strconcat("https://me:pw@example.invalid/g/r", *page, NULL);
		char *repository;

		assert_owned_string(commit_from_text(url, &repository), "abc1234");
		assert_owned_string(repository, "https://example.invalid/g/r");
	}
	assert_null(commit_from_text("https://example.invalid/g/r/tree/feedback", NULL));
	assert_null(commit_from_text(OLD "a", NULL));
}

TEST(faults_name_their_place_and_cause)
{
	static const char *const faults[][2] = {
		{ "[pin a]\nurl = x\n  trak = main\n",
		  ":3:3: unknown key 'trak'; did you mean 'track'?" },
		{ "[pin a]\nurl = x\nURL = y\n",
		  ":3:1: duplicate key 'url'; it is also on line 2" },
		{ "[pin a-b]\nurl = x\n[pin A_b]\nurl = x\n", ":3:1: duplicate pin" },
		{ "[nightly]\n[Nightly]\n", ":2:1: duplicate section [nightly]" },
		{ "[nighty]\n", "did you mean 'nightly'?" },
		{ "[pin]\n", "write the heading as [pin NAME]" },
		{ "[pin a\n", ":1:1: the section heading lacks" },
		{ "[pin a.b]\nurl = x\n", "a pin's name is" },
		{ "url = x\n", ":1:1: 'url' is outside any section" },
		{ "[pin a]\nhttps://example.invalid\n", ":2:1: expected `key = value`" },
		{ "[pin a]\nurl = \"x\n", ":2:7: the value does not end" },
		{ "[pin a]\ntrack = main\n", "needs a `url` or a `from`" },
		{ "[pin a]\nurl = x\ncommit = v1.0\n", ":3:10: 'v1.0' is not a commit" },
		{ "[pin a]\nurl = x\ntie = maybe\n", "tie must be true or false" },
		{ "[pin a]\nfrom = b\n[pin b]\nfrom = a\n", "form a cycle" },
		{ "[pin runtime]\nurl = x\n[pin b]\nfrom = runtme\n", "did you mean 'runtime'?" },
		{ "[release a 1.0]\nsorce = notes\n", "did you mean 'source'?" },
		{ "[release a 1.0]\n", "needs a line" },
		{ "[nightly]\nkeep = 0\n", ":2:8: keep must be" },
		{ "[pin a]\n<<<<<<< HEAD\n", ":2:1: merge-conflict" },
		{ "format = 2\n[future]\n", "format 2 is newer" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
		g_autoptr(GError) error = NULL;

		assert_null(try_parse(faults[i][0], &error));
		assert_true(error_is(error, ERR_INVALID));
		assert_error_says(error, faults[i][1]);
	}
}

TEST(an_error_does_not_quote_a_password)
{
	g_autoptr(GError) error = NULL;

	assert_null(try_parse("[pin a]\nulr = https://me:hunter2@example.invalid/r\n", &error));
	assert_null(strstr(error->message, "hunter2"));
}

TEST(missing_lines_are_added_in_the_file_s_own_style)
{
	g_autoptr(VersionsFile) file =
		parse("[pin a]\r\n  url = x\r\n  commit =# here\r\n[pin b]\r\nfrom = a");

	for (unsigned i = 0; i < 2; i++) {
		struct pin *pin = file->pins->pdata[i];

		pin->commit = g_strdup(NEW);
		pin->describe = g_strdup("v1");
	}
	versions_file_pin(file, "b")->url = g_strdup("a #b");
	assert_owned_string(
		versions_file_render(file),
		"[pin a]\r\n  url = x\r\n  commit = " NEW " # here\r\n  describe = v1\r\n"
		"[pin b]\r\nfrom = a\r\nurl = \"a #b\"\r\ncommit = " NEW "\r\ndescribe = v1");
}

static const char *pick(GRand *random, const char *const *choices)
{
	return choices[g_rand_int_range(random, 0, (int)g_strv_length((char **)choices))];
}

static void add_line(GString *text, GRand *random, const char *key, const char *value)
{
	const char *quote = pick(random, STRV("", "", "\"", "'"));
	const char *newline = pick(random, STRV("\n", "\r\n"));

	g_string_append(text,
			pick(random, STRV("", "", "\n", "# commit = aaaaaaa\n", "; \u00e9\r\n")));
	g_string_append(text, pick(random, STRV("", " ", "\t")));
	g_string_append_printf(text, "%s%s%s%s%s", key, pick(random, STRV("=", " = ", "\t=  ")),
			       quote, value, quote);
	g_string_append_printf(text, "%s%s", pick(random, STRV("", "  ", " # aaaaaaa", "\t; 'x'")),
			       newline);
}

/* The same seed gives the same layout around whatever commit and description it is given. */
static char *random_file(guint32 seed, const char *commit, const char *describe)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	GString *text = g_string_new(pick(random, STRV("", "\xef\xbb\xbf")));

	for (int i = g_rand_int_range(random, 1, 4); i; i--) {
		g_string_append_printf(text, "[%s p%d]\n", pick(random, STRV("pin", "Pin")), i);
		add_line(text, random, pick(random, STRV("describe", "DESCRIBE")), describe);
		add_line(text, random, "url", "../r/");
		add_line(text, random, pick(random, STRV("commit", "Commit")), commit);
		add_line(text, random, "requires", "AAAA1111");
		g_string_append_printf(text, "[release p 1.%d]\n", i);
		add_line(text, random, "commit", OLD);
	}
	return g_string_free(text, false);
}

TEST(moving_pins_changes_only_their_own_values)
{
	for (guint32 seed = 0; seed < 300; seed++) {
		g_autofree char *before = random_file(seed, OLD, "v1");
		g_autofree char *after = random_file(seed, NEW, "v2-0-gbbbb");
		g_autoptr(VersionsFile) file = parse(before);

		assert_owned_string(versions_file_render(file), before);
		for (unsigned i = 0; i < file->pins->len; i++) {
			struct pin *pin = file->pins->pdata[i];

			str_replace(&pin->commit, g_strdup(NEW));
			str_replace(&pin->describe, g_strdup("v2-0-gbbbb"));
		}
		assert_owned_string(versions_file_render(file), after);
	}
}

static struct versions_file *save_and_load(const char *path, const char *text)
{
	assert_true(atomic_write(path, text, strlen(text), 0, NULL));
	return versions_file_load(path, NULL);
}

TEST(a_copy_keeps_its_paths_and_loses_its_passwords)
{
	g_autoptr(TempDir) root = temp_dir_new(NULL, NULL);
	g_autofree char *path = path_join(root, "project", "VERSIONS");
	g_autofree char *copy_path = path_join(root, "project", "output", "VERSIONS");
	g_autoptr(VersionsFile) file = save_and_load(
		path,
		"[pin a]\nurl = in\n[pin b]\nurl = ../out\n"
		"[pin c]\nurl = https://me:pw@example.invalid/c\n[nightly]\nchannel = ./channel\n");

	assert_true(versions_file_save_copy(file, copy_path, NULL));
	g_autoptr(VersionsFile) copy = versions_file_load(copy_path, NULL);

	for (unsigned i = 0; i < 3; i++) {
		g_autofree char *url = pin_public_url(file, file->pins->pdata[i]);

		assert_owned_string(pin_location(copy, copy->pins->pdata[i]), url);
	}
	assert_string_equal(versions_file_pin(copy, "a")->url, "../in");
	assert_string_equal(copy->nightly.channel, file->nightly.channel);
}

TEST(an_edit_made_meanwhile_is_not_overwritten)
{
	g_autoptr(TempDir) root = temp_dir_new(NULL, NULL);
	g_autofree char *path = path_join(root, "VERSIONS");
	g_autoptr(VersionsFile) file = save_and_load(path, "[pin a]\nurl = x\n");
	g_autoptr(VersionsFile) edited = save_and_load(path, "[pin a]\nurl = y\n");
	g_autoptr(GError) error = NULL;

	versions_file_pin(file, "a")->commit = g_strdup(NEW);
	assert_false(versions_file_save(file, &error));
	assert_error_says(error, "was changed while pkgtool ran");
	assert_owned_string(fs_read(path, 100, NULL, NULL), edited->text->raw);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(format_1_is_read_without_the_network),
		cmocka_unit_test(the_shipped_file_has_facts_and_no_pins),
		cmocka_unit_test(typing_habits_give_the_same_pin),
		cmocka_unit_test(commit_pages_give_hash_and_repository),
		cmocka_unit_test(faults_name_their_place_and_cause),
		cmocka_unit_test(an_error_does_not_quote_a_password),
		cmocka_unit_test(missing_lines_are_added_in_the_file_s_own_style),
		cmocka_unit_test(moving_pins_changes_only_their_own_values),
		cmocka_unit_test(a_copy_keeps_its_paths_and_loses_its_passwords),
		cmocka_unit_test(an_edit_made_meanwhile_is_not_overwritten),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
