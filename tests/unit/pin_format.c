#include "base/str.h"
#include "unit.h"
#include "upstream/pin_formats/bazelrc.h"
#include "upstream/pin_formats/formats.h"

#define A "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
#define B "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb"

#define HUB "https://github.com/"

struct example {
	const char *path, *text, *pins;
};

/* "NAME URL REF" for each different pin, joined by semicolons. Secondary ones start with a `~`. */
static char *pins_in(const char *path, const char *text, const char *key)
{
	g_autoptr(GPtrArray) pins = tree_pins_new();
	g_autoptr(GPtrArray) lines = strings_new();
	const struct pin_text file = { path, text, pins };

	if (key)
		pin_format_parse_key(&file, key);
	else
		pin_format_parse(&file);
	for (guint i = 0; i < pins->len; i++) {
		const struct tree_pin *pin = pins->pdata[i];
		const char *url = pin->url ?: "-";
		g_autofree char *line = g_strdup_printf(
			"%s%s %s %s", pin->standing == PIN_OF_BUILD ? "" : "~", pin->name,
			g_str_has_prefix(url, HUB) ? url + strlen(HUB) : url, pin->ref ?: "?");

		if (!pin->checks_download)
			strings_add_unique(lines, line);
	}
	return strings_join(lines, "; ");
}

static void check_examples(const struct example *examples, size_t count)
{
	for (size_t i = 0; i < count; i++)
		assert_owned_string(pins_in(examples[i].path, examples[i].text, NULL),
				    examples[i].pins);
}

TEST(formats_are_told_by_content)
{
	static const struct example cases[] = {
		{ "v.json", "{\"x\": {\"git_url\": \"u\", \"git_tag\": \"" A "\"}}", "x u " A },
		{ "v.json", "\xef\xbb\xbf[{\"url\": \"h/x.git\", \"tag\": \"v1\"}]",
		  "x h/x.git v1" },
		{ "v.json",
		  "{\"name\": \"x\", \"repo\": \"u\", \"tag\": \"v1\", \"sha\": \"" A "\"}",
		  "x u " A },
		{ "x-pin.json", "{\"gitCommit\": \"" A "\"}", "x - " A },
		{ "v.json", "{\"x\": {\"url\": \"h/x.tar.gz\", \"hash\": \"" A "\"}}", "" },
		{ "v.json", "{\"x\": {\"git_url\": ", "" },
		{ "deps/x/VERSION", "# why\n" A "\n", "x - " A },
		{ "x.txt", A "\n" B "\n", "" },
		{ "Cargo.lock", "[[package]]\nname = \"x\"\nsource = \"git+u?rev=1#" A "\"\n",
		  "x u " A },
		{ "a.cmake",
		  "ExternalProject_Add(x\n GIT_REPOSITORY \"u\" # GIT_TAG " B "\n GIT_TAG " A ")",
		  "x u " A },
		{ "a.cmake", "#[[\nFetchContent_Declare(x GIT_TAG " A ")\n]]", "" },
		{ "a.cmake", "CPMAddPackage(\"gh:o/x@1.0#" A "\")", "x o/x.git " A },
		{ "a.cmake", "CPMAddPackage(NAME y GITLAB_REPOSITORY o/x GIT_TAG v1)",
		  "y https://gitlab.com/o/x.git v1" },
		{ "a.cmake", "set(X_GIT_TAG " A ")\nset(X_SHA1 " B ")", "x - " A },
		{ "a.cmake", "set(T a)\nf(x GIT_TAG ${T})\nset(T b)\nf(y GIT_TAG v${T})",
		  "x - a; y - vb" },
		{ "a.cmake", "if(C)\nset(T a)\nelse()\nset(T b)\nendif()\nf(x GIT_TAG ${T})",
		  "x - b; x - a" },
		{ "a.cmake", "set(U \"\")\nif(C)\nset(U u)\nendif()\nf(x REPOSITORY ${U} TAG v1)",
		  "x u v1" },
		{ "a.cmake", "f(NAME x REPOSITORY o/x COMMIT " A ")", "x - " A },
		{ "a.cmake", "f(x GIT_TAG ${SET_ELSEWHERE})", "x - ?" },
	};

	check_examples(cases, G_N_ELEMENTS(cases));
}

