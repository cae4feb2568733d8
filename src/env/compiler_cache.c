#include "env/compiler_cache.h"

#include "base/fs.h"
#include "base/secret_set.h"
#include "base/settings.h"
#include "base/str.h"

#define MAX_STATS_BYTES (256 << 20)
/* A variable with this before its name is for sccache's server, and not for the script. */
#define FOR_SERVER "pkgtool_server_"

struct compiler_cache {
	bool is_sccache;
	char *program; /* its path */
	char *folder;
	char *stats_path;
};

/*
 * Stand-ins for the compilers lead PATH, which reaches every build system and keeps $CC one word.
 * The launcher catches compilers that CMake or cargo know by another path, and lets a stand-in
 * pass so that nothing is wrapped twice.
 */
static const char wire_compilers[] =
	"pkgtool_wrap() {\n"
	"\tlocal real stand_in=$pkgtool_folder/bin/${1##*/}\n"
	"\treal=$(type -P \"$1\") || return 0\n"
	"\tprintf '#!/usr/bin/env bash\\nexec %q %q \"$@\"\\n' \"$pkgtool_cache\" \"$real\" "
	">\"$stand_in\"\n"
	"}\n"
	"for pkgtool_name in cc c++ gcc g++ clang clang++ $pkgtool_more \"${CC-}\" \"${CXX-}\"; "
	"do\n"
	"\tpkgtool_wrap \"$pkgtool_name\"\n"
	"done\n"
	"for pkgtool_name in CC CXX; do\n"
	"\tpkgtool_path=${!pkgtool_name-}\n"
	"\tif [[ $pkgtool_path == */* && -f $pkgtool_folder/bin/${pkgtool_path##*/} ]]; then\n"
	"\t\texport \"$pkgtool_name=$pkgtool_folder/bin/${pkgtool_path##*/}\"\n"
	"\tfi\n"
	"done\n"
	"printf '#!/usr/bin/env bash\\n[[ $(type -P \"$1\") != %q/* ]] || exec \"$@\"\\n"
	"exec %q \"$@\"\\n' \\\n"
	"\t\"$pkgtool_folder/bin\" \"$pkgtool_cache\" >\"$pkgtool_folder/launcher\"\n"
	"chmod -R +x \"$pkgtool_folder/launcher\" \"$pkgtool_folder/bin\"\n"
	"export PATH=\"$pkgtool_folder/bin:$PATH\"\n"
	"export CMAKE_{C,CXX,CUDA}_COMPILER_LAUNCHER=\"$pkgtool_folder/launcher\"\n";

/* Activation runs other packages' scripts, some of which write the environment to a file. */
static const char hide_server_variables[] =
	"for pkgtool_name in ${!" FOR_SERVER "*}; do export -n \"$pkgtool_name\"; done\n";

/*
 * The compilers are the server's children, so it runs within the step, under its launcher and
 * limits. The socket is named through a descriptor because its path must be short; the port is
 * for versions of sccache that know no sockets. A backtrace would push the cause of a failure out
 * of the log's last lines.
 */
static const char start_sccache[] =
	"exec {pkgtool_fd}<\"$pkgtool_folder\"\n"
	"export SCCACHE_SERVER_UDS=/proc/$$/fd/$pkgtool_fd/socket\n"
	"export SCCACHE_SERVER_PORT=$((20000 + $$ % 10000)) SCCACHE_IDLE_TIMEOUT=0\n"
	"export RUSTC_WRAPPER=\"$pkgtool_folder/launcher\" CARGO_INCREMENTAL=0\n"
	"(\n"
	"\tfor pkgtool_name in ${!" FOR_SERVER "*}; do\n"
	"\t\texport \"${pkgtool_name#" FOR_SERVER "}=${!pkgtool_name}\"\n"
	"\tdone\n"
	"\texec \"$pkgtool_cache\" --start-server\n"
	") </dev/null >\"$pkgtool_folder/server.log\" 2>&1 ||\n"
	"\t{ sed '/^Backtrace:/,$d' \"$pkgtool_folder/server.log\" >&2; exit 1; }\n"
	"unset ${!" FOR_SERVER "*}\n";

static const char stop_sccache[] =
	"\"$pkgtool_cache\" --show-stats --stats-format json >\"$pkgtool_folder/stats\"\n"
	"\"$pkgtool_cache\" --stop-server >/dev/null 2>&1\n";

