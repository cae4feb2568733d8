#include "env/solver/solver_program.h"

#include "base/fs.h"
#include "base/redact.h"
#include "base/settings.h"
#include "base/str.h"
#include "base/tool.h"
#include "conda/match_spec.h"
#include "conda/platform.h"
#include "conda/prefix.h"

static const char *const solver_settings[] = {
	"CONDA_ADD_PIP_AS_PYTHON_DEPENDENCY=false", /* mamba adds it regardless */
	"CONDA_NOTIFY_OUTDATED_CONDA=false",
	"CONDA_NUMBER_CHANNEL_NOTICES=0",
	"NO_COLOR=1",
	NULL,
};

static GPtrArray *create_command(const struct solver_program *program, const char *prefix)
{
	GPtrArray *argv = strings_new();

	strings_add_all(argv, STRV(program->path, "create", "--yes", "--prefix", prefix));
	if (program->is_conda)
		strings_add(argv, "--no-default-packages");
	if (settings_offline())
		strings_add(argv, "--offline");
	return argv;
}

/* What it said about a failure: in its JSON if it printed any, else on its streams. */
static char *explanation(const struct tool_result *result, const json_t *reply)
{
	const json_t *history = json_object_get(reply, "log_history");
	g_autoptr(GPtrArray) listed = json_to_strings(json_object_get(reply, "solver_problems"));
	g_autofree char *problems = strings_join(listed, "\n");
	g_autoptr(GString) text = g_string_new(json_get_text(reply, "message"));

	for (size_t i = 0; i < json_array_size(history); i++) {
		const char *message = json_get_text(json_array_get(history, i), "message");

		if (message && !strstr(text->str, message))
			g_string_append_printf(text, "%s\n", message);
	}
	if (!text->len)
		g_string_append(text, problems);
	if (!text->len)
		g_string_append(text, result->err->len ? result->err->str : result->out->str);
	return g_strdup(g_strstrip(text->str));
}

static bool fail_quoting(const struct solver_program *program, const struct tool_result *result,
			 const json_t *reply, GError **error)
{
	g_autofree char *name = g_path_get_basename(program->path);
	g_autofree char *said = explanation(result, reply);

	return fail(error, ERR_FAILED, "%s failed with status %d:\n%s", name, result->status, said);
}

/* conda lists in full only what it would fetch: the rest is in its cache. */
static json_t *complete_record(const struct solver_program *program, json_t *link,
			       const json_t *fetches)
{
	const char *stem = json_get_text(link, "dist_name");

	if (json_get_text(link, "url") || !stem)
		return json_incref(link);
	for (size_t i = 0; i < json_array_size(fetches); i++)
		if (str_equal(json_get_text(json_array_get(fetches, i), "name"),
			      json_get_text(link, "name")))
			return json_incref(json_array_get(fetches, i));
	for (guint i = 0; i < program->package_dirs->len; i++) {
		g_autofree char *folder = path_join(program->package_dirs->pdata[i], stem);
		g_autoptr(PackageRecord) record = extracted_record(folder);

		if (record)
			return json_copy(record->stored);
	}
	json_object_set(link, "build", json_object_get(link, "build_string"));
	return json_incref(link);
}

/* micromamba gives them in another order each time. */
static void sort_specs(json_t *record, const char *key)
{
	g_autoptr(GPtrArray) specs = json_to_strings(json_object_get(record, key));

	strings_sort(specs);
	if (specs->len)
		json_object_set_new(record, key, json_from_strings(specs));
}

/* conda prints a login unescaped, so its end shows only by the channel that follows it. */
static char *public_url(const char *url, const GPtrArray *channels)
{
	for (guint i = 0; url && i < channels->len; i++) {
		g_autofree char *channel = redact_channel(channels->pdata[i]);
		const char *host = strstr(channel, "://");
		g_autofree char *marker =
			host ? g_strconcat("@", host + strlen("://"), NULL) : NULL;
		const char *found = marker ? strstr(url, marker) : NULL;

		if (found)
			return g_strconcat(channel, found + strlen(marker), NULL);
	}
	return redact_channel(url);
}

