#include "upstream/pin_formats/labels.h"

#include "base/repo_url.h"
#include "base/str.h"
#include "conda/tag_version.h"
#include "upstream/pin_formats/checks.h"
#include "upstream/pin_formats/paths.h"
#include "upstream/pin_formats/urls.h"

#define MAX_NOTES 1024
#define MAX_LABEL_BYTES 200

/* What a label says of its value. Of the roles after ROLE_CHECKSUM, a later one is more exact. */
enum role {
	ROLE_NONE,
	ROLE_CHECKSUM,
	ROLE_VERSION,
	ROLE_BRANCH,
	ROLE_TAG,
	ROLE_HASH, /* of a commit or of a file */
	ROLE_COMMIT,
};

struct note {
	char *label, *value;
	char *dependency; /* NULL if the label names none */
	enum role role;
	bool is_repository, is_download;
};

struct pin_labels {
	const struct pin_text *file;
	GPtrArray *notes;
	struct pin_checks *checks; /* NULL until needed */
};

static void free_note(gpointer data)
{
	struct note *note = data;

	g_free(note->label);
	g_free(note->value);
	g_free(note->dependency);
	g_free(note);
}

struct pin_labels *pin_labels_new(const struct pin_text *file)
{
	struct pin_labels *labels = g_new0(struct pin_labels, 1);

	labels->file = file;
	labels->notes = g_ptr_array_new_with_free_func(free_note);
	return labels;
}

void pin_labels_free(struct pin_labels *labels)
{
	g_ptr_array_unref(labels->notes);
	g_clear_pointer(&labels->checks, pin_checks_free);
	g_free(labels);
}

static enum role role_of(const char *label)
{
	g_autoptr(GPtrArray) words = pin_words(label);
	const char *last = words->len ? words->pdata[words->len - 1] : "";
	const char *const *commit = STRV("commit", "rev", "revision");
	bool is_hash = g_strv_contains(STRV("hash", "sha", "sha1"), last);

	if (pin_has_word(label, STRV("checksum", "sum", "sha1sum", "shasum", "digest", "md5",
				     "sha256", "sha512", "fingerprint")) ||
	    (words->len > 1 && str_equal(words->pdata[words->len - 2], "tree") && is_hash))
		return ROLE_CHECKSUM;
	if ((is_hash || str_equal(last, "id")) &&
	    (pin_has_word(label, commit) || pin_has_word(label, STRV("git"))))
		return ROLE_COMMIT;
	if (g_strv_contains(commit, last) || g_strv_contains(STRV("ref", "head", "pin"), last) ||
	    (words->len && str_equal(words->pdata[0], "commit")))
		return ROLE_COMMIT;
	if (is_hash)
		return ROLE_HASH;
	return str_equal(last, "tag")                          ? ROLE_TAG
	       : str_equal(last, "branch")                     ? ROLE_BRANCH
	       : g_strv_contains(STRV("version", "ver"), last) ? ROLE_VERSION
							       : ROLE_NONE;
}

bool pin_label_says_commit(const char *label)
{
	return role_of(label) == ROLE_COMMIT;
}

char *pin_label_dependency(const char *label)
{
	g_autofree char *subject = pin_label_subject(label);
	g_autofree char *name = pin_without_words(
		subject, STRV("url", "urls", "uri", "repo", "repository", "remote", "site", "tar",
			      "tarball", "download", "branch", "ver", "fetch", "head"));
	g_autofree char *specific = pin_specific_name(name);

	return *specific && !g_strv_contains(STRV("base", "default", "target"), specific)
		       ? g_steal_pointer(&name)
		       : NULL;
}

bool pin_ref_is_plausible(const char *text)
{
	size_t length = strlen(text);

	return g_ascii_isalnum(*text) && length <= 100 && pin_known(text) &&
	       !text[strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "._+/-")] &&
	       !(str_is_hex(text, length) && (length == 32 || length > COMMIT_DIGITS));
}

/* In a file of versions, `engine=HASH` needs no more words. */
static enum role role_in_file(const char *path, const char *label, const char *value)
{
	enum role role = role_of(label);