static const char start_ccache[] = "export CCACHE_STATSLOG=\"$pkgtool_folder/stats\"\n"
				   ": >\"$CCACHE_STATSLOG\"\n";

static char *find_program(const char *program, GError **error)
{
	if (!g_strv_contains(STRV("sccache", "ccache"), program))
		return or_null(fail(error, ERR_INVALID,
				    "a compiler cache is sccache or ccache, not '%s'", program));
	char *path = g_find_program_in_path(program);

	if (!path) {
		fail(error, ERR_INVALID, "the compiler cache %s is not on PATH", program);
		fail_hint(error, "install the package %s, from your system or from conda-forge",
			  program);
	}
	return path;
}

bool compiler_cache_check(const char *program, GError **error)
{
	g_autofree char *path = find_program(program, error);

	return path != NULL;
}

struct compiler_cache *compiler_cache_new(const char *program, const char *build_dir,
					  GError **error)
{
	g_autoptr(CompilerCache) cache = g_new0(struct compiler_cache, 1);

	cache->is_sccache = str_equal(program, "sccache");
	cache->program = find_program(program, error);
	cache->folder = path_join(build_dir, "compiler_cache");
	cache->stats_path = path_join(cache->folder, "stats");
	g_autofree char *stand_ins = path_join(cache->folder, "bin");

	if (!cache->program || !fs_remove(cache->folder, error) || !fs_make_dirs(stand_ins, error))
		return NULL;
	return g_steal_pointer(&cache);
}

void compiler_cache_free(struct compiler_cache *cache)
{
	if (!cache)
		return;
	g_free(cache->program);
	g_free(cache->folder);
	g_free(cache->stats_path);
	g_free(cache);
}

char *compiler_cache_wrap(const struct compiler_cache *cache, const char *activation,
			  const char *command)
{
	g_autofree char *program = str_shell_word(cache->program);
	g_autofree char *folder = str_shell_word(cache->folder);

	return g_strdup_printf("%s%spkgtool_cache=%s pkgtool_folder=%s pkgtool_more=%s\n"
			       "%s%sset +e\n(%s)\npkgtool_status=$?\n%sexit $pkgtool_status",
			       cache->is_sccache ? hide_server_variables : "", activation, program,
			       folder, cache->is_sccache ? "rustc" : "", wire_compilers,
			       cache->is_sccache ? start_sccache : start_ccache, command,
			       cache->is_sccache ? stop_sccache : "");
}

static bool is_setting(const struct compiler_cache *cache, const char *name)
{
	if (!cache->is_sccache)
		return g_str_has_prefix(name, "CCACHE_");
	return g_str_has_prefix(name, "SCCACHE_") ||
	       (g_getenv("SCCACHE_BUCKET") && g_str_has_prefix(name, "AWS_"));
}

static bool is_for_server(const char *name)
{
	return g_regex_match_simple(
		"^(AWS_|CCACHE_(REMOTE|SECONDARY)_|SCCACHE_(AZURE|BUCKET|COS|GCS|"
		"GHA|MEMCACHED|MULTILEVEL|OSS|REDIS|S3|WEBDAV))",
		name, G_REGEX_RAW, 0);
}

static void pass_setting(struct text_map *env, const char *name, const char *value,
			 GPtrArray *secrets)
{
	if (str_empty(value))
		return;
	text_map_set(env, name, value);
	if (name_is_of_secret(name))
		strings_add(secrets, value);
}

/* A runner gives these to every job, so a script must not be able to put them in a package. */
void compiler_cache_pass_to_server(const struct compiler_cache *cache, struct text_map *env,
				   GPtrArray *secrets)
{
	if (!cache->is_sccache)
		return;
	for (const char *const *name =
		     STRV("ACTIONS_CACHE_SERVICE_V2", "ACTIONS_CACHE_URL", "ACTIONS_RESULTS_URL",
			  "ACTIONS_RUNTIME_TOKEN", "GITHUB_SERVER_URL");
	     *name; name++) {
		g_autofree char *hidden = g_strconcat(FOR_SERVER, *name, NULL);

		pass_setting(env, hidden, g_getenv(*name), secrets);
	}
}

static void set_default(struct text_map *env, const char *name, const char *value)
{
	if (!text_map_get(env, name))
		text_map_set(env, name, value);
}

/* A script has a HOME of its own, so the user's configuration file must be named. */
static void pass_config_file(struct text_map *env, const char *name, const char *relative)
{
	g_autofree char *path = path_join(g_get_user_config_dir(), relative);

	if (fs_is_file(path))
		set_default(env, name, path);
}

