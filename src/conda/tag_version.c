/* The text side of upstream/git/describe.h: tags and descriptions as versions. */
#include "conda/tag_version.h"

#include "base/str.h"
#include "conda/version.h"

/* The first number that `separator` joins to another, or NULL. */
static const char *joined_number(const char *tag, char separator)
{
	for (const char *number = strpbrk(tag, G_CSET_DIGITS); number;) {
		const char *end = number + strspn(number, G_CSET_DIGITS);

		if (*end == separator && g_ascii_isdigit(end[1]))
			return number;
		number = strpbrk(end, G_CSET_DIGITS);
	}
	return NULL;
}

/* The 4 in log4j-1.2 and the 5 in hdf5-1_14 belong to the prefix, unlike the 1 in v1-2_3. */
static const char *version_start(const char *tag)
{
	const char *first = strpbrk(tag, G_CSET_DIGITS);
	bool is_in_name = first && first > tag + 1 && g_ascii_isalpha(first[-1]) &&
			  g_ascii_isalpha(first[-2]);

	return joined_number(tag, '.') ?: (is_in_name ? joined_number(tag, '_') : NULL) ?: first;
}

char *tag_version(const char *tag)
{
	g_autofree char *version = g_strdup(version_start(tag));

	if (!version)
		return NULL;
	/* A package's file name has no room for a dash in its version. */
	for (char *dash = version; (dash = strchr(dash, '-'));)
		*dash = g_ascii_isdigit(dash[1]) ? '_' : '.';
	return version_is_valid(version) ? g_steal_pointer(&version) : NULL;
}

char *tag_prefix(const char *tag)
{
	return g_strndup(tag, version_start(tag) - tag);
}

bool tag_is_final(const char *tag)
{
	g_autofree char *version = tag_version(tag);

	for (const char *at = version; at && *at && *at != '+'; at++) {
		if (g_ascii_strncasecmp(at, "post", strlen("post")) == 0)
			at += strlen("post") - 1;
		else if (g_ascii_isalpha(*at))
			return false;
	}
	return version != NULL;
}

bool tag_is_build_number(const char *tag)
{
	return *tag == 'b' && strlen(tag) > 3 && !tag[1 + strspn(tag + 1, G_CSET_DIGITS)];
}

/* Cuts "-N-gHASH" off `text`. */
static bool cut_suffix(char *text, struct description *description)
{
	char *mark = g_strrstr(text, "-g");
	size_t digits = mark ? strlen(mark + 2) : 0;
	guint64 distance;

	if (digits < MIN_COMMIT_DIGITS || digits > COMMIT_DIGITS || !str_is_hex(mark + 2, digits))
		return false;
	char *dash = g_strrstr_len(text, mark - text, "-");
	g_autofree char *number = dash ? g_strndup(dash + 1, mark - dash - 1) : NULL;

	if (!number || !g_ascii_string_to_unsigned(number, 10, 0, G_MAXINT, &distance, NULL))
		return false;
	description->distance = (unsigned)distance;
	description->hash = g_ascii_strdown(mark + 2, -1);
	*dash = '\0';
	return true;
}

struct description *description_parse(const char *text)
{
	g_autoptr(Description) description = g_new0(struct description, 1);

	description->tag = g_strdup(text);
	if (cut_suffix(description->tag, description) && str_equal(description->tag, NO_TAG)) {
		g_clear_pointer(&description->tag, g_free);
		return g_steal_pointer(&description);
	}
	g_autofree char *version = tag_version(description->tag);

	return version ? g_steal_pointer(&description) : NULL;
}

void description_free(struct description *description)
{
	if (!description)
		return;
	g_free(description->tag);
	g_free(description->hash);
	g_free(description);
}

char *description_version(const struct description *description)
{
	g_autofree char *version =
		description->tag ? tag_version(description->tag) : g_strdup("0.0.0.dev");
	int length = (int)strcspn(version, "+");
	const char *local = version + length;
	bool is_dev = length >= 3 && g_ascii_strncasecmp(local - 3, "dev", 3) == 0;

	if (!is_dev && description->distance == 0)
		return g_steal_pointer(&version);
	return g_strdup_printf("%.*s%s%u%s", length, version, is_dev ? "" : ".post",
			       description->distance, local);
}

bool may_be_hash(const char *text)
{
	return strlen(text) >= SHORTEST_HASH && str_is_hex(text, strlen(text));
}
