#include "env/solver/solver_program.h"

#include "base/fs.h"
#include "base/settings.h"
#include "base/str.h"
#include "base/tool.h"
#include "conda/package.h"
#include "env/solver/added_pip.h"

/* Our prefixes stay out of the user's list of environments, and get no bytecode to clean up. */
static const char *const solver_settings[] = {
	"MAMBA_REGISTER_ENVS=false",
	"CONDA_REGISTER_ENVS=false",
	"MAMBA_COMPILE_PYC=false",
	"CONDA_ADD_PIP_AS_PYTHON_DEPENDENCY=false", /* mamba adds it regardless */
	"CONDA_NOTIFY_OUTDATED_CONDA=false",
	"CONDA_NUMBER_CHANNEL_NOTICES=0",
	"NO_COLOR=1",
	NULL,
};

char *solver_program_path(GError **error)
{
	const char *chosen = g_getenv("PKGTOOL_SOLVER");
	/* Shell integration makes these functions, and leaves the program's path in a variable. */
	const char *usual[] = { "micromamba", "mamba", "conda", g_getenv("MAMBA_EXE"),
				g_getenv("CONDA_EXE") };
	char *path = str_empty(chosen) ? NULL : g_find_program_in_path(chosen);

	for (size_t i = 0; str_empty(chosen) && !path && i < G_N_ELEMENTS(usual); i++)
		path = str_empty(usual[i]) ? NULL : g_find_program_in_path(usual[i]);
	if (path)
		return path;
	if (str_empty(chosen))
		fail(error, ERR_LAUNCH, "no conda solver (micromamba, mamba or conda) is on PATH");
	else
		fail(error, ERR_LAUNCH, "the solver '%s' that PKGTOOL_SOLVER names was not found",
		     chosen);
	return or_null(fail_hint(error,
				 "install micromamba, a single file (https://github.com/mamba-org/"
				 "micromamba-releases), or set PKGTOOL_SOLVER to a solver's path"));
}

/* NULL if it does not understand the question. */
static json_t *ask_settings(const char *path, bool as_conda)
{
	const char *const *conda =
		STRV(path, "config", "--show", "channel_alias", "pkgs_dirs", "--json");
	const char *const *mamba =
		STRV(path, "config", "list", "channel_alias", "pkgs_dirs", "--all", "--json");
	g_autofree char *text =
		tool_output(&(struct tool_call){ .argv = as_conda ? conda : mamba }, NULL);

	return text ? json_parse(text, strlen(text), path, NULL) : NULL;
}

static char *alias_of(const json_t *settings)
{
	const json_t *alias = json_object_get(settings, "channel_alias");
	const char *scheme = json_get_text(alias, "scheme");
	const char *location = json_get_text(alias, "location");

	if (scheme && location)
		return g_strconcat(scheme, "://", location, NULL);
	return g_strdup(json_string_value(alias));
}

struct solver_program *solver_program_find(GError **error)
{
	char *path = solver_program_path(error);

	if (!path)
		return NULL;
	struct solver_program *program = g_new0(struct solver_program, 1);

	program->path = path;
	program->is_conda = g_str_has_suffix(path, "/conda");
	g_autoptr(json_t) settings = ask_settings(path, program->is_conda);

	/* mamba 1, and a wrapper of any name, may speak as conda does. */
	if (!settings && (settings = ask_settings(path, !program->is_conda)))
		program->is_conda = !program->is_conda;
	program->channel_alias = alias_of(settings);
	program->package_dirs = json_to_strings(json_object_get(settings, "pkgs_dirs"));
	return program;
}

void solver_program_free(struct solver_program *program)
{
	if (!program)
		return;
	g_free(program->path);
	g_free(program->channel_alias);
	g_ptr_array_unref(program->package_dirs);
	g_free(program);
}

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
	return str_redact(g_strstrip(text->str));
}

static bool fail_quoting(const struct solver_program *program, const struct tool_result *result,
			 const json_t *reply, GError **error)
{
	g_autofree char *name = g_path_get_basename(program->path);
	g_autofree char *said = explanation(result, reply);

	return fail(error, ERR_FAILED, "%s failed with status %d:\n%s", name, result->status, said);
}

/* The record that it keeps beside a package in `folder`, if that has the checksum, or any. */
static json_t *cached_record(const char *folder, const char *checksum)
{
	g_autofree char *path = path_join(folder, "info", "repodata_record.json");
	g_autoptr(json_t) record = json_read(path, NULL);

	if (checksum && !str_equal(json_get_text(record, "sha256"), checksum) &&
	    !str_equal(json_get_text(record, "md5"), checksum))
		return NULL;
	return g_steal_pointer(&record);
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
		json_t *record = cached_record(folder, NULL);

		if (record)
			return record;
	}
	json_object_set(link, "build", json_object_get(link, "build_string"));
	return json_incref(link);
}