static GPtrArray *solved_records(const struct solver_program *program, const json_t *reply,
				 const GPtrArray *channels)
{
	const json_t *actions = json_object_get(reply, "actions");
	const json_t *links = json_object_get(actions, "LINK");
	g_autoptr(json_t) records = json_array();

	for (size_t i = 0; i < json_array_size(links); i++) {
		json_t *record = complete_record(program, json_array_get(links, i),
						 json_object_get(actions, "FETCH"));
		g_autofree char *url = public_url(json_get_text(record, "url"), channels);

		json_set_text(record, "url", url);
		json_object_del(record, "channel");
		json_object_del(record, "base_url");
		sort_specs(record, "depends");
		sort_specs(record, "constrains");
		json_array_append_new(records, record);
	}
	return package_records_from_json(records);
}

static GPtrArray *solve_command(const struct solver_program *program, const char *prefix,
				const struct solve_request *request)
{
	GPtrArray *argv = create_command(program, prefix);

	strings_add_all(argv, STRV("--dry-run", "--json", "--no-pin", "--override-channels",
				   request->any_channel ? "--no-channel-priority"
							: "--strict-channel-priority"));
	if (request->revalidate && !program->is_conda)
		strings_add(argv, "--repodata-ttl=0");
	for (guint i = 0; i < request->channels->len; i++)
		strings_addf(argv, "--channel=%s", (char *)request->channels->pdata[i]);
	strings_add_all(argv, strings_vector(request->specs));
	return argv;
}

/*
 * micromamba trusts its copy of a shard index for a day, whatever --repodata-ttl says, and only a
 * file can tell it otherwise. One in the prefix adds to the user's files and replaces none.
 */
static bool distrust_shard_indexes(const char *prefix, GError **error)
{
	static const char setting[] = "repodata_shards_ttl: 0\n";
	g_autofree char *records = path_join(prefix, "conda-meta");
	g_autofree char *path = path_join(prefix, ".mambarc");

	return fs_make_dirs(records, error) &&
	       fs_write_scratch(path, setting, strlen(setting), 0600, error);
}

static struct tool_result *run_solver(const GPtrArray *argv, const char *const *extra_settings,
				      GError **error)
{
	g_autoptr(GPtrArray) settings = strings_new();

	strings_add_all(settings, solver_settings);
	if (extra_settings)
		strings_add_all(settings, extra_settings);
	return tool_run(&(struct tool_call){ .argv = strings_vector(argv),
					     .env_changes = strings_vector(settings) },
			error);
}

static struct package_record *record_named(const GPtrArray *records, const char *name)
{
	for (guint i = 0; i < records->len; i++) {
		struct package_record *record = records->pdata[i];

		if (str_equal(record->name, name))
			return record;
	}
	return NULL;
}

/* Adds the record that `spec` names, and all that it depends on. */
static void add_closure(GHashTable *set, const GPtrArray *records, const char *spec)
{ /* The solver may have accepted a spec that we would not. */
	g_autofree char *name = match_spec_name(spec) ?: g_strndup(spec, strcspn(spec, " =<>!~["));
	struct package_record *record = record_named(records, name);

	if (!record || !g_hash_table_add(set, record))
		return;
	for (guint i = 0; i < record->depends->len; i++)
		add_closure(set, records, record->depends->pdata[i]);
}

/* False if there is no python that depends on pip. */
static bool free_python_of_pip(GPtrArray *records)
{
	struct package_record *python = record_named(records, "python");
	g_autoptr(GPtrArray) depends = strings_copy(python ? python->depends : NULL);
	guint pip_at, python_at;

	if (!g_ptr_array_find_with_equal_func(depends, "pip", g_str_equal, &pip_at) ||
	    !g_ptr_array_find(records, python, &python_at))
		return false;
	g_ptr_array_remove_index(depends, pip_at);
	records->pdata[python_at] = package_record_with_depends(python, depends);
	package_record_unref(python);
	return true;
}

/* Solvers make every Python depend on pip. This removes what only that dependency brought in: pip,
 * setuptools and the like, unless `specs` or another package asks for them. They would hide missing
 * requirements from tests, and their files from a recipe that packages one of them. */
static void remove_added_pip(GPtrArray *records, const GPtrArray *specs)
{
	if (!free_python_of_pip(records))
		return;
	g_autoptr(GHashTable) with_pip = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) needed = g_hash_table_new(NULL, NULL);

	add_closure(with_pip, records,
		    "pip"); /* mamba may leave python out of what pip depends on. */
	add_closure(needed, records, "python");
	for (guint i = 0; i < specs->len; i++)
		add_closure(needed, records, specs->pdata[i]);
	for (guint i = records->len; i-- > 0;)
		if (g_hash_table_contains(with_pip, records->pdata[i]) &&
		    !g_hash_table_contains(needed, records->pdata[i]))
			g_ptr_array_remove_index(records, i);
}

