#include "upstream/pins/pins.h"

#include "base/report.h"
#include "base/str.h"
#include "upstream/git/repo.h"
#include "upstream/pins/settle.h"

static bool check_requires(struct pin_work *work, struct pin *pin, enum pins_purpose purpose,
			   GError **error)
{
	g_autoptr(GError) failure = NULL;

	if (purpose == PINS_TO_RENDER || pin_check_requires(work, pin, &failure))
		return true;
	if (purpose == PINS_TO_BUILD || error_is(failure, ERR_CANCELLED))
		return fail_with(error, &failure);
	report_warning("%.*s", (int)strcspn(failure->message, "\n"), failure->message);
	return true;
}

static bool take_missing_from_parent(struct pin_work *work, struct pin *pin, GError **error)
{
	g_autofree char *written = g_strdup(pin->commit);

	if (pin->commit && pin->url)
		return true;
	if (!pin_follow_parent(work, pin, error))
		return false;
	if (written)
		pin_set_commit(pin, g_steal_pointer(&written));
	return true;
}

static bool complete(struct pin_work *work, struct pin *pin, enum pins_purpose purpose,
		     GError **error)
{
	if (!pin->commit && !pin->parent)
		return fail_unpinned(error, pin);
	return take_missing_from_parent(work, pin, error) &&
	       pin_fill_in(work, pin, purpose == PINS_TO_RENDER, error) &&
	       (purpose != PINS_TO_BUILD || !pin->parent || pin_check_parent(work, pin, error)) &&
	       check_requires(work, pin, purpose, error);
}

bool pins_complete(struct versions_file *file, enum pins_purpose purpose, GError **error)
{
	g_autoptr(RepoPool) repos = repo_pool_new();
	g_autoptr(GPtrArray) pins = pins_parents_first(file);
	struct pin_work work = { file, repos };

	for (unsigned i = 0; i < pins->len; i++)
		if (!complete(&work, pins->pdata[i], purpose, error))
			return false;
	return true;
}

static void set_variant_value(struct text_map *values, const struct pin *pin, const char *suffix,
			      const char *value)
{
	g_autofree char *key = g_strdelimit(g_strconcat(pin->name, suffix, NULL), "-", '_');

	text_map_set(values, key, value);
}

struct text_map *pins_variant_values(const struct versions_file *file)
{
	struct text_map *values = text_map_new();

	for (unsigned i = 0; file && i < file->pins->len; i++) {
		const struct pin *pin = file->pins->pdata[i];
		g_autofree char *url = pin_public_url(file, pin);

		set_variant_value(values, pin, "_url", url);
		set_variant_value(values, pin, "_commit", pin->commit);
		set_variant_value(values, pin, "_version", pin->version);
	}
	return values;
}

bool pins_set(struct versions_file *file, struct pin *pin, const char *rev, const char *version,
	      GError **error)
{
	g_autoptr(RepoPool) repos = repo_pool_new();
	g_autoptr(GPtrArray) followers = pin_followers(file, pin);
	struct pin_work work = { file, repos };

	if (!pin->url && !pins_complete(file, PINS_TO_RENDER, error))
		return false;
	struct repo *repo = pin_repo(&work, pin, error);
	char *commit = repo ? repo_resolve(repo, rev, error) : NULL;

	if (!commit)
		return fail_pin(error, pin, "url");
	pin_set_commit(pin, commit);
	if (version)
		str_replace(&pin->version, g_strdup(version));
	for (unsigned i = 0; i < followers->len; i++)
		pin_set_commit(followers->pdata[i], NULL);
	return true;
}
