#include "channel/s3/aws_settings.h"

#include "base/fs.h"
#include "base/http/credentials.h"
#include "base/str.h"
#include "base/text_file.h"

static const struct service_names {
	const char *name, *endpoint_key;
	const char *endpoint_variables[4];
} services[] = {
	[AWS_S3] = { "s3",
		     "s3.endpoint_url",
		     { "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "S3_ENDPOINT_URL" } },
	[AWS_STS] = { "sts", "sts.endpoint_url", { "AWS_ENDPOINT_URL_STS", "AWS_ENDPOINT_URL" } },
};

/* The section [KIND NAME] while it is being read. */
struct section {
	const char *kind, *name;
	struct text_map *settings;
	bool found;
	const char *outer; /* the last key, if it had no value: deeper lines are nested in it */
	size_t outer_indent;
};

const char *aws_profile_name(void)
{
	const char *name = g_getenv("AWS_PROFILE");

	return str_empty(name) ? "default" : name;
}

static bool opens_section(const char *line, const struct section *section)
{
	g_autofree char *title = g_strstrip(g_strndup(line + 1, strcspn(line + 1, "]")));
	g_autofree char *kind = g_strconcat(section->kind, " ", NULL);

	if (!g_str_has_prefix(title, kind))
		return str_equal(section->kind, "profile") && str_equal(title, section->name);
	const char *name = g_strchug(title + strlen(kind));
	/* `aws configure` quotes a name that has a space. */
	g_autofree char *unquoted = g_shell_unquote(name, NULL);

	return str_equal(name, section->name) || str_equal(unquoted, section->name);
}

static void read_setting(char *line, size_t indent, struct section *section)
{
	char *sign = strpbrk(line, "=:");

	if (!sign)
		return;
	*sign = '\0';
	const char *name = g_strstrip(line), *value = g_strstrip(sign + 1);
	bool nested = section->outer && indent > section->outer_indent;
	g_autofree char *full = nested ? g_strjoin(".", section->outer, name, NULL) : NULL;
	g_autofree char *key = g_ascii_strdown(nested ? full : name, -1);

	/* A services section has settings only under the name of a service. */
	if (*value && (nested || !str_equal(section->kind, "services")))
		text_map_set(section->settings, key, value);
	if (!nested) {
		section->outer = *value ? NULL : name;
		section->outer_indent = indent;
	}
}

static bool read_section(const char *path, struct section *section, GError **error)
{
	if (!fs_exists(path))
		return true;
	g_autofree char *text = text_read(path, CREDENTIALS_MAX_BYTES, error);

	if (!text)
		return false;
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	bool inside = false;

	for (char **line = lines; *line; line++) {
		size_t indent = strspn(*line, " \t");
		char first = *g_strstrip(*line);

		if (first == '[') {
			inside = opens_section(*line, section);
			section->outer = NULL;
		} else if (inside && first != '#' && first != ';') {
			read_setting(*line, indent, section);
		}
		section->found |= inside;
	}
	return true;
}

static bool read_services(const char *config, struct text_map *settings, GError **error)
{
	g_autofree char *name = g_strdup(text_map_get(settings, "services"));
	struct section section = { "services", name, settings };

	if (!name)
		return true;
	return read_section(config, &section, error) &&
	       (section.found ||
		fail(error, ERR_INVALID,
		     "the AWS profile '%s' names the section [services %s], which is not in %s",
		     aws_profile_name(), name, config));
}

struct text_map *aws_profile_read(GError **error)
{
	g_autofree char *config = credentials_file_path("AWS_CONFIG_FILE", ".aws/config");
	g_autofree char *keys =
		credentials_file_path("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials");
	g_autoptr(TextMap) settings = text_map_new();
	struct section profile = { "profile", aws_profile_name(), settings };

	if (!read_section(config, &profile, error) || !read_section(keys, &profile, error))
		return NULL;
	if (!profile.found && !str_equal(profile.name, "default"))
		return or_null(
			fail(error, ERR_INVALID,
			     "$AWS_PROFILE is '%s', but the AWS config and credentials files "
			     "have no such profile",
			     profile.name));
	return read_services(config, settings, error) ? g_steal_pointer(&settings) : NULL;
}

char *aws_setting(const struct text_map *profile, const char *const *variables, const char *key)
{
	char *value = credentials_from_variables(variables);

	return value ? value : g_strdup(text_map_get(profile, key));
}

char *aws_endpoint(const struct text_map *profile, enum aws_service service)
{
	g_autofree char *ignore = aws_setting(profile, STRV("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"),
					      "ignore_configured_endpoint_urls");

	/* That speaks only of AWS's own settings, and rattler's variable is not one of them. */
	if (ignore && g_ascii_strcasecmp(ignore, "true") == 0)
		return service == AWS_S3 ? credentials_from_variables(STRV("S3_ENDPOINT_URL"))
					 : NULL;
	char *url = aws_setting(profile, services[service].endpoint_variables,
				services[service].endpoint_key);

	return url ? url : g_strdup(text_map_get(profile, "endpoint_url"));
}

char *aws_host(enum aws_service service, const char *region)
{
	return g_strdup_printf("%s.%s.amazonaws.com%s", services[service].name, region,
			       g_str_has_prefix(region, "cn-") ? ".cn" : "");
}

char *aws_ca_bundle(const struct text_map *profile)
{
	return aws_setting(profile, STRV("AWS_CA_BUNDLE"), "ca_bundle");
}
