#include "conda/nightly_version.h"

#include "base/str.h"
#include "conda/tag_version.h"
#include "conda/wheel.h"

/* Not `h1234567`, which is conda's hash of a variant. */
#define MARKED(mark) "(?:^|[_.+*-])" mark "([0-9a-fA-F]{7,40})(?:$|[_.+*-])"
#define HASH_IN_BUILD MARKED("g(?:it)?")

/* In `+git20240101.5b8e8e0` the first number is the commit's day. */
#define DAY "20\\d\\d[01]\\d[0-3]\\d"
#define HASH_IN_VERSION MARKED("g(?:it(?!" DAY "\\d*(?:$|[_.+-])))?")

/* `d20240101` is the day on which setuptools-scm saw a dirty tree. */
#define DIRTY "d20\\d{6}(?:\\d{6})?|dirty"
#define BARE_HASH "(?:^|[._-])(?!(?:" DIRTY "|\\d+)(?:$|[._-]))([0-9a-f]{7,40})(?:$|[._-])"
#define BARE_DIGITS "(?:^|[._-])(?!" DAY ")(\\d{7,40})(?:$|[._-])"

/* Devices, toolkits and what else tells the builds of one commit apart. */
#define FLAVOUR                                                                                    \
	"(?:cpu|[gnthx]pu|cu|cuda|cudnn|rocm|hip|gfx|sm|metal|mps|vulkan|opencl|sycl|neuron|"      \
	"mkl|nomkl|openblas|avx|noavx|torch|pt|tf|cxx|abi|true|false|static|shared|debug|"         \
	"precompiled|" DIRTY ")"
#define FLAVOURS "^(?:" FLAVOUR "(?:\\d{1,4}[a-z]?(?:\\.\\d{1,2}){0,2})?[._-]?){1,8}$"

#define DATE                                                                                       \
	"\\d[._]?(?:dev|a|b|rc|post|pre|nightly)[._]?(?|20(\\d{6})\\d{0,6}|(\\d{6}))(?:\\.\\d+)?$"

/* An hour after the date is dropped, since nothing says whose clock it was read from. */
static int64_t day_in(const char *public)
{
	static GRegex *pattern;
	g_autofree char *date = str_capture_ascii(&pattern, DATE, public);
	g_autofree char *text = date ? g_strconcat("20", date, "T000000Z", NULL) : NULL;
	g_autoptr(GDateTime) day = text ? g_date_time_new_from_iso8601(text, NULL) : NULL;

	return day ? g_date_time_to_unix(day) : 0;
}

struct nightly_version *nightly_version_parse(const char *version, const char *build)
{
	static GRegex *in_build, *in_version, *bare, *digits, *flavours;
	struct nightly_version *nightly = g_new0(struct nightly_version, 1);
	const char *plus = strchrnul(version, '+');

	nightly->public = g_strndup(version, plus - version);
	nightly->local = *plus ? g_ascii_strdown(plus + 1, -1) : NULL;
	nightly->hash = str_capture_ascii(&in_build, HASH_IN_BUILD, build)
				?: str_capture_ascii(&in_version, HASH_IN_VERSION, version)
					   ?: str_capture_ascii(&bare, BARE_HASH, nightly->local);
	nightly->digits = str_capture_ascii(&digits, BARE_DIGITS, nightly->local);
	nightly->day = day_in(nightly->public);
	g_autoptr(GMatchInfo) flavour =
		nightly->local ? str_match_ascii(&flavours, FLAVOURS, nightly->local) : NULL;

	nightly->is_plain = !nightly->local || flavour;
	return nightly;
}

void nightly_version_free(struct nightly_version *nightly)
{
	g_free(nightly->public);
	g_free(nightly->local);
	g_free(nightly->hash);
	g_free(nightly->digits);
	g_free(nightly);
}

char *version_canonical(const char *version)
{
	g_autofree char *dotted = g_strdelimit(g_strdup(version), "_", '.');

	return wheel_normalise_version(dotted) ?: g_steal_pointer(&dotted);
}

struct release_numbers version_release_numbers(const char *version)
{
	uint64_t numbers[3] = { 0 };
	char *end;

	for (size_t i = 0; i < G_N_ELEMENTS(numbers) && g_ascii_isdigit(*version); i++) {
		numbers[i] = g_ascii_strtoull(version, &end, 10);
		version = end + (*end == '.' || *end == '_');
	}
	return (struct release_numbers){ numbers[0], numbers[1], numbers[2] };
}

static int compare(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

int release_numbers_compare(struct release_numbers a, struct release_numbers b)
{
	return compare(a.major, b.major) ?: compare(a.minor, b.minor) ?: compare(a.patch, b.patch);
}
