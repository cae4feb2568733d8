#include "upstream/pin_formats/names.h"

#include "base/repo_url.h"
#include "base/str.h"

#define FILLER                                                                                     \
	"git", "commit", "hash", "sha", "sha1", "rev", "revision", "ref", "tag", "pin", "pins",    \
		"pinned", "version", "id", "txt", "lock", "json", "required"

/* They say that something is a dependency, not which. */
#define ROLES                                                                                      \
	"upstream", "source", "src", "dep", "deps", "dependency", "dependencies", "extern",        \
		"external", "third", "party", "thirdparty", "3rdparty", "vendor", "ci", "cmake",   \
		"config", "versions"

/* What a project adds to a dependency's name for its own purposes. */
#define LOCAL_WORDS                                                                                \
	ROLES, "sync", "last", "archive", "repo", "com", "org", "io", "net", "github", "build",    \
		"base", "default", "vendored", "bundled", "ext", "raw", "sys", "download",         \
		"fetch", "embed"

/* Endings of a repository's name that people leave out, as in llvm-project. */
#define ENDINGS "project", "cpp"
#define MAX_ENDINGS 2

bool pin_names_equal(const char *a, const char *b)
{
	/* A list of all pins compares each name with every other, so this avoids calls. */
	for (;; a++, b++) {
		while (*a == '-' || *a == '_' || *a == '.')
			a++;
		while (*b == '-' || *b == '_' || *b == '.')
			b++;
		if (!*a || (*a != *b && ((*a ^ *b) != 'a' - 'A' || !g_ascii_isalpha(*a) ||
					 !g_ascii_isalpha(*b))))
			return !*a && !*b;
	}
}

bool pin_names_contain(const GPtrArray *names, const char *name)
{
	for (guint i = 0; name && i < names->len; i++)
		if (pin_names_equal(names->pdata[i], name))
			return true;
	return false;
}

/* GITREF is GIT_REF. */
static bool is_joined_to_git(const char *word, size_t length)
{
	if (g_ascii_strncasecmp(word, "git", strlen("git")) != 0)
		return false;
	g_autofree char *rest = g_ascii_strdown(word + strlen("git"), length - strlen("git"));

	return g_strv_contains(STRV("commit", "hash", "ref", "repo", "rev", "sha", "tag", "url"),
			       rest);
}

GPtrArray *pin_words(const char *text)
{
	GPtrArray *words = strings_new();

	while (*text) {
		size_t length = strcspn(text, "-_. /");

		if (is_joined_to_git(text, length))
			length = strlen("git");
		if (length)
			g_ptr_array_add(words, g_ascii_strdown(text, length));
		text += MAX(length, 1);
	}
	return words;
}

bool pin_has_word(const char *text, const char *const *words)
{
	g_autoptr(GPtrArray) own = pin_words(text);

	for (guint i = 0; i < own->len; i++)
		if (g_strv_contains(words, own->pdata[i]))
			return true;
	return false;
}

char *pin_without_words(const char *text, const char *const *words)
{
	g_autoptr(GPtrArray) own = pin_words(text);
	g_autoptr(GPtrArray) kept = strings_new();

	for (guint i = 0; i < own->len; i++)
		if (!g_strv_contains(words, own->pdata[i]))
			strings_add(kept, own->pdata[i]);
	return strings_join(kept, "-");
}

char *pin_label_subject(const char *label)
{
	return pin_without_words(label, STRV(FILLER));
}

char *pin_path_subject(const char *path)
{
	g_auto(GStrv) parts = g_strsplit(path, "/", -1);

	for (guint i = g_strv_length(parts); i-- > 0;) {
		g_autofree char *subject = pin_label_subject(parts[i]);

		if (*subject)
			return g_steal_pointer(&subject);
	}
	return g_strdup(path);
}

char *pin_specific_name(const char *subject)
{
	return pin_without_words(subject, STRV(FILLER, ROLES));
}

/* True if `longer` is `shorter`, perhaps with some of the endings. */
static bool is_name_with_ending(const char *longer, const char *shorter, const char *const *endings)
{
	g_autoptr(GPtrArray) words = pin_words(longer);

	for (int dropped = 0; words->len && dropped <= MAX_ENDINGS; dropped++) {
		g_autofree char *stem = strings_join(words, "-");

		if (pin_names_equal(stem, shorter))
			return true;
		if (!g_strv_contains(endings, words->pdata[words->len - 1]))
			break;
		g_ptr_array_remove_index(words, words->len - 1);
	}
	return false;
}

static bool names_the_whole(const char *name, const char *asked)
{
	return is_name_with_ending(name, asked, STRV(ENDINGS, "core", "internal"));
}

/* "microsoft" for https://github.com/microsoft/wil */
static char *owner_of(const char *url)
{
	g_autofree char *identity = repo_url_identity(url);
	g_autofree char *above = g_path_get_dirname(identity);

	return repo_url_base_name(above);
}

/* google/benchmark is googlebenchmark, pytorch/vision torchvision, and boostorg/math boost-math. */
static bool repository_fits(const char *base, const char *owner, const char *asked)
{
	int stem = strlen(owner) - (g_str_has_suffix(owner, "org") ? strlen("org") : 0);
	g_autofree char *both = g_strconcat(owner, "-", base, NULL);
	g_autofree char *shorter = g_strdup_printf("%.*s-%s", stem, owner, base);

	return names_the_whole(base, asked) || pin_names_equal(both, asked) ||
	       pin_names_equal(shorter, asked) ||
	       (g_str_has_prefix(owner, "py") && pin_names_equal(both + strlen("py"), asked));
}

static bool fits_without(const char *name, const char *prefix, const char *asked)
{
	g_autoptr(GPtrArray) words = pin_words(prefix ?: "");
	g_autofree char *rest = pin_without_words(name, strings_vector(words));

	return names_the_whole(rest, asked);
}

/* Google's projects keep Bazel names such as com_google_absl after they move to another owner. */
static bool fits_after_domain(const char *name, const char *asked)
{
	return g_str_has_prefix(name, "com_google_") &&
	       pin_names_equal(name + strlen("com_google_"), asked);
}

bool pin_name_fits_by_words(const char *name, const char *url, const char *project,
			    const char *asked)
{
	g_autofree char *base = url ? repo_url_base_name(url) : NULL;
	g_autofree char *owner = url ? owner_of(url) : NULL;

	if (url && (repository_fits(base, owner, asked) || fits_after_domain(name, asked)))
		return true;
	/* In a repository's own name, as in python-build, every word counts. */
	if (url && pin_names_equal(name, base))
		return false;
	g_autofree char *plain = pin_without_words(name, STRV(LOCAL_WORDS));

	return names_the_whole(plain, asked) || fits_without(plain, project, asked) ||
	       (url ? fits_without(plain, owner, asked)
		    : is_name_with_ending(asked, plain, STRV(ENDINGS)) ||
				repository_fits(plain, project ?: "", asked));
}