	return role == ROLE_NONE && str_is_hex(value, COMMIT_DIGITS) &&
			       pin_has_word(pin_file_name(path),
					    STRV("versions", "pins", "commits", "revisions")) &&
			       !pin_has_word(label, STRV("key", "keys", "gpg", "token"))
		       ? ROLE_HASH
		       : role;
}

static void add_note(struct pin_labels *labels, const char *label, const char *value)
{
	bool is_url = strchr(value, ':');
	struct note note = {
		.role = is_url ? ROLE_NONE : role_in_file(labels->file->path, label, value),
		.is_repository = is_url && pin_known(value) && pin_url_is_repository(value),
		.is_download = is_url && pin_url_is_download(value),
	};

	if (!note.is_repository && !note.is_download &&
	    (note.role <= ROLE_CHECKSUM || !pin_ref_is_plausible(value)))
		return;
	note.label = g_strdup(label);
	note.value = g_strdup(value);
	note.dependency = pin_label_dependency(label);
	g_ptr_array_add(labels->notes, g_memdup2(&note, sizeof(note)));
}

void pin_labels_note(struct pin_labels *labels, const char *label, const GPtrArray *values)
{
	for (guint i = 0; i < values->len && labels->notes->len < MAX_NOTES; i++)
		if (strlen(label) <= MAX_LABEL_BYTES)
			add_note(labels, label, values->pdata[i]);
}

void pin_labels_note_clone(struct pin_labels *labels, const char *url)
{
	if (labels->notes->len < MAX_NOTES)
		add_note(labels, "", url);
}

void pin_labels_add_checks(struct pin_labels *labels)
{
	g_autoptr(GPtrArray) words = pin_words_of_sha1_checks(labels->file->text);

	for (guint i = 0; i < MIN(words->len, MAX_NOTES); i++) {
		const char *word = words->pdata[i];
		g_autofree char *dependency =
			role_of(word) == ROLE_HASH ? pin_label_dependency(word) : NULL;

		/* No hash is taken from X_SHA1 anyway, unless all says that it is a commit. */
		if (dependency && !strcasestr(word, "sha1") &&
		    !pin_has_word(word, STRV("url", "expected")))
			pin_text_add(labels->file, dependency, NULL, NULL, word)->checks_download =
				true;
	}
}

static bool is_beside(const struct note *note, const char *dependency)
{
	return str_equal(note->dependency, dependency);
}

bool pin_labels_is_checksum(struct pin_labels *labels, const char *label, const char *hash)
{
	enum role role = role_of(label);

	if (role != ROLE_HASH)
		return role == ROLE_CHECKSUM;
	g_autofree char *dependency = pin_label_dependency(label);
	bool beside_download =
		pin_has_word(label, STRV("url", "archive", "tarball", "zip", "file"));

	for (guint i = 0; i < labels->notes->len; i++) {
		const struct note *note = labels->notes->pdata[i];

		if (!is_beside(note, dependency))
			continue;
		if (note->is_repository || (note->is_download && strstr(note->value, hash)))
			return false;
		/* A URL whose revision is filled in later says nothing. */
		beside_download |= note->is_download && pin_known(note->value);
	}
	if (!labels->checks)
		labels->checks = pin_checks_new(labels->file->text);
	return beside_download || pin_checks_cover(labels->checks, label, dependency);
}

/* The repository that the file gives for the note's dependency, if it gives just one. */
static const char *repository_for(const struct pin_labels *labels, const struct note *note)
{
	const char *found = NULL;

	for (guint i = 0; i < labels->notes->len; i++) {
		const struct note *other = labels->notes->pdata[i];

		if (!other->is_repository || !is_beside(other, note->dependency))
			continue;
		if (found && !repo_url_same(found, other->value))
			return NULL;
		found = other->value;
	}
	return found;
}

/* The value of a note of this role about the same dependency, or NULL. */
static const char *value_beside(const struct pin_labels *labels, const struct note *note,
				enum role role)
{
	for (guint i = 0; i < labels->notes->len; i++) {
		const struct note *other = labels->notes->pdata[i];

		if (other->role == role && is_beside(other, note->dependency))
			return other->value;
	}
	return NULL;
}

