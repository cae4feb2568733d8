/* What Python packages need: entry points, bytecode, and the layout of noarch ones. */
#include "base/glob.h"
#include "base/str.h"
#include "conda/entry_point.h"
#include "conda/version.h"
#include "pack/process.h"
#include "run/supervisor/quiet_run.h"

/*
 * Takes a folder, and a JSON file that lists [file, path in the package]. Compiles each into the
 * folder, and replaces the list by what it wrote. The bytecode names its source by hash rather than
 * by time, so it is reproducible, and stays valid after installation. Files that do not compile,
 * such as templates, are passed over.
 */
static const char compile_program[] =
	"import importlib.util, json, os, py_compile, sys\n"
	"written = []\n"
	"for source, path in json.load(open(sys.argv[2])):\n"
	"    cached = importlib.util.cache_from_source(path)\n"
	"    if py_compile.compile(source, os.path.join(sys.argv[1], cached), path,\n"
	"            invalidation_mode=py_compile.PycInvalidationMode.CHECKED_HASH):\n"
	"        written.append(cached)\n"
	"with open(sys.argv[2], 'w') as out:\n"
	"    json.dump(written, out)\n";

char *source_of_bytecode(const char *path)
{
	const char *cache = g_strrstr(path, "__pycache__/");

	if (!cache)
		return g_strndup(path, strlen(path) - 1);
	const char *name = cache + strlen("__pycache__/");
	/* The module's name may have dots, and so may the tag after it. */
	const char *tag = g_strrstr(name, ".cpython-") ?: g_strrstr(name, ".pypy") ?: strchrnul(name, '.');

	return g_strdup_printf("%.*s%.*s.py", (int)(cache - path), path, (int)(tag - name), name);
}

static bool name_installer(struct payload *payload, const char *text, GError **error)
{
	for (guint i = 0; i < payload->members->len; i++) {
		struct member *member = payload->members->pdata[i];

		if (member->source && g_str_has_suffix(member->path, ".dist-info/INSTALLER") &&
		    !payload_replace_content(payload, member, text, strlen(text), error))
			return false;
	}
	return true;
}

static GPtrArray *parse_entry_points(const GPtrArray *texts, GError **error)
{
	g_autoptr(GPtrArray) entries =
		g_ptr_array_new_with_free_func((GDestroyNotify)entry_point_free);

	for (const char *const *text = strings_vector(texts); *text; text++) {
		struct entry_point *entry = entry_point_parse(*text, error);

		if (!entry)
			return NULL;
		g_ptr_array_add(entries, entry);
	}
	return g_steal_pointer(&entries);
}

/* The installer makes these for the Python that it finds. */
static bool is_made_on_install(const char *path, const GPtrArray *entry_points)
{
	for (guint i = 0; i < entry_points->len; i++)
		if (str_equal(path_within(path, "bin"),
			      ((struct entry_point *)entry_points->pdata[i])->command))
			return true;
	return g_str_has_suffix(path, ".pyc") || g_str_has_suffix(path, ".egg-info") ||
	       strstr(path, "/__pycache__/");
}

/* A sorted string list. */
static GPtrArray *module_sources(const struct payload *payload)
{
	GPtrArray *sources = strings_new();

	for (guint i = 0; i < payload->members->len; i++) {
		const struct member *member = payload->members->pdata[i];

		if (g_str_has_suffix(member->path, ".py"))
			strings_add(sources, member->path);
	}
	strings_sort(sources);
	return sources;
}

/* Only the installer's compiler is sure to suit a user's Python, and it needs the source. */
static bool is_bytecode_without_source(const char *path, const GPtrArray *sources)
{
	if (!g_str_has_suffix(path, ".pyc"))
		return false;
	/* Python ignores what a removed module left there, so it is no loss unless it is all. */
	if (strstr(path, "/__pycache__/"))
		return sources->len == 0;
	g_autofree char *source = source_of_bytecode(path);

	return !sorted_strings_contain(sources, source);
}

static char *noarch_path(const char *path)
{
	const char *modules = strstr(path, "/site-packages/");
	const char *script = path_within(path, "bin");

	if (modules)
		return g_strdup(modules + 1);
	return str_empty(script) ? g_strdup(path) : path_join("python-scripts", script);
}

static void lay_out_as_noarch(struct payload *payload, const struct python_packing *settings,
			      const GPtrArray *entry_points)
{
	g_autoptr(GPtrArray) sources = module_sources(payload);

	for (guint i = payload->members->len; i-- > 0;) {
		struct member *member = payload->members->pdata[i];

		if (!settings->drops_all_bytecode &&
		    is_bytecode_without_source(member->path, sources)) {
			strings_addf(payload->warnings,
				     "%s has no source, so only one version of Python can use it; "
				     "install its source, or build for each Python",
				     member->path);
		} else if (is_made_on_install(member->path, entry_points)) {
			g_ptr_array_remove_index_fast(payload->members, i);
			continue;
		}
		str_replace(&member->path, noarch_path(member->path));
	}
	payload->entry_points = strings_new();
	for (guint i = 0; i < entry_points->len; i++) {
		const struct entry_point *entry = entry_points->pdata[i];

		strings_addf(payload->entry_points, "%s = %s:%s", entry->command, entry->module,
			     entry->function);
	}
}

