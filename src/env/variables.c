#include "env/variables.h"

#include "base/about.h"
#include "base/fs.h"
#include "base/parallel.h"
#include "base/str.h"
#include "conda/platform.h"
#include "conda/prefix.h"
#include "conda/version.h"
#include "env/script_traces.h"
#include "env/system_compiler.h"
#include "recipe/output/markers.h"

static const char *const inherited_names[] = {
	"PATH",        "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY",     "NO_PROXY", "http_proxy",
	"https_proxy", "all_proxy",  "no_proxy",    "SSH_AUTH_SOCK", "DISPLAY",
};

/* They say which GPUs a job was given. A test without them would use all of the machine's. */
static const char *const device_names[] = {
	"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER",  "ROCR_VISIBLE_DEVICES",
	"HIP_VISIBLE_DEVICES",  "GPU_DEVICE_ORDINAL",
};

const char *const variables_naming_files[] = {
	"SSL_CERT_FILE",  "SSL_CERT_DIR",   "REQUESTS_CA_BUNDLE",
	"CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS",
	"PIP_CERT",       "RUSTUP_HOME",    NULL,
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

/* A variable that the script passes has our value, or none. */
static void set_constants(struct text_map *variables, const struct constant *constants,
			  const struct script *script)
{
	for (; constants->name; constants++)
		if (!strings_contain(script->passed, constants->name))
			text_map_set(variables, constants->name, constants->value);
}

struct text_map *variables_inherited(void)
{
	struct text_map *variables = text_map_new();

	text_map_set(variables, "PATH", "/usr/local/bin:/usr/bin:/bin");

	for (size_t i = 0; i < G_N_ELEMENTS(inherited_names); i++)
		text_map_set(variables, inherited_names[i], g_getenv(inherited_names[i]));
	for (const char *const *name = variables_naming_files; *name; name++)
		text_map_set(variables, *name, g_getenv(*name));
	/* A script has a HOME of its own, in which rustup would find no toolchain. */
	text_map_take(variables, "RUSTUP_HOME", system_rustup_home());
	return variables;
}

static void set_variant(struct text_map *variables, const struct text_map *variant)
{
	const char *const *languages = STRV("python", "numpy", "perl", "lua", "r");

	for (guint i = 0; i < variant->pairs->len; i++) {
		const struct text_pair *pair = variant->pairs->pdata[i];

		if (!g_strv_contains(languages, pair->key) && str_is_shell_name(pair->key))
			text_map_set(variables, pair->key, pair->value);
	}
}

static void set_platform(struct text_map *variables, const struct script_subject *subject)
{
	const char *arch = platform_arch(subject->host_platform);
	const char *builder = platform_arch(subject->build_platform);
	bool is_cross = !str_equal(subject->host_platform, subject->build_platform);

	text_map_set(variables, "ARCH",
		     str_equal(arch, "x86_64") ? "64"
		     : str_equal(arch, "x86")  ? "32"
					       : arch);
	if (is_cross)
		text_map_set(variables, "CONDA_BUILD_CROSS_COMPILATION", "1");
	text_map_take(variables, "BUILD",
		      g_strdup_printf("%s-conda_cos%d-linux-gnu", builder,
				      str_equal(builder, "x86_64") ? 6 : 7));
	text_map_set(variables, "SUBDIR", subject->subdir);
	text_map_set(variables, "target_platform", subject->subdir);
	text_map_set(variables, "host_platform", subject->host_platform);
	text_map_set(variables, "build_platform", subject->build_platform);
}

static void set_python(struct text_map *variables, const struct script *script, const char *prefix)
{
	g_autoptr(PrefixPython) python = prefix_python_find(prefix);

	if (python || !script->python_must_exist)
		text_map_take(variables, "PYTHON", path_join(prefix, "bin", "python"));
	if (!python)
		return;
	g_autofree char *site_packages = path_join(prefix, python->site_packages);

	text_map_set(variables, "PY_VER", python->version);
	text_map_set(variables, "PY3K", python->version[0] == '2' ? "0" : "1");
	text_map_set(variables, "SP_DIR", site_packages);
	text_map_take(variables, "STDLIB_DIR", g_path_get_dirname(site_packages));
	if (text_map_get(script->defaults, "CONDA_PY")) {
		g_auto(GStrv) parts = g_strsplit(python->version, ".", -1);

		text_map_take(variables, "CONDA_PY", g_strjoinv("", parts));
	}
}

/* MAJOR.MINOR of the variant's value, which may be followed by a build, or else of `installed`. */
static char *short_version(const char *in_variant, const char *installed)
{
	g_autofree char *digits = g_strndup(in_variant, strspn(in_variant ?: "", "0123456789."));

	if (digits && g_str_has_suffix(digits, "."))
		digits[strlen(digits) - 1] = '\0';
	const char *version = str_empty(digits) ? installed : digits;

	return version && version_is_valid(version) ? version_truncate(version, 2) : NULL;
}

static void set_numpy(struct text_map *variables, const struct script_subject *subject,
		      const char *prefix)
{
	g_autofree char *installed = prefix_version_of(prefix, "numpy");
	char *version = short_version(text_map_get(subject->variant, "numpy"), installed);

	if (version)
		text_map_set(variables, "NPY_DISTUTILS_APPEND_FLAGS", "1");
	text_map_take(variables, "NPY_VER", version);
}

static void set_r(struct text_map *variables, const struct script_subject *subject,
		  const char *prefix)
{
	const char *in_variant = text_map_get(subject->variant, "r_base");
	g_autofree char *installed = prefix_version_of(prefix, "r-base");

	if (!in_variant && !installed)
		return;
	text_map_take(variables, "R_VER", g_strdup(in_variant) ?: short_version(NULL, installed));
	text_map_take(variables, "R", path_join(prefix, "bin", "R"));
	text_map_take(variables, "R_USER", path_join(prefix, "Libs", "R"));
}

/* Perl is often a mere build tool, and `configure` trusts $PERL, so that must name a program. */
static void set_perl(struct text_map *variables, const struct script_subject *subject,
		     const char *prefix)
{
	g_autofree char *installed = prefix_version_of(prefix, "perl");

	text_map_take(variables, "PERL_VER",
		      short_version(text_map_get(subject->variant, "perl"), installed));
	if (installed)
		text_map_take(variables, "PERL", path_join(prefix, "bin", "perl"));
}

static void set_scripts_own(struct text_map *variables, const struct script *script)
{
	g_autoptr(TextMap) passed = script_passed_values(script);

	for (guint i = 0; i < script->defaults->pairs->len; i++) {
		const struct text_pair *pair = script->defaults->pairs->pdata[i];

		if (str_is_shell_name(pair->key) && !text_map_get(variables, pair->key))
			text_map_take(variables, pair->key, markers_fill(pair->value, variables));
	}
	text_map_update(variables, passed);
}

static struct text_map *common_variables(const struct script_subject *subject,
					 const struct script_place *place)
{
	const struct script_folders *folders = &place->folders;
	const char *cpu_count = g_getenv("CPU_COUNT");
	struct text_map *variables = text_map_new();

	set_constants(variables, common_constants, subject->script);
	set_variant(variables, subject->variant);
	set_platform(variables, subject);
	set_python(variables, subject->script, folders->prefix);
	set_numpy(variables, subject, folders->prefix);
	set_r(variables, subject, folders->prefix);
	set_perl(variables, subject, folders->prefix);
	text_map_set(variables, "PKG_NAME", subject->name);
	text_map_set(variables, "PKG_VERSION", subject->version);
	text_map_set(variables, "PKG_BUILD_STRING", subject->build_string);
	text_map_take(variables, "PKG_BUILDNUM",
		      g_strdup_printf("%" G_GINT64_FORMAT, subject->build_number));
	text_map_take(variables, "CPU_COUNT",
		      str_empty(cpu_count)
			      ? g_strdup_printf("%u", place->cpu_count ?: parallel_cores())
			      : g_strdup(cpu_count));
	text_map_set(variables, "PREFIX", folders->prefix);
	text_map_set(variables, "BUILD_PREFIX", folders->build_prefix);
	text_map_set(variables, "HOME", folders->work);
	text_map_take(variables, "LD_RUN_PATH", path_join(folders->prefix, "lib"));
	text_map_take(variables, "PKG_CONFIG_PATH", path_join(folders->prefix, "lib", "pkgconfig"));
	return variables;
}

struct text_map *variables_of_test(const struct script_subject *subject,
				   const struct script_place *place)
{
	struct text_map *variables = common_variables(subject, place);

	for (size_t i = 0; i < G_N_ELEMENTS(device_names); i++)
		text_map_set(variables, device_names[i], g_getenv(device_names[i]));
	text_map_set(variables, "CONDA_BUILD_STATE", "TEST");
	text_map_set(variables, "PKG_BUILD_NUMBER", text_map_get(variables, "PKG_BUILDNUM"));
	set_scripts_own(variables, subject->script);
	return variables;
}

struct text_map *variables_of_build(const struct output *output, const struct script *script,
				    const struct script_place *place)
{
	const struct script_folders *folders = &place->folders;
	g_autoptr(TextMap) variant = json_to_text_map(output->variant);
	const struct script_subject subject = { .name = output->name,
						.version = output->version,
						.build_string = output->build_string,
						.subdir = output->subdir,
						.build_number = output->build_number,
						.host_platform = output->host_platform,
						.build_platform = output->build_platform,
						.variant = variant,
						.script = script };
	struct text_map *variables = common_variables(&subject, place);

	set_constants(variables, build_constants, script);
	text_map_set(variables, "BUILD_PREFIX", folders->build_prefix ?: folders->prefix);
	text_map_set(variables, "CONDA_DEFAULT_ENV", folders->prefix);
	text_map_set(variables, "SRC_DIR", folders->work);
	text_map_set(variables, "BUILD_DIR", folders->build_dir);
	text_map_set(variables, "RECIPE_DIR", output->recipe_dir);
	text_map_take(variables, "PIP_CACHE_DIR", path_join(folders->build_dir, "pip_cache"));
	text_map_take(variables, "RATTLER_BUILD_PACKAGE_FILES",
		      package_files_list_path(folders->build_dir));
	text_map_take(variables, "PKG_HASH",
		      str_equal(output->hash_input, "{}")
			      ? g_strdup("")
			      : g_strconcat(output->hash_prefix, "h", output->hash, NULL));
	text_map_take(variables, "SOURCE_DATE_EPOCH",
		      g_strdup_printf("%" G_GINT64_FORMAT, place->source_date_epoch));
	set_scripts_own(variables, script);
	return variables;
}