TEST(cmake_functions_and_defaults_are_followed)
{
	static const struct example cases[] = {
		{ "a.cmake",
		  "if(FALSE)\n"
		  "  if(Y)\n"
		  "  else()\n"
		  "    f(x GIT_TAG v1)\n"
		  "  endif()\n"
		  "  f(x GIT_TAG v2)\n"
		  "else()\n"
		  "  f(x GIT_TAG v3)\n"
		  "endif()",
		  "x - v3" },
		{ "a.cmake",
		  "macro(get R)\n"
		  "  f(x GIT_TAG ${R})\n"
		  "endmacro()\n"
		  "if(FALSE)\n"
		  "  macro(get R)\n"
		  "    f(x GIT_TAG v2)\n"
		  "  endmacro()\n"
		  "endif()\n"
		  "get(v1)",
		  "x - ?; x - v1" },
		{ "a.cmake", "set(X_GITREF " A " CACHE STRING \"\")", "x - " A },
		{ "crash_report.cmake", "f(x GIT_TAG v1)", "x - v1" },
		{ "a.cmake",
		  "function(get_x VERSION)\n"
		  "  cmake_parse_arguments(PKG \"\" \"PINNED_TAG\" \"\" ${ARGN})\n"
		  "  f(x GIT_TAG ${PKG_PINNED_TAG})\n"
		  "  f(y GIT_TAG v${VERSION})\n"
		  "  f(z GIT_TAG ${ARGV1})\n"
		  "endfunction()\n"
		  "f(w GIT_TAG ${VERSION})\n"
		  "Get_X(1 b2 PINNED_TAG " A ")",
		  "x - ?; y - ?; z - ?; w - ?; x - " A "; y - v1; z - b2" },
		{ "a.cmake", "macro(f)\nf(a b)\nf(a b)\nendmacro()\nf(a b)", "" },
		{ "a.cmake", "if(C)\nset(X_TAG next)\nelse()\nset(X_TAG " A ")\nendif()",
		  "x - " A "; x - next" },
		{ "a.cmake", "set(T a CACHE STRING d)\nset(T b CACHE STRING d)\nf(x GIT_TAG ${T})",
		  "x - b; x - a" },
		{ "a.cmake",
		  "CPMAddPackage(\"gh:o/x@1.0\")\n"
		  "CPMAddPackage(NAME y GITHUB_REPOSITORY o/y VERSION 2)\n"
		  "CPMAddPackage(NAME z GITHUB_REPOSITORY o/z VERSION 3 GIT_TAG ${T})",
		  "x o/x.git v1.0; y o/y.git v2; z o/z.git ?" },
	};

	check_examples(cases, G_N_ELEMENTS(cases));
}