static void add_entry_points(struct payload *payload, const GPtrArray *entry_points,
			     const struct prefix_python *python, bool plain)
{
	for (guint i = 0; i < entry_points->len; i++) {
		const struct entry_point *entry = entry_points->pdata[i];
		g_autofree char *path = path_join("bin", entry->command);
		g_autofree char *script = entry_point_script(entry, python, plain);

		members_add_text(payload->members, path, script)->executable = true;
	}
}

static json_t *modules_to_compile(const struct payload *payload, struct globs skipped)
{
	json_t *modules = json_array();

	for (guint i = 0; i < payload->members->len; i++) {
		const struct member *member = payload->members->pdata[i];

		if (member->source && g_str_has_suffix(member->path, ".py") &&
		    !globs_match(skipped, member->path))
			json_array_append_new(modules,
					      json_pack("[ss]", member->source, member->path));
	}
	return modules;
}

static json_t *run_compiler(const struct payload *payload, const json_t *modules,
			    const struct prefix_python *python,
			    const struct payload_request *request, GError **error)
{
	g_autoptr(TempDir) scratch = temp_dir_new(payload->scratch, error);

	if (!scratch)
		return NULL;
	g_autofree char *list = path_join(scratch, "modules.json");
	g_autoptr(View) view = view_new(payload->scratch);

	view_add(view, payload->prefix, VIEW_READABLE);
	view_add(view, request->is_cross ? request->script.build_prefix : NULL, VIEW_READABLE);
	const struct quiet_run compiler = {
		.subject = "Python's byte compiler",
		.argv = STRV(python->program, "-S", "-B", "-c", compile_program, payload->scratch,
			     list),
		.env_changes = STRV("PYTHONHASHSEED=0", "PYTHONUTF8=1", "PYTHONHOME", "PYTHONPATH",
				    "PYTHONOPTIMIZE", "PYTHONPYCACHEPREFIX", "PYTHONWARNINGS"),
		.folder = scratch, /* -c puts the folder on sys.path */
		.scratch_parent = scratch,
		.settings = request->run,
		.view = view,
	};

	if (!json_write(list, modules, 0, error))
		return NULL;
	if (run_quietly(&compiler, error))
		return json_read(list, error);
	return or_null(fail_hint(error, "build.python.skip_pyc_compilation turns it off"));
}

/* Bytecode depends on Python's version, and not on the processor. NULL, with a warning, if none
 * fits. */
static struct prefix_python *
native_python(struct payload *payload, const struct prefix_python *python, const char *build_prefix)
{
	g_autoptr(PrefixPython) native = prefix_python_find(build_prefix);

	if (native && str_equal(native->version, python->version))
		return g_steal_pointer(&native);
	strings_addf(payload->warnings,
		     "its modules have no bytecode, as host's Python is for another platform; add "
		     "python %s to requirements.build, or list them in "
		     "build.python.skip_pyc_compilation",
		     python->version);
	return NULL;
}

static bool add_bytecode(struct payload *payload, const struct prefix_python *python,
			 const struct payload_request *request, GError **error)
{
	g_autoptr(json_t) modules =
		modules_to_compile(payload, request->packing->python.uncompiled);

	/* Before 3.7, bytecode could only name its source by time. */
	if (json_array_size(modules) == 0 || version_compare(python->version, "3.7") < 0)
		return true;
	g_autoptr(PrefixPython) native =
		request->is_cross ? native_python(payload, python, request->script.build_prefix)
				  : NULL;

	if (request->is_cross && !native)
		return true;
	g_autoptr(json_t) written =
		run_compiler(payload, modules, native ?: python, request, error);
	g_autoptr(GPtrArray) paths = json_to_strings(written);

	for (guint i = 0; i < paths->len; i++) {
		g_autofree char *source = path_join(payload->scratch, paths->pdata[i]);
		struct member *member =
			members_add_file(payload->members, paths->pdata[i], source, error);

		if (!member)
			return false;
		member->executable = false;
	}
	return written != NULL;
}

bool adapt_to_python(struct payload *payload, const struct payload_request *request, GError **error)
{
	const struct packing *packing = request->packing;
	g_autoptr(GPtrArray) entry_points = parse_entry_points(packing->python.entry_points, error);

	if (!entry_points ||
	    !name_installer(payload, packing->python.installer ?: "conda\n", error))
		return false;
	if (packing->noarch == NOARCH_PYTHON || packing->python.version_independent) {
		lay_out_as_noarch(payload, &packing->python, entry_points);
		return true;
	}
	g_autoptr(PrefixPython) python = prefix_python_find(payload->prefix);

	if (!python)
		return entry_points->len == 0 ||
		       fail(error, ERR_FAILED, "entry points need python in the host requirements");
	add_entry_points(payload, entry_points, python, packing->python.plain_launchers);
	return packing->noarch != NOARCH_NONE || add_bytecode(payload, python, request, error);
}
