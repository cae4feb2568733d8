#include "env/variables.h"

#include "base/about.h"
#include "base/fs.h"
#include "base/parallel.h"
#include "base/str.h"
#include "conda/platform.h"
#include "conda/prefix.h"
#include "conda/version.h"
#include "env/system_compiler.h"

static const char *const inherited_names[] = {
	"PATH",           "SSL_CERT_FILE",  "SSL_CERT_DIR",        "REQUESTS_CA_BUNDLE",
	"CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "PIP_CERT",
	"HTTP_PROXY",     "HTTPS_PROXY",    "ALL_PROXY",           "NO_PROXY",
	"http_proxy",     "https_proxy",    "all_proxy",           "no_proxy",
	"SSH_AUTH_SOCK",  "DISPLAY",
};

struct constant {
	const char *name, *value;
};

static const struct constant common_constants[] = {
	{ "CMAKE_GENERATOR", "Unix Makefiles" },
	{ "CONDA_BUILD", "1" },
	{ "CONDA_BUILD_CROSS_COMPILATION", "0" },
	{ "EDITOR", "/bin/false" },
	{ "LANG", "C.UTF-8" },
	{ "LC_ALL", "C.UTF-8" },
	{ "PYTHONNOUSERSITE", "1" },
	{ "SHELL", "/bin/bash" },
	{ "SHLIB_EXT", ".so" },
	{ "TERM", "xterm-256color" },
	{ "USER", PKGTOOL_NAME },
	{ 0 },
};

static const struct constant build_constants[] = {
	{ "CONDA_BUILD_STATE", "BUILD" },
	{ "PIP_IGNORE_INSTALLED", "True" },
	{ "PIP_NO_BUILD_ISOLATION", "False" }, /* pip reads this as "no isolation" */
	{ "PIP_NO_DEPENDENCIES", "True" },
	{ "PIP_NO_INDEX", "True" },
	{ 0 },
};

/* Those that an inline script may use in an expression. */
static const char *const late_names[] = {
	"PREFIX",
	"BUILD_PREFIX",
	"SRC_DIR",
	"RECIPE_DIR",
	"BUILD_DIR",
	"HOME",
	"PYTHON",
	"PY_VER",
	"PY3K",
	"SP_DIR",
	"STDLIB_DIR",
	"NPY_VER",
	"CPU_COUNT",
	"LD_RUN_PATH",
	"PKG_CONFIG_PATH",
	"PIP_CACHE_DIR",
	"CONDA_DEFAULT_ENV",
	"SOURCE_DATE_EPOCH",
	"PKG_NAME",
	"PKG_VERSION",
	"PKG_BUILDNUM",
	"PKG_BUILD_NUMBER",
	"PKG_BUILD_STRING",
	"PKG_HASH",
	"SHLIB_EXT",
	"SUBDIR",
	"ARCH",
	"BUILD",
};

/* Paths need not be UTF-8, so they are stored unchecked. */
static void set(json_t *variables, const char *name, const char *value)
{
	if (value)
		json_object_set_new(variables, name, json_string_nocheck(value));
}

static void set_owned(json_t *variables, const char *name, char *value)
{
	set(variables, name, value);
	g_free(value);
}

static void set_constants(json_t *variables, const struct constant *constants)
{
	for (; constants->name; constants++)
		set(variables, constants->name, constants->value);
}

json_t *variables_inherited(void)
{
	json_t *variables = json_pack("{ss}", "PATH", "/usr/local/bin:/usr/bin:/bin");

	for (size_t i = 0; i < G_N_ELEMENTS(inherited_names); i++)
		set(variables, inherited_names[i], g_getenv(inherited_names[i]));
	/* A script has a HOME of its own, in which rustup would find no toolchain. */
	set_owned(variables, "RUSTUP_HOME", system_rustup_home());
	return variables;
}

static void set_variant(json_t *variables, const json_t *variant)
{
	const char *const *languages = STRV("python", "numpy", "perl", "lua", "r", "r_base");
	const char *key;
	json_t *value;

	json_object_foreach((json_t *)variant, key, value) {
		if (g_strv_contains(languages, key) || !str_is_shell_name(key))
			continue;
		set_owned(variables, key,
			  json_is_string(value) ? g_strdup(json_string_value(value))
						: json_compact(value));
	}
}