TEST(bazel_strings_are_evaluated)
{
	static const struct example cases[] = {
		{ "WORKSPACE",
		  "# url = \"" HUB "o/x/archive/" B ".zip\"\n"
		  "http_archive(name = \"x\", sha1 = \"" B "\", urls = [\n"
		  " \"https://mirror.example/github.com/o/x/archive/" A ".zip\",\n"
		  " \"" HUB "o/x/archive/" A ".zip\"])",
		  "x o/x " A },
		{ "a.bzl",
		  "def repo(name):\n"
		  "  \"\"\"See " HUB "o/y/archive/v1.zip\"\"\"\n"
		  "  X_COMMIT = \"" A "\"\n"
		  "  my_archive(name = name, urls = mirrors(\"" HUB
		  "o/x-project/archive/{c}.zip\".format(c = X_COMMIT)))",
		  "x-project o/x-project " A "; x o/x-project " A },
		{ "a.bzl",
		  "v = \"1\"\n"
		  "f(name = \"x\", url = \"" HUB "o/%s/archive/v%s.zip\" % (\"x\", v))\n"
		  "v = \"2\"\n"
		  "f(name = \"y\", url = \"" HUB "o/y/archive/v\" + v + \".zip\")\n"
		  "f(name = \"z\", url = \"" HUB "o/z/archive/%s.zip\" % v)",
		  "x o/x v1; y o/y v2; z o/z 2" },
		{ "a.bzl",
		  "if mode == 'old':\n"
		  "  v = \"v1\"\n"
		  "else:\n"
		  "  v = \"v2\"\n"
		  "f(url = \"" HUB "o/x/archive/{}.zip\".format(v))",
		  "x o/x v2; x o/x v1" },
		{ "a.bzl",
		  "v = \"v1\"\n"
		  "def f(v):\n"
		  "  g(url = \"" HUB "o/x/archive/%s.zip\" % v)",
		  "x o/x ?" },
		{ "a.bzl",
		  "ALL = dict(x = dict(version = \"" A "\", urls = [\"" HUB
		  "o/y/archive/{version}.zip\"]))",
		  "x o/y " A },
		{ "MODULE.bazel",
		  "git_override(module_name = \"x\", remote = \"" HUB "o/y.git\", commit = \"" A
		  "\")\n"
		  "git_repository(name = \"z\", remote = \"../z\", tag = \"v1\")",
		  "x o/y.git " A "; z ../z v1" },
		{ "third_party/x/revision.bzl",
		  "COMMIT = \"" A "\"\n"
		  "Y_COMMIT = \"" B "\"\n"
		  "Z_SHA1 = \"" B "\"",
		  "x - " A "; y - " B },
		{ "DEPS",
		  "vars = {'hub': '" HUB "', 'x_revision': '" A "'}\n"
		  "deps = {'src/x': Var('hub') + 'o/x.git' + '@' + Var('x_revision')}",
		  "x o/x.git " A },
		{ "setup.py",
		  "V = \"v1\"\n"
		  "setup(name = \"own\", install_requires = [\"a\", f\"x[all] @ git+" HUB
		  "o/y@{V}\"])\n"
		  "raise Error(\"get " HUB "o/z/archive/v1.zip first\")",
		  "x o/y v1" },
	};

	check_examples(cases, G_N_ELEMENTS(cases));
}

TEST(make_and_shell_files_pin_by_their_variables)
{
	static const struct example cases[] = {
		{ "build.sh", "git clone " HUB "o/x && cd x\n@cd ../y && git checkout " A, "" },
		{ "install_dev.py", "run(['pip', 'install', 'git+" HUB "o/x@" A "'])",
		  "~x o/x " A },
		{ "Makefile.sync",
		  "UPSTREAM=" HUB "o/x.cpp.git\n"
		  "FETCH_HEAD=" A,
		  "x.cpp o/x.cpp.git " A "; x.cpp o/x.cpp.git ?" },
		{ "Makefile",
		  "A_URL=" HUB "o/x.git\n"
		  "B_URL=" HUB "o/y.git\n"
		  "COMMIT=" A,
		  "a o/x.git ?; b o/y.git ?" },
		{ "deps/x.version",
		  "X_VER := 1.2\n"
		  "X_BRANCH=v1.2\n"
		  "X_SHA1=" A,
		  "x - " A },
		{ "lib/Tar.version",
		  "TAR_BRANCH = main\n"
		  "TAR_SHA1 = " A "\n"
		  "TAR_GIT_URL := " HUB "o/Tar.jl.git",
		  "Tar o/Tar.jl.git " A "; Tar.jl o/Tar.jl.git ?" },
		{ "a.mk",
		  "X_URL = " HUB "o/x/archive/$(X_VERSION).zip\n"
		  "X_VERSION ?= v1 # was " B,
		  "x o/x v1" },
		{ "Dockerfile",
		  "ARG X_COMMIT=" A "\n"
		  "ENV GPG_KEY " B "\n"
		  "ARG IMAGE_TAG=1.2",
		  "~x - " A },
		{ "build.sh",
		  ": \"${X_REV:=" A "}\"\n"
		  "export Y_REF=\"${Y_REF:-" B "}\"\n"
		  "echo \"try git+" HUB "o/z@v1\"",
		  "x - " A "; y - " B },
		{ "build.sh",
		  "REV=" A "\n"
		  "git clone " HUB "o/x\n"
		  "git -C x checkout $REV",
		  "x o/x " A },
		{ "subprojects/x.wrap",
		  "[wrap-git]\n"
		  "url = " HUB "o/y.git\n"
		  "; revision = " B "\n"
		  "revision = v1",
		  "x o/y.git v1; y o/y.git ?" },
		{ "cmake/deps.txt",
		  "#w;" HUB "o/w.git;" B "\n"
		  "x;" HUB "o/x/archive/refs/tags/v1.zip;" B "\n"
		  "y;" HUB "o/y.git;" A,
		  "x o/x v1; y o/y.git " A },
		{ "deps.txt",
		  "X_URL " HUB "o/y/archive/" A ".tar.gz\n"
		  "X_SHA1 " B,
		  "x o/y " A },
		{ "requirements.txt",
		  "x @ git+" HUB "o/y.git@" A "\n"
		  "-e git+ssh://git@h/z@a/b#egg=w",
		  "x o/y.git " A "; w ssh://git@h/z a/b" },
		{ "a.mk", "ifdef NEXT\nX_REV = main\nelse\nX_REV = " A "\nendif",
		  "x - main; x - " A },
		{ ".dep-versions", "x=" A "\ngpg=" B, "x - " A },
		{ "requirements-dev.txt", "git+" HUB "o/x@v1", "~x o/x v1" },
		{ "X_VERSION", "b1234\n", "~x - b1234" },
		{ "pins/x.txt", "release/2.8\n", "x - release/2.8" },
		{ "x/VERSION", "1.2\n", "" },
	};

	check_examples(cases, G_N_ELEMENTS(cases));
}

