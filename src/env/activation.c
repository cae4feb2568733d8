#include "env/activation.h"

#include "base/str.h"
#include "conda/prefix_activation.h"
#include "recipe/output/markers.h"

/*
 * conda-forge's compilers name the package's version in -fdebug-prefix-map. A nightly's version
 * changes every night, and with it every command line that a compiler cache looks up.
 */
static const char steady_flags[] =
	"for pkgtool_name in CFLAGS CXXFLAGS FFLAGS FORTRANFLAGS; do\n"
	"\tpkgtool_map=/usr/local/src/conda/$PKG_NAME\n"
	"\t[ -z \"${!pkgtool_name-}\" ] ||\n"
	"\t\texport "
	"\"$pkgtool_name=${!pkgtool_name//\"$pkgtool_map-$PKG_VERSION\"/$pkgtool_map}\"\n"
	"done\n"
	"unset pkgtool_name pkgtool_map\n";

/* The length of the $NAME, ${NAME} or ${NAME:-plain words} at `text`, or 0. */
static size_t reference_length(const char *text)
{
	const char *name_characters = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_";
	bool braced = text[0] == '$' && text[1] == '{';
	const char *name = text + 1 + braced;

	if (text[0] != '$' || g_ascii_isdigit(*name) || !strspn(name, name_characters))
		return 0;
	const char *end = name + strspn(name, name_characters);

	if (!braced)
		return end - text;
	if (g_str_has_prefix(end, ":-"))
		end += strcspn(end, "}$`\"'\\");
	return *end == '}' ? end + 1 - text : 0;
}

/* Variables are expanded, as in rattler-build. All else stays text, so no value runs a command. */
static void export_expanding(GString *text, const char *name, const char *value)
{
	g_string_append_printf(text, "export %s=\"", name);
	while (*value) {
		size_t length = reference_length(value);

		if (!length && strchr("$`\"\\", *value))
			g_string_append_c(text, '\\');
		g_string_append_len(text, value, (gssize)MAX(length, 1));
		value += MAX(length, 1);
	}
	g_string_append(text, "\"\n");
}

static void export_literal(GString *text, const struct text_pair *variable,
			   const struct text_map *variables)
{
	g_autofree char *value = markers_fill(variable->value, variables);
	g_autofree char *word = str_shell_word(value);

	g_string_append_printf(text, "export %s=%s\n", variable->key, word);
}

char *activation_text(const struct script *script, const struct text_map *variables,
		      const struct script_folders *folders, const char *const *extra_env,
		      const char *fault_path, GError **error)
{
	g_autoptr(GString) text = g_string_new("umask 022\n");

	for (guint i = 0; i < script->env->pairs->len; i++) {
		const struct text_pair *variable = script->env->pairs->pdata[i];

		if (!str_is_shell_name(variable->key))
			continue;
		if (script->env_is_literal)
			export_literal(text, variable, variables);
		else
			export_expanding(text, variable->key, variable->value);
	}
	if (script->skips_activation)
		g_string_append(text, "export PATH=\"$BUILD_PREFIX/bin:$PREFIX/bin:$PATH\"\n");
	else if (!prefix_activate(text, folders->prefix, "$PREFIX", fault_path, error) ||
		 (folders->build_prefix && !prefix_activate(text, folders->build_prefix,
							    "$BUILD_PREFIX", fault_path, error)))
		return NULL;
	g_string_append(text, steady_flags);
	for (const char *const *extra = extra_env; extra && *extra; extra++) {
		g_autofree char *word = str_shell_word(*extra);

		g_string_append_printf(text, "export %s\n", word);
	}
	return g_string_free(g_steal_pointer(&text), false);
}
