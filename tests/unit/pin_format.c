#include "base/str.h"
#include "unit.h"
#include "upstream/pin_formats/formats.h"

#define A "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
#define B "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb"

/* "NAME URL REF" for each pin, joined by semicolons. */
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

		strings_addf(lines, "%s %s %s", pin->name, pin->url ?: "-", pin->ref ?: "?");
	}
	return strings_join(lines, "; ");
}

TEST(formats_are_told_by_content)
{
	static const struct {
		const char *path, *text, *pins;
	} cases[] = {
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
		{ "a.cmake", "CPMAddPackage(\"gh:o/x@1.0#" A "\")",
		  "x https://github.com/o/x.git " A },
		{ "a.cmake", "CPMAddPackage(NAME y GITLAB_REPOSITORY o/x GIT_TAG v1)",
		  "y https://gitlab.com/o/x.git v1" },
		{ "a.cmake", "set(X_GIT_TAG " A ")\nset(X_SHA1 " B ")", "x - " A },
		{ "a.cmake", "set(T a)\nf(x GIT_TAG ${T})\nset(T b)\nf(y GIT_TAG v${T})",
		  "x - a; y - vb" },
		{ "a.cmake", "if(C)\nset(T a)\nelse()\nset(T b)\nendif()\nf(x GIT_TAG ${T})",
		  "x - b; x - a" },
		{ "a.cmake", "f(x GIT_TAG ${SET_ELSEWHERE})", "x - ?" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_owned_string(pins_in(cases[i].path, cases[i].text, NULL), cases[i].pins);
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
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_owned_string(pins_in("x", cases[i].text, cases[i].key), cases[i].pins);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(formats_are_told_by_content),
		cmocka_unit_test(a_key_is_found_in_any_format),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