TEST(manifests_and_locks_are_read)
{
	static const struct example cases[] = {
		{ "Cargo.toml",
		  "[package]\n"
		  "repository = \"" HUB "o/own\"\n"
		  "[dependencies]\n"
		  "x = { git = \"" HUB "o/y\", rev = \"abc1234\" }",
		  "x o/y abc1234" },
		{ "Cargo.toml",
		  "dependencies.x = { git = '" HUB "o/x', rev = 'v1' }\n"
		  "dependencies.y = { git = '" HUB "o/y', rev = 'v1' }\n"
		  "patch.'" HUB "o/x.git'.x = { path = 'x' }\n"
		  "patch.'" HUB "o/y'.y = { git = '" HUB "f/y', rev = 'v2' }",
		  "y f/y v2" },
		{ "fuzz/Cargo.lock", "name = \"x\"\nsource = \"git+u#" A "\"\n", "~x u " A },
		{ "uv.lock",
		  "version = 1\n"
		  "[[package]]\n"
		  "name = \"x\"\n"
		  "source = { git = \"" HUB "o/y?tag=v1#" A "\" }",
		  "x o/y " A },
		{ "poetry.lock",
		  "[[package]]\n"
		  "name = \"x\"\n"
		  "[package.source]\n"
		  "type = \"git\"\n"
		  "url = \"" HUB "o/y\"\n"
		  "reference = \"main\"\n"
		  "resolved_reference = \"" A "\"",
		  "x o/y " A },
		{ "pixi.lock",
		  "packages:\n"
		  "- pypi: git+" HUB "o/x?rev=v1#" A "\n"
		  "  name: x",
		  "x o/x " A },
		{ "deps.yaml",
		  "image: {repository: o/i, tag: v1}\n"
		  "x: {url: \"" HUB "o/y/archive/" A ".zip\", sha1: " B "}",
		  "x o/y " A },
		{ "a.cmake",
		  "set(V 1)\n"
		  "f(x URL https://h/x.zip " HUB "o/x/archive/v${V}.zip URL_HASH SHA1=" B ")",
		  "x o/x v1" },
		{ "a.cmake",
		  "f(x URL " HUB "o/x/archive/refs/heads/1.0.zip)\n"
		  "f(y URL " HUB "o/y/releases/download/v1/y-linux.zip)",
		  "x o/x refs/heads/1.0; ~y o/y v1" },
		{ "x-info.json", "{\"x_hash\": \"" A "\", \"file_hash\": \"" B "\"}", "~x - " A },
		{ "go.mod",
		  "require (\n"
		  " github.com/o/x/v2 v2.0.1-0.20240101000000-abcdef123456 // indirect\n"
		  " github.com/o/y/sub v1.2.0\n"
		  " // github.com/o/v v1.0.0\n"
		  " example.org/z v1.0.0\n"
		  " example.org/w v1.0.0\n"
		  ")\n"
		  "exclude github.com/o/u v1.0.0\n"
		  "replace example.org/z => github.com/f/z v0.0.0-20240101000000-123456abcdef\n"
		  "replace (\n"
		  " example.org/w => ../w\n"
		  " github.com/o/y/sub v1.1.0 => ../y\n"
		  ")",
		  "x o/x abcdef123456; y o/y sub/v1.2.0; z f/z 123456abcdef; w - ?" },
		{ "flake.lock",
		  "{\"root\": \"r\", \"nodes\": {\"r\": {\"inputs\": {\"x\": \"x_2\", \"z\": "
		  "[\"x\", \"y\"]}},\n"
		  "\"x\": {\"locked\": {\"owner\": \"o\", \"repo\": \"x\", \"rev\": \"" B "\"}},\n"
		  "\"x_2\": {\"inputs\": {\"y\": \"y\"}, \"locked\": {\"owner\": \"o\", \"repo\": "
		  "\"x\", \"rev\": \"" A "\"}},\n"
		  "\"y\": {\"locked\": {\"type\": \"git\", \"url\": \"https://h/y\", \"rev\": \"" B
		  "\"}}}}",
		  "x o/x " A "; z https://h/y " B "; ~x o/x " B },
	};

	check_examples(cases, G_N_ELEMENTS(cases));
}

