#include "run/sandbox/view.h"

#include "base/fs.h"
#include "base/settings.h"
#include "base/str.h"

/* What is not listed is not there: /run, /var, /mnt and other users' homes, for example. */
static const char *const system_folders[] = { "/usr",       "/bin",       "/sbin", "/lib", "/lib32",
					      "/lib64",     "/libx32",    "/etc",  "/opt", "/sys",
					      "/nix/store", "/gnu/store", NULL };

struct rule {
	char *path;
	enum view_access access;
	char *target; /* for a path that leads through a link: where it ends */
};

static void rule_clear(void *data)
{
	struct rule *rule = data;

	g_free(rule->path);
	g_free(rule->target);
}

static void add_rule(GArray *rules, const char *path, enum view_access access, const char *target)
{
	struct rule rule = { g_strdup(path), access, g_strdup(target) };

	g_array_append_val(rules, rule);
}

static GArray *rules_new(void)
{
	GArray *rules = g_array_new(false, false, sizeof(struct rule));

	g_array_set_clear_func(rules, rule_clear);
	return rules;
}

static const struct rule *rule_at(const GArray *rules, guint index)
{
	return &g_array_index(rules, struct rule, index);
}

void view_add(struct view *view, const char *path, enum view_access access)
{
	if (path && g_path_is_absolute(path))
		add_rule(view->rules, path, access, NULL);
}

void view_add_all(struct view *view, const char *const *paths, enum view_access access)
{
	for (; paths && *paths; paths++)
		view_add(view, *paths, access);
}

struct view *view_new(const char *own)
{
	struct view *view = g_new(struct view, 1);
	g_autofree char *cache = settings_cache_dir(NULL);

	*view = (struct view){ .own = g_strdup(own), .rules = rules_new() };
	view_add_all(view, system_folders, VIEW_READABLE);
	view_add_all(view, STRV("/tmp", "/var/tmp", g_get_home_dir()), VIEW_PRIVATE);
	view_add(view, cache, VIEW_HIDDEN);
	view_add(view, own, VIEW_WRITABLE);
	return view;
}

struct view *view_copy(const struct view *view)
{
	struct view *copy = g_new(struct view, 1);

	*copy = (struct view){ g_strdup(view->own), view->network, rules_new() };
	for (guint i = 0; i < view->rules->len; i++)
		view_add(copy, rule_at(view->rules, i)->path, rule_at(view->rules, i)->access);
	return copy;
}

void view_free(struct view *view)
{
	if (!view)
		return;
	g_free(view->own);
	g_array_unref(view->rules);
	g_free(view);
}

/* Whether it holds much besides programs, as a home does, and every folder around one. */
static bool is_general(const char *folder)
{
	g_autofree char *real = path_resolve(folder);

	for (const char *const *inner = STRV(g_get_home_dir(), g_get_user_data_dir(),
					     g_get_tmp_dir(), "/tmp", "/var/tmp");
	     *inner; inner++) {
		g_autofree char *real_inner = path_resolve(*inner);

		if (path_within(real_inner, real))
			return true;
	}
	return str_equal(real, "/");
}

static bool is_installation(const char *folder)
{
	for (const char *const *mark = STRV("conda-meta", "lib", "lib64", "libexec"); *mark;
	     mark++) {
		g_autofree char *path = path_join(folder, *mark);

		if (fs_is_dir(path))
			return !is_general(folder);
	}
	return false;
}

void view_add_programs(struct view *view, const char *search)
{
	g_auto(GStrv) folders = g_strsplit(search ?: "", ":", -1);

	for (char **folder = folders; *folder; folder++) {
		if (!g_path_is_absolute(*folder) || is_general(*folder))
			continue;
		g_autofree char *real = path_resolve(*folder);
		g_autofree char *parent = g_path_get_dirname(real);

		view_add(view, *folder, VIEW_READABLE);
		if ((g_str_has_suffix(real, "bin") || g_str_has_suffix(real, "/shims")) &&
		    is_installation(parent))
			view_add(view, parent, VIEW_READABLE);
	}
}

/* Outer folders first, and for one path the rule that wins. */
static int compare_rules(const void *a, const void *b)
{
	const struct rule *left = a, *right = b;

	return strcmp(left->path, right->path) ?: (int)right->access - (int)left->access;
}

/* The rules for what exists, in order. Each is about a real path, or is a link to one. */
static GArray *resolve_rules(const GArray *given, GError **error)
{
	g_autoptr(GArray) rules = rules_new();

	for (guint i = 0; i < given->len; i++) {
		const struct rule *rule = rule_at(given, i);
		g_autofree char *named = g_canonicalize_filename(rule->path, NULL);
		g_autofree char *real = path_resolve(rule->path);

		if (rule->access == VIEW_WRITABLE && !fs_exists(real) && !fs_make_dirs(real, error))
			return NULL;
		if (!g_file_test(real, G_FILE_TEST_EXISTS) || str_equal(real, "/") ||
		    (rule->access == VIEW_PRIVATE && !fs_is_dir(real)))
			continue;
		add_rule(rules, real, rule->access, NULL);
		if (rule->access != VIEW_HIDDEN && !str_equal(named, real))
			add_rule(rules, named, VIEW_READABLE, real);
	}
	g_array_sort(rules, compare_rules);
	return g_steal_pointer(&rules);
}

/* The nearest of the rules before this one that covers its path, or NULL. */
static const struct rule *rule_around(const GArray *rules, guint index)
{
	const struct rule *around = NULL;

	for (guint i = 0; i < index; i++)
		if (path_within(rule_at(rules, index)->path, rule_at(rules, i)->path))
			around = rule_at(rules, i);
	return around;
}

static bool changes_anything(const struct rule *rule, const struct rule *around)
{
	bool is_seen = around && around->access >= VIEW_READABLE;

	if (around && (around->target || str_equal(around->path, rule->path)))
		return false;
	if (rule->access == VIEW_HIDDEN)
		return is_seen;
	return rule->access == VIEW_PRIVATE || !is_seen || rule->access > around->access;
}

/* `last` takes what must wait until all that lies inside has been put there. */
static void spell_rule(const struct rule *rule, GPtrArray *words, GPtrArray *last)
{
	const char *path = rule->path;

	if (rule->target) {
		strings_add_all(words, STRV("--symlink", rule->target, path));
	} else if (rule->access == VIEW_WRITABLE) {
		strings_add_all(words, STRV("--bind", path, path));
	} else if (rule->access == VIEW_READABLE) {
		/* A launcher may have taken us to a machine that lacks it. */
		strings_add_all(words, STRV("--ro-bind-try", path, path));
	} else if (!fs_is_dir(path)) {
		strings_add_all(words, STRV("--ro-bind", "/dev/null", path));
	} else {
		strings_add_all(words, STRV("--tmpfs", path));
		if (rule->access == VIEW_HIDDEN)
			strings_add_all(last, STRV("--remount-ro", path));
	}
}

bool view_spell(const struct view *view, GPtrArray *words, GError **error)
{
	g_autoptr(GArray) rules = resolve_rules(view->rules, error);
	g_autoptr(GPtrArray) last = strings_new();

	if (!rules)
		return false;
	for (guint i = 0; i < rules->len;)
		if (changes_anything(rule_at(rules, i), rule_around(rules, i)))
			spell_rule(rule_at(rules, i++), words, last);
		else
			g_array_remove_index(rules, i);
	strings_add_all(words, strings_vector(last));
	strings_add_all(words, STRV("--remount-ro", "/"));
	return true;
}