struct compiler_cache_places compiler_cache_places(const struct compiler_cache *cache)
{
	if (cache->is_sccache)
		return (struct compiler_cache_places){ cache->program, "SCCACHE_CONF",
						       "SCCACHE_DIR" };
	return (struct compiler_cache_places){ cache->program, "CCACHE_CONFIGPATH", "CCACHE_DIR" };
}

void compiler_cache_pass_settings(const struct compiler_cache *cache, bool offline,
				  struct text_map *env, GPtrArray *secrets)
{
	g_auto(GStrv) names = g_listenv();
	g_autofree char *area = settings_cache_dir(COMPILER_CACHE_AREA);
	g_autofree char *folder = path_join(area, cache->is_sccache ? "sccache" : "ccache");
	struct compiler_cache_places places = compiler_cache_places(cache);

	for (char **name = names; *name; name++)
		if (is_setting(cache, *name) && !(offline && is_for_server(*name)))
			pass_setting(env, *name, g_getenv(*name), secrets);
	pass_config_file(env, places.config_variable,
			 cache->is_sccache ? "sccache/config" : "ccache/ccache.conf");
	set_default(env, places.folder_variable, folder);
	/* A compiler from conda is installed anew for each step, so its time means nothing. */
	if (!cache->is_sccache)
		set_default(env, "CCACHE_COMPILERCHECK", "content");
}

static void add_count(json_t *counts, const char *outcome, json_int_t more)
{
	json_object_set_new(counts, outcome, json_integer(json_get_int(counts, outcome) + more));
}

static void count_sccache(json_t *stats, const json_t *report, const char *member,
			  const char *outcome)
{
	json_t *counts = json_object_get(json_object_get(json_object_get(report, "stats"), member),
					 "counts");
	json_t *languages = json_object_get(stats, "languages");
	const char *language;
	json_t *count;

	json_object_foreach(counts, language, count) {
		if (!json_object_get(languages, language))
			json_object_set_new(languages, language,
					    json_pack("{sisi}", "hits", 0, "misses", 0));
		add_count(json_object_get(languages, language), outcome, json_integer_value(count));
		add_count(stats, outcome, json_integer_value(count));
	}
}

/* Its log has one line for each counter that a compilation raised. */
static void count_ccache(json_t *stats, const char *log)
{
	g_auto(GStrv) lines = g_strsplit(log, "\n", -1);

	for (char **line = lines; *line; line++)
		if (g_strv_contains(STRV("direct_cache_hit", "preprocessed_cache_hit"), *line))
			add_count(stats, "hits", 1);
		else if (str_equal(*line, "cache_miss"))
			add_count(stats, "misses", 1);
}

json_t *compiler_cache_stats(const struct compiler_cache *cache)
{
	size_t size;
	g_autofree char *text = fs_read(cache->stats_path, MAX_STATS_BYTES, &size, NULL);
	g_autoptr(json_t) report =
		text && cache->is_sccache ? json_parse(text, size, cache->stats_path, NULL) : NULL;

	if (!text || (cache->is_sccache && !report))
		return NULL;
	json_t *stats =
		json_pack("{sssisis{}}", "program", cache->is_sccache ? "sccache" : "ccache",
			  "hits", 0, "misses", 0, "languages");

	if (cache->is_sccache) {
		count_sccache(stats, report, "cache_hits", "hits");
		count_sccache(stats, report, "cache_misses", "misses");
	} else {
		count_ccache(stats, text);
	}
	return stats;
}

static char *describe_counts(const char *subject, const json_t *counts)
{
	long long hits = json_get_int(counts, "hits"), misses = json_get_int(counts, "misses");

	return g_strdup_printf("%s: %lld %s, %lld %s", subject, hits, hits == 1 ? "hit" : "hits",
			       misses, misses == 1 ? "miss" : "misses");
}

char *compiler_cache_describe(const json_t *stats)
{
	g_autofree char *total = describe_counts(json_get_text(stats, "program"), stats);
	g_autoptr(GPtrArray) parts = strings_new();
	const char *language;
	json_t *counts;

	json_object_foreach(json_object_get(stats, "languages"), language, counts)
		g_ptr_array_add(parts, describe_counts(language, counts));
	strings_sort(parts);
	g_autofree char *details = strings_join(parts, "; ");

	return parts->len ? g_strdup_printf("%s (%s)", total, details) : g_steal_pointer(&total);
}