TEST(a_checksum_is_no_commit)
{
	static const struct example cases[] = {
		{ "a.cmake",
		  "set(X_HASH " A ")\n"
		  "f(x URL https://h/x.zip URL_HASH SHA1=${X_HASH})",
		  "" },
		{ "a.cmake",
		  "set(X_SHA " A ")\n"
		  "set(X_URL https://h/x.zip)",
		  "" },
		{ "a.mk",
		  "X_VERSION = 1.2\n"
		  "X_HASH = " A "\n"
		  "Y_SHA1 = " A "\n"
		  "Z_REV_CHECKSUM = " A,
		  "" },
		{ "build.sh",
		  "X_SHA=" A "\n"
		  "echo \"$X_SHA x.zip\" | sha1sum -c",
		  "" },
		{ "deps.txt", "x;https://h/x.zip;" A, "" },
		{ "v.json",
		  "{\"x\": {\"url\": \"https://h/x.whl\", \"sha\": \"" A
		  "\"}, \"y\": {\"url\": \"https://h/y.zip?raw\", \"hash\": \"" A "\"}}",
		  "" },
		{ "package-lock.json", "{\"x\": {\"resolved\": \"https://h/x.tgz#" A "\"}}", "" },
		{ "x.tar.gz.sha1", A, "" },
		{ "checksums/x", A, "" },
		{ "a.mk", "X_HASH = " A "\nx.tgz:\n\tcurl -O https://h/x-1.tgz", "" },
		{ "a.bzl", "X_SHA = '" A "'\njar(name = 'x', sha1 = X_SHA)", "" },
		{ "Manifest.toml", "[x]\ngit-tree-sha1 = '" A "'", "" },
	};

	check_examples(cases, G_N_ELEMENTS(cases));
}

