#include "upstream/git/seal.h"

#include <unistd.h>

#include "base/hash.h"
#include "base/sealed_file.h"
#include "base/str.h"

/* Lines of "PATH DIGEST STAMP". git allows no space in any of these paths. */
#define SEAL_FILE "seal"
#define DIGEST_DIGITS 64

typedef struct survey {
	char *path, *text;
	GHashTable *listed; /* from a path to its "DIGEST STAMP", both within `text` */
	enum seal_effort effort;
	unsigned sound;
	bool untidy;
	bool only_listed; /* a new seal takes in no new file */
	GString *fresh;
} Survey;

static void survey_clear(struct survey *survey)
{
	g_free(survey->path);
	g_free(survey->text);
	g_hash_table_unref(survey->listed);
	g_string_free(survey->fresh, true);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

static struct survey read_seal(const char *mirror)
{
	struct survey survey = { .path = path_join(mirror, SEAL_FILE),
				 .listed = g_hash_table_new(g_str_hash, g_str_equal),
				 .fresh = g_string_new(NULL) };

	survey.text = sealed_read(survey.path);
	for (char *rest = survey.text, *line; (line = strsep(&rest, "\n"));) {
		char *name = strsep(&line, " ");

		if (line && strlen(line) > DIGEST_DIGITS)
			g_hash_table_insert(survey.listed, name, line);
	}
	return survey;
}

static bool is_outside_seal(const struct walk_entry *entry)
{
	return g_strv_contains(STRV(SEAL_FILE, MIRROR_LFS, MIRROR_FETCHED_TAGS), entry->relative);
}

static bool is_folder_of_git(const struct walk_entry *entry)
{
	return S_ISDIR(entry->info.st_mode) &&
	       (path_within(entry->relative, "objects") || path_within(entry->relative, "refs"));
}

/* Not so the locks and the half packs of a git that was killed. */
static bool is_file_of_git(const struct walk_entry *entry)
{
	const char *name = entry->relative;

	if (!S_ISREG(entry->info.st_mode) || g_str_has_suffix(name, ".lock") ||
	    strpbrk(name, " \n"))
		return false;
	if (path_within(name, "objects"))
		return !strstr(name, "/tmp_");
	return path_within(name, "refs") ||
	       g_strv_contains(STRV("HEAD", "config", "packed-refs", "shallow"), name);
}

/* The file's "DIGEST STAMP". No program can set the time of last change, so every write shows. */
static char *describe_file(const struct survey *survey, const struct walk_entry *entry,
			   GError **error)
{
	const struct stat *info = &entry->info;
	const char *listed = g_hash_table_lookup(survey->listed, entry->relative);
	g_autofree char *stamp = g_strdup_printf(
		" %jd %ju %jd.%ld", (intmax_t)info->st_size, (uintmax_t)info->st_ino,
		(intmax_t)info->st_ctim.tv_sec, info->st_ctim.tv_nsec);

	/* Objects are large, and each has a checksum that git tests as it reads. Refs have none. */
	if (listed && survey->effort == SEAL_QUICK && path_within(entry->relative, "objects") &&
	    str_equal(listed + DIGEST_DIGITS, stamp))
		return g_strdup(listed);
	g_autofree char *digest = hash_file(HASH_SHA256, entry->path, error);

	return digest ? g_strconcat(digest, stamp, NULL) : NULL;
}

static enum walk_action check_entry(const struct walk_entry *entry, void *data, GError **error)
{
	struct survey *survey = data;
	const char *listed = g_hash_table_lookup(survey->listed, entry->relative);

	if (is_outside_seal(entry))
		return WALK_SKIP;
	if (is_folder_of_git(entry))
		return WALK_CONTINUE;
	g_autofree char *now =
		listed && is_file_of_git(entry) ? describe_file(survey, entry, error) : NULL;

	if (listed && (!now || strncmp(listed, now, DIGEST_DIGITS) != 0))
		return WALK_FAIL;
	survey->sound += listed != NULL;
	survey->untidy |= !listed || !str_equal(listed, now);
	return WALK_SKIP;
}

enum seal_state seal_check(const char *mirror, enum seal_effort effort)
{
	g_auto(Survey) survey = read_seal(mirror);
	/* Every fetch writes this file, and sealing removes it. */
	g_autofree char *trace = path_join(mirror, "FETCH_HEAD");

	survey.effort = effort;
	if (!survey.text)
		return !fs_exists(survey.path) && fs_exists(trace) ? SEAL_NEVER_MADE : SEAL_BROKEN;
	if (!fs_walk(mirror, check_entry, &survey, NULL) ||
	    survey.sound != g_hash_table_size(survey.listed))
		return SEAL_BROKEN;
	return survey.untidy ? SEAL_UNTIDY : SEAL_INTACT;
}

static enum walk_action list_entry(const struct walk_entry *entry, void *data, GError **error)
{
	struct survey *survey = data;

	if (is_outside_seal(entry))
		return WALK_SKIP;
	if (is_folder_of_git(entry))
		return WALK_CONTINUE;
	if (!is_file_of_git(entry) ||
	    (survey->only_listed && !g_hash_table_contains(survey->listed, entry->relative)))
		return fs_remove(entry->path, error) ? WALK_SKIP : WALK_FAIL;
	g_autofree char *now = describe_file(survey, entry, error);

	if (now)
		g_string_append_printf(survey->fresh, "%s %s\n", entry->relative, now);
	return now ? WALK_CONTINUE : WALK_FAIL;
}

static bool reseal(const char *mirror, bool only_listed, GError **error)
{
	g_auto(Survey) survey = read_seal(mirror);

	if (only_listed && !survey.text)
		return true;
	survey.only_listed = only_listed;
	return fs_walk(mirror, list_entry, &survey, error) &&
	       sealed_write(survey.path, survey.fresh->str, error);
}

bool seal_restore(const char *mirror, GError **error)
{
	return reseal(mirror, true, error);
}

bool seal_write(const char *mirror, GError **error)
{
	return reseal(mirror, false, error);
}

void seal_withdraw(const char *mirror)
{
	g_autofree char *path = path_join(mirror, SEAL_FILE);

	unlink(path);
}