GPtrArray *solver_program_solve(const struct solver_program *program,
				const struct solve_request *request, GError **error)
{
	g_autoptr(TempDir) scratch = temp_dir_new(NULL, error);

	if (!scratch)
		return NULL;
	g_autofree char *prefix = path_join(scratch, "env");

	if (request->revalidate && !program->is_conda && !distrust_shard_indexes(prefix, error))
		return NULL;
	g_autoptr(GPtrArray) argv = solve_command(program, prefix, request);
	g_autoptr(GPtrArray) settings = strings_new();

	/* mamba would check each file of each cached package, only to say what it would fetch. */
	strings_add(settings, "MAMBA_SAFETY_CHECKS=disabled");
	strings_addf(settings, "CONDA_SUBDIR=%s", request->platform);
	/* It would go by this machine's processor, or by what the user said of that. */
	if (request->is_foreign)
		strings_addf(settings, "CONDA_OVERRIDE_ARCHSPEC=%s",
			     platform_arch(request->platform));
	if (request->overrides)
		strings_add_all(settings, request->overrides);
	if (request->revalidate)
		strings_add(settings, "CONDA_LOCAL_REPODATA_TTL=0");
	g_autoptr(ToolResult) result = run_solver(argv, strings_vector(settings), error);

	if (!result)
		return NULL;
	/* Some versions print a notice before the JSON, or a second document after it. */
	const char *start = strchr(result->out->str, '{');
	g_autoptr(json_t) reply = start ? json_loads(start, JSON_DISABLE_EOF_CHECK, NULL) : NULL;

	if (result->status != 0 || !json_get_bool(reply, "success"))
		return or_null(fail_quoting(program, result, reply, error));
	GPtrArray *records = solved_records(program, reply, request->channels);

	remove_added_pip(records, request->specs);
	return records;
}

/* Given a URL, conda would go on to link the package and run its scripts. So it gets a spec. */
static void name_by_spec(GPtrArray *argv, const struct package_record *record, const char *url)
{
	g_autofree char *subdir = g_path_get_dirname(url);
	g_autofree char *channel = g_path_get_dirname(subdir);

	strings_add_all(argv, STRV("--no-deps", "--no-pin", "--override-channels"));
	strings_addf(argv, "--channel=%s", channel);
	strings_add(argv, "--");
	strings_addf(argv, "%s ==%s %s", record->name, record->version, record->build);
}

/* Before 2.1, micromamba takes any checksum there for an MD5. */
static bool name_by_url(GPtrArray *argv, const struct package_record *record, const char *url,
			const char *scratch, GError **error)
{
	g_autofree char *path = path_join(scratch, "packages.txt");
	g_autofree char *line =
		g_strjoin("#", url, str_empty(record->md5) ? NULL : record->md5, NULL);
	g_autofree char *list = g_strconcat("@EXPLICIT\n", line, "\n", NULL);

	if (strpbrk(line, "\r\n"))
		return fail(error, ERR_INVALID, "the package %s has no usable URL", record->name);
	strings_add_all(argv, STRV("--file", path));
	return fs_write_scratch(path, list, strlen(list), 0600, error);
}

bool solver_program_download(const struct solver_program *program,
			     const struct package_record *record, const char *url, GError **error)
{
	g_autoptr(TempDir) scratch = temp_dir_new(NULL, error);

	if (!scratch)
		return false;
	g_autofree char *prefix = path_join(scratch, "env");
	g_autoptr(GPtrArray) argv = create_command(program, prefix);

	strings_add_all(argv, STRV("--download-only", "--quiet"));
	if (program->is_conda)
		name_by_spec(argv, record, url);
	else if (!name_by_url(argv, record, url, scratch, error))
		return false;
	g_autofree char *subdir = platform_is(record->subdir ?: "", "linux")
					  ? g_strconcat("CONDA_SUBDIR=", record->subdir, NULL)
					  : NULL;
	g_autoptr(ToolResult) result = run_solver(argv, STRV(subdir), error);

	return result && (result->status == 0 || fail_quoting(program, result, NULL, error));
}
