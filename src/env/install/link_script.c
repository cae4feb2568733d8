#include "env/install/link_script.h"

#include "base/report.h"
#include "base/str.h"
#include "conda/prefix_activation.h"
#include "run/supervisor/quiet_run.h"

struct link_script {
	const struct extracted_package *package;
	const char *action;
	const char *root; /* of the package's files, among which the script is */
	const char *prefix;
	const struct install_options *options;
	bool *exited; /* as in struct quiet_run */
};

static GPtrArray *variables_of(const struct link_script *script)
{
	const struct package_record *index = script->package->index;
	const struct foreign_programs *foreign = script->options->foreign;
	GPtrArray *env = strings_new();

	strings_addf(env, "PREFIX=%s", script->prefix);
	strings_addf(env, "PATH=%s", g_getenv("PATH") ?: "/usr/bin:/bin");
	strings_addf(env, "PKG_NAME=%s", index->name);
	strings_addf(env, "PKG_VERSION=%s", index->version);
	strings_addf(env, "PKG_BUILDNUM=%" G_GINT64_FORMAT, index->build_number);
	if (script->root != script->prefix)
		strings_addf(env, "SOURCE_DIR=%s", script->root);
	if (foreign && foreign->library_root)
		strings_addf(env, LIBRARY_ROOT_VARIABLE "=%s", foreign->library_root);
	return env;
}

static bool run_script(const struct link_script *script, GError **error)
{
	const struct install_options *options = script->options;
	const char *name = script->package->index->name;
	g_autofree char *path =
		g_strdup_printf("%s/bin/.%s-%s.sh", script->root, name, script->action);

	if (!fs_is_file(path))
		return true;
	g_autofree char *subject = g_strdup_printf("the %s script of %s", script->action, name);

	if (options->foreign_platform && !options->foreign) {
		report_warning("%s was not run, as this machine cannot start programs for %s",
			       subject, options->foreign_platform);
		return true;
	}
	g_autoptr(GPtrArray) env = variables_of(script);
	g_autoptr(View) view = view_new(script->prefix);
	g_autoptr(GString) text = g_string_new(NULL);

	/* A spare has files before they are placed, which a pre-link script must not depend on. */
	if (script->root != script->prefix)
		g_string_append(text, "export CONDA_PREFIX=$PREFIX\n");
	else if (!prefix_activate(text, script->prefix, "$PREFIX", "/dev/null", error))
		return false;
	g_string_append(text, "exec bash \"$0\"\n");
	view_add(view, script->root, VIEW_READABLE);
	if (options->foreign)
		foreign_programs_show(options->foreign, view);
	return run_quietly(&(struct quiet_run){ subject, STRV("bash", "-c", text->str, path),
						strings_vector(env), script->prefix, script->prefix,
						options->run, view, script->exited },
			   error);
}

bool link_script_before(const struct extracted_package *package, const char *prefix,
			const struct install_options *options, GError **error)
{
	return run_script(
		&(struct link_script){ package, "pre-link", package->folder, prefix, options },
		error);
}

bool link_script_after(const struct extracted_package *package, const char *prefix,
		       const struct install_options *options, GError **error)
{
	g_autoptr(GError) failure = NULL;
	bool exited = false;

	if (run_script(
		    &(struct link_script){ package, "post-link", prefix, prefix, options, &exited },
		    &failure))
		return true;
	if (!exited || !package->key)
		return fail_with(error, &failure);
	report_warning("%s", failure->message);
	if (options->in_doubt)
		*options->in_doubt = true;
	return true;
}