static void set_platform(json_t *variables, const char *subdir)
{
	const char *arch = platform_arch(platform_native());
	bool is_x86 = str_equal(arch, "x86_64");

	set(variables, "ARCH", is_x86 ? "64" : arch);
	set_owned(variables, "BUILD",
		  g_strdup_printf("%s-conda_cos%d-linux-gnu", arch, is_x86 ? 6 : 7));
	set(variables, "SUBDIR", subdir);
	set(variables, "target_platform", subdir);
	set(variables, "host_platform", platform_native());
	set(variables, "build_platform", platform_native());
}

static void set_python(json_t *variables, const char *prefix)
{
	g_autoptr(PrefixPython) python = prefix_python_find(prefix);

	set_owned(variables, "PYTHON", path_join(prefix, "bin", "python"));
	if (!python)
		return;
	g_autofree char *site_packages = path_join(prefix, python->site_packages);

	set(variables, "PY_VER", python->version);
	set(variables, "PY3K", python->version[0] == '2' ? "0" : "1");
	set(variables, "SP_DIR", site_packages);
	set_owned(variables, "STDLIB_DIR", g_path_get_dirname(site_packages));
}

static json_t *common_variables(const struct script_subject *subject,
				const struct launch_options *options)
{
	const struct script_folders *folders = &options->folders;
	const char *numpy = json_get_text(subject->variant, "numpy");
	const char *cpu_count = g_getenv("CPU_COUNT");
	json_t *variables = json_object();

	set_constants(variables, common_constants);
	set_variant(variables, subject->variant);
	set_platform(variables, subject->subdir);
	set_python(variables, folders->prefix);
	if (numpy && version_is_valid(numpy))
		set_owned(variables, "NPY_VER", version_truncate(numpy, 2));
	set(variables, "PKG_NAME", subject->name);
	set(variables, "PKG_VERSION", subject->version);
	set(variables, "PKG_BUILD_STRING", subject->build_string);
	set_owned(variables, "PKG_BUILDNUM",
		  g_strdup_printf("%" G_GINT64_FORMAT, subject->build_number));
	set_owned(variables, "CPU_COUNT",
		  str_empty(cpu_count)
			  ? g_strdup_printf("%u", options->cpu_count ?: parallel_cores())
			  : g_strdup(cpu_count));
	set(variables, "PREFIX", folders->prefix);
	set(variables, "BUILD_PREFIX", folders->build_prefix);
	set(variables, "HOME", folders->work);
	set_owned(variables, "LD_RUN_PATH", path_join(folders->prefix, "lib"));
	set_owned(variables, "PKG_CONFIG_PATH", path_join(folders->prefix, "lib", "pkgconfig"));
	return variables;
}

json_t *variables_of_test(const struct script_subject *subject,
			  const struct launch_options *options)
{
	json_t *variables = common_variables(subject, options);

	set(variables, "CONDA_BUILD_STATE", "TEST");
	json_object_set(variables, "PKG_BUILD_NUMBER", json_object_get(variables, "PKG_BUILDNUM"));
	return variables;
}

json_t *variables_of_build(const struct output *output, const struct launch_options *options)
{
	const struct script_folders *folders = &options->folders;
	const struct script_subject subject = { output->name,         output->version,
						output->build_string, output->subdir,
						output->build_number, output->variant };
	json_t *variables = common_variables(&subject, options);

	set_constants(variables, build_constants);
	set(variables, "BUILD_PREFIX", folders->build_prefix ?: folders->prefix);
	set(variables, "CONDA_DEFAULT_ENV", folders->prefix);
	set(variables, "SRC_DIR", folders->work);
	set(variables, "BUILD_DIR", folders->build_dir);
	set(variables, "RECIPE_DIR", output->recipe_dir);
	set_owned(variables, "PIP_CACHE_DIR", path_join(folders->build_dir, "pip_cache"));
	set_owned(variables, "PKG_HASH", g_strconcat(output->hash_prefix, "h", output->hash, NULL));
	set_owned(variables, "SOURCE_DATE_EPOCH",
		  g_strdup_printf("%" G_GINT64_FORMAT, options->source_date_epoch));
	return variables;
}

json_t *variables_symbolic(void)
{
	json_t *variables = json_object();

	for (size_t i = 0; i < G_N_ELEMENTS(late_names); i++)
		set_owned(variables, late_names[i], g_strdup_printf("${%s}", late_names[i]));
	return variables;
}
