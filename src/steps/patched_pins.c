#include "steps/patched_pins.h"

#include "base/cancel.h"
#include "base/repo_url.h"
#include "base/report.h"
#include "base/str.h"
#include "steps/workspace.h"
#include "upstream/pins/pins.h"
#include "upstream/pins/settle.h"

struct search {
	const struct versions_file *versions;
	struct source_resolver *resolver;
	const char *root;
	const struct pin *pin;
};

/* Told from the recipe alone, so that other outputs' repositories need not be fetched. */
static bool may_be_pin(const struct search *search, const struct source_spec *spec,
		       const struct pin *pin)
{
	g_autofree char *url = pin_public_url(search->versions, pin);

	if (spec->kind != SOURCE_GIT)
		return spec->kind == SOURCE_PATH;
	return (spec->rev && g_str_has_prefix(pin->commit, spec->rev)) ||
	       (spec->address &&
		(repo_url_is_local(spec->address) || repo_url_same(spec->address, url)));
}

static bool may_change_parent(const struct search *search, const GPtrArray *specs)
{
	for (guint i = 0; i < specs->len; i++) {
		const struct source_spec *spec = specs->pdata[i];

		if ((spec->kind == SOURCE_PATH || spec->patches->len || i + 1 < specs->len ||
		     search->pin->parent->applies_patches) &&
		    may_be_pin(search, spec, search->pin->parent))
			return true;
	}
	return false;
}

static bool add_sources(GPtrArray *all, const struct search *search, const struct output *output)
{
	struct source_owner recipe = { output->recipe_name, output->recipe_path,
				       output->recipe_dir };
	g_autoptr(GPtrArray) sources =
		sources_resolve(search->resolver, output->recipe->sources, &recipe, NULL);

	/* The resolver keeps them. */
	if (sources)
		g_ptr_array_extend(all, sources, NULL, NULL);
	return sources != NULL;
}

/* NULL on any fault, which is reported if the output is built. */
static GPtrArray *followed_by(const struct search *search, const struct output *output)
{
	g_autoptr(GPtrArray) specs = g_ptr_array_new();
	g_autoptr(GPtrArray) sources = g_ptr_array_new();

	if (output->staging)
		g_ptr_array_extend(specs, output->staging->recipe->sources, NULL, NULL);
	g_ptr_array_extend(specs, output->recipe->sources, NULL, NULL);
	if (!may_change_parent(search, specs) ||
	    (output->staging && !add_sources(sources, search, output->staging)) ||
	    !add_sources(sources, search, output) || !workspace_prepare_root(search->root, NULL))
		return NULL;
	return sources_followed(search->resolver, sources, search->root, NULL);
}

static bool is_news(const struct pin *pin, const struct pin_entry *entry)
{
	if (!entry || (pin->given && !str_equal(entry->commit, pin->commit)))
		return false;
	return !str_equal(entry->commit, pin->entry->commit) ||
	       !str_equal(entry->url, pin->entry->url) ||
	       !pin_entries_have_same_patches(entry, pin->entry);
}

static struct pin_entry *changed_entry(const struct search *search, const struct output *output)
{
	g_autoptr(GPtrArray) list = followed_by(search, output);

	for (guint i = 0; list && i < list->len; i++) {
		const struct followed *followed = list->pdata[i];

		if (followed->pin == search->pin && is_news(search->pin, followed->entry))
			return pin_entry_ref(followed->entry);
	}
	return NULL;
}

static bool follow_one(struct versions_file *versions, struct pin *pin, const struct search *search,
		       const GPtrArray *outputs)
{
	for (guint i = 0; pin->entry && !pin->patched && i < outputs->len; i++) {
		const struct output *output = outputs->pdata[i];
		g_autoptr(PinEntry) entry = changed_entry(search, output);

		if (!entry)
			continue;
		if (!str_equal(entry->commit, pin->commit))
			report_info("pin %s: %s, for this run only, as the source of %s changes %s",
				    pin->name, entry->commit, output->name, entry->path);
		pins_take_patched(versions, pin, entry);
		return true;
	}
	return false;
}

bool patched_pins_follow(struct versions_file *versions, struct source_resolver *resolver,
			 const GPtrArray *outputs, const char *build_root, bool *moved,
			 GError **error)
{
	g_autoptr(GPtrArray) pins = pins_parents_first(versions);
	g_autofree char *root = workspace_root(build_root);

	*moved = false;
	for (guint i = 0; !*moved && i < pins->len; i++)
		*moved = follow_one(versions, pins->pdata[i],
				    &(struct search){ versions, resolver, root, pins->pdata[i] },
				    outputs);
	return cancel_check(error);
}

static bool check_followed(const struct followed *followed, GError **error)
{
	const struct pin *pin = followed->pin;
	const struct pin_entry *entry = followed->entry;

	if (!entry)
		return true;
	if (!str_equal(entry->commit, pin->commit))
		fail(error, ERR_INVALID, "%s of its %s pins %s at %s, but this run has %s",
		     entry->path, pin->from, pin->name, entry->commit, pin->commit);
	else if (pin->applies_patches &&
		 !pin_entries_have_same_patches(entry, pin_current_entry(pin)))
		fail(error, ERR_INVALID,
		     "%s of its %s lists other patches for %s than this run applies", entry->path,
		     pin->from, pin->name);
	else
		return true;
	if (pin->given)
		return fail_hint(
			error,
			"in place of --variant, change %s with a patch in the recipe, which "
			"pin %s follows",
			entry->path, pin->name);
	return fail_hint(
		error,
		"every output that has %s must get the same %s, so give them all the patch "
		"that changes it; pin %s follows that",
		pin->from, entry->path, pin->name);
}

/* Such a source would take the pin's new version, and lose its tie. */
static bool check_not_left_behind(const struct pin *pin, const GPtrArray *sources, GError **error)
{
	const struct source *behind = NULL;

	for (guint i = 0; pin->before && i < sources->len; i++) {
		const struct source *source = sources->pdata[i];

		if (source->pin == pin)
			return true;
		if (!source->pin && source->commit &&
		    str_equal(source->commit, pin->before->commit))
			behind = source;
	}
	if (!behind)
		return true;
	g_autofree char *key = pin_variant_key(pin, "_commit");

	fail_at(error, behind->spec->where.address,
		"this run has pin %s at %s, but this source stays at %s", pin->name, pin->commit,
		behind->commit);
	return fail_hint(error, "make it a git source with `rev: ${{ %s }}`", key);
}

bool patched_pins_check(const struct versions_file *versions, const GPtrArray *sources,
			const GPtrArray *followed, GError **error)
{
	for (guint i = 0; i < followed->len; i++)
		if (!check_followed(followed->pdata[i], error))
			return false;
	for (guint i = 0; versions && i < versions->pins->len; i++)
		if (!check_not_left_behind(versions->pins->pdata[i], sources, error))
			return false;
	return true;
}