static json_t *solved_records(const struct solver_program *program, const json_t *reply)
{
	const json_t *actions = json_object_get(reply, "actions");
	const json_t *links = json_object_get(actions, "LINK");
	json_t *records = json_array();

	for (size_t i = 0; i < json_array_size(links); i++) {
		json_t *record = complete_record(program, json_array_get(links, i),
						 json_object_get(actions, "FETCH"));
		g_autofree char *url = str_redact(json_get_text(record, "url"));

		json_set_text(record, "url", url);
		json_object_del(record, "channel");
		json_object_del(record, "base_url");
		json_array_append_new(records, record);
	}
	return records;
}

static GPtrArray *solve_command(const struct solver_program *program, const char *prefix,
				const GPtrArray *specs, const GPtrArray *channels, bool revalidate)
{
	GPtrArray *argv = create_command(program, prefix);

	strings_add_all(argv, STRV("--dry-run", "--json", "--no-pin", "--override-channels",
				   "--strict-channel-priority"));
	if (revalidate && !program->is_conda)
		strings_add(argv, "--repodata-ttl=0");
	for (guint i = 0; i < channels->len; i++)
		strings_addf(argv, "--channel=%s", (char *)channels->pdata[i]);
	strings_add_all(argv, strings_vector(specs));
	return argv;
}

static struct tool_result *run_solver(const GPtrArray *argv, const char *extra_setting,
				      GError **error)
{
	g_autoptr(GPtrArray) settings = strings_new();

	strings_add_all(settings, solver_settings);
	if (extra_setting)
		strings_add(settings, extra_setting);
	return tool_run(&(struct tool_call){ .argv = strings_vector(argv),
					     .env_changes = strings_vector(settings) },
			error);
}

json_t *solver_program_solve(const struct solver_program *program, const GPtrArray *specs,
			     const GPtrArray *channels, bool revalidate, GError **error)
{
	g_autoptr(TempDir) scratch = temp_dir_new(NULL, error);

	if (!scratch)
		return NULL;
	g_autofree char *prefix = path_join(scratch, "env");
	g_autoptr(GPtrArray) argv = solve_command(program, prefix, specs, channels, revalidate);
	g_autoptr(ToolResult) result =
		run_solver(argv, revalidate ? "CONDA_LOCAL_REPODATA_TTL=0" : NULL, error);

	if (!result)
		return NULL;
	/* Some versions print a notice before the JSON, or a second document after it. */
	const char *start = strchr(result->out->str, '{');
	g_autoptr(json_t) reply = start ? json_loads(start, JSON_DISABLE_EOF_CHECK, NULL) : NULL;

	if (result->status != 0 || !json_get_bool(reply, "success"))
		return or_null(fail_quoting(program, result, reply, error));
	json_t *records = solved_records(program, reply);

	added_pip_remove(records, specs);
	return records;
}

/* micromamba 2.6 and later nest their cache by URL, as in https/HOST_PORT/CHANNEL/SUBDIR. */
static char *nested_folder(const char *url)
{
	g_autofree char *parent = g_path_get_dirname(url);
	g_auto(GStrv) parts = g_strsplit(parent, "://", 2);

	return g_strdelimit(g_strjoinv("/", parts), ":", '_');
}

char *solver_program_extracted(const struct solver_program *program,
			       const struct env_package *package)
{
	g_autofree char *stem = package_stem(package->record);
	g_autofree char *nested = nested_folder(json_get_text(package->record, "url") ?: "");
	const char *layouts[] = { program->is_conda ? "" : nested, "" };

	for (size_t layout = 0; layout < G_N_ELEMENTS(layouts); layout++)
		for (guint i = 0; i < program->package_dirs->len; i++) {
			g_autofree char *folder =
				path_join(program->package_dirs->pdata[i], layouts[layout], stem);
			g_autoptr(json_t) record =
				cached_record(folder, env_package_checksum(package));

			if (record)
				return g_steal_pointer(&folder);
		}
	return NULL;
}

bool solver_program_link(const struct solver_program *program, const GPtrArray *urls,
			 const char *prefix, bool copy, GError **error)
{
	g_autoptr(TempDir) scratch = temp_dir_new(NULL, error);

	if (!scratch)
		return false;
	g_autofree char *list_path = path_join(scratch, "packages.txt");
	g_autofree char *unused_prefix = path_join(scratch, "env");
	g_autofree char *lines = strings_join(urls, "\n");
	g_autofree char *list = g_strconcat("@EXPLICIT\n", lines, "\n", NULL);
	g_autoptr(GPtrArray) argv = create_command(program, prefix ?: unused_prefix);

	if (!fs_write_scratch(list_path, list, strlen(list), 0600, error))
		return false;
	strings_add_all(argv, STRV("--quiet", "--file", list_path));
	if (!prefix)
		strings_add(argv, "--download-only");
	if (copy)
		strings_add(argv, "--copy");
	g_autoptr(ToolResult) result = run_solver(argv, NULL, error);

	return result && (result->status == 0 || fail_quoting(program, result, NULL, error));
}
