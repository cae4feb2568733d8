#include "upstream/git/promisor.h"

#include <unistd.h>

#include "base/repo_url.h"
#include "base/str.h"

#define ACCESS_KEYS "^(http\\..+|credential\\..+|url\\..+|core\\.sshcommand)$"

static char *remote_setting(const struct repo *clone, const char *remote, const char *key)
{
	g_autofree char *name = g_strdup_printf("remote.%s.%s", remote, key);

	return libgit_setting(clone->handle, name);
}

/* libgit2 1.5 can match the names itself, but leaks memory for each one that does not match. */
static int note_promisor(const git_config_entry *entry, void *names)
{
	static GRegex *pattern;
	g_autofree char *name =
		str_capture_ascii(&pattern, "^remote\\.(.+)\\.promisor$", entry->name);
	int is_set = 0;

	if (name && git_config_parse_bool(&is_set, entry->value) == 0 && is_set)
		strings_add_unique(names, name);
	return 0;
}

static GPtrArray *promisor_names(const struct repo *clone)
{
	GPtrArray *names = strings_new();
	g_autoptr(git_config) config = NULL;
	g_autofree char *first = libgit_setting(clone->handle, "extensions.partialclone");

	if (first)
		strings_add(names, first);
	if (git_repository_config_snapshot(&config, clone->handle) == 0)
		git_config_foreach(config, note_promisor, names);
	return names;
}

void promisors_read(struct repo *repo, const struct repo *clone)
{
	g_autoptr(GPtrArray) names = promisor_names(clone);
	g_autofree char *folder = repo_url_local_path(clone->url);

	repo->is_partial =
		names->len ||
		libgit_has_pack_file(git_repository_commondir(clone->handle), ".promisor");
	for (guint i = 0; i < names->len; i++) {
		g_autofree char *url = remote_setting(clone, names->pdata[i], "url");
		g_autofree char *filter =
			remote_setting(clone, names->pdata[i], "partialclonefilter");

		repo->lacks_trees |= filter && strstr(filter, "tree");
		if (!str_empty(url))
			g_ptr_array_add(repo->promisors, repo_url_locate(url, folder));
	}
}

static bool is_ours(const char *folder, const char *name)
{
	g_autofree char *path = path_join(folder, name);
	struct stat info;

	return lstat(path, &info) == 0 && info.st_uid == geteuid();
}

static int copy_setting(const git_config_entry *entry, void *copy)
{
	/* No value matches this, so each is added to those that its key has. */
	static const char nothing[] = "a^";
	static GRegex *pattern;
	g_autoptr(GMatchInfo) match = str_match_ascii(&pattern, ACCESS_KEYS, entry->name);

	return !match ? 0
		      : git_config_set_multivar(copy, entry->name, nothing, entry->value ?: "true");
}

bool promisors_write_access(const struct repo *clone, const char *path)
{
	const char *common = git_repository_commondir(clone->handle);
	g_autoptr(git_config) all = NULL;
	g_autoptr(git_config) own = NULL;
	g_autoptr(git_config) copy = NULL;

	return is_ours(common, ".") && is_ours(common, "config") &&
	       is_ours(git_repository_path(clone->handle), ".") &&
	       git_repository_config(&all, clone->handle) == 0 &&
	       git_config_open_level(&own, all, GIT_CONFIG_LEVEL_LOCAL) == 0 &&
	       git_config_open_ondisk(&copy, path) == 0 &&
	       git_config_foreach(own, copy_setting, copy) == 0 && fs_exists(path);
}
