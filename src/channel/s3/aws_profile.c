#include "channel/s3/aws_profile.h"

#include "base/fs.h"
#include "base/http/credentials.h"
#include "base/str.h"

const char *aws_profile_name(void)
{
	const char *name = g_getenv("AWS_PROFILE");

	return str_empty(name) ? "default" : name;
}

static bool opens_profile(const char *line, const char *name)
{
	g_autofree char *title = g_strstrip(g_strndup(line + 1, strcspn(line + 1, "]")));

	return str_equal(g_str_has_prefix(title, "profile ") ? g_strchug(title + 8) : title, name);
}

static void read_setting(char *line, json_t *settings)
{
	char *sign = strchr(line, '=');

	if (!sign)
		return;
	g_autofree char *key = g_strstrip(g_ascii_strdown(line, sign - line));

	if (*g_strstrip(sign + 1))
		json_set_text(settings, key, sign + 1);
}

/* Sets *found if the file has the profile. */
static bool read_file(const char *variable, const char *in_home, json_t *settings, bool *found,
		      GError **error)
{
	g_autofree char *path = credentials_file_path(variable, in_home);

	if (!fs_exists(path))
		return true;
	g_autofree char *text = fs_read(path, CREDENTIALS_MAX_BYTES, NULL, error);

	if (!text)
		return false;
	g_auto(GStrv) lines =
		g_strsplit(text + (g_str_has_prefix(text, "\uFEFF") ? 3 : 0), "\n", -1);
	bool inside = false;

	for (char **line = lines; *line; line++) {
		char first = *g_strstrip(*line);

		if (first == '[')
			inside = opens_profile(*line, aws_profile_name());
		else if (inside && first != '#' && first != ';')
			read_setting(*line, settings);
		*found |= inside;
	}
	return true;
}

json_t *aws_profile_read(GError **error)
{
	g_autoptr(json_t) settings = json_object();
	bool found = str_equal(aws_profile_name(), "default");

	if (!read_file("AWS_CONFIG_FILE", ".aws/config", settings, &found, error) ||
	    !read_file("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials", settings, &found, error))
		return NULL;
	if (!found)
		return or_null(
			fail(error, ERR_INVALID,
			     "$AWS_PROFILE is '%s', but the AWS config and credentials files "
			     "have no such profile",
			     aws_profile_name()));
	return g_steal_pointer(&settings);
}