/* The pin that one of the file's URLs makes of the note's hash, or NULL. */
static const struct tree_pin *use_in_url(const struct pin_labels *labels, const struct note *note)
{
	for (guint i = 0; i < labels->file->pins->len; i++) {
		const struct tree_pin *pin = labels->file->pins->pdata[i];

		if (pin->url && pin->commit && str_equal(pin->ref, note->value))
			return pin;
	}
	return NULL;
}

/* X_SHA1 beside X_VERSION is a release's checksum, but beside X_BRANCH it is a commit. */
static bool hash_is_commit(struct pin_labels *labels, const struct note *note)
{
	if (use_in_url(labels, note) || value_beside(labels, note, ROLE_BRANCH))
		return true;
	if (pin_labels_is_checksum(labels, note->label, note->value))
		return false;
	return repository_for(labels, note) ||
	       (!strcasestr(note->label, "sha1") && !value_beside(labels, note, ROLE_VERSION) &&
		!value_beside(labels, note, ROLE_TAG));
}

/* True if the variable holds a full hash in some other case. */
static bool stands_for_hash(const struct pin_labels *labels, const struct note *note)
{
	for (guint i = 0; i < labels->notes->len; i++) {
		const struct note *other = labels->notes->pdata[i];

		if (str_equal(other->label, note->label) && str_is_hex(other->value, COMMIT_DIGITS))
			return true;
	}
	return false;
}

static bool is_revision(struct pin_labels *labels, const struct note *note)
{
	if (note->role <= ROLE_CHECKSUM)
		return false;
	if (note->role == ROLE_HASH)
		return hash_is_commit(labels, note);
	return stands_for_hash(labels, note) || repository_for(labels, note) ||
	       (note->role == ROLE_COMMIT && strpbrk(note->value, G_CSET_a_2_z) &&
		strpbrk(note->value, G_CSET_DIGITS));
}

/* A commit makes the tag or branch beside it a remark. */
static bool is_outdone(const GPtrArray *revisions, const struct note *note)
{
	for (guint i = 0; !str_is_hex(note->value, COMMIT_DIGITS) && i < revisions->len; i++) {
		const struct note *other = revisions->pdata[i];

		if (other->role > note->role && is_beside(other, note->dependency))
			return true;
	}
	return false;
}

/* For a label that names nothing: "engine" in engine.wrap or deps/engine/revision.bzl. */
static char *name_by_path(const char *path)
{
	const char *name = pin_file_name(path);

	if (g_str_has_suffix(name, ".wrap") || g_str_has_suffix(name, ".version"))
		return g_strndup(name, strrchr(name, '.') - name);
	g_autofree char *stem = g_strndup(path, name - path + strcspn(name, "."));

	return pin_path_vendored_name(stem);
}

static void add_pin(const struct pin_labels *labels, const struct note *note)
{
	const struct tree_pin *use = use_in_url(labels, note);
	const char *url = use ? use->url : repository_for(labels, note);
	g_autofree char *name = g_strdup(note->dependency) ?: name_by_path(labels->file->path);

	if (!name && !url)
		return;
	struct tree_pin *pin = pin_text_add(labels->file, name, url, note->value, note->label);

	pin->unlisted = use != NULL;
	if (pin->commit)
		pin->resolves = g_strdup(value_beside(labels, note, ROLE_TAG)
						 ?: value_beside(labels, note, ROLE_BRANCH));
}

void pin_labels_add_pins(struct pin_labels *labels)
{
	g_autoptr(GPtrArray) revisions = g_ptr_array_new();

	for (guint i = 0; i < labels->notes->len; i++)
		if (is_revision(labels, labels->notes->pdata[i]))
			g_ptr_array_add(revisions, labels->notes->pdata[i]);
	for (guint i = 0; i < revisions->len; i++)
		if (!is_outdone(revisions, revisions->pdata[i]))
			add_pin(labels, revisions->pdata[i]);
	/* A repository's revision may be in another file. */
	for (guint i = 0; i < labels->notes->len; i++) {
		const struct note *note = labels->notes->pdata[i];

		if (note->is_repository && *note->label)
			pin_text_add(labels->file, note->dependency, note->value, NULL,
				     note->label);
	}
	pin_labels_add_checks(labels);
}