TEST(bazel_modules_are_off_only_if_nothing_could_switch_them_on)
{
	static const struct {
		const char *more;
		bool is_off;
	} cases[] = {
		{ "common:next --enable_bzlmod\r\ntry-import %workspace%/user.bazelrc", true },
		{ "# common --enable_bzlmod", true },
		{ "  common\t--enable_bzlmod", false },
		{ "import %workspace%/more.bazelrc", false },
		{ "common:linux --enable_bzlmod", false },
		{ "common:next --enable_bzlmod\nbuild --config 'next'", false },
		{ "common:next --enable_bzlmod\ncommon --config=next", false },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *text =
			g_strconcat("common --noenable_bzlmod\n", cases[i].more, NULL);

		assert_int_equal(bazelrc_disables_modules(text), cases[i].is_off);
	}
	assert_false(bazelrc_disables_modules("build --enable_bzlmod\ncommon --noenable_bzlmod"));
	assert_false(bazelrc_disables_modules("common --noenable_bzlmod --enable_bzlmod"));
	assert_false(bazelrc_disables_modules("common:old --noenable_bzlmod"));
}

TEST(words_fit_only_where_they_tell_no_dependency_apart)
{
	static const struct {
		const char *name, *url, *asked;
		bool fits;
	} cases[] = {
		{ "sync-ggml-last", NULL, "ggml", true },
		{ "legate_core_internal", HUB "o/legate.core.internal.git", "legate", true },
		{ "llamacpp-base", NULL, "llama.cpp", true },
		{ "llvm", NULL, "llvm-project", true },
		{ "com_google_absl", HUB "abseil/abseil-cpp", "absl", true },
		{ "com_google_absl_py", HUB "abseil/abseil-py", "absl", false },
		{ "org_pybind11_abseil", HUB "pybind/pybind11_abseil", "abseil", false },
		{ "org_golang_google_grpc", HUB "grpc/grpc-go", "google-grpc", false },
		{ "embedded-hal", NULL, "hal", false },
		{ "math", HUB "boostorg/math", "boost_math", true },
		{ "math", HUB "boostorg/math", "boost", false },
		{ "demo-embed-engine", NULL, "engine", true },
		{ "demo-zlib-build", NULL, "zlib", true },
		{ "ao", HUB "pytorch/ao.git", "torchao", true },
		{ "pytorch-sphinx-theme", NULL, "pytorch", false },
		{ "vision", HUB "pytorch/vision", "pytorch", false },
		{ "llvm-libunwind", NULL, "llvm", false },
		{ "llvm", NULL, "llvm-libunwind", false },
		{ "pydantic", NULL, "pydantic-core", false },
		{ "python-build", HUB "o/python-build", "python", false },
		{ "old-engine", NULL, "engine", false },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_int_equal(
			pin_name_fits_by_words(cases[i].name, cases[i].url, "demo", cases[i].asked),
			cases[i].fits);
}

TEST(a_key_is_found_in_any_format)
{
	static const struct {
		const char *text, *key, *pins;
	} cases[] = {
		{ "# REV=" B "\nOLD_REV=" B "\nREV=" A, "REV", "x - " A },
		{ "[y]\nrev = \"" B "\"\n[z]\nrev = \"v1\"", "z.rev", "x - v1" },
		{ "#define REV \"" A "\"", "REV", "x - " A },
		{ "REV ?= ${OVERRIDE:-" A "}", "REV", "x - " A },
		{ "rev:\n  - " A, "rev", "x - " A },
		{ "other = " A, "rev", "" },
		{ "y:\n  url: u\nz:\n  rev: " A, "y.rev", "" },
		{ "[y]\nurl = 'u'\n[z]\nrev = 'v1'", "y.rev", "" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_owned_string(pins_in("x", cases[i].text, cases[i].key), cases[i].pins);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(formats_are_told_by_content),
		cmocka_unit_test(cmake_functions_and_defaults_are_followed),
		cmocka_unit_test(bazel_strings_are_evaluated),
		cmocka_unit_test(make_and_shell_files_pin_by_their_variables),
		cmocka_unit_test(manifests_and_locks_are_read),
		cmocka_unit_test(a_checksum_is_no_commit),
		cmocka_unit_test(bazel_modules_are_off_only_if_nothing_could_switch_them_on),
		cmocka_unit_test(words_fit_only_where_they_tell_no_dependency_apart),
		cmocka_unit_test(a_key_is_found_in_any_format),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
