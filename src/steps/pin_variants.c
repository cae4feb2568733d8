#include "steps/pin_variants.h"

#include "base/repo_url.h"
#include "base/report.h"
#include "base/str.h"
#include "recipe/output/variant.h"
#include "upstream/pins/settle.h"

/* What a KEY=VALUE gives this key of the pin, or NULL. */
static const char *value_for(const char *override, const struct pin *pin, const char *suffix)
{
	g_autofree char *written = g_strndup(override, strcspn(override, "="));
	g_autofree char *key = variant_key_normalise(written);
	g_autofree char *wanted = pin_variant_key(pin, suffix);
	const char *value = strchr(override, '=');

	return value && value[1] && str_equal(key, wanted) ? value + 1 : NULL;
}

static const char *last_value(const struct build_options *options, const struct pin *pin,
			      const char *suffix)
{
	const char *value = NULL;

	for (const char *const *text = options->render.variant_overrides; text && *text; text++)
		value = value_for(*text, pin, suffix) ?: value;
	return value;
}

static bool set_pin(struct versions_file *versions, struct pin *pin,
		    const struct build_options *options, const char *folder, GError **error)
{
	const char *rev = last_value(options, pin, "_commit");
	const char *url = last_value(options, pin, "_url");
	g_autofree char *location = url ? repo_url_locate(url, folder) : NULL;

	if (strchr(rev, ',') || (url && strchr(url, ','))) {
		fail(error, ERR_INVALID,
		     "--variant gives pin %s several values, but a run has one commit of each pin",
		     pin->name);
		return fail_hint(error, "build once for each, with an --output-dir of its own");
	}
	if (str_equal(rev, pin->commit))
		return pin->given = true;
	if (!pins_set(versions, pin, &(struct pin_choice){ rev, location }, error))
		return fail_context(error, "--variant");
	report_info("pin %s: %s, for this run only", pin->name, pin->commit);
	return true;
}

/* A version names no commit, so nothing can follow it. */
static bool check_version(const struct pin *pin, const struct build_options *options,
			  GError **error)
{
	const char *version = last_value(options, pin, "_version");
	g_autofree char *key = pin_variant_key(pin, "_commit");
	g_autoptr(GError) fault = NULL;

	if (!version || !pin->version || str_equal(version, pin->version))
		return true;
	fail(&fault, ERR_FAILED,
	     "--variant gives pin %s the version %s, but its commit stays " SHORT_COMMIT
	     ", which is %s",
	     pin->name, version, pin->commit, pin->version);
	fail_hint(&fault, "to build another commit, give --variant %s=REV", key);
	if (options->strict)
		return fail_with(error, &fault);
	report_warning("%s", fault->message);
	return true;
}

static const struct pin *pin_set_by(const char *override, const struct versions_file *versions)
{
	for (guint i = 0; versions && i < versions->pins->len; i++)
		if (value_for(override, versions->pins->pdata[i], "_commit"))
			return versions->pins->pdata[i];
	return NULL;
}

GPtrArray *pin_variants_apply(struct versions_file *versions, const struct build_options *options,
			      enum pins_purpose purpose, const char *folder, GError **error)
{
	g_autoptr(GPtrArray) pins = versions ? pins_parents_first(versions) : g_ptr_array_new();
	g_autoptr(GPtrArray) others = strings_new();

	for (guint i = 0; i < pins->len; i++) {
		struct pin *pin = pins->pdata[i];

		if (last_value(options, pin, "_commit") &&
		    (!set_pin(versions, pin, options, folder, error) ||
		     !pins_complete(versions, purpose, error)))
			return NULL;
		if (!check_version(pin, options, error))
			return NULL;
	}
	for (const char *const *text = options->render.variant_overrides; text && *text; text++)
		if (!pin_set_by(*text, versions))
			strings_add(others, *text);
	return g_steal_pointer(&others);
}

static bool is_version_tag(const struct pin *pin, const char *rev)
{
	g_autoptr(Description) description = pin_description(pin);
	const char *name = g_str_has_prefix(rev, "refs/tags/") ? rev + strlen("refs/tags/") : rev;

	return description && !description->distance && str_equal(description->tag, name);
}

GPtrArray *pin_variants_resolved(const struct versions_file *versions,
				 const struct build_options *options)
{
	GPtrArray *resolved = strings_new();

	for (const char *const *text = options->render.variant_overrides; text && *text; text++) {
		const struct pin *pin = pin_set_by(*text, versions);

		if (pin && !is_version_tag(pin, value_for(*text, pin, "_commit")))
			strings_addf(resolved, "%.*s=%s", (int)strcspn(*text, "="), *text,
				     pin->commit);
		else
			strings_add(resolved, *text);
	}
	return resolved;
}
